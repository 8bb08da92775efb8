// Files and text out of the page.
export function download({ filename, base64 }) {
  const href = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (character) => character.charCodeAt(0))]));
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** navigator.clipboard is missing over plain http and refused in many frames. The old command is not. */
export function copy(button, text, confirmation) {
  const box = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  box.style.cssText = "position: fixed; opacity: 0";
  button.after(box);
  box.select();
  const isCopied = document.execCommand("copy");
  box.remove();
  button.focus();
  if (!isCopied || button.textContent === confirmation) return;
  const label = button.textContent;
  button.textContent = confirmation;
  setTimeout(() => (button.textContent = label), 1200);
}
