// What a student had made before the teacher's scene took its place. The bar's menu brings it back.
/** @import { Edits, Scene } from "../../framework/scripts/state/protocol.js" */
/** @import { Place } from "./place.js" */
import { find } from "../../framework/scripts/elements.js";
import { load, save } from "../../framework/scripts/state/storage.js";

/** @typedef {{ panel: string, scene: Scene, edits: Edits, title: string }} Work */

const TITLE_CHARACTERS = 60;

export class OwnWork {
  #kept = load("sessionStorage", "ownWork") ?? [];
  #place;

  /** @param {Place} place */
  constructor(place) {
    this.#place = place;
    place.app.root.addEventListener("languageswitch", () => this.#set(this.#kept));
    this.#set(this.#kept);
  }

  /** @param {string} name Of a panel that is about to show something else. */
  keep(name) {
    const { scene, unconfirmed: edits, element } = this.#place.app.panels[name];
    if (!scene || !element.matches("[data-tab], :has(.lesson)")) return;
    const boxes = [...element.querySelectorAll("textarea")];
    const text = (boxes.find((box) => box.offsetParent) ?? boxes[0])?.value ?? "";
    const heading = element.getAttribute("aria-label") ?? this.#place.text("lesson");
    const title = [heading, text.slice(0, TITLE_CHARACTERS)].filter(Boolean).join(": ");
    const others = this.#kept.filter((work) => JSON.stringify(work.scene) !== JSON.stringify(scene));
    this.#set([{ panel: name, scene, edits, title }, ...others]);
  }

  /** @param {number} index In the menu. */
  take(index) {
    const work = this.#kept[index];
    this.#set(this.#kept.filter((other) => other !== work));
    return work;
  }

  /** @param {Work[]} kept */
  #set(kept) {
    this.#kept = save("sessionStorage", "ownWork", kept);
    const menu = find(this.#place.element, ".own-work");
    const buttons = kept.map(({ title }, index) => {
      const button = Object.assign(document.createElement("button"), { textContent: title });
      Object.assign(button.dataset, { live: "own-work", index });
      return button;
    });
    menu.hidden = kept.length === 0;
    menu.removeAttribute("open");
    find(menu, ".menu-items").replaceChildren(...buttons);
  }
}
