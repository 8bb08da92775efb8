// Turn what the visitor does to a control into an edit or an action.
// docs/architecture.md lists the data- attributes.
/** @import { App } from "./app.js" */
/** @import { Control } from "./fields.js" */
/** @import { Uploaded } from "./protocol.js" */
import { closest, find, findAll } from "./elements.js";
import { readControl, showFill } from "./fields.js";
import { upload } from "./server.js";

/** @param {App} app */
export function enableControls(app) {
  const { root } = app;

  root.addEventListener("input", ({ target }) => {
    const control = /** @type {Control} */ (target);
    const { field } = control.dataset;
    if (!field) return;
    showFill(control);
    app.edit(app.panelOf(control), { [field]: readControl(control) });
  });

  // This event does not bubble.
  root.addEventListener(
    "toggle",
    ({ target }) => {
      const details = /** @type {HTMLDetailsElement} */ (target);
      const { field } = details.dataset;
      if (!field) return;
      const panel = app.panelOf(details);
      if (panel.scene?.[field] !== details.open) app.edit(panel, { [field]: details.open });
    },
    { capture: true },
  );

  root.addEventListener("change", async ({ target }) => {
    const input = /** @type {HTMLInputElement} */ (target);
    const [field, file] = [input.dataset.upload, input.files?.[0]];
    if (!field || !file) return;
    const panel = app.panelOf(input);
    const answer = await uploadWithinLimit(app, file);
    input.value = "";
    input.closest(".menu")?.removeAttribute("open");
    if ("problem" in answer) panel.complain(answer.problem);
    else panel.edit({ [field]: answer.name });
  });

  root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-set], [data-action]");
    for (const menu of findAll(root, ".menu[open]")) {
      if (button || !menu.contains(/** @type {Node} */ (target))) menu.removeAttribute("open");
    }
    if (!button) return;
    const { set, action, value } = button.dataset;
    const panel = app.panelOf(button);
    if (set) app.edit(panel, JSON.parse(set));
    if (action) panel.act(action, value && JSON.parse(value));
  });

  root.addEventListener("keydown", ({ key, target, isComposing }) => {
    const { dataset, parentElement } = /** @type {HTMLElement} */ (target);
    if (isComposing) return;
    if (key === "Enter" && dataset.enter && parentElement) find(parentElement, dataset.enter).click();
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
