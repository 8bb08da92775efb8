// Turn what the visitor does to a control into an edit or an action.
// ../attributes.md lists the data- attributes.
/** @import { App } from "../app.js" */
/** @import { Control } from "./fields.js" */
/** @import { Uploaded } from "../state/protocol.js" */

import { closest, find, findAll } from "../elements.js";
import { upload } from "../state/server.js";
import { clickerPress } from "./clicker.js";
import { actionOf, readControl, restyle } from "./fields.js";

const IME_KEY_CODE = 229;

/** @param {App} app */
export function enableControls(app) {
  const { root } = app;

  root.addEventListener("input", ({ target }) => {
    const control = /** @type {Control} */ (target);
    const { field } = control.dataset;
    if (!field) return;
    restyle(control);
    app.edit(app.panelOf(control), { [field]: readControl(control) });
  });

  // Captured, since this event does not bubble.
  root.addEventListener(
    "toggle",
    ({ target }) => {
      const details = /** @type {HTMLDetailsElement} */ (target);
      const { field } = details.dataset;
      if (!field) return;
      const panel = app.panelOf(details);
      // Showing a scene toggles folds too, and that is no edit.
      if ({ ...panel.scene, ...panel.unconfirmed }[field] !== details.open)
        app.edit(panel, { [field]: details.open });
    },
    { capture: true },
  );

  root.addEventListener("change", async ({ target }) => {
    const input = /** @type {HTMLInputElement} */ (target);
    const [field, files] = [input.dataset.upload, [...(input.files ?? [])]];
    if (!field || !files.length) return;
    // The visitor may click or type elsewhere while the file is on its way.
    const [panel, { cause }] = [app.panelOf(input), app.history];
    input.value = "";
    input.closest(".menu")?.removeAttribute("open");
    /** @type {string[]} */
    const names = [];
    for (const file of files) {
      const answer = await uploadWithinLimit(app, file);
      if ("problem" in answer) return panel.complain(answer.problem);
      names.push(answer.name);
    }
    app.history.during(cause, () => panel.edit({ [field]: input.multiple ? names : names[0] }));
  });

  root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-set], [data-action]");
    const isChosen = button ? !button.closest("[data-stay-open]") : closest(target, "header button");
    for (const menu of findAll(root, ".menu[open]")) {
      if (isChosen || !menu.contains(/** @type {Node} */ (target))) menu.removeAttribute("open");
    }
    if (!button || button.matches('[aria-busy="true"]')) return;
    const { set, action } = button.dataset;
    const panel = app.panelOf(button);
    if (set) app.edit(panel, JSON.parse(set));
    if (action && button.matches("[data-aside]")) {
      button.setAttribute("aria-busy", "true");
      panel.actAside(actionOf(button)).finally(() => button.setAttribute("aria-busy", "false"));
    } else if (action) {
      panel.act(...actionOf(button));
    }
  });

  root.addEventListener("keydown", (event) => {
    const { key, keyCode, target, isComposing, shiftKey } = event;
    const { dataset, parentElement } = /** @type {HTMLElement} */ (target);
    // A clicker's keys would pick another model, and perhaps start its download.
    if (closest(target, "select.models") && clickerPress(event)) event.preventDefault();
    // Safari ends a composition before it reports the key that ended it. Only `keyCode` tells it from Enter.
    if (isComposing || keyCode === IME_KEY_CODE) return;
    if (key === "Enter" && !shiftKey && dataset.enter && parentElement) {
      event.preventDefault();
      find(parentElement, dataset.enter).click();
    }
    const menu = key === "Escape" && closest(target, ".menu[open]");
    if (!menu) return;
    menu.removeAttribute("open");
    find(menu, "summary").focus();
  });
}

/**
 * @param {App} app
 * @param {File} file
 * @returns {Promise<Uploaded>}
 */
async function uploadWithinLimit(app, file) {
  if (file.size > Number(app.text("fileLimit"))) return { problem: { text: app.text("fileTooLarge") } };
  return upload(file).catch(() => ({ problem: { text: app.text("offline") } }));
}
