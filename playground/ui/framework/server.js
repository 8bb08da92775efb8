// Requests to the server. Each answer is a stream of patches, one JSON object a line.
/** @import { PanelRequest, Patch, Uploaded } from "./protocol.js" */
import { load, save } from "./storage.js";

const randomToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const visitor = load("localStorage", "visitor") ?? save("localStorage", "visitor", randomToken());
const page = randomToken();

/**
 * @param {string} path
 * @param {BodyInit} body
 * @param {Record<string, string>} [headers]
 * @param {boolean} [aside] No later request ends it.
 * @param {AbortSignal} [signal]
 */
export function post(path, body, headers = {}, aside = false, signal = undefined) {
  const sender = JSON.stringify({ visitor, page, aside, language: document.documentElement.lang });
  const url = new URL(`../../../${path}`, import.meta.url);
  return fetch(url, { method: "POST", body, signal, headers: { "X-Playground": sender, ...headers } });
}

/** The connection failed, or something other than the app answered, such as a proxy's error page. */
export class Unreachable extends Error {}

/** @returns {never} */
function unreachable() {
  throw new Unreachable();
}

/**
 * Resolves when the answer has ended.
 * @param {string} panel
 * @param {PanelRequest} request
 * @param {(patch: Patch) => void} onPatch
 */
export async function ask(panel, request, onPatch) {
  const response = await post(panel, JSON.stringify(request), {}, request.aside).catch(unreachable);
  if (!response.ok) {
    const { problem } = await response.json().catch(unreachable);
    return onPatch({ problem: problem ?? unreachable() });
  }
  const reader = response.body?.getReader() ?? unreachable();
  const decoder = new TextDecoder();
  let unfinishedLine = "";
  while (true) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    const lines = (unfinishedLine + decoder.decode(value, { stream: true })).split("\n");
    unfinishedLine = lines.pop() ?? "";
    for (const line of lines) onPatch(JSON.parse(line));
  }
}

/**
 * @param {File} file
 * @returns {Promise<Uploaded>}
 */
export async function upload(file) {
  return (await post("upload", file, { "X-Filename": encodeURIComponent(file.name) })).json();
}
