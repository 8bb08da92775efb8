// Put the server's HTML in place. The server has escaped all that visitors typed.
/** @import { Html } from "../state/protocol.js" */
import { closest, findAll, focusedIn } from "../elements.js";

/** @type {WeakMap<HTMLElement, Html>} */
const filled = new WeakMap();

/**
 * @param {HTMLElement} slot
 * @param {Html} html
 */
export function fill(slot, html) {
  const before = filled.get(slot);
  filled.set(slot, html);
  if (html === before) return;
  const focused = focusedIn(slot);
  if (Array.isArray(html)) replaceChanged(slot, Array.isArray(before) ? before : [], html);
  else slot.innerHTML = html;
  if (focused && !focused.isConnected) refocus(slot, focused);
  const follower = slot.closest("[data-follow]");
  if (follower) requestAnimationFrame(() => follower.scrollTo(follower.scrollWidth, follower.scrollHeight));
}

/**
 * Give a long strip `count` chunks, each a slot of its own.
 * @param {HTMLElement} strip
 * @param {number} count
 */
export function setChunks(strip, count) {
  while (strip.children.length > count) strip.lastElementChild?.remove();
  for (let n = strip.children.length; n < count; n++) {
    strip.appendChild(document.createElement("span")).dataset.slot = `${strip.dataset.slot}/${n}`;
  }
}

/**
 * A keystroke or a step changes the end of a strip, so the hundreds of cards before it stay.
 * @param {HTMLElement} slot
 * @param {string[]} before
 * @param {string[]} after
 */
function replaceChanged(slot, before, after) {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  while (slot.childNodes.length > same) slot.lastChild?.remove();
  slot.insertAdjacentHTML("beforeend", after.slice(same).join(""));
}

/**
 * Someone on a keyboard must not be thrown back to the top of the page.
 * @param {HTMLElement} container
 * @param {HTMLElement} removed The control that had the focus.
 */
export function refocus(container, removed) {
  const controls = findAll(container, "button, input, select, textarea, summary");
  const twin = controls.find((control) =>
    removed.id
      ? control.id === removed.id
      : JSON.stringify(control.dataset) === JSON.stringify(removed.dataset),
  );
  (twin ?? controls.at(-1) ?? closest(container, "[tabindex]"))?.focus({ preventScroll: true });
}
