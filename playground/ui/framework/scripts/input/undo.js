// Undo: which click or key caused a change, the notice that says what it dropped, and Ctrl+Z.
/** @import { App } from "../app.js" */
import { closest, find, findAll } from "../elements.js";
import { isRepeatedPress } from "./presses.js";

const TEXT_BOX = 'textarea, [type="text"], [type="number"]';
const CONTROL = "button, summary, label, input, select, textarea, a";

/** @param {App} app */
export function enableUndo(app) {
  const { root, history } = app;

  // Captured, so that the cause is known before any listener asks a panel for something.
  const first = { capture: true };
  addEventListener("pointerup", () => isRepeatedPress() || history.begin(), first);
  addEventListener("click", onClick, first);
  addEventListener("input", onInput, first);
  addEventListener("keydown", onKey, first);
  addEventListener("hashchange", () => history.begin(), first);
  root.addEventListener("click", ({ target }) => closest(target, "#undo") && app.undo());
  root.addEventListener("languageswitch", () => showUndo(app));
  showUndo(app);

  /** @param {MouseEvent} event */
  function onClick({ target, detail }) {
    if (detail > 0 && isRepeatedPress()) return;
    history.begin({ isGiven: Boolean(closest(target, "[data-set]")) });
    find(root, ".undo").style.translate = "";
  }

  /** @param {Event} event */
  function onInput({ target }) {
    history.begin({ isTyping: Boolean(closest(target, `${TEXT_BOX}, [type="range"]`)) });
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const { key, ctrlKey, metaKey, shiftKey, altKey, target } = event;
    history.begin();
    if (key.toLowerCase() !== "z" || !(ctrlKey || metaKey) || shiftKey || altKey) return;
    // A text box has the browser's own undo.
    if (closest(target, TEXT_BOX) || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    if (!event.repeat) app.undo();
  }
}

/**
 * The notice takes the place of the page's title while there is something to undo.
 * @param {App} app
 */
export function showUndo({ root, history }) {
  const notice = find(root, ".undo");
  const kinds = Object.values(history.entries.at(-1)?.dropped ?? {}).flat();
  // The sentences stand in order of weight, and one is enough.
  const sentences = findAll(notice, "[data-kind]");
  const said = sentences.find(({ dataset }) => kinds.includes(dataset.kind ?? ""));
  for (const sentence of sentences) sentence.hidden = sentence !== said;
  find(notice, "#undo").hidden = !said;
  notice.classList.toggle("offered", Boolean(said));
  if (!said) return;
  notice.animate({ outlineColor: ["var(--accent)", "transparent"] }, 2000);
  requestAnimationFrame(() => bringIntoSight(root, notice));
}

/**
 * If the header has been scrolled away, move the notice to the highest place in sight where it covers no control.
 * With no such place, it goes to the top.
 * @param {HTMLElement} root
 * @param {HTMLElement} notice
 */
function bringIntoSight(root, notice) {
  notice.style.translate = "";
  const { top, left, right, height } = notice.getBoundingClientRect();
  if (top >= 0) return;
  const below = findAll(root, CONTROL)
    .filter((control) => !notice.contains(control) && control.checkVisibility?.() !== false)
    .map((control) => control.getBoundingClientRect())
    .filter((box) => box.left < right && box.right > left && box.bottom > 0);
  const places = [0, ...below.map((box) => box.bottom)].sort((a, b) => a - b);
  const free = places.find((y) => below.every((box) => box.bottom <= y || box.top >= y + height)) ?? 0;
  notice.style.translate = `0 ${(free + height <= innerHeight ? free : 0) - top}px`;
}
