// The sentence: a text box that holds the prompt and its continuation, over a copy that tells them apart.
/** @import { App } from "../../framework/scripts/app.js" */
/** @import { Panel } from "../../framework/scripts/state/panel.js" */
/** @import { Scene } from "../../framework/scripts/state/protocol.js" */
import { closest, find, findAll } from "../../framework/scripts/elements.js";
import { afterNextFrame } from "../../framework/scripts/output/frames.js";

/** @typedef {{ left: number, top: number }} Point */
/** A longer text gets smaller type. A Japanese character counts as two. */
const SHORT_TEXT = 56;
const SHORT_TEXT_ON_PHONE = 22;
const FLIGHT_MS = 380;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

/**
 * @param {App} app
 * @param {Panel} panel
 */
export function enableSentence(app, panel) {
  /** @type {(selector: string) => HTMLElement} */
  const part = (selector) => find(panel.element, selector);
  const box = () => /** @type {HTMLTextAreaElement} */ (part("#prompt textarea"));
  const blank = () => part(panel.scene?.mode === "chat" ? "#reply .blank" : "#sentence .blank");
  const writtenText = () => part("#sentence .written").textContent + part("#reply .written").textContent;
  /** @type {Point | undefined} Where the last press was, if it was on a bar. */
  let clickedBar;

  /**
   * @param {string} typed
   * @param {string} written
   */
  function show(typed, written) {
    const isChat = panel.scene?.mode === "chat";
    const sentence = typed + (isChat ? "" : written);
    if (box().value !== sentence) box().value = sentence;
    setText(part("#sentence .typed"), typed);
    setText(part("#sentence .written"), isChat ? "" : written);
    setText(part("#reply .written"), isChat ? written : "");
    const copy = part("[data-copy]");
    copy.dataset.copy = sentence;
    const isExample = findAll(part(".paper"), "[data-set]").some((each) => each.textContent === sentence);
    copy.style.visibility = isExample || !sentence ? "hidden" : "";
    const width = sentence.length + (sentence.slice(0, SHORT_TEXT).match(/[^\0-\u2e7f]/g)?.length ?? 0);
    const { classList } = part(".paper");
    const isShort = width <= (app.display().narrow ? SHORT_TEXT_ON_PHONE : SHORT_TEXT);
    classList.toggle("long", !isShort || sentence.includes("\n"));
    classList.toggle("continued", Boolean(written));
    for (const flag of ["pending", "ended"]) classList.toggle(flag, Boolean(panel.flags[flag]));
    requestAnimationFrame(follow);
  }

  /** Share out the window's height, keep the blank in sight unless the text is being edited, and point at it. */
  function follow() {
    const lines = findAll(panel.element, ".lines").find((element) => !element.hidden);
    const isEditing = lines?.contains(document.activeElement) && document.activeElement?.id !== "message";
    const paper = part(".paper");
    paper.style.setProperty("--top", `${Math.round(paper.getBoundingClientRect().top + scrollY)}px`);
    if (lines && !isEditing) lines.scrollTop = lines.scrollHeight;
    const { left, width } = blank().getBoundingClientRect();
    const stage = part(".stage");
    const corner = stage.getBoundingClientRect();
    part(".return").style.setProperty("--blank", `${Math.round(left + width / 2 - corner.left)}px`);
    // The loop takes the height that the window has left for it.
    stage.style.setProperty("--above", `${corner.top + scrollY}px`);
  }

  function showScene() {
    const { scene, unconfirmed } = panel;
    if (typeof unconfirmed.prompt === "string") return show(unconfirmed.prompt, "");
    const written = lengthOf(scene) ? JSON.parse(part('[data-slot="written"]').textContent || '""') : "";
    show(String(scene?.prompt ?? ""), written);
  }

  /**
   * @param {string} text
   * @param {Point} from
   */
  function fly(text, from) {
    const token = Object.assign(document.createElement("span"), { className: "flying", textContent: text });
    token.setAttribute("aria-hidden", "true");
    app.root.append(token);
    const to = blank().getBoundingClientRect();
    const frames = [
      { translate: `${from.left}px ${from.top}px` },
      { translate: `${to.left - token.offsetWidth}px ${to.top}px`, opacity: 1, offset: 0.85 },
      { translate: `${to.left - token.offsetWidth}px ${to.top}px`, opacity: 0 },
    ];
    token.animate(frames, { duration: FLIGHT_MS, easing: "ease-in-out" }).onfinish = () => token.remove();
  }

  panel.onPatch(({ scene, html }, before) => {
    if (!scene && html?.written === undefined) return;
    const earlier = writtenText();
    showScene();
    if (!scene || before?.mode !== scene.mode || lengthOf(scene) !== lengthOf(before) + 1) return;
    const [text, from] = [writtenText().slice(earlier.length).trim() || "…", clickedBar];
    clickedBar = undefined;
    if (!stillness.matches) afterNextFrame(() => fly(text, from ?? rulerTop()));
  });

  function rulerTop() {
    const { left, top, width, height } = part(".ruler").getBoundingClientRect();
    return { left: left + width / 2, top: top + height / 3 };
  }

  app.root.addEventListener("pointerdown", ({ target, clientX, clientY }) => {
    clickedBar = closest(target, '[data-chart="next"]') ? { left: clientX, top: clientY } : undefined;
  });
  app.root.addEventListener("input", ({ target }) => target === box() && show(box().value, ""));
  app.root.addEventListener("languageswitch", showScene);
  addEventListener("resize", follow);
  // The lesson bar grows when it shows what to look for.
  app.panels.lesson.onPatch(() => app.tab === panel.name && requestAnimationFrame(follow));
  showScene();
}

/** @param {Scene | null} scene */
function lengthOf(scene) {
  return Array.isArray(scene?.chosen) ? scene.chosen.length : 0;
}

/**
 * @param {HTMLElement} element
 * @param {string} text
 */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
