// The frame of the page: tabs, language, theme and the saved session.
/** @import { Display, Edits } from "./protocol.js" */
import { closest, find, findAll } from "./elements.js";
import { Panel } from "./panel.js";
import { load, save } from "./storage.js";
import { copy, download } from "./transfer.js";

const phone = matchMedia("(max-width: 700px)");

export class App {
  /** @type {Record<string, Panel>} */
  panels = {};
  /**
   * By `data-carry`: the text and the model that the visitor last chose, and the tabs that have been given them.
   * @type {Record<string, { value: unknown, given: Set<Panel> } | undefined>}
   */
  #carried = {};
  #layouts;

  /**
   * @param {HTMLElement} root
   * @param {Record<string, string>} layouts The page's HTML in each language.
   */
  constructor(root, layouts) {
    this.root = root;
    this.#layouts = layouts;
    const session = load("sessionStorage", "session");
    this.#setTheme(openingTheme());
    root.dataset.projector = String(Boolean(session?.projector));
    this.#layOut(openingLanguage(Object.keys(layouts)));
    for (const [name, panel] of Object.entries(this.panels)) {
      panel.restore(session?.scenes?.[name] ?? null, session?.edits?.[name] ?? {});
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
    for (const { kind, field } of carriers(panel)) {
      if (field in edits) this.#carried[kind] = { value: edits[field], given: new Set([panel]) };
    }
    panel.edit(edits);
  }

  /**
   * Show a tab: as it was left, or afresh with `fields`.
   * @param {string} name
   * @param {Edits} [fields]
   */
  go(name, fields) {
    this.tab = name;
    for (const section of findAll(this.root, "[data-tab]")) section.hidden = section.dataset.panel !== name;
    for (const button of findAll(this.root, "[data-go]")) {
      if (button.dataset.go === name) button.setAttribute("aria-current", "page");
      else button.removeAttribute("aria-current");
    }
    const panel = this.panels[name];
    /** @type {Edits} */
    const edits = {};
    for (const { kind, field } of carriers(panel)) {
      const carried = this.#carried[kind];
      if (!carried) continue;
      const isDue = fields ? kind === "model" : !carried.given.has(panel);
      if (isDue) edits[field] = carried.value;
      carried.given.add(panel);
    }
    if (fields) panel.open({ ...edits, ...fields });
    else panel.edit(edits);
  }

  /** @param {EventTarget | null} target */
  #click(target) {
    const button = closest(target, "[data-go], [data-tool], [data-copy]");
    if (!button) return;
    const { go, tool, copy: text } = button.dataset;
    if (go) this.go(go);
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
    find(this.root, '[data-tool="language"]').focus();
    this.root.dispatchEvent(new Event("languageswitch"));
    this.go(this.tab);
  }

  #saveSession() {
    const panels = Object.values(this.panels);
    const scenes = Object.fromEntries(panels.map(({ name, scene }) => [name, scene]));
    const edits = Object.fromEntries(panels.map(({ name, unconfirmed }) => [name, unconfirmed]));
    const session = { tab: this.tab, projector: this.display().projector, scenes };
    // A refused text may be too long for the store. The scenes must be kept even then.
    save("sessionStorage", "session", session);
    save("sessionStorage", "session", { ...session, edits });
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
    panel.onPatch((patch) => {
      if (patch.download) download(patch.download);
      if (patch.open) this.go(patch.open.tab, patch.open.fields);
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

/**
 * The fields of a panel that take part in carrying, each with the kind of value that it holds.
 * @param {Panel} panel
 */
function carriers(panel) {
  return findAll(panel.element, "[data-carry]").map(({ dataset }) => ({
    kind: dataset.carry ?? "",
    field: dataset.field ?? "",
  }));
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
