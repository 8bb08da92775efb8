// Dim the figures that belong to an earlier scene, once the new ones are slow to come.
/** @import { Patch, Shown } from "../state/protocol.js" */

const GRACE_MS = 400;

export class Outdated {
  /**
   * Each slot and chart that has been rendered, with the time since which it may be outdated.
   * @type {Map<string, number | undefined>}
   */
  #since = new Map();
  /**
   * Those that belong to the scene that the panel holds.
   * @type {Set<string>}
   */
  #current = new Set();
  /** @type {Set<string>} */
  #dimmed = new Set();
  #timer = 0;
  #element;

  /** @param {HTMLElement} element */
  constructor(element) {
    this.#element = element;
  }

  /** The visitor has asked for a change, so each output is dimmed unless it is soon rendered or kept. */
  dimUnlessConfirmed() {
    for (const [output, since] of this.#since) this.#since.set(output, since ?? performance.now());
    this.#timer ||= setTimeout(() => this.#dim(), GRACE_MS);
  }

  /** The panel holds another scene. */
  onNewScene() {
    this.#current.clear();
    this.dimUnlessConfirmed();
  }

  /** The change was not made, so what was current still is. */
  confirmCurrent() {
    for (const output of this.#current) this.#confirm(output);
  }

  /**
   * @param {Patch} patch
   * @param {Shown} shown
   */
  confirm(patch, shown) {
    for (const section of /** @type {const} */ (["html", "chunks", "charts"])) {
      for (const name of Object.keys(patch[section] ?? {})) this.#confirm(`${section}:${name}`);
    }
    for (const part of patch.kept ?? []) for (const output of shown[part] ?? []) this.#confirm(output);
  }

  /** @param {string} output */
  #confirm(output) {
    if (!selectorOf(output)) return;
    this.#since.set(output, undefined);
    this.#current.add(output);
    if (this.#dimmed.has(output)) this.#mark(output, false);
  }

  #dim() {
    const waits = [];
    for (const [output, since] of this.#since) {
      if (since === undefined || this.#dimmed.has(output)) continue;
      const wait = since + GRACE_MS - performance.now();
      if (wait > 0) waits.push(wait);
      else this.#mark(output, true);
    }
    this.#timer = waits.length ? setTimeout(() => this.#dim(), Math.min(...waits)) : 0;
  }

  /**
   * @param {string} output
   * @param {boolean} isOutdated
   */
  #mark(output, isOutdated) {
    if (isOutdated) this.#dimmed.add(output);
    else this.#dimmed.delete(output);
    this.#element.querySelector(selectorOf(output))?.classList.toggle("outdated", isOutdated);
  }
}

/**
 * Empty for what is not dimmed by itself: a fact, a flag, progress, or one chunk of a strip.
 * @param {string} output
 */
function selectorOf(output) {
  const [section, name] = output.split(":");
  if (section === "charts") return `[data-chart="${name}"]`;
  const isSlot = section === "chunks" || (section === "html" && name !== "progress" && !name.includes("/"));
  return isSlot ? `[data-slot="${name}"]` : "";
}
