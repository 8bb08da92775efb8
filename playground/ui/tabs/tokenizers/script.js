// Pointing at a card, by mouse, finger or arrow key, lights the same stretch of text in the other strips.
const CARD = ".card[data-length]";
const KEYS = { ArrowRight: 1, ArrowLeft: -1 };

export function enableLinking(root) {
  let [pointed, lit] = [null, []];

  function light(card) {
    if (card === pointed) return;
    for (const other of lit) other.classList.remove("lit");
    [pointed, lit] = [card, []];
    if (!card) return;
    const { start, end } = placed(card.closest(".strip")).find((place) => place.card === card);
    const overlaps = (place) => place.card === card || (place.start < end && place.end > start);
    for (const strip of card.closest("[data-linked]").querySelectorAll(".strip")) {
      const found = placed(strip).filter(overlaps).map((place) => place.card);
      if (found.length && !strip.contains(card)) reveal(strip, found[0]);
      lit.push(...found);
    }
    for (const other of lit) other.classList.add("lit");
  }

  // A finger leaves as soon as it lifts, so what it lit stays lit until the next touch.
  root.addEventListener("pointerover", ({ target }) => light(target.closest(`[data-linked] ${CARD}`)));
  root.addEventListener("input", () => light(null));
  root.addEventListener("keydown", (event) => {
    const strip = event.target;
    if (!KEYS[event.key] || !strip.matches("[data-linked] .strip")) return;
    event.preventDefault();
    const cards = [...strip.querySelectorAll(CARD)];
    const next = cards[cards.includes(pointed) ? cards.indexOf(pointed) + KEYS[event.key] : 0];
    if (!next) return;
    light(next);
    reveal(strip, next);
  });
}

/** Where in the text each card lies. The hidden element after a strip says where its first card starts. */
function placed(strip) {
  let end = Number(strip.nextElementSibling.textContent);
  return [...strip.querySelectorAll(CARD)].map((card) => ({ card, start: end, end: (end += Number(card.dataset.length)) }));
}

/** Unlike scrollIntoView, this never moves the page under the pointer. */
function reveal(strip, card) {
  const [frame, { top, bottom }] = [strip.getBoundingClientRect(), card.getBoundingClientRect()];
  if (top < frame.top || bottom > frame.bottom) strip.scrollTop += top - frame.top - 4;
}
