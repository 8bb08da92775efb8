// Draw the figures that the server built, and forward clicks on them.
import { refocus } from "./slots.js";

const CONFIG = { displayModeBar: false, typesetMath: false, doubleClick: false, showTips: false };
const LATER_MS = 40;
const latest = new WeakMap();
let loading;

export function loadPlotly() {
  return (loading ??= new Promise((onload) => {
    const src = new URL("../plotly.min.js", import.meta.url);
    const onerror = () => (loading = undefined);
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  }));
}

const resized = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!target.isConnected) forget(target);
    else if (latest.get(target).width !== Math.floor(contentRect.width)) {
      latest.get(target).width = Math.floor(contentRect.width);
      paint(target);
    }
  }
});

function forget(figure) {
  resized.unobserve(figure);
  window.Plotly?.purge(figure.querySelector(".plot"));
}

export function drawChart(figure, chart, panel) {
  if (!latest.has(figure)) {
    latest.set(figure, { width: figure.clientWidth });
    resized.observe(figure);
    listen(figure, panel);
  }
  const state = Object.assign(latest.get(figure), { chart, panel });
  if (!chart?.later) return paint(figure);
  // Not at once after the next frame: the browser is then still putting that frame on the screen.
  state.timer ??= setTimeout(() => {
    state.timer = undefined;
    paint(figure);
  }, LATER_MS);
}

function paint(figure) {
  if (!window.Plotly) return loadPlotly().then(() => paint(figure));
  const { chart, width, panel } = latest.get(figure);
  const [plot, table] = figure.children;
  figure.classList.toggle("drawn", Boolean(chart));
  if (!table.hidden) showTable(table, chart?.table, panel);
  if (!chart) return Plotly.purge(plot);
  if (!width || plot.hidden) return;
  const isNew = !plot.data;
  // Given its width, Plotly need not make the browser lay the page out to measure it.
  Plotly.react(plot, chart.data, { ...chart.layout, width }, CONFIG);
  plot.classList.toggle("clickable", chart.bands.length > 0);
  if (isNew) plot.on("plotly_click", ({ points: [{ customdata }] }) => customdata && panel.act(...customdata));
}

function showTable(place, table, panel) {
  const lost = place.contains(document.activeElement) && document.activeElement !== place && document.activeElement;
  const element = document.createElement("table");
  const head = element.createTHead().insertRow();
  for (const textContent of table?.head ?? []) head.append(Object.assign(document.createElement("th"), { textContent }));
  const body = element.createTBody();
  table?.rows.forEach((cells, index) => {
    const row = body.insertRow();
    for (const text of cells) row.insertCell().textContent = text;
    const action = table.actions[index];
    if (!action) return;
    const button = Object.assign(document.createElement("button"), { textContent: cells[0], onclick: () => panel.act(...action) });
    button.dataset.row = index;
    row.firstChild.replaceChildren(button);
  });
  place.replaceChildren(element);
  if (lost) refocus(place, lost);
}

function listen(figure, panel) {
  const [plot, table] = figure.children;
  // Plotly covers the page between press and release, so a click on the plot never arrives as one.
  plot.addEventListener("pointerdown", (down) => {
    const release = (up) => {
      if (up.type !== "pointerup" || down.button || Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 8) return;
      const y = up.clientY - plot.getBoundingClientRect().top;
      const band = latest.get(figure).chart?.bands.find(([top, bottom]) => top <= y && y < bottom);
      if (band) panel.act(...band[2]);
    };
    const done = new AbortController();
    for (const type of ["pointerup", "pointercancel"]) {
      window.addEventListener(type, (up) => (done.abort(), release(up)), { signal: done.signal });
    }
  });
  figure.querySelector('[data-tool="table"]').addEventListener("click", ({ currentTarget }) => {
    [plot.hidden, table.hidden] = [table.hidden, plot.hidden];
    currentTarget.setAttribute("aria-pressed", plot.hidden);
    paint(figure);
  });
  figure.querySelector('[data-tool="picture"]').addEventListener("click", () => {
    const { chart: { data, layout }, width } = latest.get(figure);
    Plotly.downloadImage({ data, layout, config: CONFIG }, { width, height: layout.height, scale: 2, filename: figure.dataset.chart });
  });
}
