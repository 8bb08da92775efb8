// What Undo can bring back, for all panels in one list. work.js says which changes belong in it.
/** @import { Seat } from "../../../classroom/live/connection.js" */
/** @import { Edits, Scene } from "./protocol.js" */

/** @typedef {{ scene: Scene | null, edits: Edits[], made: string[] }} Snapshot All that a panel holds. */
/**
 * @typedef {object} Entry What one click replaced.
 * @property {Record<string, Snapshot>} before Each panel that it changed: a lesson's step changes two.
 * @property {Record<string, string[]>} dropped By panel, the kinds of work that it dropped.
 * @property {boolean} [isWorkedOver] The visitor has since made something that undoing it may drop.
 * @property {Seat} [seat] Of the class that it ended.
 * @property {string} [tab] The one to show again.
 */
/**
 * @typedef {object} Cause A click or a key. It goes with each request that it leads to, however late.
 * @property {Entry} entry It joins the history once something is dropped.
 * @property {boolean} [isTyping] Or sliding.
 * @property {boolean} [isGiven] What it puts in a scene is not the visitor's: an example, a lesson, a class.
 * @property {boolean} [isUndo]
 */

const MOST_ENTRIES = 30;

export class UndoHistory {
  /** @type {Cause} Of whatever a panel is asked to do now. */
  cause = { entry: { before: {}, dropped: {} } };
  #onChange;

  /**
   * @param {Entry[]} entries Oldest first.
   * @param {() => void} onChange
   */
  constructor(entries, onChange) {
    this.entries = entries;
    this.#onChange = onChange;
  }

  /** @param {Omit<Cause, "entry">} [traits] */
  begin(traits) {
    this.cause = { ...traits, entry: { before: {}, dropped: {} } };
  }

  /**
   * What an answer sets off, such as opening another tab, belongs to the click that asked for it.
   * @param {Cause} cause
   * @param {() => void} show
   */
  during(cause, show) {
    const latest = this.cause;
    this.cause = cause;
    try {
      show();
    } finally {
      this.cause = latest;
    }
  }

  /**
   * A panel is about to hold another scene.
   * @param {string} panel
   * @param {Snapshot} before
   * @param {string[]} kinds Of the work that this drops.
   */
  record(panel, before, kinds) {
    const { entry, isUndo } = this.cause;
    if (panel in entry.dropped) return; // The second press of a double click is undone with the first.
    entry.before[panel] = before;
    if (!kinds.length) return;
    entry.dropped[panel] = kinds;
    if (this.entries.includes(entry)) return this.#onChange();
    // What Undo itself drops comes round last, so that it does not bar the way to older entries.
    if (isUndo) this.entries.unshift(entry);
    else this.entries = [...this.entries, entry].slice(-MOST_ENTRIES);
    this.#onChange();
  }

  /** @param {string} panel The visitor has made something new in it. */
  noteWork(panel) {
    for (const entry of this.entries) {
      if (entry !== this.cause.entry && panel in entry.before) entry.isWorkedOver = true;
    }
  }

  pop() {
    const entry = this.entries.pop();
    this.#onChange();
    return entry;
  }
}
