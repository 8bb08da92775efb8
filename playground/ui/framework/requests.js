// When a panel's requests are sent, and which answers count. Nothing here touches the DOM.
//
// An answer is a stream of patches. The first brings the new scene, and the next request needs that scene,
// so only one request awaits its scene at a time. Edits made meanwhile merge, and actions queue.
//
//           send              send
//   IDLE ---------> AWAITING ------> OUTDATED
//    ^               |    ^             |
//    |   first patch |    | send        | first patch, and then a send at once
//    |               v    |             |
//    +------------- STREAMING <---------+
//     end of stream
//
// From any state, a lost connection or `abandon` leads to IDLE, and edits that got no scene are kept.
// IDLE and STREAMING may hold a patch computed ahead. Its action shows it with no request and leads to IDLE.
/** @import { Action, Ahead, Edits, Patch } from "./protocol.js" */
import { Unreachable } from "./server.js";

/** @typedef {{ edits: Edits, action?: Action }} Sent Its identity tells the newest answer from older ones. */
/**
 * @typedef {{ name: "idle", sent?: undefined, ahead?: Ahead }
 *   | { name: "awaiting" | "outdated", sent: Sent, ahead?: undefined }
 *   | { name: "streaming", sent: Sent, ahead?: Ahead }} State
 */

/**
 * @typedef {object} Client What the state machine needs from its panel.
 * @property {(sent: Sent, onPatch: (patch: Patch) => void) => Promise<void>} ask
 * @property {(edits: Edits) => Edits} typed Those of the edits that stand in a text box.
 * @property {(patch: Patch, isFirst: boolean) => void} onPatch
 * @property {(isBusy: boolean) => void} onBusy
 * @property {() => void} onUnreachable
 */

export class Requests {
  /** @type {State} */
  #state = { name: "idle" };
  /** @type {{ edits: Edits, actions: Action[] }} */
  #queued = { edits: {}, actions: [] };
  /**
   * Text that the server refused stays in its box, and is sent again until it is mended.
   * @type {Edits}
   */
  #refused = {};
  #client;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** The edits that the next request will carry. */
  get unsent() {
    return { ...this.#refused, ...this.#queued.edits };
  }

  /** The edits that no scene holds yet: those unsent, and those on their way. */
  get unconfirmed() {
    return { ...this.#refused, ...this.#awaited?.edits, ...this.#queued.edits };
  }

  /** The request that has had no patch yet, if there is one. */
  get #awaited() {
    const { name, sent } = this.#state;
    return name === "awaiting" || name === "outdated" ? sent : undefined;
  }

  /** @param {Edits} edits */
  edit(edits) {
    Object.assign(this.#queued.edits, edits);
    this.send();
  }

  /** @param {Action} action */
  act(action) {
    const { ahead } = this.#state;
    if (ahead?.action === action[0]) {
      this.#state = { name: "idle" };
      this.#client.onPatch(ahead.patch, false);
      // Once that is painted, ask for the rest, and for the next patch ahead.
      requestAnimationFrame(() => setTimeout(() => this.#awaited || this.send()));
    } else {
      this.#queued.actions.push(action);
      this.send();
    }
  }

  /** Send what is queued: now, or as soon as the awaited scene has come. */
  send() {
    const awaited = this.#awaited;
    if (awaited) {
      this.#state = { name: "outdated", sent: awaited };
      return;
    }
    const sent = { edits: this.unsent, action: this.#queued.actions.shift() };
    this.#queued.edits = {};
    this.#state = { name: "awaiting", sent };
    this.#exchange(sent);
  }

  /** Ignore the rest of the current answer. Edits that it has not confirmed go with the next request. */
  abandon() {
    this.#queued.edits = { ...this.#awaited?.edits, ...this.#queued.edits };
    this.#state = { name: "idle" };
  }

  /**
   * Forget all that was asked, and queue `edits` alone.
   * @param {Edits} edits
   */
  reset(edits) {
    this.#state = { name: "idle" };
    this.#queued = { edits: { ...edits }, actions: [] };
    this.#refused = {};
  }

  /** @param {Sent} sent */
  async #exchange(sent) {
    const isNewest = () => this.#state.sent === sent;
    this.#client.onBusy(true);
    try {
      await this.#client.ask(sent, (patch) => isNewest() && this.#receive(sent, patch));
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      if (!isNewest()) return;
      this.#queued.actions = [];
      this.#client.onUnreachable();
    }
    if (!isNewest()) return;
    const { ahead } = this.#state;
    this.abandon();
    this.#state = { name: "idle", ahead };
    this.#client.onBusy(false);
  }

  /**
   * @param {Sent} sent
   * @param {Patch} patch
   */
  #receive(sent, patch) {
    const before = this.#state;
    const isFirst = before.name !== "streaming";
    this.#state = { name: "streaming", sent, ahead: patch.ahead ?? before.ahead };
    if (isFirst) {
      this.#refused = patch.scene ? {} : this.#client.typed(sent.edits);
      if (patch.problem) this.#queued.actions = [];
    }
    // A file answers its action, though the stream may go on with a long job.
    if (patch.download) sent.action = undefined;
    this.#client.onPatch(patch, isFirst);
    // Showing the patch may itself have sent a request, which then carries what was queued.
    const isDue = before.name === "outdated" || this.#queued.actions.length > 0;
    if (isDue && this.#state.sent === sent) this.send();
  }
}
