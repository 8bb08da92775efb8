// A page's line to its class: single requests, and a standing one that waits for news.
import { post } from "../../framework/scripts/state/server.js";

/**
 * @typedef {object} Seat This page's place in a class. It is kept across reloads.
 * @property {"teacher" | "checker" | "following" | "away"} role A checker is the teacher's second window.
 * @property {string} code
 * @property {string} [key] The teacher's proof.
 * @property {string[]} [hidden] The guesses that the teacher has hidden, for a server that has forgotten.
 * @property {{ question: number, guess: string }} [answer] A student's guess, likewise.
 */
/** @typedef {{ code: string, text?: string }} Refusal It has no text if the server could not be reached. */
/** @typedef {{ problem?: Refusal } & Record<string, any>} Reply */

const RETRY_MS = 1500;
/** The server answers every watch well within this, so a longer silence is a dead connection. */
const SILENCE_MS = 35_000;

/**
 * Never throws.
 * @param {Pick<Seat, "code" | "key">} seat
 * @param {string} verb
 * @param {object} [fields]
 * @param {AbortController} [line] Aborting it drops the request.
 * @returns {Promise<Reply>}
 */
export async function call({ code, key }, verb, fields = {}, line = new AbortController()) {
  const timer = setTimeout(() => line.abort(), SILENCE_MS);
  try {
    const body = JSON.stringify({ key, ...fields });
    return await (await post(`class/${code}/${verb}`, body, { signal: line.signal })).json();
  } catch {
    return { problem: { code: "offline" } };
  } finally {
    clearTimeout(timer);
  }
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * @typedef {object} Watcher
 * @property {(seen: Record<string, string>, line: AbortController) => Promise<Reply>} ask
 * @property {(news: Record<string, any>, isFirst: boolean) => void} onNews The first after a break has all.
 * @property {(problem: Refusal) => void} onBreak
 */

/** Asks for news again and again. The server sends only the items whose digests the page has not seen. */
export class Watch {
  /** @type {AbortController | undefined} */
  #line;
  #watcher;

  /** @param {Watcher} watcher */
  constructor(watcher) {
    this.#watcher = watcher;
    // A phone that has slept may hold a connection that died meanwhile.
    const resume = () => this.#line && !document.hidden && this.start();
    document.addEventListener("visibilitychange", resume);
    addEventListener("online", resume);
  }

  /** From nothing seen, in place of any earlier start. */
  async start() {
    this.stop();
    /** @type {Record<string, string>} */
    let seen = {};
    let line;
    do {
      line = this.#line = new AbortController();
      const { problem, news = {} } = await this.#watcher.ask(seen, line);
      if (line !== this.#line) return;
      if (problem) {
        seen = {};
        this.#watcher.onBreak(problem);
        await pause(RETRY_MS * (1 + Math.random()));
      } else {
        const isFirst = Object.keys(seen).length === 0;
        const items = Object.entries(/** @type {Record<string, [string, unknown]>} */ (news));
        for (const [name, [digest]] of items) seen[name] = digest;
        this.#watcher.onNews(Object.fromEntries(items.map(([name, [, value]]) => [name, value])), isFirst);
      }
    } while (line === this.#line);
  }

  stop() {
    this.#line?.abort();
    this.#line = undefined;
  }
}
