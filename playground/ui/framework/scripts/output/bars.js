// Paint a bar chart as plain HTML, in a tenth of the time that Plotly takes, and without its megabyte.
// A chart with nothing to show on hover is always painted so. The others are until Plotly has come.
/** @import { Chart } from "../state/protocol.js" */

/** @typedef {{ className: string, style: Record<string, string>, html?: string }} Mark A bar, line or text. */

/** @type {WeakMap<Element, Mark>} */
const painted = new WeakMap();

/**
 * Of a chart from widgets/bars.py, whose y axis is in pixels. The server has escaped all of its texts.
 * @param {HTMLElement} plot
 * @param {Chart} chart
 */
export function paintBars(plot, { data, layout }) {
  if (!plot.querySelector(".plain-bars")) plot.innerHTML = '<div class="plain-bars"></div>';
  const frame = /** @type {HTMLElement} */ (plot.firstElementChild);
  const { l: left = 0, r: right = 0 } = layout.margin ?? {};
  Object.assign(frame.style, { height: `${layout.height}px`, margin: `0 ${right}px 0 ${left}px` });

  const marks = data.flatMap((trace) => marksOf(trace, Number(layout.xaxis?.range?.[1])));
  while (frame.children.length > marks.length) frame.lastElementChild?.remove();
  // An element that stays has only its changed properties worked out again.
  marks.forEach((mark, n) => {
    const element = /** @type {HTMLElement} */ (
      frame.children[n] ?? frame.appendChild(document.createElement("div"))
    );
    const before = painted.get(element);
    const isAlike = before?.className === mark.className;
    if (!isAlike) Object.assign(element, { className: mark.className, style: "" });
    const changed = Object.entries(mark.style).filter(
      ([name, value]) => !isAlike || before.style[name] !== value,
    );
    Object.assign(element.style, Object.fromEntries(changed));
    if (before?.html !== mark.html) element.innerHTML = mark.html ?? "";
    painted.set(element, mark);
  });
}

/**
 * @param {any} trace
 * @param {number} right Where the x axis ends.
 * @returns {Mark[]}
 */
function marksOf(trace, right) {
  /** @param {number} x */
  const across = (x) => `${(100 * x) / right}%`;
  if (trace.mode === "lines") {
    const [x, y] = [trace.x, trace.y].map((values) => [Math.min(...values), Math.max(...values)]);
    const place = {
      left: across(x[0]),
      width: across(x[1] - x[0]),
      top: `${y[0]}px`,
      height: `${y[1] - y[0]}px`,
    };
    const borderStyle = trace.line.dash === "solid" ? "solid" : "dotted";
    return [{ className: "line", style: { ...place, borderColor: trace.line.color, borderStyle } }];
  }
  return /** @type {number[]} */ (trace.x).map(
    /** @returns {Mark} */ (x, n) => {
      /** @param {any} value One for all points, or one for each. */
      const own = (value) => (Array.isArray(value) ? value[n] : value);
      const top = `${trace.y[n]}px`;
      if (trace.type === "bar") {
        const paint = { backgroundColor: own(trace.marker.color), opacity: own(trace.marker.opacity) ?? "" };
        return { className: "bar", style: { top, width: across(x), height: `${trace.width}px`, ...paint } };
      }
      const font = { fontSize: `${own(trace.textfont.size)}px`, color: own(trace.textfont.color) };
      const className = own(trace.textposition).endsWith("left") ? "before" : "after";
      return { className, style: { top, left: across(x), ...font }, html: trace.text[n] };
    },
  );
}
