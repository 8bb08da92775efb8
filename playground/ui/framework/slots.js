// Put the server's HTML in place. The server has escaped all that visitors typed.
const filled = new WeakMap();

export function fill(slot, content) {
  const before = filled.get(slot);
  filled.set(slot, content);
  if (content === before) return;
  const focused = slot.contains(document.activeElement) && document.activeElement !== slot && document.activeElement;
  if (Array.isArray(content)) {
    replaceChanged(slot, Array.isArray(before) ? before : [], content);
  } else {
    slot.innerHTML = content;
  }
  if (focused && !focused.isConnected) refocus(slot, focused);
  const follower = slot.closest("[data-follow]");
  if (follower) requestAnimationFrame(() => (follower.scrollTop = follower.scrollHeight));
}

/** A keystroke or a step changes the end of a strip, so the hundreds of cards before it stay. */
function replaceChanged(slot, before, after) {
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  while (slot.childNodes.length > same) slot.lastChild.remove();
  slot.insertAdjacentHTML("beforeend", after.slice(same).join(""));
}

/** Someone on a keyboard must not be thrown back to the top of the page. */
export function refocus(container, lost) {
  const controls = [...container.querySelectorAll("button, input, select, textarea, summary")];
  const twin = controls.find((control) => JSON.stringify(control.dataset) === JSON.stringify(lost.dataset));
  (twin ?? controls.at(-1) ?? container.closest("[tabindex]"))?.focus({ preventScroll: true });
}
