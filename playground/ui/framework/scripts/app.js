// The frame of the page: tabs, language, theme, Undo and the saved session.
/** @import { Carried, Display, Edits, Opening } from "./state/protocol.js" */
import { closest, find, findAll } from "./elements.js";
import { showUndo } from "./input/undo.js";
import { copy, download } from "./output/transfer.js";
import { UndoHistory } from "./state/history.js";
import { Panel } from "./state/panel.js";
import { load, save } from "./state/storage.js";

const phone = matchMedia("(max-width: 700px)");

export class App {
  /** @type {Record<string, Panel>} */
  panels = {};
  history = new UndoHistory(load("sessionStorage", "history") ?? [], () => showUndo(this));
  /** @type {Carried} */
  #carried;
  #layouts;

  /**
   * @param {HTMLElement} root
   * @param {Record<string, string>} layouts The page's HTML in each language.
   */
  constructor(root, layouts) {
    this.root = root;
    this.#layouts = layouts;
    const session = load("sessionStorage", "session");
    this.#carried = session?.carried ?? {};
    this.#setTheme(openingTheme());
    root.dataset.projector = String(Boolean(session?.projector));
    this.#layOut(openingLanguage(Object.keys(layouts)));
    for (const [name, panel] of Object.entries(this.panels)) {
      panel.restore(session?.scenes?.[name] ?? null, session?.edits?.[name] ?? [], session?.made?.[name]);
    }
    this.tab = session && session.tab in this.panels ? session.tab : "generate";

    root.addEventListener("click", ({ target }) => this.#click(target));
    phone.addEventListener("change", () => this.go(this.tab));
    addEventListener("pagehide", () => this.#saveSession());
    document.addEventListener("visibilitychange", () => this.#saveSession());
  }

  /** @returns {Display} */
  display() {
    const { theme = "light", projector } = this.root.dataset;
    return { theme, narrow: phone.matches, projector: projector === "true" };
  }

  /**
   * The few texts that are needed when the server cannot be asked.
   * @param {string} name
   */
  text(name) {
    return find(this.root, "header").dataset[name] ?? "";
  }

  /** @param {HTMLElement} control */
  panelOf(control) {
    const owner = closest(control, "[data-panel], [data-for]");
    return this.panels[owner?.dataset.panel ?? owner?.dataset.for ?? ""];
  }

  /**
   * An edit by the visitor, which may follow them to other tabs.
   * @param {Panel} panel
   * @param {Edits} edits
   */
  edit(panel, edits) {
    for (const { dataset } of findAll(panel.element, "[data-carry]")) {
      const text = edits[dataset.field ?? ""];
      if (typeof text === "string") this.#carried.text = text;
    }
    for (const { dataset } of findAll(panel.element, "[data-remember]")) {
      const { remember: field = "" } = dataset;
      if (field in edits) save("localStorage", "preferred", { ...preferred(), [field]: edits[field] });
    }
    panel.edit(edits);
  }

  /**
   * Show a tab as it was left.
   * @param {string} name
   */
  go(name) {
    const panel = this.panels[name];
    // The tab that a reload comes back to is hidden too, but the visitor is not arriving from another.
    const isArriving = panel.element.hidden && (name !== this.tab || !panel.scene);
    if (isArriving) panel.carried = { ...this.#carried, preferred: preferred() };
    this.show(name);
    panel.refresh();
  }

  /** @param {string} model The one that follows the visitor to other tabs from now on. */
  carryModel(model) {
    this.#carried.model = model;
  }

  /** Bring back what the latest click dropped, and show it. */
  undo() {
    const entry = this.history.pop();
    if (!entry) return;
    this.history.begin({ isUndo: true });
    // Before the panels, so that a class has its teacher again when its game comes back.
    this.root.dispatchEvent(new CustomEvent("undo", { detail: entry }));
    const isTab = (/** @type {string} */ name) => this.panels[name].element.matches("[data-tab]");
    this.show(entry.tab ?? Object.keys(entry.dropped).find(isTab) ?? this.tab);
    for (const [name, { scene, edits, made }] of Object.entries(entry.before)) {
      const panel = this.panels[name];
      // What the click itself put there is not worth offering back.
      if (!entry.isWorkedOver) panel.disown();
      // A model that was still loading would drop the run again.
      panel.restore(scene?.next_model ? { ...scene, next_model: "" } : scene, edits, made);
      panel.carried = {};
      if (!isTab(name)) panel.refresh();
    }
    this.panels[this.tab].refresh();
    const { model } = this.panels[this.tab].scene ?? {};
    this.#carried = { model: typeof model === "string" && model ? model : this.#carried.model };
  }

  /** @param {Opening} opening */
  #open({ tab, fields, adds, text, action }) {
    const panel = this.panels[tab];
    const inUse = this.panels[this.tab].scene?.model;
    const model = typeof inUse === "string" && inUse ? inUse : this.#carried.model;
    this.show(tab);
    panel.carried = { model, text: text ?? undefined, preferred: preferred() };
    // Text that was typed earlier must not replace a lesson's or a link's when the visitor comes back to it.
    if (!adds) this.#carried.text = undefined;
    if (adds) panel.edit(fields);
    else panel.open(fields);
    if (action) panel.act(...action);
  }

  /**
   * Bring a tab into sight, and ask for nothing.
   * @param {string} name
   */
  show(name) {
    this.tab = name;
    this.root.dataset.showing = name;
    for (const section of findAll(this.root, "[data-tab]")) section.hidden = section.dataset.panel !== name;
    for (const button of findAll(this.root, "[data-go]")) {
      if (button.dataset.go === name) button.setAttribute("aria-current", "page");
      else button.removeAttribute("aria-current");
    }
    find(this.root, "nav summary").textContent = this.panels[name].element.getAttribute("aria-label");
  }

  /** @param {EventTarget | null} target */
  #click(target) {
    const button = closest(target, "[data-go], [data-tool], [data-copy]");
    if (!button) return;
    const { go, tool, copy: text } = button.dataset;
    if (go) this.go(go);
    if (tool === "about") /** @type {HTMLDialogElement} */ (find(this.root, "#about")).showModal();
    if (tool === "theme") this.#switchTheme();
    if (tool === "projector") this.#switchProjector();
    if (tool === "language") this.#switchLanguage();
    if (text !== undefined) copy(button, text, this.text("copied"));
  }

  #switchTheme() {
    this.#setTheme(save("localStorage", "theme", this.display().theme === "dark" ? "light" : "dark"));
    this.go(this.tab);
  }

  #switchProjector() {
    this.root.dataset.projector = String(!this.display().projector);
    this.#showProjector();
    this.go(this.tab);
  }

