// What a teacher's page and a student's have in common: the seat, the bar and its notices.
/** @import { App } from "../../framework/scripts/app.js" */
/** @import { Refusal, Seat } from "./connection.js" */
import { closest, find, findAll } from "../../framework/scripts/elements.js";
import { fill } from "../../framework/scripts/output/slots.js";
import { load, save } from "../../framework/scripts/state/storage.js";

export class Place {
  seat = load("sessionStorage", "seat");

  /** @param {App} app */
  constructor(app) {
    this.app = app;
    this.setSeat(this.seat);
    this.on("dismiss", () => this.notify(""));
  }

  /** A change of language replaces it. */
  get element() {
    return find(this.app.root, "#live");
  }

  /** @param {Seat | null} seat */
  setSeat(seat) {
    this.seat = save("sessionStorage", "seat", seat);
    if (seat) this.app.root.dataset.seated = seat.role;
    else delete this.app.root.dataset.seated;
  }

  /** @param {Partial<Seat>} changes */
  update(changes) {
    if (this.seat) this.setSeat({ ...this.seat, ...changes });
  }

  /** Leave the class, and forget its game. */
  leave() {
    const { app } = this;
    this.setSeat(null);
    this.notify("");
    this.fill({ guesses: "" });
    app.panels.game.open({});
    if (app.tab === "game") app.go("generate");
  }

  /**
   * @param {string} name Of the buttons with `data-live`.
   * @param {(button: HTMLElement) => unknown} listener
   */
  on(name, listener) {
    this.app.root.addEventListener("click", ({ target }) => {
      const button = closest(target, `[data-live="${name}"]`);
      if (button) listener(button);
    });
  }

  /** @param {Record<string, string>} slots The server's HTML, by `data-live-slot`. */
  fill(slots) {
    for (const [name, html] of Object.entries(slots)) {
      for (const slot of findAll(this.app.root, `[data-live-slot="${name}"]`)) fill(slot, html);
    }
  }

  /** @param {boolean} isAsking Whether a question is open. */
  showAsking(isAsking) {
    this.element.classList.toggle("is-asking", isAsking);
  }

  /** @param {string} id */
  dialog(id) {
    return /** @type {HTMLDialogElement} */ (find(this.element, `#${id}`));
  }

  /** @param {string} name */
  text(name) {
    return this.element.dataset[name] ?? "";
  }

  /** @param {string} text An empty one takes the notice down. */
  notify(text) {
    find(this.element, ".class-notice").hidden = !text;
    find(this.element, ".class-notice span").textContent = text;
  }

  /** @param {Refusal} problem */
  complain(problem) {
    this.notify(problem.text ?? this.text("offline"));
  }
}

/**
 * Reads `#name=value` from the address and removes it, so that a reload does not act on it again.
 * @param {string} name
 */
export function takeFromAddress(name) {
  const value = new URLSearchParams(location.hash.slice(1)).get(name);
  if (value) history.replaceState(null, "", location.href.split("#")[0]);
  return value;
}
