// Milliseconds from the browser's own timestamp of an input event to the task after the frame that shows
// new percentages in the chart. Null if they stay the same, as they may after a small change.
(patience) => {
  const chart = document.querySelector("#next-token-chart");
  const percentages = () => chart.textContent.match(/[\d.]+\s*%/g)?.join() ?? "";
  const before = percentages();
  let start;
  for (const type of ["keydown", "pointerup"]) {
    addEventListener(type, (event) => (start ??= event.timeStamp), { capture: true, once: true });
  }
  window.stopwatch = new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (start === undefined || [before, ""].includes(percentages())) return;
      observer.disconnect();
      requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => done(performance.now() - start);
        port2.postMessage(0);
      });
    });
    observer.observe(chart, { subtree: true, childList: true, characterData: true });
    setTimeout(done, patience, null);
  });
}
