// A panel holds one scene. requests.js sends what the visitor does to it; patches.js shows what comes back.
/** @import { App } from "../app.js" */
/** @import { Action, Carried, Edits, Patch, Problem, Scene, Shown } from "./protocol.js" */
import { keptFields, showScene, typedEdits } from "../input/fields.js";
import { Outdated } from "../output/outdated.js";
import { clearMessages, showPatch, showProblem } from "../output/patches.js";
import { Requests } from "./requests.js";
import { ask, Unreachable } from "./server.js";

export class Panel {
  /** @type {Scene | null} */
  scene = null;
  /** @type {Record<string, boolean>} */
  flags = {};
  /** @type {Record<string, string>} */
  facts = {};
  /** It holds nothing but its opening scene. */
  isUntouched = true;
  /**
   * Offered with each request until one is answered. The server takes what replaces nothing of the visitor's.
   * @type {Carried}
   */
  carried = {};
  /** @type {Carried | undefined} What the awaited request took along. */
  #carriedAsSent;
  /** @type {Shown} */
  #shown = {};
  #outdated;
  /** @type {((patch: Patch, before: Scene | null) => void)[]} */
  #listeners = [];
  #requests;
  #app;

  /**
   * @param {string} name
   * @param {HTMLElement} element
   * @param {App} app
   */
  constructor(name, element, app) {
    this.name = name;
    this.#app = app;
    this.element = element;
    this.#outdated = new Outdated(element);
    this.#requests = new Requests({
      ask: (sent, onPatch) => {
        const { scene, carried } = this;
        this.#carriedAsSent = carried;
        return ask(name, { ...sent, scene, carried, display: app.display(), shown: this.#shown }, onPatch);
      },
      typed: (edits) => typedEdits(this.element, edits),
      onChange: () => this.#outdated.doubt(),
      onPatch: (patch, isFirst) => {
        if (!isFirst) return this.#apply(patch);
        // After a refusal too, or the model would change later, at an unrelated edit.
        if ((patch.scene || this.scene) && this.carried === this.#carriedAsSent) this.carried = {};
        this.#beginAnswer(patch);
      },
      onBusy: (isBusy) => this.element.setAttribute("aria-busy", String(isBusy)),
      onUnreachable: (error) => this.#beginAnswer({ problem: this.#problemOf(error) }),
    });
  }

  /**
   * The edits that the scene does not hold yet, as one.
   * @returns {Edits}
   */
  get unconfirmed() {
    return Object.assign({}, ...this.unconfirmedInOrder);
  }

  get unconfirmedInOrder() {
    return this.#requests.unconfirmed;
  }

  /**
   * Hold a scene, and edits to send when it is next refreshed.
   * @param {Scene | null} scene
   * @param {Edits | Edits[]} edits
   */
  restore(scene, edits) {
    this.scene = scene;
    this.facts = {};
    this.#outdated.expire();
    this.#requests.reset([edits].flat());
    this.isUntouched = !scene && this.unconfirmedInOrder.length === 0;
    this.attach(this.element);
  }

  /**
   * Move to an element that has nothing rendered in it, as after a change of language.
   * @param {HTMLElement} element
   */
  attach(element) {
    if (element !== this.element) this.#outdated = new Outdated(element);
    this.element = element;
    this.#shown = {};
    showScene(element, { ...this.scene, ...this.unconfirmed }, {});
    this.#requests.restart();
  }

  /**
   * Start again from the opening scene, changed by `edits`. Fields marked `data-keep` stay as they are.
   * @param {Edits} edits
   */
  open(edits) {
    this.restore(null, { ...keptFields(this.element), ...edits });
    this.refresh();
  }

  /**
   * Show a whole rendering that this panel did not ask for, in place of all that it held.
   * @param {Patch} patch
   */
  present(patch) {
    this.restore(this.scene, {});
    clearMessages(this.element);
    this.element.setAttribute("aria-busy", "false");
    this.#apply(patch);
  }

  /** @param {Edits} edits */
  edit(edits) {
    this.isUntouched = false;
    this.#requests.edit(edits);
  }

  /**
   * @param {string} name
   * @param {unknown} [value]
   */
  act(name, value = null) {
    this.isUntouched = false;
    this.#requests.act([name, value]);
  }

  /**
   * An action that leaves the scene as it is, such as a download. No later click ends it.
   * @param {Action} action
   */
  async actAside(action) {
    const { scene, unconfirmed: edits } = this;
    const request = { scene, edits, action, display: this.#app.display(), aside: true };
    try {
      await ask(this.name, request, ({ problem, download, open }) =>
        this.#apply({ problem, download, open }),
      );
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      this.complain(this.#problemOf(error));
    }
  }

  refresh() {
    this.#requests.send();
  }

  /** @param {Problem | null} problem */
  complain(problem) {
    showProblem(this.element, problem);
  }

  /** @param {(patch: Patch, before: Scene | null) => void} listener Called after each patch is shown. */
  onPatch(listener) {
    this.#listeners.push(listener);
  }

  /** @param {Unreachable} error */
  #problemOf(error) {
    return { text: error.message || this.#app.text("offline") };
  }

  /** @param {Patch} patch The first of an answer. With no scene, it refuses the edits. */
  #beginAnswer(patch) {
    clearMessages(this.element);
    this.#apply(patch);
    if (!patch.problem) return;
    // Controls go back to the scene. While one still holds an edit, the figures are not its figures.
    if (!patch.scene && this.scene) showScene(this.element, this.scene, this.unconfirmed);
    if (!this.unconfirmedInOrder.length) this.#outdated.restore();
  }

  /** @param {Patch} patch */
  #apply(patch) {
    const before = this.scene;
    this.scene = patch.scene ?? before;
    if (JSON.stringify(before) !== JSON.stringify(this.scene)) this.#outdated.expire();
    this.#outdated.confirm(patch, this.#shown);
    showPatch(this, patch);
    for (const [part, outputs] of Object.entries(patch.shown ?? {})) {
      if (outputs) this.#shown[part] = outputs;
      else delete this.#shown[part];
    }
    Object.assign(this.facts, patch.facts);
    Object.assign(this.flags, patch.flags);
    for (const listener of this.#listeners) listener(patch, before);
  }
}
