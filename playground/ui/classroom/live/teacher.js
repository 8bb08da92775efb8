// The teacher's page: it tells the server what it shows, and is told who is there and what they guess.
/** @import { Entry } from "../../framework/scripts/state/history.js" */
/** @import { Place } from "./place.js" */

import { find, findAll } from "../../framework/scripts/elements.js";
import { clickerPress } from "../../framework/scripts/input/clicker.js";
import { call, pause, Watch } from "./connection.js";
import { takeFromAddress } from "./place.js";
import { enableResuming, forgetClass, rememberClass } from "./resuming.js";

/** Between two scenes, so that a dragged slider does not flood the room. */
const PACE_MS = 120;

/** @param {Place} place */
export function enableTeaching(place) {
  const { app } = place;
  const { game, generate, lesson } = app.panels;
  /** The class is told of one thing at a time, in order. */
  let telling = Promise.resolve();
  let isDue = false;
  let isTold = false;
  /** The sentence that the game last took from Generate. */
  let taken = "";

  const watch = new Watch({
    ask: (seen, line) => call(seated(), "oversee", { seen, is_checker: !isTeacher() }, line),
    onNews: ({ slots, hidden, ended }, isFirst) => {
      if (ended) return leave();
      if (isFirst && isTold) place.notify("");
      if (isFirst) rememberClass(place);
      if (slots) place.fill({ ...slots, code: seated().code });
      if (hidden) place.update({ hidden });
      if (isFirst || !isTold) tell();
    },
    // Telling a server that has restarted opens the class again.
    onBreak: (problem) =>
      problem.code === "class_unknown" && isTeacher() ? tell() : place.complain(problem),
  });

  const seated = () => place.seat ?? { code: "none", key: "", hidden: [] };
  const isTeacher = () => place.seat?.role === "teacher";
  const sentence = () => find(generate.element, "#sentence").textContent ?? "";

  /** All that a guess should go by. */
  function readSoFar() {
    const { mode, message, what_if: change, read_first: first } = generate.scene ?? {};
    const reply = find(generate.element, "#reply .written").textContent;
    const text = mode === "chat" ? `${message}\n${reply}` : sentence();
    return change === "read" && first ? `${first}\n${text}` : text;
  }

  function shown() {
    const { tab } = app;
    const isCovered = tab === "generate" && generate.element.classList.contains("concealed");
    return {
      tab,
      scene: tab === "game" ? null : app.panels[tab].scene,
      lesson: lesson.scene,
      game: game.scene ?? {},
      covered: isCovered ? readSoFar() : null,
    };
  }

  function tell() {
    if (!isTeacher() || isDue) return;
    isDue = true;
    telling = telling.then(async () => {
      await pause(0); // Every listener has then seen the patch, so a covered prediction is known to be.
      isDue = false;
      if (!isTeacher() || !app.panels[app.tab].scene) return;
      place.showAsking(game.scene?.phase === "asking");
      const { problem } = await call(seated(), "show", { shown: shown(), hidden: seated().hidden });
      if (problem) place.complain(problem);
      else if (!isTold) place.notify("");
      isTold = !problem;
      await pause(PACE_MS);
    });
  }

  /**
   * @param {string} verb
   * @param {object} [fields]
   */
  async function steer(verb, fields) {
    await telling;
    const reply = await call(seated(), verb, fields);
    if (reply.problem) place.complain(reply.problem);
    return reply;
  }

  /** @param {string} [chosen] Another of the server's addresses. */
  async function invite(chosen) {
    const { html } = await steer("invite", { address: location.origin + location.pathname, chosen });
    if (!html) return;
    place.fill({ invitation: html });
    place.dialog("invitation").showModal();
  }

  function leave() {
    const wasChecker = place.seat?.role === "checker";
    watch.stop();
    place.dialog("invitation").close();
    place.leave();
    if (wasChecker) place.notify(place.text("ended"));
  }

  place.on("open", async () => {
    const { code, key, problem } = await call({ code: "any" }, "new");
    const refusal = problem ?? (await call({ code, key }, "show")).problem;
    if (refusal) return place.complain(refusal);
    place.setSeat({ role: "teacher", code, key });
    watch.start();
    invite();
  });
  place.on("invite", ({ dataset }) => invite(dataset.address));
  place.on("end", () => {
    const { seat } = place;
    if (!seat) return;
    Object.assign(app.history.cause.entry, { seat, tab: app.tab });
    app.history.record("game", game.snapshot, ["class"]);
    forgetClass(seat.code);
    leave();
    telling = telling.then(() => call(seat, "end")).then(() => {});
  });
  // The key gives the same code, and the first scene that is shown opens the class again.
  app.root.addEventListener("undo", async (event) => {
    const { seat } = /** @type {CustomEvent<Entry>} */ (event).detail;
    if (!seat || place.seat) return;
    place.setSeat(seat);
    tell();
    await telling;
    if (isTeacher()) watch.start();
  });
  place.on("play", () => {
    const { phase = "preparing", secret, opening = "", sentence: asked = "" } = game.scene ?? {};
    const isPrepared = secret || (opening !== taken && !String(asked).startsWith(String(opening)));
    if (phase === "preparing" && !isPrepared) {
      taken = sentence();
      game.edit({ opening: taken, model: generate.scene?.model ?? "" });
    }
    app.go("game");
  });
  place.on("reveal", async () => {
    const { counts } = await steer("close");
    if (counts) game.act("reveal", counts);
  });
  place.on("hide", (button) => {
    steer("hide", { guess: button.dataset.guess, is_hidden: button.getAttribute("aria-pressed") !== "true" });
  });
  place.on("check", () => {
    const { code, key } = seated();
    open(`${location.origin}${location.pathname}#check=${code}.${key}`, "", "noopener,width=520,height=640");
  });

  // On the way down and before the document, so that a lesson in progress does not turn meanwhile.
  addEventListener(
    "keydown",
    (event) => {
      const press = isTeacher() && app.tab === "game" && clickerPress(event);
      if (!press) return;
      event.preventDefault();
      event.stopPropagation();
      const main = findAll(game.element, ".primary").find((button) => button.offsetParent);
      if (press === "forward" && !event.repeat) main?.click();
    },
    { capture: true },
  );

  for (const panel of Object.values(app.panels)) panel.onPatch(({ scene }) => scene && tell());
  // Also when a tab is switched or uncovered, and when its long work is done.
  new MutationObserver((changes) => {
    if (
      changes.some(({ target }) => /** @type {Element} */ (target).matches('[data-tab][aria-busy="false"]'))
    )
      tell();
  }).observe(app.root, { subtree: true, attributeFilter: ["aria-busy", "hidden", "class"] });
  // The next round's guesses must not appear on the projector as they come.
  game.onPatch(({ scene }, before) => {
    if (scene && scene.question !== before?.question) find(game.element, "#checking").removeAttribute("open");
  });

  enableResuming(place, { onResumed: () => watch.start(), onMoved: leave });
  const [code, key] = takeFromAddress("check")?.split(".") ?? [];
  if (key) place.setSeat({ role: "checker", code, key });
  const resume = () => place.seat?.key && watch.start();
  app.root.addEventListener("languageswitch", resume);
  resume();
}
