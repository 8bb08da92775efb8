/** Read a value, or write and return one. A frame or a full store may refuse; the page works without. */
export function stored(store, name, value) {
  const key = `token-playground.${name}`;
  try {
    if (value === undefined) return JSON.parse(window[store].getItem(key));
    window[store].setItem(key, JSON.stringify(value));
  } catch {
    // Nothing is kept.
  }
  return value;
}
