// A student's page: it shows what the server rendered for the whole class, until they wander off.
/** @import { Patch } from "../../framework/scripts/state/protocol.js" */
/** @import { Place } from "./place.js" */
import { closest, find, findAll } from "../../framework/scripts/elements.js";
import { call, pause, Watch } from "./connection.js";
import { takeFromAddress } from "./place.js";

/** For a minute after a class has ended, its phones look whether the teacher has undone that. */
const REJOIN = { tries: 20, ms: 3000 };

/** @param {Place} place */
export function enableFollowing(place) {
  const { app } = place;
  const { game, generate } = app.panels;
  /** @type {number | null} */
  let question = null;
  /** Since the teacher's scene was last shown. A scene also changes by itself, as when its model loads. */
  let isTouched = false;
  let watchedLook = "";

  const seated = () => place.seat ?? { code: "none", role: "", answer: undefined };
  const isFollowing = () => seated().role === "following";
  const isStudent = () => isFollowing() || seated().role === "away";
  const look = () => JSON.stringify([app.display(), document.documentElement.lang]);
  const box = () => /** @type {HTMLInputElement} */ (find(game.element, "#guess"));

  const watch = new Watch({
    ask: (seen, line) => {
      watchedLook = look();
      return call(seated(), "watch", { seen, display: app.display(), is_following: isFollowing() }, line);
    },
    onNews: (news, isFirst) => {
      if (news.ended) return onEnded();
      if (isFirst) place.notify("");
      if ("away" in news) app.root.dataset.teacherAway = news.away;
      if ("question" in news) onQuestion(news.question, isFirst);
      if (news.slots) place.fill(news.slots);
      if (news.lesson || news.tab) app.history.begin({ isGiven: true });
      if (news.lesson) present("lesson", news.lesson);
      if (news.tab?.name === "game") generate.facts = {}; // A lesson must not quote an earlier scene's figures.
      if (news.tab) present(news.tab.name, news.tab.patch);
      showAnswer();
    },
    onBreak: (problem) => place.complain(problem),
  });

  /**
   * @param {string} name
   * @param {Patch} patch
   */
  function present(name, patch) {
    isTouched = false;
    if (name !== "lesson" && name !== app.tab) scrollTo(0, 0);
    if (name !== "lesson") app.show(name);
    app.panels[name].present(patch);
  }

  /** @param {"following" | "away"} role */
  function become(role) {
    if (!isStudent() || seated().role === role) return;
    place.update({ role });
    watch.start();
  }

  /**
   * @param {number | null} asked
   * @param {boolean} isAfterBreak
   */
  function onQuestion(asked, isAfterBreak) {
    const isNew = asked !== question;
    if (isNew) box().value = "";
    question = asked;
    place.showAsking(asked !== null);
    const { answer } = seated();
    // The server may have restarted, or Undo brought the question back. A guess is only replaced by itself.
    if ((isAfterBreak || isNew) && answer?.question === asked) call(seated(), "guess", answer);
  }

  function showAnswer() {
    const { answer } = seated();
    const guess = answer?.question === question ? answer.guess : "";
    find(game.element, ".sent").hidden = !guess;
    find(game.element, ".sent bdi").textContent = guess;
    for (const button of findAll(game.element, ".choices button")) {
      button.setAttribute("aria-pressed", String(button.dataset.guess === guess));
    }
  }

  /** @param {string} typed */
  async function join(typed) {
    const code = typed.normalize("NFKC").toUpperCase().replace(/\W/g, "");
    if (!code || place.seat?.key) return;
    const { problem } = await call({ code }, "watch", { is_following: false });
    const dialog = place.dialog("joining");
    find(dialog, ".wrong").textContent = problem ? (problem.text ?? place.text("offline")) : "";
    if (problem) {
      /** @type {HTMLInputElement} */ (find(dialog, "input")).value = code;
      if (!dialog.open) dialog.showModal();
      return;
    }
    dialog.close();
    place.setSeat({ answer: place.seat?.answer, role: "following", code });
    watch.start();
  }

  async function onEnded() {
    const { seat } = place;
    leave(place.text("ended"));
    for (let tries = 0; seat && tries < REJOIN.tries; tries++) {
      await pause(REJOIN.ms);
      if (place.seat) return;
      const { problem } = await call(seat, "watch", { is_following: false });
      if (problem || place.seat) continue;
      place.setSeat(seat);
      return watch.start();
    }
  }

  /** @param {string} notice */
  function leave(notice) {
    watch.stop();
    place.leave();
    place.notify(notice);
  }

  place.on("ask-code", () => {
    place.dialog("joining").showModal();
    find(place.dialog("joining"), "input").focus();
  });
  place.on("join", () =>
    join(/** @type {HTMLInputElement} */ (find(place.dialog("joining"), "input")).value),
  );
  place.on("follow", () => become("following"));
  place.on("leave", () => {
    call(seated(), "leave");
    leave("");
  });
  place.on("guess", async ({ dataset }) => {
    const asked = question;
    if (!isStudent() || asked === null) return;
    const { guess, problem } = await call(seated(), "guess", {
      question: asked,
      guess: dataset.guess ?? box().value,
    });
    if (problem) return place.complain(problem);
    place.notify("");
    place.update({ answer: { question: asked, guess } });
    box().value = "";
    box().blur();
    showAnswer();
  });

  for (const type of ["pointerdown", "keydown", "input"]) {
    addEventListener(type, () => (isTouched = true), { capture: true });
  }
  app.root.addEventListener("undo", () => become("away"));
  app.root.addEventListener("click", ({ target }) => closest(target, "[data-go]") && become("away"));
  app.root.addEventListener("input", ({ target }) => closest(target, "[data-field]") && become("away"));
  for (const panel of Object.values(app.panels)) {
    panel.onPatch(({ scene, open }, before) => {
      if (!isStudent()) return;
      const isChanged = isTouched && scene && before && JSON.stringify(scene) !== JSON.stringify(before);
      if (open || (isChanged && panel !== game)) become("away");
      else if (watchedLook && watchedLook !== look()) watch.start();
    });
  }

  function joinByLink() {
    const code = takeFromAddress("class");
    if (code) join(code);
  }
  addEventListener("hashchange", joinByLink);
  if (isStudent()) watch.start();
  joinByLink();
}
