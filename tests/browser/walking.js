// Runs in the page before the app does: a network that can fail, the visitor's hands, and what is in sight.

/** The network is in `sessionStorage.network`, so that it stays as it is through a reload. */
const network = { running: 0, held: [], uploaded: "", news: {} };
const realFetch = fetch;
const problem = JSON.stringify({ problem: { text: "The server could not answer." } });

function fail() {
  throw new TypeError("Failed to fetch");
}

async function counted(promise) {
  network.running++;
  return promise.finally(() => network.running--);
}

/** The server answers in full. So many patches of that arrive, and then the rest waits or is lost. */
async function interrupted(answer, count, interruption) {
  const lines = (await counted(answer.then((response) => response.text()))).split(/(?<=\n)/);
  const pull = async (stream) => {
    if (count-- === 0) await interruption();
    if (lines.length) stream.enqueue(new TextEncoder().encode(lines.shift()));
    else stream.close();
  };
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }));
}

const wait = () => sessionStorage.network && new Promise((release) => network.held.push(release));
const NETWORKS = {
  slow: (ask) => interrupted(ask(), 0, wait),
  stalled: (ask) => interrupted(ask(), 1, wait),
  lost: (ask) => interrupted(ask(), 0, fail),
  cut: (ask) => interrupted(ask(), 1, fail),
  down: fail,
  busy: () => new Response(problem, { status: 429 }),
  crashed: () => new Response(`${problem}\n`),
  proxy: () => new Response("<h1>Bad gateway</h1>", { status: 502 }),
  portal: () => new Response("<h1>Sign in to the Wi-Fi</h1>\n"),
};

window.fetch = async (url, options) => {
  const ask = () => realFetch(url, options);
  const panel = String(url).match(/\/play\/(\w+)$/)?.[1];
  if (String(url).endsWith("/watch")) {
    const answer = await ask();
    Object.assign(network.news, (await answer.clone().json()).news);
    return answer;
  }
  if (!panel) return ask();
  if (panel === "upload") {
    const uploaded = await (await ask()).json();
    network.uploaded = uploaded.name;
    return { json: () => uploaded };
  }
  if (sessionStorage.network) return NETWORKS[sessionStorage.network](ask);
  const answer = ask();
  counted(answer.then((response) => response.clone().text()));
  return answer;
};

const CONTROLS = "[data-field], [data-set], [data-action], [data-upload], .plot.clickable, #send";
const all = (parent, selector) => [...parent.querySelectorAll(selector)];
const openTab = () => document.querySelector("[data-tab]:not([hidden])");
const isDimmed = (element) => Boolean(element.closest(".outdated"));
const parsed = (innerHTML) => Object.assign(document.createElement("div"), { innerHTML });
const nextTask = () => new Promise((done) => setTimeout(done));

/** What is in a menu, or in a fold that the scene knows nothing of, is one click from sight. */
function isInSight(element) {
  const fold = element.closest("details:not([open], [data-field])");
  if (element.closest("[hidden], details[data-field]:not([open]) > :not(summary)")) return false;
  const hasNoBox = element.matches("[data-slot]:empty") || getComputedStyle(element).display === "contents";
  return (fold ?? (hasNoBox ? element.parentElement : element)).checkVisibility();
}

function usableControls() {
  const controls = all(openTab(), CONTROLS);
  // One that is `data-for` another panel, as a lesson's button is, is no move of this tab's.
  const unusable = '[aria-disabled="true"], .chart.outdated, [data-for]';
  return controls.filter((control) => isInSight(control) && !control.closest(unusable));
}

function describe(control, index) {
  const { localName, options, min, max, step } = control;
  const dataset = control.id === "send" ? { action: "send" } : control.dataset;
  const type = control.matches(".plot") ? "bars" : (control.type ?? localName);
  const fieldsSet = dataset.set && Object.keys(JSON.parse(dataset.set)).join();
  return {
    ...dataset,
    index,
    type,
    name: fieldsSet ?? dataset.action ?? dataset.field ?? dataset.upload ?? type,
    shows: control[{ details: "open", checkbox: "checked" }[type] ?? "value"],
    options: options && [...options].map(({ value }) => value),
    range: [min, max, step].map(Number),
    isOnScreen: control.checkVisibility(),
    isInvalid: control.ariaInvalid === "true",
  };
}

/** A slot's text, what its buttons would send, its tokens' ids, and the sizes and shades of its parts. */
function reading(slot) {
  const parts = all(slot, "[data-value], [data-token-id], [style]");
  const details = parts.map(({ dataset, style }) => [dataset.value, dataset.tokenId, style.cssText]);
  return [slot.textContent.trim(), ...details].join(" | ");
}

async function upload(input, text) {
  const files = new DataTransfer();
  files.items.add(new File([text], "mine.txt"));
  [input.files, network.uploaded] = [files.files, ""];
  input.dispatchEvent(new Event("change", { bubbles: true }));
  while (!network.uploaded) await nextTask();
  return input.multiple ? [network.uploaded] : network.uploaded;
}

