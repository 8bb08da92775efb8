// The frame of the page: tabs, language and theme. Every figure comes from the server.
import { loadPlotly } from "./framework/charts.js";
import { enableClassroom } from "./classroom/script.js";
import { listen } from "./framework/controls.js";
import { enableLinking } from "./tabs/tokenizers/script.js";
import { Panel } from "./framework/panel.js";
import { enableStepping } from "./tabs/generate/script.js";
import { stored } from "./framework/storage.js";
import { copy, download } from "./framework/transfer.js";

const phone = matchMedia("(max-width: 700px)");

class App {
  panels = {};
  /** The text and the model that the visitor last chose, and the tabs that have been given them. */
  #carried = {};

  constructor(root, layouts) {
    Object.assign(this, { root, layouts });
    const session = stored("sessionStorage", "session") ?? {};
    const languages = [stored("localStorage", "language"), ...navigator.languages.map((tag) => tag.split("-")[0]), "en"];
    const asked = new URLSearchParams(location.search).get("__theme");
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    this.#setTheme(["light", "dark"].includes(asked) ? asked : (stored("localStorage", "theme") ?? system));
    root.dataset.projector = Boolean(session.projector);
    this.#lay(languages.find((language) => language in layouts));
    for (const [name, scene] of Object.entries(session.scenes ?? {})) if (this.panels[name]) this.panels[name].scene = scene;
    this.tab = session.tab in this.panels ? session.tab : "generate";
  }

  display() {
    const { theme, projector } = this.root.dataset;
    return { theme, narrow: phone.matches, projector: projector === "true" };
  }

  /** The few texts that are needed when the server cannot be asked. */
  text(name) {
    return this.root.querySelector("header").dataset[name];
  }

  edit(panel, fields) {
    for (const { dataset } of panel.element.querySelectorAll("[data-carry]")) {
      if (dataset.field in fields) this.#carried[dataset.carry] = { value: fields[dataset.field], given: new Set([panel]) };
    }
    panel.edit(fields);
  }

  /** Show a tab: as it was left, or afresh with `fields`. */
  go(name, fields) {
    this.tab = name;
    for (const section of this.root.querySelectorAll("[data-tab]")) section.hidden = section.dataset.panel !== name;
    for (const button of this.root.querySelectorAll("[data-go]")) button.ariaCurrent = button.dataset.go === name ? "page" : null;
    const panel = this.panels[name];
    const edits = {};
    for (const { dataset } of panel.element.querySelectorAll("[data-carry]")) {
      const carried = this.#carried[dataset.carry];
      const isDue = fields ? dataset.carry === "model" : !carried?.given.has(panel);
      if (carried && isDue) edits[dataset.field] = carried.value;
      carried?.given.add(panel);
    }
    if (fields) panel.open({ ...edits, ...fields });
    else panel.edit(edits);
  }

  use(tool) {
    const { dataset } = this.root;
    if (tool === "theme") {
      this.#setTheme(stored("localStorage", "theme", dataset.theme === "dark" ? "light" : "dark"));
    } else if (tool === "projector") {
      dataset.projector = dataset.projector !== "true";
      this.#showProjector();
    } else if (tool === "language") {
      const all = Object.keys(this.layouts);
      this.#lay(stored("localStorage", "language", all[(all.indexOf(document.documentElement.lang) + 1) % all.length]));
      this.root.querySelector('[data-tool="language"]').focus();
      this.root.dispatchEvent(new Event("relaid"));
    } else return;
    this.go(this.tab);
  }

  save() {
    const scenes = Object.fromEntries(Object.values(this.panels).map(({ name, scene }) => [name, scene]));
    stored("sessionStorage", "session", { tab: this.tab, projector: this.display().projector, scenes });
  }

  #lay(language) {
    document.documentElement.lang = language;
    this.root.innerHTML = this.layouts[language];
    this.#showProjector();
    for (const element of this.root.querySelectorAll("[data-panel]")) {
      const name = element.dataset.panel;
      (this.panels[name] ??= this.#panel(name)).attach(element);
    }
  }

  #panel(name) {
    const panel = new Panel(name, this);
    panel.addEventListener("patch", ({ detail: patch }) => {
      if (patch.download) download(patch.download);
      if (patch.open) this.go(patch.open.tab, patch.open.fields);
    });
    return panel;
  }

  #setTheme(theme) {
    this.root.dataset.theme = theme;
    document.body.classList.toggle("dark", theme === "dark");
  }

  #showProjector() {
    this.root.querySelector('[data-tool="projector"]').setAttribute("aria-pressed", this.root.dataset.projector);
  }
}

export function start(root, layouts) {
  const app = new App(root, layouts);
  listen(root, app);
  enableStepping(root, app);
  enableLinking(root);
  root.addEventListener("click", ({ target }) => {
    const button = target.closest("[data-go], [data-tool], [data-copy]");
    const { go, tool, copy: text } = button?.dataset ?? {};
    if (go) app.go(go);
    if (tool) app.use(tool);
    if (text !== undefined) copy(button, text, app.text("copied"));
  });
  phone.addEventListener("change", () => app.go(app.tab));
  addEventListener("pagehide", () => app.save());
  document.addEventListener("visibilitychange", () => app.save());
  enableClassroom(root, app);
  requestAnimationFrame(loadPlotly);
}
