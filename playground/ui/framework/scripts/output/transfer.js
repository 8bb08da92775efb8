// Files and text out of the page.
/** @import { Download } from "../state/protocol.js" */

const CONFIRMATION_MS = 1200;

/** @param {Download} file */
export function download({ filename, base64 }) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  saveFile(filename, new Blob([bytes]));
}

/**
 * @param {string} filename
 * @param {Blob} contents
 */
export function saveFile(filename, contents) {
  const href = URL.createObjectURL(contents);
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * navigator.clipboard is missing over plain http and refused in many frames. The old command is not.
 * @param {HTMLElement} button
 * @param {string} text
 * @param {string} confirmation What the button says for a moment afterwards.
 */
export function copy(button, text, confirmation) {
  const box = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  box.style.cssText = "position: fixed; opacity: 0";
  button.after(box);
  box.select();
  box.setSelectionRange(0, text.length); // On iOS, select() alone selects nothing.
  const isCopied = document.execCommand("copy");
  box.remove();
  button.focus();
  if (!isCopied || button.textContent === confirmation) return;
  const label = button.textContent;
  button.textContent = confirmation;
  setTimeout(() => button.replaceChildren(label), CONFIRMATION_MS);
}
