// When a panel's requests are sent, and which answers count. Nothing here touches the DOM.
//
// An answer is a stream of patches. The first brings the new scene, and the next request needs that scene,
// so only one request awaits its scene at a time. What the visitor does meanwhile is sent in order.
//
//           send              send
//   IDLE ---------> AWAITING ------> OUTDATED
//    ^               |    ^             |
//    |   first patch |    | send        | first patch, and then a send at once
//    |               v    |             |
//    +------------- STREAMING <---------+
//     end of stream
//
// From any state, a lost connection leads to IDLE, and edits that got no scene are kept.
// An answer may end with patches computed ahead. Their actions are shown with no request, and lead to IDLE,
// where only such patches are still taken from the answer. Anything else that the visitor asks for voids them.
/** @import { Cause } from "./history.js" */
/** @import { Action, Edits, Patch } from "./protocol.js" */
import { Future } from "./ahead.js";
import { Unreachable } from "./server.js";

/** From showing a patch that was computed ahead to asking for more: until it is painted, or for a pause. */
const RENEWAL_MS = { soon: 30, afterPause: 150 };

/**
 * @typedef {object} Sent Compared by identity, to know the newest answer.
 * @property {Edits} edits
 * @property {Action} [action]
 * @property {Cause} cause
 * @property {boolean} [repeating]
 * @property {Edits} [refused] What stood refused in the text boxes when it was sent.
 */
/** @typedef {{ name: "idle", sent?: undefined } | { name: "awaiting" | "outdated" | "streaming", sent: Sent }} State */

/**
 * @typedef {object} Client What the state machine needs from its panel.
 * @property {(sent: Sent, onPatch: (patch: Patch) => void) => Promise<void>} ask
 * @property {(edits: Edits) => Edits} typed Those of the edits that stand in a text box.
 * @property {() => void} onChange The visitor has asked for another scene than the one on show.
 * @property {() => Cause} cause Of what is being asked now.
 * @property {(patch: Patch, sent: Sent, isFirst: boolean) => void} onPatch
 * @property {(isBusy: boolean) => void} onBusy
 * @property {(error: Unreachable) => void} onUnreachable
 */

export class Requests {
  /** @type {State} */
  #state = { name: "idle" };
  /**
   * The requests that are yet to be sent, oldest first.
   * @type {Sent[]}
   */
  #queue = [];
  /**
   * Text that the server refused stays in its box, and is sent again until it is mended.
   * @type {Edits}
   */
  #refused = {};
  /** From the scene on show. */
  #future = new Future();
  #renewal = 0;
  #isRepeating = false;
  /** @type {Sent | undefined} The request whose answer has not ended, whether or not its scene is on show. */
  #open;
  /** @type {Action | undefined} A repeated action that waits for its patch. */
  #waiting;
  #client;

  /** @param {Client} client */
  constructor(client) {
    this.#client = client;
  }

  /** The edits that no scene holds yet, oldest first: refused, on their way, and unsent. */
  get unconfirmed() {
    const queued = this.#queue.map(({ edits }) => edits);
    return [this.#refused, this.#awaited?.edits ?? {}, ...queued].filter(fieldsOf);
  }

  /** The request that has had no patch yet, if there is one. */
  get #awaited() {
    const { name, sent } = this.#state;
    return name === "awaiting" || name === "outdated" ? sent : undefined;
  }

