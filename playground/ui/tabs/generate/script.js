// The Generate tab's own behaviour: Play, "guess first", and stepping by key or clicker.
/** @import { App } from "../../framework/app.js" */
import { closest, find } from "../../framework/elements.js";

const PACE_MS = 450;
/** @type {Record<string, string | undefined>} */
const KEYS = { ArrowRight: "step", PageDown: "step", ArrowLeft: "back", PageUp: "back" };

/** @param {App} app */
export function enableStepping(app) {
  const { root } = app;
  const panel = app.panels.generate;
  let isPlaying = false;
  let timer = 0;
  let position = "";

  /** @param {boolean} on */
  function play(on) {
    isPlaying = on;
    clearTimeout(timer);
    find(panel.element, '[data-tool="play"]').setAttribute("aria-pressed", String(on));
    if (on) panel.act("step");
  }
  /** @param {boolean} on */
  const conceal = (on) => panel.element.classList.toggle("concealed", on);
  const isGuessing = () => find(panel.element, '[data-tool="guess"]').matches(":checked");

  panel.onPatch(({ scene, problem }) => {
    if (problem) return play(false);
    const now = scene && JSON.stringify([scene.prompt, scene.chosen]);
    if (!now || now === position) return;
    position = now;
    conceal(isGuessing());
    if (!isPlaying) return;
    clearTimeout(timer);
    if (panel.flags.ended) play(false);
    else timer = setTimeout(() => play(!panel.element.hidden && !document.hidden), PACE_MS);
  });

  root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-tool], [data-action]");
    if (!button || !panel.element.contains(button)) return;
    const { tool, action } = button.dataset;
    if (tool === "play") play(!isPlaying);
    else if (tool === "guess") conceal(isGuessing());
    else if (tool === "reveal") conceal(false);
    else if (action) play(false);
  });
  root.addEventListener("input", ({ target }) => closest(target, '[data-field="prompt"]') && play(false));
  root.addEventListener("languageswitch", () => play(false));

  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key];
    if (!action || hasOtherUse(event) || panel.element.hidden || root.querySelector("dialog[open]")) return;
    event.preventDefault();
    play(false);
    if (action === "step" && panel.element.classList.contains("concealed")) conceal(false);
    else panel.act(action);
  });
}

/**
 * Arrows belong to a focused slider or table. A clicker's page keys step from anywhere but a text box.
 * @param {KeyboardEvent} event
 */
function hasOtherUse({ key, target, altKey, ctrlKey, metaKey, shiftKey, isComposing }) {
  const focused = /** @type {Element} */ (target);
  const isTyping =
    isComposing || focused.matches("textarea, select, input:not([type=checkbox], [type=range])");
  const isMoving = key.startsWith("Arrow") && focused.matches("[type=range], .scroll");
  return isTyping || isMoving || altKey || ctrlKey || metaKey || shiftKey;
}
