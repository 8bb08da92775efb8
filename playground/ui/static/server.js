// Requests to the server. Each answer is a stream of patches, one JSON object a line.
import { stored } from "./storage.js";

const randomToken = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const visitor = stored("localStorage", "visitor") ?? stored("localStorage", "visitor", randomToken());
const page = randomToken();

function post(path, body, headers = {}) {
  const sender = JSON.stringify({ visitor, page, language: document.documentElement.lang });
  const url = new URL(`../../${path}`, import.meta.url);
  return fetch(url, { method: "POST", body, headers: { "X-Playground": sender, ...headers } });
}

export async function ask(panel, request, onPatch) {
  const response = await post(panel, JSON.stringify(request));
  if (!response.ok) return onPatch(await response.json());
  const reader = response.body.getReader();
  const decoder = new TextDecoder();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + decoder.decode(chunk.value, { stream: true })).split("\n");
    rest = lines.pop();
    for (const line of lines) onPatch(JSON.parse(line));
  }
}

export async function upload(file) {
  return (await post("upload", file, { "X-Filename": encodeURIComponent(file.name) })).json();
}
