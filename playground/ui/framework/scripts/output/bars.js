// Paint a bar chart as plain HTML, so that it can be read and clicked until Plotly has arrived.
/** @import { Chart } from "../state/protocol.js" */

/**
 * Of a chart from widgets/bars.py, whose y axis is in pixels. The server has escaped all of its texts.
 * @param {HTMLElement} plot
 * @param {Chart} chart
 */
export function paintBars(plot, { data, layout }) {
  const { l: left = 0, r: right = 0 } = layout.margin ?? {};
  const frame = mark("plain-bars", { height: `${layout.height}px`, margin: `0 ${right}px 0 ${left}px` });
  /** @param {number} x */
  const across = (x) => `${(100 * x) / Number(layout.xaxis?.range?.[1])}%`;

  for (const trace of /** @type {any[]} */ (data)) {
    /** @type {number[]} */ (trace.x).forEach((x, n) => {
      /** @param {any} value One for all points, or one for each. */
      const own = (value) => (Array.isArray(value) ? value[n] : value);
      const top = `${trace.y[n]}px`;
      if (trace.type === "bar") {
        const paint = { backgroundColor: own(trace.marker.color), opacity: own(trace.marker.opacity) ?? "" };
        frame.append(mark("bar", { top, width: across(x), height: `${trace.width}px`, ...paint }));
      } else {
        const font = { fontSize: `${trace.textfont.size[n]}px`, color: trace.textfont.color[n] };
        const side = trace.textposition[n].endsWith("left") ? "before" : "after";
        frame.append(mark(side, { top, left: across(x), ...font }, trace.text[n]));
      }
    });
  }
  for (const { path, line } of layout.shapes ?? []) {
    if (!path) continue;
    const points = path.split(/[ML]/).slice(1);
    const [xs, ys] = [0, 1].map((axis) => points.map((point) => Number(point.split(",")[axis])));
    const [x, y] = [Math.min(...xs), Math.min(...ys)];
    const size = { width: across(Math.max(...xs) - x), height: `${Math.max(...ys) - y}px` };
    const border = {
      borderColor: String(line?.color),
      borderStyle: line?.dash === "solid" ? "solid" : "dotted",
    };
    frame.append(mark("line", { left: across(x), top: `${y}px`, ...size, ...border }));
  }
  plot.replaceChildren(frame);
}

/**
 * @param {string} className
 * @param {Record<string, string>} style
 */
function mark(className, style, innerHTML = "") {
  const element = Object.assign(document.createElement("div"), { className, innerHTML });
  Object.assign(element.style, style);
  return element;
}
