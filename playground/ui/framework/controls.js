// Between a panel's controls and its scene. docs/architecture.md lists the data- attributes.
import { upload } from "./server.js";

const isNumber = (control) => control.type === "number" || control.type === "range";

function valueOf(control) {
  if (control.tagName === "DETAILS") return control.open;
  if (control.type === "checkbox") return control.checked;
  if (isNumber(control)) return control.value === "" ? null : Number(control.value);
  return control.value;
}

/** 0.9 reads 0.90, and 0.125 stays whole. */
const padded = (value, decimals) => (value !== null && Number(value.toFixed(decimals)) === value ? value.toFixed(decimals) : value);

function show(control, value) {
  if (control.tagName === "DETAILS") control.open = value;
  else if (control.type === "checkbox") control.checked = value;
  else if (control.dataset.decimals) control.value = padded(value, control.dataset.decimals);
  // An empty name stands for a default, which the server has marked among the options.
  else if (control.tagName !== "SELECT" || [...control.options].some((option) => option.value === String(value))) control.value = value;
}

function showFill(control) {
  const { min, max, value } = control;
  if (control.type === "range") control.style.setProperty("--filled", `${(100 * (value - min)) / (max - min)}%`);
}

/** A box is never rewritten while what was typed in it is on its way, so IME composition is safe. */
export function showScene(panel, scene, unsent) {
  const all = (selector) => panel.element.querySelectorAll(selector);
  for (const control of all("[data-field]")) {
    const { field } = control.dataset;
    if (!(field in scene) || field in unsent) continue;
    const isBeingMended = control === document.activeElement && control.getAttribute("aria-invalid") === "true";
    if (valueOf(control) !== scene[field] && !isBeingMended) show(control, scene[field]);
    showFill(control);
  }
  for (const button of all(".choice [data-set]")) {
    const isChosen = Object.entries(JSON.parse(button.dataset.set)).every(([field, value]) => scene[field] === value);
    button.setAttribute("aria-pressed", isChosen);
  }
  for (const element of all("[data-when]")) {
    const [field, values] = element.dataset.when.split("=");
    element.hidden = !values.split("|").includes(String(scene[field]));
  }
}

export function listen(root, app) {
  const panelOf = (element) => {
    const { dataset } = element.closest("[data-panel], [data-for]");
    return app.panels[dataset.panel ?? dataset.for];
  };
  const edit = (element, fields) => app.edit(panelOf(element), fields);

  root.addEventListener("input", ({ target }) => {
    if (!target.dataset.field) return;
    showFill(target);
    edit(target, { [target.dataset.field]: valueOf(target) });
  });

  root.addEventListener(
    "toggle",
    ({ target }) => {
      const { field } = target.dataset;
      if (field && panelOf(target).scene?.[field] !== target.open) edit(target, { [field]: target.open });
    },
    true,
  );

  root.addEventListener("change", async ({ target }) => {
    const [field, file, panel] = [target.dataset.upload, target.files?.[0], target.files && panelOf(target)];
    if (!field || !file) return;
    const refusal = (name) => ({ problem: { text: app.text(name) } });
    const isTooLarge = file.size > Number(app.text("fileLimit"));
    const answer = isTooLarge ? refusal("fileTooLarge") : await upload(file).catch(() => refusal("offline"));
    target.value = "";
    target.closest(".menu")?.removeAttribute("open");
    if (answer.problem) panel.complain(answer.problem);
    else panel.edit({ [field]: answer.name });
  });

  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-set], [data-action]");
    for (const menu of root.querySelectorAll(".menu[open]")) if (button || !menu.contains(target)) menu.open = false;
    if (!button) return;
    const { set, action, value } = button.dataset;
    if (set) edit(button, JSON.parse(set));
    if (action) panelOf(button).act(action, value && JSON.parse(value));
  });

  root.addEventListener("keydown", ({ key, target, isComposing }) => {
    if (key === "Enter" && target.dataset.enter && !isComposing) target.parentElement.querySelector(target.dataset.enter).click();
    const menu = key === "Escape" && target.closest(".menu[open]");
    if (!menu) return;
    menu.open = false;
    menu.firstElementChild.focus();
  });
}
