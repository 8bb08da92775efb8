// Building a lesson: hand the scene on show to the builder, and list the figures that a step can quote.
/** @import { App } from "../framework/scripts/app.js" */
import { closest, find } from "../framework/scripts/elements.js";

/** @param {App} app */
export function enableBuilder(app) {
  const { root } = app;
  const { builder } = app.panels;

  function listFacts() {
    if (!builder.scene?.is_open) return;
    const buttons = Object.entries(app.panels[app.tab].facts).map(([name, figure]) => {
      const button = document.createElement("button");
      button.className = "button";
      button.dataset.quote = `{${name}}`;
      button.textContent = `{${name}} ${figure}`;
      return button;
    });
    find(builder.element, ".facts").replaceChildren(...buttons);
  }
  for (const panel of Object.values(app.panels)) panel.onPatch(listFacts);

  root.addEventListener("click", ({ target }) => {
    const { tool, quote } = closest(target, "[data-tool], [data-quote]")?.dataset ?? {};
    const { scene } = app.panels[app.tab];
    if (tool === "add-step" && scene) builder.act("add", { tab: app.tab, scene });
    if (tool === "try-lesson") builder.edit({ is_open: false });
    if (!quote) return;
    /** @type {HTMLTextAreaElement} */
    const box = find(builder.element, "#lesson-look");
    box.setRangeText(quote, box.selectionStart, box.selectionEnd, "end");
    box.dispatchEvent(new Event("input", { bubbles: true }));
    box.focus();
  });

  const resume = () => builder.scene?.is_open && builder.refresh();
  root.addEventListener("languageswitch", resume);
  resume();
}
