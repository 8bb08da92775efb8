// A panel holds one scene, sends what the visitor does to it, and shows what comes back.
import { drawChart } from "./charts.js";
import { showScene } from "./controls.js";
import { fill } from "./slots.js";
import { ask, Unreachable } from "./server.js";

export class Panel extends EventTarget {
  scene = null;
  flags = {};
  facts = {};
  #edits = {};
  #sent = {}; // The edits of the request that awaits its scene.
  #actions = [];
  #refused = {}; // Text that the server refused stays in its box, and is sent again until it is mended.
  #shown = {};
  #ahead = null;
  #latest = 0;
  #waiting = false;
  #stale = false;

  constructor(name, app) {
    super();
    this.name = name;
    this.app = app;
  }

  attach(element) {
    this.element = element;
    this.#shown = {};
    this.#latest++;
    this.#takeBack();
    showScene(this, { ...this.scene, ...this.#refused, ...this.#edits }, {});
  }

  edit(fields) {
    Object.assign(this.#edits, fields);
    this.refresh();
  }

  /** Start again from the opening scene, changed by `fields`. */
  open(fields) {
    [this.scene, this.#edits, this.#sent, this.#actions, this.#refused, this.facts] = [null, { ...fields }, {}, [], {}, {}];
    this.attach(this.element);
    this.refresh();
  }

  act(name, value = null) {
    if (this.#ahead?.action === name && !this.#waiting) {
      const { patch } = this.#ahead;
      this.#ahead = null;
      this.#latest++;
      this.#apply(patch);
      requestAnimationFrame(() => setTimeout(() => this.#waiting || this.refresh()));
    } else {
      this.#actions.push([name, value]);
      this.refresh();
    }
  }

  /** One request at a time awaits its scene. Edits made meanwhile merge, so the last value wins. */
  async refresh() {
    this.#ahead = null;
    this.#stale = true;
    if (this.#waiting) return;
    const number = ++this.#latest;
    const edits = { ...this.#refused, ...this.#edits };
    const request = { scene: this.scene, edits, action: this.#actions.shift(), display: this.app.display(), shown: this.#shown };
    [this.#edits, this.#sent, this.#waiting, this.#stale] = [{}, edits, true, false];
    this.element.setAttribute("aria-busy", true);

    let isFirst = true;
    const onPatch = (patch) => {
      if (number !== this.#latest) return;
      if (!isFirst) return this.#apply(patch);
      isFirst = this.#waiting = false;
      // Text that came from another tab is in no box here, so nobody could mend it.
      const boxes = [...this.element.querySelectorAll("textarea[data-field]")];
      const texts = Object.entries(edits).filter(([field, text]) => boxes.some((box) => box.dataset.field === field && box.value === text));
      this.#refused = patch.scene ? {} : Object.fromEntries(texts);
      if (patch.problem) this.#actions = [];
      this.complain(null);
      // A request that this one ended could not take its own progress down.
      for (const slot of this.element.querySelectorAll('[data-slot="progress"]')) fill(slot, "");
      this.#apply(patch);
      if (this.#stale || this.#actions.length) this.refresh();
    };
    try {
      await ask(this.name, request, onPatch);
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      if (number !== this.#latest) return;
      this.#actions = [];
      this.#apply({ problem: { text: this.app.text("offline") } });
    }
    if (number !== this.#latest) return;
    this.#takeBack();
    this.element.setAttribute("aria-busy", false);
  }

  complain(problem) {
    const place = this.element.querySelector(".problem");
    if (!problem && !place.textContent) return;
    place.textContent = problem?.text ?? "";
    for (const control of this.element.querySelectorAll("input[data-field]")) {
      control.setAttribute("aria-invalid", control.dataset.field === problem?.field && control.type !== "range");
    }
    if (problem) place.scrollIntoView({ block: "nearest" });
  }

  /** No scene will come for the last request, if none has. Its edits go with the next. */
  #takeBack() {
    if (this.#waiting) this.#edits = { ...this.#sent, ...this.#edits };
    this.#waiting = false;
  }

  #apply(patch) {
    const find = (kind, name) => this.element.querySelector(`[data-${kind}="${name}"]`);
    // Charts first: Plotly measures, and would have the page laid out once more for the new HTML.
    for (const [name, chart] of Object.entries(patch.charts ?? {})) drawChart(find("chart", name), chart, this);
    for (const [name, content] of Object.entries(patch.html ?? {})) fill(find("slot", name), content);
    if (patch.scene) this.scene = patch.scene;
    if (patch.scene || patch.html) showScene(this, this.scene, { ...this.#refused, ...this.#edits });
    Object.assign(this.#shown, patch.shown);
    Object.assign(this.facts, patch.facts);
    for (const [flag, isSet] of Object.entries(patch.flags ?? {})) {
      this.flags[flag] = isSet;
      for (const control of this.element.querySelectorAll(`[data-needs="${flag}"]`)) control.setAttribute("aria-disabled", !isSet);
    }
    if (patch.problem) this.complain(patch.problem);
    if (patch.ahead) this.#ahead = patch.ahead;
    this.dispatchEvent(new CustomEvent("patch", { detail: patch }));
  }
}
