// Read fields and actions from the controls, and show a scene in them.
/** @import { Action, Edits, Scene } from "../state/protocol.js" */
import { findAll } from "../elements.js";
import { fitToText } from "./textareas.js";

/** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement | HTMLDetailsElement} Control */

/** @param {Control} control */
export function readControl(control) {
  if (control instanceof HTMLDetailsElement) return control.open;
  if (!(control instanceof HTMLInputElement)) return control.value;
  if (control.type === "checkbox") return control.checked;
  if (control.type !== "number" && control.type !== "range") return control.value;
  return control.value === "" ? null : Number(control.value);
}

/**
 * @param {HTMLElement} button
 * @returns {Action}
 */
export function actionOf({ dataset: { action = "", value } }) {
  return [action, value ? JSON.parse(value) : null];
}

/**
 * @param {Control} control
 * @param {unknown} value
 */
function writeControl(control, value) {
  const { decimals } = control.dataset;
  const text = decimals && typeof value === "number" ? padded(value, Number(decimals)) : String(value ?? "");
  if (control instanceof HTMLDetailsElement) {
    control.open = Boolean(value);
  } else if (control instanceof HTMLInputElement && control.type === "checkbox") {
    control.checked = Boolean(value);
  } else if (control instanceof HTMLSelectElement) {
    // An empty name stands for a default, which the server has marked among the options.
    const options = [...control.options];
    const option =
      options.find(({ value }) => value === text) ?? options.find((each) => each.defaultSelected);
    if (option && !option.selected) option.selected = true;
  } else {
    control.value = text;
  }
}

/**
 * 0.9 reads 0.90, and 0.125 keeps all its digits.
 * @param {number} value
 * @param {number} decimals
 */
function padded(value, decimals) {
  const text = value.toFixed(decimals);
  return Number(text) === value ? text : String(value);
}

/**
 * Make a control look like its value: a text box as tall as its text, a slider coloured up to its thumb.
 * @param {Control} control
 */
export function restyle(control) {
  if (control instanceof HTMLTextAreaElement) fitToText(control);
  if (!(control instanceof HTMLInputElement) || control.type !== "range") return;
  const [min, max, value] = [control.min, control.max, control.value].map(Number);
  control.style.setProperty("--filled", `${(100 * (value - min)) / (max - min)}%`);
}

/**
 * A box is never rewritten while what was typed in it is unconfirmed, so IME composition is safe.
 * @param {HTMLElement} element
 * @param {Scene} scene
 * @param {Edits} unconfirmed
 */
export function showScene(element, scene, unconfirmed) {
  for (const control of /** @type {Control[]} */ (findAll(element, "[data-field]"))) {
    const { field = "" } = control.dataset;
    if (!(field in scene) || field in unconfirmed || "scripted" in control.dataset) continue;
    const isBeingMended = control === document.activeElement && control.matches('[aria-invalid="true"]');
    if (readControl(control) !== scene[field] && !isBeingMended) writeControl(control, scene[field]);
    restyle(control);
  }
  for (const button of findAll(element, ".choice [data-set]")) {
    const edits = Object.entries(JSON.parse(button.dataset.set ?? "{}"));
    button.setAttribute("aria-pressed", String(edits.every(([field, value]) => scene[field] === value)));
  }
  for (const part of findAll(element, "[data-when]")) {
    const [field, values] = (part.dataset.when ?? "").split("=");
    part.hidden = !values.split("|").includes(String(scene[field]));
  }
}

/**
 * @param {HTMLElement} element
 * @returns {HTMLInputElement[]}
 */
export function textBoxes(element) {
  return findAll(element, ':is(textarea, [type="text"])[data-field]');
}

/**
 * The edits that stand in a text box. Text that came from another tab is in none, so nobody could mend it.
 * @param {HTMLElement} element
 * @param {Edits} edits
 * @returns {Edits}
 */
export function typedEdits(element, edits) {
  const boxes = textBoxes(element);
  return Object.fromEntries(
    Object.entries(edits).filter(([field, text]) =>
      boxes.some((box) => box.dataset.field === field && box.value === text),
    ),
  );
}

/**
 * The fields marked `data-keep`, as their controls stand.
 * @param {HTMLElement} element
 * @returns {Edits}
 */
export function keptFields(element) {
  const controls = /** @type {Control[]} */ (findAll(element, "[data-keep]"));
  return Object.fromEntries(controls.map((control) => [control.dataset.field, readControl(control)]));
}
