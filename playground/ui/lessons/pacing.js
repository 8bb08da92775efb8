// What a step does by itself: it stops Play, and for someone alone it shows what to look for.
/** @import { App } from "../framework/scripts/app.js" */
/** @import { Scene } from "../framework/scripts/state/protocol.js" */

import { closest, findAll } from "../framework/scripts/elements.js";

/** @param {App} app */
export function enablePacing(app) {
  const { lesson, generate } = app.panels;
  const step = () => findAll(lesson.element, ".lesson")[0]?.dataset ?? {};
  const pause = () => findAll(generate.element, '[data-tool="play"][aria-pressed="true"]')[0]?.click();

  function explain() {
    const isFollowing = app.root.dataset.seated === "following";
    if (step().selfPaced === "true" && !lesson.scene?.look_open && !isFollowing)
      lesson.edit({ look_open: true });
  }

  generate.onPatch(({ scene, flags }, before) => {
    const stop = Number(step().stopAt);
    const hasArrived = scene && before && lengthOf(before) < stop && lengthOf(scene) >= stop;
    if (hasArrived) pause();
    if (hasArrived || (stop && flags?.ended)) explain();
  });
  lesson.onPatch(({ scene }, before) => scene?.finished && !before?.finished && pause());

  app.root.addEventListener("click", ({ target }) => {
    if (closest(target, '[data-tool="reveal"]') && !Number(step().stopAt)) explain();
  });
  // Once the slider is let go, since the bar grows and would move it from under the thumb.
  app.root.addEventListener("change", ({ target }) => {
    if (closest(target, "[data-tab] .slider") && !Number(step().stopAt)) explain();
  });
}

/** @param {Scene} scene */
function lengthOf({ chosen }) {
  return Array.isArray(chosen) ? chosen.length : 0;
}
