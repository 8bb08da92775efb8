// Requests to the server. Each answer is a stream of patches, one JSON object a line.
import { stored } from "./storage.js";

const randomToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const visitor = stored("localStorage", "visitor") ?? stored("localStorage", "visitor", randomToken());
const page = randomToken();

function post(path, body, headers = {}) {
  const sender = JSON.stringify({ visitor, page, language: document.documentElement.lang });
  const url = new URL(`../../../${path}`, import.meta.url);
  return fetch(url, { method: "POST", body, headers: { "X-Playground": sender, ...headers } });
}

/** The connection failed, or something other than the app answered, such as a proxy's error page. */
export class Unreachable extends Error {}

function unreachable() {
  throw new Unreachable();
}

export async function ask(panel, request, onPatch) {
  const response = await post(panel, JSON.stringify(request)).catch(unreachable);
  if (!response.ok) return onPatch({ problem: (await response.json().catch(unreachable)).problem ?? unreachable() });
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let rest = "";
  for (let chunk; !(chunk = await reader.read().catch(unreachable)).done; ) {
    const lines = (rest + decoder.decode(chunk.value, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines) onPatch(JSON.parse(line));
  }
}

export async function upload(file) {
  return (await post("upload", file, { "X-Filename": encodeURIComponent(file.name) })).json();
}
