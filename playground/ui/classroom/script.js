// Links, which reach across the tabs.
/** @import { App } from "../framework/scripts/app.js" */
/** @import { Scene } from "../framework/scripts/state/protocol.js" */
import { closest, find, findAll } from "../framework/scripts/elements.js";

/**
 * Also shows the first tab: the one that the address links to, or else the session's.
 * @param {App} app
 */
export function enableClassroom(app) {
  const { root } = app;
  const { share, lesson } = app.panels;

  /** The fragment is used once and removed, so that a reload keeps what the visitor has done since. */
  function openLink() {
    if (!/^#v\d/.test(location.hash)) return false;
    share.act("restore", location.hash.slice(1));
    return true;
  }

  /** @param {Scene | null} linked With none, a lesson in progress ends: its words are about another scene. */
  function joinLesson(linked) {
    if (!linked && !lesson.element.querySelector(".lesson")) return;
    lesson.restore({ ...linked, own_model: lesson.scene?.own_model ?? "" }, {});
    lesson.refresh();
  }

  share.onPatch((patch) => {
    if (patch.html) /** @type {HTMLDialogElement} */ (find(share.element, "dialog")).showModal();
    for (const button of findAll(share.element, '[data-tool="send"]')) button.hidden = !navigator.share;
    if (patch.open) {
      history.replaceState(null, "", location.href.split("#")[0]);
      joinLesson(/** @type {Scene | null} */ (share.scene?.lesson));
    } else if (app.panels[app.tab].element.hidden) app.go(app.tab);
  });
  addEventListener("hashchange", openLink);

  root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-tool]");
    const tool = button?.dataset.tool;
    const { scene } = app.panels[app.tab];
    const address = location.origin + location.pathname;
    const asked = { chosen: button?.dataset.address, whole_lesson: button?.matches("[data-whole-lesson]") };
    if (tool === "share" && scene)
      share.act("make", { tab: app.tab, scene, address, lesson: lesson.scene, ...asked });
    // Closing the phone's sheet without sending rejects the promise.
    if (tool === "send") navigator.share({ url: button?.getAttribute("value") ?? "" }).catch(() => {});
    if (button && tool === "dismiss") app.panelOf(button).complain(null);
  });

  if (!openLink()) app.go(app.tab);
}
