// From the browser's own timestamp of an input event to the task after the frame that shows its effect.
(selector) => {
  const state = () => [...document.querySelectorAll(selector)].map((e) => e.getAttribute("d") ?? e.textContent).join();
  const before = state();
  let start;
  for (const type of ["keydown", "pointerup"]) {
    addEventListener(type, (event) => (start ??= event.timeStamp), { capture: true, once: true });
  }
  window.stopwatch = new Promise((done, fail) => {
    setTimeout(fail, 60_000, "nothing changed");
    const observer = new MutationObserver(() => {
      if (start === undefined || [before, ""].includes(state())) return;
      observer.disconnect();
      requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => done(performance.now() - start);
        port2.postMessage(0);
      });
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
  });
}
