// The last option of the host's model pickers asks for a name, and then picks that.
/** @import { App } from "../framework/scripts/app.js" */
import { closest, find } from "../framework/scripts/elements.js";
import { showScene } from "../framework/scripts/input/fields.js";

const BY_NAME = "?";

/** @param {App} app */
export function enableOpeningByName(app) {
  const { root } = app;
  /** @type {HTMLSelectElement} */
  let picker;

  // Captured, so that the option itself is never sent as an edit.
  root.addEventListener(
    "input",
    (event) => {
      const select = /** @type {HTMLSelectElement | null} */ (closest(event.target, "select.models"));
      if (select?.value !== BY_NAME) return;
      event.stopPropagation();
      picker = select;
      const { element, scene, unconfirmed } = app.panelOf(picker);
      showScene(element, { ...scene, ...unconfirmed }, {});
      const dialog = /** @type {HTMLDialogElement} */ (find(root, "#opening"));
      dialog.showModal();
      const input = dialog.querySelector("input");
      input?.focus(); // Not `autofocus`, which a browser refuses aloud in a Space's frame.
      input?.select();
    },
    { capture: true },
  );

  root.addEventListener("submit", ({ target }) => {
    const input = closest(target, "#opening form")?.querySelector("input");
    // Windows puts a copied path in quotation marks.
    const name = input?.value.trim().replace(/^(["'])(.*)\1$/, "$2");
    if (name) app.edit(app.panelOf(picker), { [picker.dataset.field ?? ""]: name });
  });
}
