// Requests to the server. Each answer is a stream of patches, one JSON object a line.
/** @import { PanelRequest, Patch, Uploaded } from "./protocol.js" */
import { load, save } from "./storage.js";

const TOO_MANY_REQUESTS = 429;
const randomToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const visitor = load("localStorage", "visitor") ?? save("localStorage", "visitor", randomToken());
const page = randomToken();

/**
 * @param {string} path
 * @param {BodyInit} body
 * @param {{ headers?: Record<string, string>, aside?: boolean, signal?: AbortSignal }} options
 *   No later request ends one that is `aside`.
 */
export function post(path, body, { headers, aside = false, signal }) {
  const sender = JSON.stringify({ visitor, page, aside, language: document.documentElement.lang });
  const url = new URL(`../../${path}`, import.meta.url);
  return fetch(url, { method: "POST", body, signal, headers: { "X-Playground": sender, ...headers } });
}

/**
 * The connection failed, or something other than the app answered, such as a proxy's error page.
 * Or the app was too busy, and the message is its own. The same request may succeed later.
 */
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
  const response = await post(panel, JSON.stringify(request), { aside: request.aside }).catch(unreachable);
  if (!response.ok) {
    const { problem } = await response.json().catch(unreachable);
    if (!problem || response.status === TOO_MANY_REQUESTS) throw new Unreachable(problem?.text);
    return onPatch({ problem });
  }
  const reader = response.body?.getReader() ?? unreachable();
  const decoder = new TextDecoder();
  let unfinishedLine = "";
  while (true) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    const lines = (unfinishedLine + decoder.decode(value, { stream: true })).split("\n");
    unfinishedLine = lines.pop() ?? "";
    for (const line of lines) onPatch(parsed(line));
  }
}

/**
 * A Wi-Fi network's sign-in page comes with status 200 too.
 * @param {string} line
 * @returns {Patch}
 */
function parsed(line) {
  try {
    return JSON.parse(line);
  } catch {
    unreachable();
  }
}

/**
 * @param {File} file
 * @returns {Promise<Uploaded>}
 */
export async function upload(file) {
  const headers = { "X-Filename": encodeURIComponent(file.name) };
  return (await post("upload", file, { headers })).json();
}