window.walk = {
  setNetwork(name) {
    sessionStorage.network = name;
    for (const release of network.held.splice(0)) release();
  },

  /** Waits until every answer has been painted, or is being held up. */
  async rest() {
    const isWaiting = () =>
      network.running || !openTab() || openTab().querySelector('.plot[aria-busy="true"]');
    for (let calm = 0; calm < 2; calm = isWaiting() ? 0 : calm + 1) {
      await new Promise(requestAnimationFrame);
      await nextTask();
    }
    return this.session();
  },

  /** As the page would save it now. */
  session() {
    dispatchEvent(new Event("pagehide"));
    return {
      ...JSON.parse(sessionStorage["token-playground.session"]),
      visitor: JSON.parse(localStorage["token-playground.visitor"]),
      language: document.documentElement.lang,
      theme: document.querySelector("#playground").dataset.theme,
    };
  },

  /** How many times Undo can be pressed. */
  offers() {
    this.session();
    const count = JSON.parse(sessionStorage["token-playground.history"]).length;
    return document.querySelector("#undo").checkVisibility() ? count : 0;
  },

  controls() {
    this.listed = usableControls();
    return this.listed.map(describe);
  },

  /** Use a control of the last list. Returns the edits that this stands for, or null if it has since gone. */
  async use(index, value) {
    const control = this.listed[index];
    const { type, shows, options, field, set } = describe(control);
    if (!usableControls().includes(control) || (options && !options.includes(value))) return null;
    if (control.id === "send" && !document.querySelector("#message").value.trim()) return null;
    control.focus();
    if (type === "file") return { [control.dataset.upload]: await upload(control, value) };
    if (type === "bars") {
      const at = { clientY: control.getBoundingClientRect().top + value, bubbles: true };
      for (const name of ["pointerdown", "pointerup"]) control.dispatchEvent(new PointerEvent(name, at));
      return {};
    }
    if (!field) {
      control.dispatchEvent(new MouseEvent("click", { bubbles: true }));
      // Send also starts Play, whose steps depend on the clock.
      document.querySelector('#play[aria-pressed="true"]')?.click();
      return JSON.parse(set ?? "{}");
    }
    if (shows === value) return null;
    if (type === "details") {
      control.open = value;
      await new Promise((done) => control.addEventListener("toggle", done, { once: true }));
    } else {
      control[type === "checkbox" ? "checked" : "value"] = value;
      control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    return { [field]: type === "number" || type === "range" ? JSON.parse(value || "null") : value };
  },

  /** What the open tab shows. Of its slots, charts and ids, only those that are not dimmed. */
  sight() {
    const tab = openTab();
    const seen = (selector) => all(tab, selector).filter(isInSight);
    const outputs = seen("[data-chart], [data-slot]:not(select, [data-slot=progress], [data-slot*='/'])");
    const current = (key, read) =>
      Object.fromEntries(
        outputs
          .filter((output) => output.dataset[key] && !isDimmed(output))
          .map((output) => [output.dataset[key], read(output)]),
      );
    const [picker] = seen("[data-field=model]").map(describe);
    return {
      slots: current("slot", reading),
      charts: current("chart", (chart) => chart.querySelector(".plot").data ?? null),
      ids: tab.querySelector("#tokens .outdated")
        ? []
        : seen("#tokens [data-token-id]").map(({ dataset }) => Number(dataset.tokenId)),
      dimmed: outputs
        .filter((output) => isDimmed(output) && (output.querySelector(".plot") ?? output).textContent.trim())
        .map(({ dataset }) => dataset.slot ?? dataset.chart),
      fields: seen("[data-field]").map(describe),
      pressed: seen('.choice [data-set][aria-pressed="true"]').map(({ dataset }) => JSON.parse(dataset.set)),
      flags: Object.fromEntries([
        ...seen("[data-needs]").map((control) => [control.dataset.needs, control.ariaDisabled !== "true"]),
        ...all(tab, "[data-if]").map((part) => [part.dataset.if, !part.hidden]),
      ]),
      models:
        picker?.options.length && !tab.querySelector("[data-field=model].outdated") ? picker.options : null,
      problem: tab.querySelector(".problem").textContent,
      isBusy: tab.ariaBusy === "true",
    };
  },

  /** All the text on the open tab's screen. */
  texts() {
    const boxes = all(openTab(), "textarea, input").filter((box) => box.checkVisibility());
    return [openTab().innerText, ...boxes.map(({ value }) => value)].join("\n");
  },

  /** The latest of each item that a class has sent this page. */
  news: () => network.news,

  /** The same readings, of a rendering that is not in the page. */
  readings(slots, charts) {
    const each = (outputs, read) =>
      Object.fromEntries(Object.entries(outputs).map(([name, output]) => [name, read(output)]));
    return [each(slots, (html) => reading(parsed(html))), each(charts, (chart) => chart?.data ?? null)];
  },
};
