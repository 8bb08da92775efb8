// Save a chart or tokens as a PNG for a slide: the text that it is about, the figure, and one line of settings.
//
// The browser lays a copy out with the page's own style sheet, inside an SVG, which a canvas can then render.
import { closest, findAll } from "../elements.js";
import { saveFile } from "./transfer.js";

const SCALE = 2;
/** Browsers refuse a taller or a larger canvas. */
const CANVAS = { height: 16_000, area: 16_000_000 };
const NARROWEST_PX = 560;
const MARGINS_PX = 32;
const LONGEST_TEXT = 400;
const TEXT_BOX = 'textarea, [type="text"]';
/** Not worth a mention: a switch that is off, a folded picker, Simple or Details, and a text's only page. */
const SAYS_NOTHING =
  '[type="checkbox"], details:not([open]) select, [data-remember] *, .pager:has([data-slot]:empty) *';

/**
 * A button with `data-picture="<selector>"` saves those parts of its tab.
 * @param {HTMLElement} root
 */
export function enablePictures(root) {
  root.addEventListener("click", ({ target }) => {
    const button = closest(target, "[data-picture]");
    const tab = closest(target, "[data-tab]");
    const parts = button && tab ? findAll(tab, button.dataset.picture ?? "").filter(isInScene) : [];
    if (!parts.length) return;
    savePicture(parts, "tokens", copyOf);
  });
}

/**
 * @param {HTMLElement} figure
 * @param {string} svg The chart, as Plotly exports it.
 */
export function saveChart(figure, svg) {
  const legends = findAll(surroundingsOf(figure), '.legend, [data-picture-role="key"]').filter(isInScene);
  const chart = Object.assign(document.createElement("div"), { innerHTML: svg });
  return savePicture([figure, ...legends], figure.dataset.chart ?? "", (part) =>
    part === figure ? chart : copyOf(part),
  );
}

/**
 * @param {HTMLElement[]} parts
 * @param {string} name
 * @param {(part: HTMLElement) => HTMLElement} copy
 */
async function savePicture(parts, name, copy) {
  const [first] = parts;
  const tab = closest(first, "[data-tab]") ?? first;
  // A part's own headline replaces its name. One that it shares, as A does with B, does not.
  const own = findAll(surroundingsOf(first), '[data-picture-role="headline"]').find(isInScene)?.textContent;
  const shared = first.closest("[data-when], details")?.querySelector(".headline")?.textContent;
  const headlines = own ? [own] : [shared, first.getAttribute("aria-label")];
  const sheet = element("div", "", "token-playground picture");
  sheet.dataset.theme = closest(first, "[data-theme]")?.dataset.theme;
  sheet.style.width = `${Math.max(NARROWEST_PX, ...parts.map((part) => part.offsetWidth)) + MARGINS_PX}px`;
  const settings = sayingsOf(
    tab,
    `[data-field]:not(details, [type="range"], ${TEXT_BOX}), .choice, [data-caption]`,
  );
  sheet.append(
    ...sayingsOf(tab, TEXT_BOX).map((text) => element("p", text, "text")),
    ...findAll(tab, '[data-picture-role="subject"]').filter(isInScene).map(copyOf),
    ...headlines.map((text) => element("p", text ?? "", "headline")),
    ...parts.map(copy),
    element("p", settings.join(" · "), "settings"),
  );
  const canvas = await paint(sheet);
  canvas.toBlob((png) => png && saveFile(`${tab.dataset.panel}-${name}.png`, png));
}

/**
 * Where a part's key and headline stand.
 * @param {HTMLElement} part
 */
function surroundingsOf(part) {
  return closest(part, "section:not([data-tab])") ?? part.parentElement ?? part;
}

/**
 * What those of the tab's controls say, each with its name.
 * @param {HTMLElement} tab
 * @param {string} selector
 */
function sayingsOf(tab, selector) {
  const controls = findAll(tab, selector).filter(isInScene);
  const sayings = controls.flatMap((control) => {
    if (control.closest('[data-picture-role="none"]')) return [];
    const label = control.closest("label");
    // Not the label's whole text, which holds a picker's options too.
    const name = control.getAttribute("aria-label") ?? label?.querySelector("span")?.textContent?.trim();
    if (control.matches(":checked")) return name ?? label?.textContent?.trim() ?? [];
    const value = [...shownValue(control).trim()];
    const text = value.slice(0, LONGEST_TEXT).join("") + (value.length > LONGEST_TEXT ? "…" : "");
    const needsName = name && !control.matches('.choice, .models[data-field="model"]');
    return text ? (needsName ? `${name}: ${text}` : text) : [];
  });
  return [...new Set(sayings)];
}

/** @param {HTMLElement} control */
function shownValue(control) {
  if (control.matches(SAYS_NOTHING)) return "";
  if (control instanceof HTMLSelectElement) return control.selectedOptions[0]?.text ?? "";
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) return control.value;
  if (control.matches(".choice"))
    return control.querySelector('[data-set][aria-pressed="true"]')?.textContent ?? "";
  return (control.textContent ?? "").replace(/\s+/g, " ");
}

/**
 * A control that is only folded away, or has no room on a phone, still counts.
 * @param {HTMLElement} part
 */
function isInScene(part) {
  return !part.closest("[hidden]");
}

/**
 * Inside empty copies of its ancestors, which its styles select by.
 * @param {HTMLElement} part
 */
function copyOf(part) {
  let copy = /** @type {HTMLElement} */ (part.cloneNode(true));
  for (const tools of findAll(copy, ".menu, .remove, .link")) tools.remove();
  for (let parent = part.parentElement; parent?.closest("[data-tab]"); parent = parent.parentElement) {
    const shell = /** @type {HTMLElement} */ (parent.cloneNode(false));
    shell.style.display = "contents";
    shell.append(copy);
    copy = shell;
  }
  return copy;
}

/** @param {HTMLElement} sheet */
async function paint(sheet) {
  const styles = await (await fetch(new URL("playground.css", import.meta.url))).text();
  document.body.append(sheet);
  const { offsetWidth: width, offsetHeight: height } = sheet;
  sheet.remove();
  sheet.prepend(element("style", styles));
  // XML allows neither control characters nor half a surrogate pair.
  const markup = new XMLSerializer()
    .serializeToString(sheet)
    .replace(/(?![\t\n])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, "�");
  // As wide as the window, so that the same media queries hold as when it was measured.
  const size = `width="${innerWidth}" height="${height}"`;
  const area = `width="${width}" height="${height}"`;
  const shrink = Math.min(1, innerWidth / width);
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" ${size}><foreignObject ${area} transform="scale(${shrink})">${markup}</foreignObject></svg>`;
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();

  const scale = Math.min(SCALE, CANVAS.height / height, Math.sqrt(CANVAS.area / (width * height)));
  const canvas = Object.assign(document.createElement("canvas"), {
    width: width * scale,
    height: height * scale,
  });
  canvas.getContext("2d")?.drawImage(image, 0, 0, (innerWidth * scale) / shrink, (height * scale) / shrink);
  return canvas;
}

/**
 * @param {string} tag
 * @param {string} text
 */
function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}
