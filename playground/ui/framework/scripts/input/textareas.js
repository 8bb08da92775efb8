// Text boxes grow with their text. CSS `field-sizing` does that from Safari 26.2 and Firefox 152 on.
const isLeftToCss = CSS.supports("field-sizing", "content");

/** @type {WeakMap<HTMLTextAreaElement, string>} */
const fittedTexts = new WeakMap();
// A box that appears or changes its width wraps anew. An observer may not resize its target in the same frame.
const resizes = new ResizeObserver((entries) => {
  for (const { target } of entries)
    requestAnimationFrame(() => fit(/** @type {HTMLTextAreaElement} */ (target)));
});

/**
 * Call this whenever a box's text may have changed.
 * @param {HTMLTextAreaElement} box
 */
export function fitToText(box) {
  if (isLeftToCss || fittedTexts.get(box) === box.value) return;
  fittedTexts.set(box, box.value);
  resizes.observe(box);
  requestAnimationFrame(() => fit(box));
}

/** @param {HTMLTextAreaElement} box */
function fit(box) {
  if (!box.isConnected) resizes.unobserve(box);
  if (!box.offsetWidth) return;
  // Measured at its least height, and with no scroll bar to narrow the lines.
  Object.assign(box.style, { height: "auto", overflow: "hidden" });
  const borders = box.offsetHeight - box.clientHeight;
  // One pixel more, since scrollHeight is rounded.
  Object.assign(box.style, { height: `${box.scrollHeight + borders + 1}px`, overflow: "" });
}
