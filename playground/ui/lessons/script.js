// The lesson bar: its live figures, the visitor's own model, and a clicker.
/** @import { App } from "../framework/scripts/app.js" */

import { closest, find, findAll } from "../framework/scripts/elements.js";
import { clickerPress } from "../framework/scripts/input/clicker.js";
import { enableBuilder } from "./builder.js";
import { enablePacing } from "./pacing.js";

const MAIN_BUTTON = '.button.primary[data-action]:not([data-action="stop"], [aria-disabled="true"])';
const PLAY = '[data-tool="play"]';
/** It stands in for Play while the model cannot chat. */
const AS_SCRIPT = "#as-script";
/** A clicker cannot slide, so for a sentence that is still to be learned it sets so many. */
const TRAINING_STEPS = 20;

/** @param {App} app */
export function enableLessons(app) {
  const { root } = app;
  const { lesson } = app.panels;
  showFacts(app);
  lendModels(app);
  followClicker(app);
  enablePacing(app);
  enableBuilder(app);

  // A problem that is scrolled into view must not end up under the bar.
  const heights = new ResizeObserver(() =>
    root.style.setProperty("--lesson-height", `${lesson.element.offsetHeight}px`),
  );
  function resume() {
    heights.disconnect();
    heights.observe(lesson.element);
    if (lesson.scene?.name || lesson.scene?.source) lesson.refresh();
  }
  root.addEventListener("languageswitch", resume);
  resume();

  // Which lessons have a model depends on what has been downloaded by now.
  root.addEventListener("click", ({ target }) => closest(target, ".lessons summary") && lesson.refresh());
  lesson.onPatch(({ open, scene }, before) => {
    if (open || (scene?.finished && !before?.finished)) scrollTo(0, 0);
    for (const entry of findAll(root, '.lessons [data-action="start"]')) {
      entry.classList.toggle("lacks-model", lesson.flags[JSON.parse(entry.dataset.value ?? "")] === false);
    }
  });
}

/** @param {App} app */
function showFacts(app) {
  const { lesson } = app.panels;

  /**
   * For the closing card.
   * @param {{ key: string, facts: string[] }} recap
   * @param {Record<string, string>} live
   */
  function keep({ key, facts }, live) {
    const known = facts.filter((name) => live[name] && live[name] !== "…");
    const seen = Object.fromEntries(known.map((name) => [name, live[name]]));
    lesson.scene = { ...lesson.scene, figures: Object.assign({}, lesson.scene?.figures, { [key]: seen }) };
  }

  function show() {
    for (const bar of findAll(lesson.element, "[data-facts-of]")) {
      const { facts } = app.panels[bar.dataset.factsOf ?? ""];
      if (bar.dataset.recap && !lesson.scene?.finished) keep(JSON.parse(bar.dataset.recap), facts);
      for (const place of findAll(bar, "[data-fact]")) {
        const figure = facts[place.dataset.fact ?? ""] ?? "…";
        if (place.textContent !== figure) place.textContent = figure;
      }
    }
  }
  for (const panel of Object.values(app.panels)) panel.onPatch(show);
}

/**
 * A step may borrow another model. The lesson's scene remembers the visitor's, which comes back afterwards.
 * @param {App} app
 */
function lendModels(app) {
  const { lesson } = app.panels;
  /**
   * The tabs of the steps that borrowed. Only they are reset: any other holds the visitor's own work.
   * @type {Set<string>}
   */
  const borrowers = new Set();

  for (const panel of Object.values(app.panels)) {
    panel.onPatch(({ scene }) => {
      if (!scene?.model || panel.name === "game" || lesson.scene?.borrows_model) return;
      lesson.scene = { ...lesson.scene, own_model: scene.model };
    });
  }

  lesson.onPatch(({ scene, open }, before) => {
    if (lesson.scene?.borrows_model) {
      for (const bar of findAll(lesson.element, ".lesson")) borrowers.add(bar.dataset.factsOf ?? "");
      return;
    }
    if (scene && before?.borrows_model) giveBack(String(scene.own_model), open?.tab);
    borrowers.clear();
  });

  /**
   * @param {string} model
   * @param {string | undefined} opened The next step's tab, which has its scene already.
   */
  function giveBack(model, opened) {
    app.carryModel(model);
    for (const name of borrowers) if (name !== opened) app.panels[name].restore(null, {});
    if (opened) return;
    app.panels[app.tab].carried = { model };
    app.go(app.tab);
  }
}

/**
 * Forward reveals a hidden answer, makes the presses that the step asks for, shows what to look for, and
 * turns the step. It never presses what the step does not ask for.
 * @param {App} app
 */
function followClicker(app) {
  const { root } = app;
  const { lesson } = app.panels;
  let pressed = 0;
  let hasPlayed = false;

  /** @param {string} selector */
  const inSight = (selector) =>
    findAll(app.panels[app.tab].element, selector).find((element) => element.offsetParent);

  /** @param {HTMLElement} bar */
  function nextButton({ dataset }) {
    if (dataset.factsOf !== app.tab) return undefined;
    const reveal = inSight('[data-tool="reveal"]');
    if (reveal || lesson.scene?.look_open) return reveal;
    const main = pressed < Number(dataset.presses) ? inSight(MAIN_BUTTON) : undefined;
    return main ?? (dataset.play === "true" && !hasPlayed ? inSight(`${PLAY}, ${AS_SCRIPT}`) : undefined);
  }

  lesson.onPatch(({ open }) => {
    if (open) [pressed, hasPlayed] = [0, false];
  });
  root.addEventListener("click", ({ target }) => {
    if (closest(target, `[data-tab] ${MAIN_BUTTON}`)) pressed++;
    if (closest(target, PLAY)) hasPlayed = true;
  });

  // On the way down, so that the tab's own stepping never sees the key.
  document.addEventListener(
    "keydown",
    (event) => {
      const press = clickerPress(event);
      if (!press || !lesson.element.querySelector(".lesson")) return;
      event.preventDefault();
      event.stopPropagation();
      if (event.repeat) return;
      inSight(`${PLAY}[aria-pressed="true"]`)?.click();
      if (press === "backward") return lesson.act(press);
      if (!app.panels[app.tab].scene) return; // The step has not opened yet.
      const button = nextButton(find(lesson.element, ".lesson"));
      const { what_if: change, learn_steps: steps } = app.panels[app.tab].scene ?? {};
      if (button) button.click();
      else if (change === "learn" && steps === 0) app.panels[app.tab].edit({ learn_steps: TRAINING_STEPS });
      else lesson.act(press);
    },
    { capture: true },
  );
}
