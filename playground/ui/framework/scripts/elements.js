// Looking up elements, with the types that the DOM's own methods leave open.

/**
 * An element that the markup is known to hold.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {T}
 */
export function find(parent, selector) {
  const element = parent.querySelector(selector);
  if (!element) throw new Error(`The page has no ${selector}`);
  return /** @type {T} */ (element);
}

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {T[]}
 */
export function findAll(parent, selector) {
  return /** @type {T[]} */ ([...parent.querySelectorAll(selector)]);
}

/**
 * The element itself or its nearest ancestor that matches. An event's target need not be an element.
 * @template {HTMLElement} [T=HTMLElement]
 * @param {EventTarget | null} target
 * @param {string} selector
 * @returns {T | null}
 */
export function closest(target, selector) {
  return target instanceof Element ? target.closest(selector) : null;
}

/**
 * The element inside `container` that has the focus, if one has.
 * @param {HTMLElement} container
 */
export function focusedIn(container) {
  const focused = document.activeElement;
  return focused instanceof HTMLElement && focused !== container && container.contains(focused)
    ? focused
    : null;
}
