// The patches that the server has sent before they were asked for, as a tree of actions.
/** @import { Action, Ahead } from "./protocol.js" */

export class Future {
  /** @type {Ahead | undefined} What to show on getting here, once it has come. */
  ahead;
  /** @type {Record<string, Future>} */
  #next = {};

  /** @param {Action} action */
  after(action) {
    const key = JSON.stringify(action);
    this.#next[key] ??= new Future();
    return this.#next[key];
  }

  /** @param {Ahead} ahead Its path starts here. */
  add(ahead) {
    ahead.path.reduce((future, action) => future.after(action), /** @type {Future} */ (this)).ahead = ahead;
  }
}
