// The one rule for what the visitor has made, and for when a change of scene drops it.
//
// A field may hold work if it has a text box, or if its type in the scene says so (`Work` in scene.py).
// It does hold work once the visitor has filled it: not while it holds an example, a lesson's or a teacher's.
/** @import { Cause } from "./history.js" */
/** @import { Edits, Scene } from "./protocol.js" */

/** @typedef {Record<string, string>} Kinds The fields that may hold work, each with its kind, such as `run`. */
/**
 * @typedef {object} Change Of one panel's scene.
 * @property {Kinds} kinds
 * @property {Scene} before
 * @property {Scene} after
 * @property {string[]} made The fields of `before` that hold work.
 * @property {Cause} cause
 * @property {Edits} [edits] Those that `after` answers.
 * @property {boolean} [isAction] `after` answers an action.
 */

/** The kinds of work that others are built from. */
const INGREDIENTS = ["text", "run"];

/**
 * The fields of `after` that hold work.
 * @param {Change} change
 * @param {unknown[]} allWork On any tab. A copy of it, as of a text that follows the visitor, is work too.
 */
export function madeAfter({ kinds, before, after, made, cause, edits = {} }, allWork) {
  return Object.keys(kinds).filter((field) => {
    const value = after[field];
    if (isEmpty(value)) return false;
    const isSame = equal(value, before[field]);
    const isFilled = kinds[field] === "text" ? field in edits : !isSame;
    if (isFilled && !cause.isGiven) return true;
    return isSame ? made.includes(field) : holds(allWork, value);
  });
}

/**
 * The kinds of work that the change drops.
 * @param {Change} change
 */
export function dropped(change) {
  const { kinds, before, after, made, cause } = change;
  // A model that was picked earlier may finish loading while the visitor types.
  if (cause.isTyping && before.model === after.model) return [];
  const lost = made.filter((field) => field in kinds && !isEmpty(before[field]) && !survives(field, change));
  return lost
    .map((field) => kinds[field])
    .filter((kind) => !(INGREDIENTS.includes(kind) && buildsOn(change)));
}

/**
 * @param {string} field
 * @param {Change} change
 */
function survives(field, { kinds, before, after, isAction }) {
  const value = before[field];
  const others = Object.keys(kinds).map((other) => after[other]);
  if (kinds[field] === "text") return holds(others, value);
  if (kinds[field] === "tokenizer") return keepsAll([value].flat().filter(isOwn), after[field]);
  if (kinds[field] !== "run") return keepsAll(value, after[field]);
  const isStep = isAction && hasSameContext(before, after) && differsInLastToken(value, after[field]);
  return isStep || others.some((other) => equal(other, value));
}

/**
 * An action that adds to something has used up what it clears, as Send does the message and its reply.
 * @param {Change} change
 */
function buildsOn({ kinds, before, after, isAction }) {
  if (!isAction) return false;
  return Object.entries(after).some(([field, value]) => {
    const isCollection = field in kinds ? !INGREDIENTS.includes(kinds[field]) : Array.isArray(value);
    return isCollection && sizeOf(value) > sizeOf(before[field]) && keepsAll(before[field], value);
  });
}

/**
 * No other text, model or mode has been chosen.
 * @param {Scene} before
 * @param {Scene} after
 */
function hasSameContext(before, after) {
  return Object.entries(after).every(
    ([field, value]) => typeof value !== "string" || !value || value === before[field],
  );
}

/**
 * Next token, Back and Draw again keep all ids but the last. The branches beside them come and go as they do.
 * @param {unknown} before
 * @param {unknown} after
 */
function differsInLastToken(before, after) {
  if (!Array.isArray(before) || !Array.isArray(after)) return false;
  return before.slice(0, -1).every((id, place) => Array.isArray(id) || id === after[place]);
}

/**
 * A list may grow or be put in another order, and a count may go on.
 * @param {unknown} before
 * @param {unknown} after
 */
function keepsAll(before, after) {
  if (equal(before, after)) return true;
  if (typeof before === "number") return Boolean(after);
  return (
    Array.isArray(before) && sizeOf(after) >= before.length && before.every((item) => holds(after, item))
  );
}

/**
 * Whether `value` is `whole`, or is anywhere inside it.
 * @param {unknown} whole
 * @param {unknown} value
 * @returns {boolean}
 */
function holds(whole, value) {
  if (equal(whole, value)) return true;
  return typeof whole === "object" && Object.values(whole ?? {}).some((part) => holds(part, value));
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
export function equal(a, b) {
  return (
    a === b || (typeof a === "object" && typeof b === "object" && JSON.stringify(a) === JSON.stringify(b))
  );
}

/** @param {unknown} name Whether it is of something that the visitor has uploaded or trained. */
function isOwn(name) {
  return String(name).startsWith("own:");
}

/** @param {unknown} value */
function sizeOf(value) {
  return Array.isArray(value) || typeof value === "string" ? value.length : Number(Boolean(value));
}

/** @param {unknown} value */
function isEmpty(value) {
  return sizeOf(value) === 0;
}
