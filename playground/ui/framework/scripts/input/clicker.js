// A presenter's clicker sends page keys or arrows.

/** @type {Record<string, "forward" | "backward" | undefined>} */
const KEYS = { ArrowRight: "forward", PageDown: "forward", ArrowLeft: "backward", PageUp: "backward" };

/**
 * Arrows belong to a focused slider or table. Page keys count from anywhere but a text box or a dialog.
 * @param {KeyboardEvent} event
 */
export function clickerPress({ key, target, altKey, ctrlKey, metaKey, shiftKey, isComposing }) {
  const focused = /** @type {Element} */ (target);
  const isTyping =
    isComposing || focused.matches("textarea, select:not(.models), input:not([type=checkbox], [type=range])");
  const isMoving = key.startsWith("Arrow") && focused.matches("[type=range], .scroll");
  const hasOtherUse = isTyping || isMoving || altKey || ctrlKey || metaKey || shiftKey;
  return hasOtherUse || document.querySelector("dialog[open]") ? undefined : KEYS[key];
}
