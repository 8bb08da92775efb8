// The second press of a double click never acts on another control than the first did.
//
// The first press often changes what lies under the pointer: Score becomes Stop, a lesson's Next makes way
// for Close, a menu closes over a chart. A press that finds such a change is stray, and is swallowed before
// any other listener sees it. A control that stays as it was, such as Next token, takes every press.
// A button that names a row by its place looks the same for the next row, so it is marked `data-once`.
import { closest } from "../elements.js";

const CONTROL = "button, summary, label, input, select, textarea, a, [data-action], [data-chart]";
/** Browsers count a mouse's clicks, but iOS does not count taps. */
const DOUBLE_TAP = { ms: 350, px: 16 };

let firstControl = "";
let isStray = false;
let isRepeated = false;

/** For code that acts on a pointer's release, and not on its click. */
export const isStrayPress = () => isStray;
/** The latest press is the second of a double click, or a later one. */
export const isRepeatedPress = () => isRepeated;

/** @param {HTMLElement} root */
export function swallowStrayPresses(root) {
  /** @type {PointerEvent | undefined} */
  let lastDown;

  /** @param {PointerEvent} down */
  function onPointerDown(down) {
    isStray = false;
    if (down.pointerType === "touch") press(down.target, isDoubleTap(lastDown, down));
    lastDown = down;
  }

  /** @param {MouseEvent} event */
  function onMouseDown(event) {
    if (lastDown?.pointerType !== "touch") press(event.target, event.detail > 1);
    swallow(event);
  }

  root.addEventListener("pointerdown", onPointerDown, { capture: true });
  root.addEventListener("mousedown", onMouseDown, { capture: true });
  root.addEventListener("click", swallow, { capture: true });
}

/**
 * @param {EventTarget | null} target
 * @param {boolean} isRepeat
 */
function press(target, isRepeat) {
  const control = closest(target, CONTROL);
  const takesOnePress = Boolean(control?.matches("[data-aside], [data-once]"));
  isStray = isRepeat && (takesOnePress || meaningOf(control) !== firstControl);
  isRepeated = isRepeat;
  if (!isRepeat) firstControl = meaningOf(control);
}

/**
 * What a control does and says. Elements cannot be compared, since a patch may replace one by an equal one.
 * @param {HTMLElement | null} control
 */
function meaningOf(control) {
  if (!control) return "";
  const label = control.matches("button, summary") && control.textContent;
  return JSON.stringify([control.tagName, control.dataset, label, control.getAttribute("aria-pressed")]);
}

/**
 * @param {PointerEvent | undefined} first
 * @param {PointerEvent} second
 */
function isDoubleTap(first, second) {
  if (!first || second.timeStamp - first.timeStamp > DOUBLE_TAP.ms) return false;
  return Math.hypot(second.clientX - first.clientX, second.clientY - first.clientY) <= DOUBLE_TAP.px;
}

/** @param {MouseEvent} event */
function swallow(event) {
  const isByKeyboard = event.detail === 0;
  if (!isStray || isByKeyboard) return;
  event.preventDefault();
  event.stopPropagation();
}
