// Play, "guess first", and stepping by key or clicker.
/** @import { App } from "../../framework/scripts/app.js" */

import { closest, find } from "../../framework/scripts/elements.js";
import { clickerPress } from "../../framework/scripts/input/clicker.js";
import { load, save } from "../../framework/scripts/state/storage.js";

const PACE_MS = 450;
const GUESS_FIRST = '[data-field="guess_first"]';

/** @param {App} app */
export function enableStepping(app) {
  const { root } = app;
  const panel = app.panels.generate;
  let isPlaying = false;
  let timer = 0;
  /** The prompt and the tokens chosen so far. */
  let position = "";
  /** The position whose answer the visitor has uncovered, while they stay at it. */
  let revealed = load("sessionStorage", "revealed") ?? "";

  /** @param {boolean} on */
  function play(on) {
    isPlaying = on;
    clearTimeout(timer);
    find(panel.element, '[data-tool="play"]').setAttribute("aria-pressed", String(on));
    if (on && panel.flags.can_step) panel.act("step");
    else if (on) play(false);
  }

  function showConcealment() {
    const isRevealed = revealed !== "" && revealed === position;
    panel.element.classList.toggle(
      "concealed",
      find(panel.element, GUESS_FIRST).matches(":checked") && !isRevealed,
    );
  }

  /** @param {boolean} on */
  function reveal(on) {
    revealed = save("sessionStorage", "revealed", on ? position : "");
    showConcealment();
  }

  panel.onPatch(({ scene, problem }) => {
    const before = position;
    if (scene) position = JSON.stringify([scene.mode, scene.prompt, scene.message, scene.chosen]);
    if (scene && revealed && revealed !== position) reveal(false);
    else showConcealment();
    if (problem) return play(false);
    if (!isPlaying || position === before) return;
    clearTimeout(timer);
    if (panel.flags.ended) play(false);
    else timer = setTimeout(() => play(!panel.element.hidden && !document.hidden), PACE_MS);
  });

  // Play must not write on into the scene of a link or of a lesson's next step.
  for (const other of Object.values(app.panels)) other.onPatch(({ open }) => open && play(false));

  root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-tool], [data-action], [data-set], td button");
    if (!button || !panel.element.contains(button)) return;
    const { tool, set = "" } = button.dataset;
    if (tool === "play") play(!isPlaying);
    else if (tool === "reveal") reveal(true);
    else if (!set.includes("details")) play(false); // Only Simple and Details leave it playing.
  });
  root.addEventListener("input", ({ target }) => {
    if (closest(target, "textarea, select.models")) play(false);
    if (closest(target, GUESS_FIRST)) reveal(false);
  });
  root.addEventListener("pointerdown", ({ target }) => closest(target, ".chart") && play(false));
  root.addEventListener("languageswitch", () => {
    play(false);
    showConcealment();
  });

  document.addEventListener("keydown", (event) => {
    const press = clickerPress(event);
    if (!press || panel.element.hidden) return;
    event.preventDefault();
    play(false);
    if (press === "backward") panel.act("back");
    else if (panel.element.classList.contains("concealed")) reveal(true);
    else panel.act("step");
  });
}
