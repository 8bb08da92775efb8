// What the browser keeps between visits. A frame or a full store may refuse; the page works without.
/** @import { Seat } from "../../../classroom/live/connection.js" */
/** @import { Teaching } from "../../../classroom/live/resuming.js" */
/** @import { Entry } from "./history.js" */
/** @import { Carried, Edits, Scene } from "./protocol.js" */

/** @typedef {"localStorage" | "sessionStorage"} Store */
/**
 * @typedef {object} Session
 * @property {string} tab
 * @property {boolean} projector
 * @property {Carried} [carried]
 * @property {Record<string, Scene | null>} scenes By panel.
 * @property {Record<string, Edits[]>} [edits] By panel, what the server has not had or has refused.
 * @property {Record<string, string[]>} [made] By panel, the fields that hold the visitor's work.
 */
/** @typedef {{ visitor: string, language: string, theme: string, session: Session, revealed: string, preferred: Edits, seat: Seat | null, teaching: Teaching | null, history: Entry[] }} Stored */

/**
 * @template {keyof Stored} Name
 * @param {Store} store
 * @param {Name} name
 * @returns {Stored[Name] | null}
 */
export function load(store, name) {
  try {
    return JSON.parse(window[store].getItem(`token-playground.${name}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Returns the value.
 * @template {keyof Stored} Name
 * @param {Store} store
 * @param {Name} name
 * @param {Stored[Name]} value
 */
export function save(store, name, value) {
  try {
    window[store].setItem(`token-playground.${name}`, JSON.stringify(value));
  } catch {
    // Nothing is kept.
  }
  return value;
}
