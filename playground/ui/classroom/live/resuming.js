// A class outlives its teacher's browser tab: the next one that opens the site goes on from what it showed.
/** @import { Place } from "./place.js" */
import { load, save } from "../../framework/scripts/state/storage.js";
import { call } from "./connection.js";

/**
 * @typedef {object} Teaching The class that this browser opened last.
 * @property {string} code
 * @property {string} [key]
 * @property {number} [holder] Stands for the page that steers it. A page that closes takes it out.
 */

const page = Math.random();
const stored = () => load("localStorage", "teaching");

/**
 * @param {Place} place
 * @param {boolean} [isHeld]
 */
export function rememberClass({ seat }, isHeld = true) {
  if (seat?.role !== "teacher") return;
  save("localStorage", "teaching", { code: seat.code, key: seat.key, holder: isHeld ? page : undefined });
}

/** @param {string} code */
export function forgetClass(code) {
  if (stored()?.code === code) save("localStorage", "teaching", null);
}

/**
 * @param {Place} place
 * @param {{ onResumed: () => void, onMoved: () => void }} listeners It has moved once another page has resumed it.
 */
export async function enableResuming(place, { onResumed, onMoved }) {
  const { app } = place;
  addEventListener("pagehide", () => rememberClass(place, false));
  addEventListener("storage", ({ key }) => {
    const { code, holder = page } = (key?.endsWith(".teaching") && stored()) || {};
    if (place.seat?.role === "teacher" && code === place.seat.code && holder !== page) onMoved();
  });

  // A page that was opened for a link, or that is reloaded with work of its own, is not shown to the class.
  const teaching = stored();
  if (!teaching || place.seat || location.hash || load("sessionStorage", "session")) return;
  const { shown, is_away: isAway, problem } = await call(teaching, "resume");
  if (problem?.code === "class_unknown") forgetClass(teaching.code);
  if (problem || place.seat || (stored()?.holder && !isAway)) return;
  place.setSeat({ role: "teacher", code: teaching.code, key: teaching.key });
  app.panels[shown.tab].restore(shown.scene, {});
  for (const name of ["game", "lesson"]) {
    app.panels[name].restore(shown[name], {});
    app.panels[name].refresh();
  }
  app.show(shown.tab);
  app.go(shown.tab);
  onResumed();
}