  #switchLanguage() {
    const languages = Object.keys(this.#layouts);
    const next = languages[(languages.indexOf(document.documentElement.lang) + 1) % languages.length];
    this.#layOut(save("localStorage", "language", next));
    find(this.root, "#language").focus();
    this.root.dispatchEvent(new Event("languageswitch"));
    this.go(this.tab);
  }

  #saveSession() {
    const panels = Object.values(this.panels);
    const scenes = Object.fromEntries(panels.map(({ name, scene }) => [name, scene]));
    const edits = Object.fromEntries(panels.map((panel) => [panel.name, panel.unconfirmedInOrder]));
    const made = Object.fromEntries(panels.map((panel) => [panel.name, panel.snapshot.made]));
    const session = {
      tab: this.tab,
      projector: this.display().projector,
      carried: this.#carried,
      scenes,
      made,
    };
    // A refused text, or the history, may be too long for the store. The scenes must be kept even then.
    save("sessionStorage", "history", []);
    save("sessionStorage", "session", session);
    save("sessionStorage", "session", { ...session, edits });
    save("sessionStorage", "history", this.history.entries);
  }

  /** @param {string} language */
  #layOut(language) {
    document.documentElement.lang = language;
    this.root.innerHTML = this.#layouts[language];
    this.#showProjector();
    for (const element of findAll(this.root, "[data-panel]")) {
      const { panel: name = "" } = element.dataset;
      this.panels[name] ??= this.#newPanel(name, element);
      this.panels[name].attach(element);
    }
  }

  /**
   * @param {string} name
   * @param {HTMLElement} element
   */
  #newPanel(name, element) {
    const panel = new Panel(name, element, this);
    panel.onPatch((patch, before) => {
      if (patch.download) download(patch.download);
      const model = patch.scene?.model;
      if (typeof model === "string" && model && model !== before?.model) this.carryModel(model);
      if (!patch.open) return;
      if (name === "lesson" || name === "builder") this.history.cause.isGiven = true;
      this.#open(patch.open);
    });
    return panel;
  }

  /** @param {string} theme */
  #setTheme(theme) {
    this.root.dataset.theme = theme;
    document.body.classList.toggle("dark", theme === "dark");
  }

  #showProjector() {
    find(this.root, '[data-tool="projector"]').setAttribute("aria-pressed", String(this.display().projector));
  }
}

/** The `data-remember` fields, as the visitor last set them in this browser. */
function preferred() {
  return load("localStorage", "preferred") ?? {};
}

function openingTheme() {
  const asked = new URLSearchParams(location.search).get("__theme");
  if (asked === "light" || asked === "dark") return asked;
  return (
    load("localStorage", "theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")
  );
}

/** @param {string[]} offered */
function openingLanguage(offered) {
  const wanted = [load("localStorage", "language"), ...navigator.languages.map((tag) => tag.split("-")[0])];
  return wanted.find((language) => language && offered.includes(language)) ?? "en";
}
