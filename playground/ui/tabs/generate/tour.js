// A tour of five stops. It is offered on the first visit, and is in the ⋯ menu afterwards.
/** @import { App } from "../../framework/scripts/app.js" */
/** @import { Panel } from "../../framework/scripts/state/panel.js" */
import { closest, find, findAll } from "../../framework/scripts/elements.js";
import { load, save } from "../../framework/scripts/state/storage.js";

const GAP_PX = 10;

/**
 * @param {App} app
 * @param {Panel} panel
 */
export function enableTour(app, panel) {
  let isOffered = !load("localStorage", "tourOffered");
  save("localStorage", "tourOffered", true);
  let current = -1;

  /** @param {boolean} on */
  function offer(on) {
    isOffered = on;
    find(panel.element, ".tour-offer").hidden = !on;
  }

  /** @param {number} index Any that is no stop's ends the tour. */
  function go(index) {
    const card = find(panel.element, ".tour");
    const stops = findAll(card, "[data-stop]");
    const name = stops[index]?.dataset.stop;
    current = name ? index : -1;
    card.hidden = !name;
    for (const stop of stops) stop.hidden = stop !== stops[index];
    for (const part of findAll(panel.element, "[data-tour]")) {
      part.classList.toggle("toured", part.dataset.tour === name);
    }
    if (!name) return;
    const { left, top, bottom } = find(panel.element, ".toured").getBoundingClientRect();
    const fitsBelow = bottom + GAP_PX + card.offsetHeight < innerHeight;
    card.style.top = `${fitsBelow ? bottom + GAP_PX : Math.max(GAP_PX, top - GAP_PX - card.offsetHeight)}px`;
    card.style.left = `${Math.max(GAP_PX, Math.min(left, innerWidth - card.offsetWidth - GAP_PX))}px`;
    find(stops[index], '[data-tool="next-stop"]').focus({ preventScroll: true });
  }

  app.root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-tool], #step, [data-go]");
    const tool = button?.dataset.tool;
    if (tool === "tour") {
      app.go(panel.name);
      if (!panel.flags.can_run) panel.edit({ mode: "continue" });
      scrollTo(0, 0);
      offer(false);
      go(0);
    } else if (tool === "next-stop") {
      go(current + 1);
    } else if (button && tool !== "language") {
      offer(false);
      go(-1);
    }
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && go(-1));
  app.root.addEventListener("languageswitch", () => offer(isOffered));
  offer(isOffered);
}
