// Links and lessons, which reach across the tabs.
/** @import { App } from "../framework/app.js" */
import { closest, find, findAll } from "../framework/elements.js";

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
  share.onPatch((patch) => {
    if (patch.html) /** @type {HTMLDialogElement} */ (find(share.element, "dialog")).showModal();
    if (patch.open) history.replaceState(null, "", location.href.split("#")[0]);
    else if (app.panels[app.tab].element.hidden) app.go(app.tab);
  });
  addEventListener("hashchange", openLink);

  root.addEventListener("click", ({ target }) => {
    const tool = closest(target, "[data-tool]")?.dataset.tool;
    const { scene } = app.panels[app.tab];
    const address = location.origin + location.pathname;
    if (tool === "share" && scene) share.act("make", { tab: app.tab, scene, address });
    if (tool === "dismiss") share.complain(null);
  });

  function showFacts() {
    for (const bar of findAll(lesson.element, "[data-facts-of]")) {
      const { facts } = app.panels[bar.dataset.factsOf ?? ""];
      for (const place of findAll(bar, "[data-fact]"))
        place.textContent = facts[place.dataset.fact ?? ""] ?? "…";
    }
  }
  for (const panel of Object.values(app.panels)) panel.onPatch(showFacts);

  function resumeLesson() {
    if (lesson.scene?.name || lesson.scene?.source) lesson.refresh();
  }
  root.addEventListener("languageswitch", resumeLesson);
  resumeLesson();

  if (!openLink()) app.go(app.tab);
}
