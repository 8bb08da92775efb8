"""The Generate tab, from input to paint."""

import statistics
from pathlib import Path

from benchmarks.harness import Row, prompt_of, serving_gradio

PROMPT = "#prompt textarea, textarea#prompt"
SLIDER = "#temperature input[type=range], input#temperature[type=range]"
TYPED = " and then we went home"
REPEATS, WARM_UP = 9, 3
_STOPWATCH = Path(__file__).with_name("stopwatch.js").read_text()
_LEAST_PAGE = """<p id="next-token-chart">0%</p>
<button id="step" onclick="this.previousElementSibling.textContent = `${event.timeStamp}%`">Step</button>"""


def measure(bench):
    ours = bench.app
    with serving_gradio("-m", "examples.gradio_app") as careful:
        for tokens in (32, 512):
            here, there = (_moves(bench, server, prompt_of(tokens)) for server in (ours, careful))
            for move in here:
                yield Row(f"{move}, {tokens} tokens", here[move], there[move], "careful Gradio app")
    yield Row("A click on a page that has only one figure to change", _least_click(bench))


def _least_click(bench):
    """What the browser itself takes."""
    with bench.new_page() as page:
        page.set_content(_LEAST_PAGE)
        return painted(page, lambda _: page.click("#step", force=True), bench.repeats(REPEATS), pause=0.8)


def _moves(bench, server, prompt):
    repeats = bench.repeats(REPEATS)
    with bench.open(server.url) as page:

        def press(key):
            """Held as a finger holds it. Chromium puts work off for a frame after a key's release too."""
            page.keyboard.press(key, delay=80)

        def click(_):
            page.click("#step", force=True)  # Otherwise Playwright first waits some frames.

        page.fill(PROMPT, prompt)  # The keystrokes that warm up also wait for the model to read it.
        page.keyboard.press("Control+End")
        typed = painted(page, lambda n: press(TYPED[n]), repeats, pause=0.4)
        page.focus(SLIDER)
        slid = painted(page, lambda _: press("ArrowLeft"), repeats, pause=0.3)
        after_pause = painted(page, click, repeats, pause=0.8)
        at_once = painted(page, click, repeats, pause=0)
    return {
        "Slider": slid,
        "Next token after a pause (computed ahead)": after_pause,
        "Next token clicked at once": at_once,
        "Keystroke": typed,
    }


def painted(page, act, repeats, *, pause):
    """Median milliseconds from the key or click of `act(n)` until the chart's new figures are painted."""
    times = []
    for n in range(WARM_UP + repeats):
        page.wait_for_timeout(1000 * pause + 7 * n % 17)  # Not in step with the display's frames.
        page.evaluate(_STOPWATCH, 10_000)
        act(n)
        times.append(page.evaluate("stopwatch"))
    counted = [time for time in times[WARM_UP:] if time is not None]
    assert 2 * len(counted) > repeats, "the chart's figures did not change"
    return statistics.median(counted)