  /**
   * Of a drag, or of typing, only the latest value need be sent. Other edits are not merged,
   * since one may change what the next means: a model chosen before Chat is not the chat's.
   * @param {Edits} edits
   */
  edit(edits) {
    const [last, cause] = [this.#queue.at(-1), this.#client.cause()];
    const isSameControl = cause.isTyping && last?.cause.isTyping && fieldsOf(last.edits) === fieldsOf(edits);
    if (isSameControl && !last.action) this.#queue.pop();
    this.#queue.push({ edits, cause });
    this.send();
  }

  /** @param {Action} action */
  act(action) {
    this.#endRepetition();
    if (!this.#showAhead(action)) this.#enqueue(action);
  }

  /**
   * As `act`, where more of the same will follow. The server then sends their patches one after another,
   * so this waits for its own while they are still coming.
   * @param {Action} action
   */
  repeat(action) {
    this.#isRepeating = true;
    this.#waiting = undefined;
    if (this.#showAhead(action)) return;
    if (this.#open?.repeating) this.#waiting = action;
    else this.#enqueue(action);
  }

  /** What was sent for a repeated action has less than a visitor who has paused should see. */
  stopRepeating() {
    if (this.#isRepeating) this.#renewIn(RENEWAL_MS.soon);
    this.#endRepetition();
  }

  #endRepetition() {
    this.#isRepeating = false;
    this.#waiting = undefined;
  }

  /** @param {Action} action */
  #enqueue(action) {
    this.#queue.push({ edits: {}, action, cause: this.#client.cause() });
    this.send();
  }

  /**
   * Returns whether the action's patch was there to show.
   * @param {Action} action
   */
  #showAhead(action) {
    const future = this.#future.after(action);
    if (!future.ahead) return false;
    this.#state = { name: "idle" };
    this.#future = future;
    this.#client.onBusy(true);
    if (future.ahead.renews) this.#renewIn(RENEWAL_MS.soon);
    else if (!this.#isRepeating) this.#renewIn(RENEWAL_MS.afterPause);
    this.#client.onPatch(future.ahead.patch, { edits: {}, action, cause: this.#client.cause() }, true);
    return true;
  }

  /** Send the oldest request, or else ask for the scene as it is: now, or once the awaited scene has come. */
  send() {
    this.#future = new Future();
    this.#sendNext();
  }

  /** @param {number} ms */
  #renewIn(ms) {
    clearTimeout(this.#renewal);
    this.#renewal = setTimeout(() => this.#sendNext(), ms);
  }

  #sendNext() {
    clearTimeout(this.#renewal);
    if (this.#queue.length) this.#client.onChange();
    const awaited = this.#awaited;
    if (awaited) {
      this.#state = { name: "outdated", sent: awaited };
      return;
    }
    const { edits, action, cause = this.#client.cause() } = this.#queue.shift() ?? {};
    const [refused, repeating] = [this.#refused, this.#isRepeating];
    const sent = { edits: { ...refused, ...edits }, action, cause, refused, repeating };
    this.#state = { name: "awaiting", sent };
    this.#exchange(sent);
  }

  /** Ignore the rest of the current answer. If its scene has not come, ask again. */
  restart() {
    if (this.#takeBack()) this.send();
  }

  /**
   * Forget all that was asked, and queue these edits alone.
   * @param {Edits[]} unconfirmed
   */
  reset(unconfirmed) {
    this.#takeBack();
    this.#queue = unconfirmed.filter(fieldsOf).map((edits) => ({ edits, cause: this.#client.cause() }));
    this.#refused = {};
  }

  /** Go to IDLE, with the awaited request at the head of the queue. Returns it, if there was one. */
  #takeBack() {
    const awaited = this.#awaited;
    if (awaited) this.#queue.unshift(awaited);
    this.#state = { name: "idle" };
    this.#future = new Future();
    this.#open = this.#waiting = undefined;
    clearTimeout(this.#renewal);
    return awaited;
  }

  /** After a failure, clicks must not take effect later, when nobody expects them. */
  #dropActions() {
    this.#queue = this.#queue
      .filter(({ edits }) => fieldsOf(edits))
      .map(({ edits, cause }) => ({ edits, cause }));
  }

  /** @param {Sent} sent */
  async #exchange(sent) {
    const isNewest = () => this.#state.sent === sent;
    const future = this.#future;
    this.#open = sent;
    this.#client.onBusy(true);
    try {
      await this.#client.ask(sent, (patch) => {
        if (isNewest()) this.#receive(sent, patch);
        if (!patch.ahead) return;
        future.add(patch.ahead);
        if (this.#waiting) this.repeat(this.#waiting);
      });
      if (this.#awaited === sent) throw new Unreachable();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      if (isNewest()) {
        this.#takeBack();
        this.#dropActions();
        this.#endRepetition();
        this.#client.onUnreachable(error);
        this.#client.onBusy(false);
      }
    }
    if (isNewest()) {
      this.#state = { name: "idle" };
      this.#client.onBusy(false);
    }
    if (this.#open !== sent) return;
    this.#open = undefined;
    if (this.#waiting) this.repeat(this.#waiting);
  }

  /**
   * @param {Sent} sent
   * @param {Patch} patch
   */
  #receive(sent, patch) {
    const before = this.#state;
    const isFirst = before.name !== "streaming";
    this.#state = { name: "streaming", sent };
    if (isFirst) {
      this.#refused = patch.scene ? {} : this.#client.typed(sent.edits);
      if (patch.problem) this.#dropActions();
    }
    if (patch.problem) this.#endRepetition(); // Or asking again would take the message down.
    this.#client.onPatch(patch, sent, isFirst);
    // Showing the patch may itself have sent the next request.
    const isDue = before.name === "outdated" || this.#queue.length > 0;
    if (isDue && this.#state.sent === sent) this.send();
  }
}

/** @param {Edits} edits */
function fieldsOf(edits) {
  return Object.keys(edits).join();
}
