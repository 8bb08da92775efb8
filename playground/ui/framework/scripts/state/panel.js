// A panel holds one scene. requests.js sends what the visitor does to it; patches.js shows what comes back.
/** @import { App } from "../app.js" */
/** @import { Snapshot } from "./history.js" */
/** @import { Sent } from "./requests.js" */
/** @import { Action, Carried, Edits, Patch, Problem, Scene, Shown } from "./protocol.js" */
import { keptFields, showScene, textBoxes, typedEdits } from "../input/fields.js";
import { Outdated } from "../output/outdated.js";
import { clearMessages, showPatch, showProblem } from "../output/patches.js";
import { Requests } from "./requests.js";
import { ask, Unreachable } from "./server.js";
import { dropped, equal, madeAfter } from "./work.js";

export class Panel {
  /** @type {Scene | null} */
  scene = null;
  /** @type {Record<string, boolean>} */
  flags = {};
  /** @type {Record<string, string>} */
  facts = {};
  /** @type {string[]} The fields that hold the visitor's own work. */
  #made = [];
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
      ask: ({ edits, action, repeating }, onPatch) => {
        const { scene, carried } = this;
        this.#carriedAsSent = carried;
        return ask(
          name,
          { edits, action, repeating, scene, carried, display: app.display(), shown: this.#shown },
          onPatch,
        );
      },
      typed: (edits) => typedEdits(this.element, edits),
      cause: () => app.history.cause,
      onChange: () => this.#outdated.dimUnlessConfirmed(),
      onPatch: (patch, sent, isFirst) =>
        app.history.during(sent.cause, () => this.#receive(patch, sent, isFirst)),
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

  /** @returns {Snapshot} */
  get snapshot() {
    return { scene: this.scene, edits: this.unconfirmedInOrder, made: this.#made };
  }

  /** The values that the visitor has made. */
  get work() {
    return this.#made.map((field) => this.scene?.[field]);
  }

  /** Count nothing that it holds as the visitor's work. */
  disown() {
    this.#made = [];
  }

  /**
   * Hold a scene in place of all that it held, and edits to send when it is next refreshed.
   * @param {Scene | null} scene
   * @param {Edits | Edits[]} edits
   * @param {string[]} made Those of their fields that hold the visitor's work.
   */
  restore(scene, edits, made = []) {
    this.#record(this.snapshot, Object.assign({}, scene, ...[edits].flat()));
    this.scene = scene;
    this.#made = made;
    this.facts = {};
    this.#outdated.onNewScene();
    this.#requests.reset([edits].flat());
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
    this.#record(this.snapshot, patch.scene ?? {});
    this.disown();
    this.restore(this.scene, {});
    clearMessages(this.element);
    this.element.setAttribute("aria-busy", "false");
    this.#apply(patch);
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
  }

  /**
   * An action that leaves the scene as it is, such as a download. No later click ends it.
   * @param {Action} action
   */
  async actAside(action) {
    const { scene, unconfirmed: edits } = this;
    const request = { scene, edits, action, display: this.#app.display(), aside: true };
    const { history } = this.#app;
    const { cause } = history;
    try {
      await ask(this.name, request, ({ problem, download, open }) =>
        history.during(cause, () => this.#apply({ problem, download, open })),
      );
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      this.complain(this.#problemOf(error));
    }
  }

  /** @param {string} name Of an action that will be asked for again and again, until `stopRepeating`. */
  repeat(name) {
    this.#requests.repeat([name, null]);
  }

  stopRepeating() {
    this.#requests.stopRepeating();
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

  /**
   * @param {Patch} patch
   * @param {Sent} sent
   * @param {boolean} isFirst
   */
  #receive(patch, sent, isFirst) {
    if (patch.scene) this.#trackWork(patch.scene, sent, isFirst ? [sent.refused ?? {}] : []);
    if (!isFirst) return this.#apply(patch);
    // After a refusal too, or the model would change later, at an unrelated edit.
    if ((patch.scene || this.scene) && this.carried === this.#carriedAsSent) this.carried = {};
    this.#beginAnswer(patch);
  }

  /**
   * @param {Scene} after
   * @param {Sent} sent
   * @param {Edits[]} refused
   */
  #trackWork(after, { edits, action }, refused) {
    const snapshot = { ...this.snapshot, edits: refused };
    const change = { ...this.#record(snapshot, after, Boolean(action)), edits };
    const allWork = Object.values(this.#app.panels).map((panel) => panel.work);
    const made = madeAfter(change, allWork);
    if (made.some((field) => !equal(after[field], change.before[field])))
      this.#app.history.noteWork(this.name);
    this.#made = made;
  }

  /**
   * Tell the history that `after` takes the place of `snapshot`.
   * @param {Snapshot} snapshot
   * @param {Scene} after
   * @param {boolean} [isAction]
   */
  #record(snapshot, after, isAction) {
    const { history } = this.#app;
    const texts = textBoxes(this.element).map(({ dataset }) => [dataset.field, "text"]);
    const kinds = { ...Object.fromEntries(texts), ...JSON.parse(this.#app.text("work"))[this.name] };
    const before = Object.assign({}, snapshot.scene, ...snapshot.edits);
    // What the server has refused, or has not had, is work too. With no scene, the edits only open the tab.
    const made = [...snapshot.made, ...(snapshot.scene ? snapshot.edits.flatMap(Object.keys) : [])];
    const change = { kinds, before, after, made, cause: history.cause, isAction };
    const lost = dropped(change);
    if (lost.length || (snapshot.scene && !equal(before, after))) history.record(this.name, snapshot, lost);
    return change;
  }

  /** @param {Patch} patch The first of an answer. With no scene, it refuses the edits. */
  #beginAnswer(patch) {
    clearMessages(this.element);
    this.#apply(patch);
    if (!patch.problem) return;
    // Controls go back to the scene. While one still holds an edit, the figures are not its figures.
    if (!patch.scene && this.scene) showScene(this.element, this.scene, this.unconfirmed);
    if (!this.unconfirmedInOrder.length) this.#outdated.confirmCurrent();
  }

  /** @param {Patch} patch */
  #apply(patch) {
    const before = this.scene;
    this.scene = patch.scene ?? before;
    if (!equal(before, this.scene)) this.#outdated.onNewScene();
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
