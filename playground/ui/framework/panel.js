// A panel holds one scene. requests.js sends what the visitor does to it; patches.js shows what comes back.
/** @import { App } from "./app.js" */
/** @import { Edits, Patch, Problem, Scene } from "./protocol.js" */
import { keptFields, showScene, typedEdits } from "./fields.js";
import { clearMessages, showBusyButtons, showPatch, showProblem } from "./patches.js";
import { Requests } from "./requests.js";
import { ask } from "./server.js";

export class Panel {
  /** @type {Scene | null} */
  scene = null;
  /** @type {Record<string, boolean>} */
  flags = {};
  /** @type {Record<string, string>} */
  facts = {};
  /** @type {Record<string, string>} */
  #shown = {};
  /** @type {((patch: Patch) => void)[]} */
  #listeners = [];
  #requests;

  /**
   * @param {string} name
   * @param {HTMLElement} element
   * @param {App} app
   */
  constructor(name, element, app) {
    this.name = name;
    this.element = element;
    this.#requests = new Requests({
      ask: (sent, onPatch) =>
        ask(name, { ...sent, scene: this.scene, display: app.display(), shown: this.#shown }, onPatch),
      typed: (edits) => typedEdits(this.element, edits),
      onPatch: (patch, isFirst) => {
        if (isFirst) clearMessages(this.element);
        this.#apply(patch);
      },
      onBusy: (isBusy) => {
        this.element.setAttribute("aria-busy", String(isBusy));
        this.#showBusyButtons();
      },
      onUnreachable: () => this.#apply({ problem: { text: app.text("offline") } }),
    });
  }

  get unsent() {
    return this.#requests.unsent;
  }

  get unconfirmed() {
    return this.#requests.unconfirmed;
  }

  /**
   * Hold a scene, and edits to send with the next request.
   * @param {Scene | null} scene
   * @param {Edits} edits
   */
  restore(scene, edits) {
    this.scene = scene;
    this.facts = {};
    this.#requests.reset(edits);
    this.attach(this.element);
  }

  /**
   * Move to an element that has nothing drawn in it, as after a change of language.
   * @param {HTMLElement} element
   */
  attach(element) {
    this.element = element;
    this.#shown = {};
    this.#requests.abandon();
    showScene(element, { ...this.scene, ...this.unsent }, {});
  }

  /**
   * Start again from the opening scene, changed by `edits`. Fields marked `data-keep` stay as they are.
   * @param {Edits} edits
   */
  open(edits) {
    this.restore(null, { ...keptFields(this.element), ...edits });
    this.refresh();
  }

  /** @param {Edits} edits */
  edit(edits) {
    this.#requests.edit(edits);
  }

  /**
   * @param {string} name
   * @param {unknown} [value]
   */
  act(name, value = null) {
    this.#requests.act([name, value]);
    this.#showBusyButtons();
  }

  refresh() {
    this.#requests.send();
  }

  /** @param {Problem | null} problem */
  complain(problem) {
    showProblem(this.element, problem);
  }

  /** @param {(patch: Patch) => void} listener Called after each patch has been shown. */
  onPatch(listener) {
    this.#listeners.push(listener);
  }

  #showBusyButtons() {
    showBusyButtons(this.element, this.#requests.unanswered);
  }

  /** @param {Patch} patch */
  #apply(patch) {
    this.scene = patch.scene ?? this.scene;
    showPatch(this, patch);
    this.#showBusyButtons();
    Object.assign(this.#shown, patch.shown);
    Object.assign(this.facts, patch.facts);
    Object.assign(this.flags, patch.flags);
    for (const listener of this.#listeners) listener(patch);
  }
}
