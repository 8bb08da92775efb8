// The Generate tab's own behaviour.
/** @import { App } from "../../framework/scripts/app.js" */
import { closest, find, findAll } from "../../framework/scripts/elements.js";
import { enableSentence } from "./sentence.js";
import { enableStepping } from "./stepping.js";

/** @param {App} app */
export function enableGenerate(app) {
  const panel = app.panels.generate;
  enableSentence(app, panel);
  enableStepping(app);

  // A lesson, a change and a growing sentence all take room from the loop.
  const resizes = new ResizeObserver(() => {
    showLastToken(panel.element);
    fitCharts(panel.element);
  });
  function watchSizes() {
    resizes.disconnect();
    for (const part of findAll(panel.element, "#tokens, .predict, .predict > *")) resizes.observe(part);
  }
  app.root.addEventListener("languageswitch", watchSizes);
  watchSizes();

  panel.onPatch(({ scene }) => {
    if (!scene) return;
    panel.element.classList.toggle("simple", !scene.details);
    panel.element.classList.toggle("chatting", scene.mode === "chat");
    panel.element.classList.toggle("changing", Boolean(scene.what_if));
    const stage = find(panel.element, ".stage");
    stage.classList.toggle("detailed", Boolean(scene.details));
    stage.classList.toggle("explained", Boolean(scene.why_open));
    const strip = find(panel.element, "#tokens");
    if (strip.classList.contains("plain") === Boolean(scene.details)) {
      strip.classList.toggle("plain");
      requestAnimationFrame(() => showLastToken(panel.element));
    }
  });

  // A phone has room for one slider at a time.
  app.root.addEventListener("click", ({ target }) => {
    const chosen = closest(target, "[data-slider]");
    if (!chosen) return;
    find(panel.element, ".sliders").dataset.shown = chosen.dataset.slider;
    for (const button of findAll(panel.element, "[data-slider]")) {
      button.setAttribute("aria-pressed", String(button === chosen));
    }
  });
}

/** @param {HTMLElement} tab */
function showLastToken(tab) {
  const strip = find(tab, "#tokens");
  strip.scrollTo(strip.scrollWidth, strip.scrollHeight);
}

/**
 * The server chooses a chart's height without knowing how much room is left for it.
 * @param {HTMLElement} tab
 */
function fitCharts(tab) {
  const charts = find(tab, ".charts");
  const room = find(tab, ".predict").getBoundingClientRect().bottom - charts.getBoundingClientRect().top;
  charts.style.transform = charts.offsetHeight > room + 1 ? `scale(${room / charts.offsetHeight})` : "";
}
