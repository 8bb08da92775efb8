// Pointing at a card, by mouse, finger or arrow key, lights the same stretch of text in the other strips.
import { closest, findAll } from "../../framework/scripts/elements.js";

const CARD = ".card[data-length]";
/** @type {Record<string, number | undefined>} */
const KEYS = { ArrowRight: 1, ArrowLeft: -1 };

/** @param {HTMLElement} root */
export function enableLinking(root) {
  /** @type {HTMLElement | null} */
  let pointed = null;
  /** @type {HTMLElement[]} */
  let lit = [];

  /** @param {HTMLElement | null} card */
  function light(card) {
    if (card === pointed) return;
    for (const other of lit) other.classList.remove("lit");
    pointed = card;
    lit = [];
    const [group, home] = [closest(card, "[data-linked]"), closest(card, ".strip")];
    const own = home && spansOf(home).find((span) => span.card === card);
    if (!group || !own) return;
    for (const strip of findAll(group, ".strip")) {
      const found = spansOf(strip).filter(
        (span) => span.card === card || (span.start < own.end && span.end > own.start),
      );
      if (found.length && strip !== home) reveal(strip, found[0].card);
      lit.push(...found.map((span) => span.card));
    }
    for (const other of lit) other.classList.add("lit");
  }

  // A finger leaves as soon as it lifts, so what it lit stays lit until the next touch.
  root.addEventListener("pointerover", ({ target }) => light(closest(target, `[data-linked] ${CARD}`)));
  root.addEventListener("input", () => light(null));
  root.addEventListener("keydown", (event) => {
    const strip = /** @type {HTMLElement} */ (event.target);
    const step = KEYS[event.key];
    if (!step || !strip.matches("[data-linked] .strip")) return;
    event.preventDefault();
    const cards = findAll(strip, CARD);
    const next = cards[pointed && cards.includes(pointed) ? cards.indexOf(pointed) + step : 0];
    if (!next) return;
    light(next);
    reveal(strip, next);
  });
}

/**
 * Where in the text each card lies. The hidden element after a strip says where its first card starts.
 * @param {HTMLElement} strip
 */
function spansOf(strip) {
  let end = Number(strip.nextElementSibling?.textContent);
  return findAll(strip, CARD).map((card) => {
    const start = end;
    end += Number(card.dataset.length);
    return { card, start, end };
  });
}

/**
 * Unlike scrollIntoView, this never moves the page under the pointer.
 * @param {HTMLElement} strip
 * @param {HTMLElement} card
 */
function reveal(strip, card) {
  const [frame, { top, bottom }] = [strip.getBoundingClientRect(), card.getBoundingClientRect()];
  if (top < frame.top || bottom > frame.bottom) strip.scrollTop += top - frame.top - 4;
}
