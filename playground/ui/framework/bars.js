// Plotly is a megabyte, which takes seconds on a slow link. Until it is here, bars are drawn as plain HTML.
/** @import { Chart } from "./protocol.js" */

/**
 * Of a chart from widgets/bars.py, whose y axis is in pixels. The server has escaped all of its texts.
 * @param {Chart} chart
 */
export function sketchBars({ data, layout }) {
  const frame = document.createElement("div");
  frame.className = "sketch";
  const { l: left = 0, r: right = 0 } = layout.margin ?? {};
  frame.style.cssText = `height: ${layout.height}px; margin: 0 ${right}px 0 ${left}px`;
  /** @param {number} x */
  const across = (x) => `${(100 * x) / Number(layout.xaxis?.range?.[1])}%`;
  /** @param {string} style */
  const add = (style) => Object.assign(frame.appendChild(document.createElement("div")), { style });

  for (const trace of /** @type {any[]} */ (data)) {
    if (trace.mode === "lines") {
      const [x, y] = [trace.x, trace.y].map((values) => [Math.min(...values), Math.max(...values)]);
      const place = `left: ${across(x[0])}; width: ${across(x[1] - x[0])}; top: ${y[0]}px; height: ${y[1] - y[0]}px`;
      add(`${place}; border: 2px solid ${trace.line.color}; border-left: 0; translate: none`);
      continue;
    }
    for (const [n, x] of trace.x.entries()) {
      /** @param {unknown} value One for all points, or one for each. */
      const own = (value) => (Array.isArray(value) ? value[n] : value);
      const top = `top: ${trace.y[n]}px`;
      if (trace.type === "bar") {
        const paint = `background: ${own(trace.marker.color)}; opacity: ${own(trace.marker.opacity) ?? 1}`;
        add(`${top}; width: ${across(x)}; height: ${trace.width}px; ${paint}`);
      } else {
        const shift = own(trace.textposition).endsWith("left") ? "-100%" : "0";
        const font = `font-size: ${own(trace.textfont.size)}px; color: ${own(trace.textfont.color)}`;
        add(`${top}; left: ${across(x)}; translate: ${shift} -50%; ${font}`).innerHTML = trace.text[n];
      }
    }
  }
  return frame;
}
