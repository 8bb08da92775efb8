// The Generate tab's own behaviour: Play, "guess first", and stepping by key or clicker.
const PACE_MS = 450;
const KEYS = { ArrowRight: "step", PageDown: "step", ArrowLeft: "back", PageUp: "back" };

export function enableStepping(root, app) {
  const panel = app.panels.generate;
  const tool = (name) => panel.element.querySelector(`[data-tool="${name}"]`);
  let [isPlaying, timer, position] = [false, undefined, undefined];

  function play(on) {
    isPlaying = on;
    clearTimeout(timer);
    tool("play").setAttribute("aria-pressed", on);
    if (on) panel.act("step");
  }
  const conceal = (on) => panel.element.classList.toggle("concealed", on);

  panel.addEventListener("patch", ({ detail: { scene, problem } }) => {
    if (problem) return play(false);
    const now = scene && JSON.stringify([scene.prompt, scene.chosen]);
    if (!scene || now === position) return;
    position = now;
    conceal(tool("guess").checked);
    if (!isPlaying) return;
    clearTimeout(timer);
    if (panel.flags.ended) play(false);
    else timer = setTimeout(() => play(!panel.element.hidden && !document.hidden), PACE_MS);
  });

  root.addEventListener("click", ({ target }) => {
    if (!panel.element.contains(target)) return;
    const { tool: name, action } = target.closest("[data-tool], [data-action]")?.dataset ?? {};
    if (name === "play") play(!isPlaying);
    else if (name === "guess") conceal(target.checked);
    else if (name === "reveal") conceal(false);
    else if (action) play(false);
  });
  root.addEventListener("input", ({ target }) => target.dataset.field === "prompt" && play(false));
  root.addEventListener("relaid", () => play(false));

  document.addEventListener("keydown", (event) => {
    const { key, target, altKey, ctrlKey, metaKey, shiftKey, isComposing } = event;
    const isTyping = isComposing || target.matches("textarea, select, input:not([type=checkbox], [type=range])");
    // Arrows belong to a focused slider or table; a clicker's page keys step from anywhere.
    const isTaken = key?.startsWith("Arrow") && target.matches("[type=range], .scroll");
    const isModified = altKey || ctrlKey || metaKey || shiftKey;
    if (!KEYS[key] || isTyping || isTaken || isModified || panel.element.hidden || root.querySelector("dialog[open]")) return;
    event.preventDefault();
    play(false);
    if (KEYS[key] === "step" && panel.element.classList.contains("concealed")) conceal(false);
    else panel.act(KEYS[key]);
  });
}
