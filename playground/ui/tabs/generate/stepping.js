// Play, "guess first", and stepping by key or clicker.
/** @import { App } from "../../framework/scripts/app.js" */

import { closest, find } from "../../framework/scripts/elements.js";
import { clickerPress } from "../../framework/scripts/input/clicker.js";
import { load, save } from "../../framework/scripts/state/storage.js";
import { enableChat } from "./chat.js";

/** From one step to the next. The first few can be followed, and 100 take about ten seconds. */
const PACE = { firstMs: 450, factor: 0.85, leastMs: 80 };
const GUESS_FIRST = '[data-field="guess_first"]';

/** @param {App} app */
export function enableStepping(app) {
  const { root } = app;
  const panel = app.panels.generate;
  let isPlaying = false;
  let timer = 0;
  let pauseMs = PACE.firstMs;
  let lastStepAt = 0;
  /** The position has changed, and its prediction is yet to be shown. */
  let hasMoved = false;
  /** The prompt and the tokens chosen so far. */
  let position = "";
  /** The position whose answer the visitor has uncovered, while they stay at it. */
  let revealed = load("sessionStorage", "revealed") ?? "";

  /** @param {boolean} on */
  function play(on, action = "step") {
    pauseMs = isPlaying ? Math.max(PACE.leastMs, pauseMs * PACE.factor) : PACE.firstMs;
    isPlaying = on && (panel.flags.can_step || action === "send");
    [lastStepAt, hasMoved] = [performance.now(), false];
    clearTimeout(timer);
    find(panel.element, '[data-tool="play"]').setAttribute("aria-pressed", String(isPlaying));
    if (!isPlaying) panel.stopRepeating();
    else if (action === "step" && panel.flags.is_quick) panel.repeat(action);
    else panel.act(action); // With a slow view open, each step ends the work on the last.
  }

  enableChat(app, () => {
    play(false);
    play(true, "send");
  });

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

  panel.onPatch(({ scene, html, problem }) => {
    const before = position;
    if (scene)
      position = JSON.stringify([scene.mode, scene.prompt, scene.turns, scene.message, scene.chosen]);
    if (scene && revealed && revealed !== position) reveal(false);
    else showConcealment();
    if (problem) return play(false);
    hasMoved ||= position !== before;
    // A newer request would stop this one, so a slow model's chart would never come.
    if (!isPlaying || !hasMoved || html?.ruler === undefined) return;
    hasMoved = false;
    clearTimeout(timer);
    if (panel.flags.ended) return play(false);
    const waitMs = lastStepAt + pauseMs - performance.now();
    timer = setTimeout(() => play(!panel.element.hidden && !document.hidden), waitMs);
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
    if (closest(target, 'textarea:not([data-field="draft"]), select.models')) play(false);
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
