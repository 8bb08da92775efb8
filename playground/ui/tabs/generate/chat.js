// The chat's one box: it edits the message until the reply begins, and from then on holds the next one.
/** @import { App } from "../../framework/scripts/app.js" */
import { closest, find } from "../../framework/scripts/elements.js";
import { fitToText } from "../../framework/scripts/input/textareas.js";

/**
 * @param {App} app
 * @param {() => void} send Sends what the box holds, and plays the reply.
 */
export function enableChat(app, send) {
  const panel = app.panels.generate;
  const box = () => /** @type {HTMLTextAreaElement} */ (find(panel.element, "#message"));

  function showBox() {
    const scene = { ...panel.scene, ...panel.unconfirmed };
    const isAnswered = scene.mode === "chat" && Array.isArray(scene.chosen) && scene.chosen.length > 0;
    const field = isAnswered ? "draft" : "message";
    if (box().dataset.field === field) return;
    box().dataset.field = field;
    box().value = String(scene[field] ?? "");
    fitToText(box());
    find(panel.element, ".conversation").classList.toggle("answered", isAnswered);
  }

  panel.onPatch(({ scene }) => scene && showBox());
  app.root.addEventListener("click", ({ target }) => {
    if (!closest(target, "#send")) return;
    if (box().value.trim() && panel.flags.can_run) send();
    box().focus({ preventScroll: true });
  });
}
