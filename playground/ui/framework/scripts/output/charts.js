// Render the figures that the server built, and forward clicks on them.
/** @import { Panel } from "../state/panel.js" */
/** @import { Action, Chart, Table } from "../state/protocol.js" */

import { find, focusedIn } from "../elements.js";
import { isStrayPress } from "../input/presses.js";
import { paintBars } from "./bars.js";
import { saveChart } from "./picture.js";
import { refocus } from "./slots.js";

/** @type {Partial<Plotly.Config>} */
const CONFIG = { displayModeBar: false, typesetMath: false, doubleClick: false, showTips: false };
const PLOTLY = new URL("plotly.min.js", import.meta.url).href;
const LATER_MS = 40;
/** A pointer that moves further than this between press and release is dragging, not clicking. */
const CLICK_PX = 8;

/** @type {WeakMap<Element, Figure>} */
const figures = new WeakMap();
const resizes = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) figures.get(target)?.resize(Math.floor(contentRect.width));
});
/** @type {Promise<unknown> | undefined} */
let loading;

/**
 * The first chart asks for it, so that on a slow link the first figures do not wait behind its megabyte.
 * After a failure, the next call tries again.
 */
function loadPlotly() {
  loading ??= new Promise((resolve) => {
    const script = document.createElement("script");
    script.src = PLOTLY;
    script.onload = resolve;
    script.onerror = () => {
      loading = undefined;
    };
    document.head.append(script);
  });
  return loading;
}

/**
 * @param {HTMLElement} element
 * @param {Chart | null} chart
 * @param {Panel} panel
 */
export function renderChart(element, chart, panel) {
  const figure = figures.get(element) ?? new Figure(element, panel);
  figures.set(element, figure);
  figure.render(chart);
}

/** A `data-chart` element: a plot, the same figures as a table, and their buttons. */
class Figure {
  /** @type {Chart | null} */
  #chart = null;
  /** @type {number | undefined} */
  #timer;
  #given = "";
  #element;
  #panel;
  #plot;
  #table;
  #width;

  /**
   * @param {HTMLElement} element
   * @param {Panel} panel
   */
  constructor(element, panel) {
    this.#element = element;
    this.#panel = panel;
    this.#plot = /** @type {Plotly.PlotlyHTMLElement} */ (find(element, ".plot"));
    this.#table = find(element, ".as-table");
    this.#width = element.clientWidth;
    resizes.observe(element);
    this.#plot.addEventListener("pointerdown", (down) => this.#awaitRelease(down));
    const toggle = find(element, '[data-tool="table"]');
    toggle.addEventListener("click", () => this.#toggleTable(toggle));
    find(element, '[data-tool="picture"]').addEventListener("click", () => this.#savePicture());
  }

  /** @param {Chart | null} chart */
  render(chart) {
    // A step that was shown ahead comes again, and Plotly takes a frame to find that nothing changed.
    const given = JSON.stringify(chart);
    if (given === this.#given) return;
    this.#given = given;
    this.#chart = chart;
    if (!chart?.later) return this.#paint();
    // Not at once after the next frame: the browser is then still putting that frame on the screen.
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#paint();
    }, LATER_MS);
  }

  /** @param {number} width */
  resize(width) {
    if (!this.#element.isConnected) {
      resizes.unobserve(this.#element);
      window.Plotly?.purge(this.#plot);
    } else if (width !== this.#width) {
      this.#width = width;
      this.#paint();
    }
  }

  #paint() {
    const [chart, plot] = [this.#chart, this.#plot];
    this.#element.classList.toggle("rendered", Boolean(chart));
    plot.classList.toggle("clickable", Boolean(chart?.bands.length));
    if (!this.#table.hidden) showTable(this.#table, chart?.table, this.#panel);
    if (chart && window.Plotly) return this.#plotWithPlotly(chart);
    if (plot.data) Plotly.purge(plot);
    const { meta } = /** @type {{ meta?: string }} */ (chart?.layout ?? {});
    if (chart && meta === "bars") paintBars(plot, chart);
    else plot.replaceChildren();
    plot.setAttribute("aria-busy", String(Boolean(chart)));
    if (chart) loadPlotly().then(() => this.#paint());
  }

  /** @param {Chart} chart */
  #plotWithPlotly(chart) {
    const plot = this.#plot;
    plot.setAttribute("aria-busy", "false");
    if (!this.#width || plot.hidden) return;
    const isNew = !plot.data;
    if (isNew) plot.replaceChildren();
    // Given its width, Plotly need not make the browser lay the page out to measure it.
    Plotly.react(plot, chart.data, { ...chart.layout, width: this.#width }, CONFIG);
    if (plot.querySelector(".hovertext")) /** @type {any} */ (Plotly).Fx.unhover(plot);
    if (isNew) plot.on("plotly_click", ({ points }) => this.#choose(points[0].customdata));
  }

  /** @param {unknown} action An `Action`, if what was clicked has one. */
  #choose(action) {
    if (action && !isStrayPress()) this.#panel.act(.../** @type {Action} */ (action));
  }

  /**
   * Plotly covers the page between press and release, so a click on the plot never arrives as one.
   * @param {PointerEvent} down
   */
  #awaitRelease(down) {
    const listening = new AbortController();
    /** @param {PointerEvent} up */
    const release = (up) => {
      listening.abort();
      const isDrag = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > CLICK_PX;
      if (down.button || isDrag) return;
      const shown = this.#plot.getBoundingClientRect(); // It may be scaled down to fit.
      const y = ((up.clientY - shown.top) * this.#plot.offsetHeight) / shown.height;
      const action = this.#chart?.bands.find(([top, bottom]) => top <= y && y < bottom)?.[2];
      // A finger never leaves, so the label that its tap opens would stay over the next chart.
      this.#plot.classList.toggle("unlabelled", Boolean(action) && down.pointerType === "touch");
      this.#choose(action);
    };
    addEventListener("pointerup", release, { signal: listening.signal });
    addEventListener("pointercancel", () => listening.abort(), { signal: listening.signal });
  }

  /** @param {HTMLElement} button */
  #toggleTable(button) {
    [this.#plot.hidden, this.#table.hidden] = [this.#table.hidden, this.#plot.hidden];
    button.setAttribute("aria-pressed", String(this.#plot.hidden));
    this.#paint();
  }

  async #savePicture() {
    if (!this.#chart) return;
    const { data, layout } = this.#chart;
    const size = { width: this.#width, height: layout.height };
    await loadPlotly();
    const url = await Plotly.toImage({ data, layout, config: CONFIG }, { ...size, format: "svg" });
    await saveChart(this.#element, decodeURIComponent(url.slice(url.indexOf(",") + 1)));
  }
}

/**
 * @param {HTMLElement} place
 * @param {Table | undefined} table
 * @param {Panel} panel
 */
function showTable(place, table, panel) {
  const focused = focusedIn(place);
  const element = document.createElement("table");
  const head = element.createTHead().insertRow();
  for (const text of table?.head ?? []) head.appendChild(document.createElement("th")).textContent = text;
  const body = element.createTBody();
  table?.rows.forEach((cells, index) => {
    const row = body.insertRow();
    for (const text of cells) row.insertCell().textContent = text;
    const action = table.actions[index];
    if (!action) return;
    const button = document.createElement("button");
    button.textContent = cells[0];
    button.dataset.row = String(index);
    button.onclick = () => panel.act(...action);
    row.cells[0].replaceChildren(button);
  });
  place.replaceChildren(element);
  if (focused) refocus(place, focused);
}
