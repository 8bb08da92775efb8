// Links and lessons, which reach across the tabs.
export function enableClassroom(root, app) {
  const { share, lesson } = app.panels;

  /** The fragment is used once and removed, so that a reload keeps what the visitor has done since. */
  function openLink() {
    if (!/^#v\d/.test(location.hash)) return false;
    share.act("restore", location.hash.slice(1));
    return true;
  }
  share.addEventListener("patch", ({ detail: patch }) => {
    if (patch.html) share.element.querySelector("dialog").showModal();
    if (patch.open) history.replaceState(null, "", location.href.split("#")[0]);
    else if (app.panels[app.tab].element.hidden) app.go(app.tab);
  });
  addEventListener("hashchange", openLink);

  root.addEventListener("click", ({ target }) => {
    const { tool } = target.closest("[data-tool]")?.dataset ?? {};
    const { scene } = app.panels[app.tab];
    if (tool === "share" && scene) share.act("make", { tab: app.tab, scene, address: location.origin + location.pathname });
    if (tool === "dismiss") share.complain(null);
  });

  function showFacts() {
    const bar = lesson.element.querySelector("[data-facts-of]");
    for (const place of bar?.querySelectorAll("[data-fact]") ?? []) {
      place.textContent = app.panels[bar.dataset.factsOf].facts[place.dataset.fact] ?? "…";
    }
  }
  for (const panel of Object.values(app.panels)) panel.addEventListener("patch", showFacts);
  const resumeLesson = () => (lesson.scene?.name || lesson.scene?.source) && lesson.refresh();
  root.addEventListener("relaid", resumeLesson);
  resumeLesson();

  if (!openLink()) app.go(app.tab);
}
