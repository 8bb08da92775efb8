// Apply a patch to a panel's elements.
/** @import { Panel } from "../state/panel.js" */
/** @import { Patch, Problem } from "../state/protocol.js" */

import { find, findAll } from "../elements.js";
import { showScene } from "../input/fields.js";
import { renderChart } from "./charts.js";
import { fill, setChunks } from "./slots.js";

/**
 * @param {Panel} panel It already holds the patch's scene.
 * @param {Patch} patch
 */
export function showPatch(panel, patch) {
  const { element, scene } = panel;
  // Charts first: Plotly measures, and would have the page laid out once more for the new HTML.
  for (const [name, chart] of Object.entries(patch.charts ?? {})) {
    renderChart(find(element, `[data-chart="${name}"]`), chart, panel);
  }
  for (const [name, count] of Object.entries(patch.chunks ?? {})) {
    setChunks(find(element, `[data-slot="${name}"]`), count);
  }
  for (const [name, html] of Object.entries(patch.html ?? {})) {
    fill(find(element, `[data-slot="${name}"]`), html);
  }
  if (scene && (patch.scene || patch.html)) showScene(element, scene, panel.unconfirmed);
  if (patch.flags) showFlags(element, patch.flags);
  if (patch.problem) showProblem(element, patch.problem);
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, boolean>} flags
 */
function showFlags(element, flags) {
  for (const control of findAll(element, "[data-needs], [data-if]")) {
    const { needs = "", if: condition = "" } = control.dataset;
    if (needs in flags) control.setAttribute("aria-disabled", String(!flags[needs]));
    if (condition in flags) control.hidden = !flags[condition];
  }
}

/**
 * Take down what an earlier answer left. A request that was cut short could not remove its own progress bar.
 * @param {HTMLElement} element
 */
export function clearMessages(element) {
  showProblem(element, null);
  for (const slot of findAll(element, '[data-slot="progress"]')) fill(slot, "");
}

/**
 * @param {HTMLElement} element
 * @param {Problem | null} problem
 */
export function showProblem(element, problem) {
  const place = find(element, ".problem");
  if (!problem && !place.textContent) return;
  place.textContent = problem?.text ?? "";
  for (const input of findAll(element, "input[data-field]")) {
    const isInvalid = input.dataset.field === problem?.field && !input.matches("[type=range]");
    input.setAttribute("aria-invalid", String(isInvalid));
  }
  if (problem) place.scrollIntoView({ block: "nearest" });
}
