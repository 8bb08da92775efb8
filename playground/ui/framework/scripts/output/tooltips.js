// Whatever has `data-explain` explains itself in a sentence, on hover, tap and focus.
import { closest } from "../elements.js";

const GAP_PX = 6;

/** @param {HTMLElement} root */
export function enableTooltips(root) {
  const tip = Object.assign(document.createElement("p"), { id: "tooltip", className: "tooltip" });
  tip.setAttribute("role", "tooltip");

  /** @param {HTMLElement | null} term */
  function show(term) {
    if (!term) return tip.remove();
    tip.textContent = term.dataset.explain ?? "";
    root.append(tip);
    const { left, top, bottom } = term.getBoundingClientRect();
    const above = top - tip.offsetHeight - GAP_PX;
    tip.style.left = `${Math.max(GAP_PX, Math.min(left, innerWidth - tip.offsetWidth - GAP_PX))}px`;
    tip.style.top = `${above > 0 ? above : bottom + GAP_PX}px`;
  }

  // A finger has no hover: its tap opens the sentence, and the next touch anywhere closes it.
  root.addEventListener("pointerover", ({ target }) => show(closest(target, "[data-explain]")));
  root.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && show(null));
  root.addEventListener("focusin", ({ target }) => {
    if (!closest(target, ":focus-visible")) return;
    const named = closest(target, ".slider, .setting, .switch")?.querySelector("[data-explain]");
    show(closest(target, "[data-explain]") ?? closest(named ?? null, "[data-explain]"));
  });
  root.addEventListener("input", () => show(null));
  addEventListener("keydown", ({ key }) => key !== "Tab" && show(null));
  addEventListener("scroll", () => show(null), { passive: true });
}
