"""The Generate tab, from input to paint."""

import statistics
from pathlib import Path

from benchmarks.harness import Row, prompt_of, serving_gradio

PROMPT = "#prompt textarea, textarea#prompt"
SLIDER = "#temperature input[type=range], input#temperature[type=range]"
TYPED = " and then we went home"
REPEATS, WARM_UP = 15, 2
PAUSE = 0.5
"""Seconds between a reader's clicks."""
_STEP, _BAR = "Next token after a pause (computed ahead)", "A click on a bar after a pause"
_BARS = "#next-token-chart.clickable .bars .point path"
_STOPWATCH = Path(__file__).with_name("stopwatch.js").read_text()
_LEAST_PAGE = """<p id="next-token-chart">0%</p>
<button id="step" onclick="this.previousElementSibling.textContent = `${event.timeStamp}%`">Step</button>"""


def measure(bench):
    ours = bench.app
    with serving_gradio("-m", "examples.gradio_app") as careful:
        for tokens in (32, 512):
            here, there = (_moves(bench, server, prompt_of(tokens)) for server in (ours, careful))
            there[_BAR] = there[_STEP]  # `gr.Plot` takes no clicks. Its step too adds a token and redraws.
            for move in here:
                yield Row(f"{move}, {tokens} tokens", here[move], there[move], "careful Gradio app")
    yield Row("A click on a page that has only one figure to change", _least_click(bench))


def _least_click(bench):
    """What the browser itself takes."""
    with bench.new_page() as page:
        page.set_content(_LEAST_PAGE)
        return painted(page, lambda _: page.click("#step", force=True), bench.repeats(REPEATS), pause=PAUSE)


def _moves(bench, server, prompt):
    repeats = bench.repeats(REPEATS)
    with bench.open(server.url) as page:

        def press(key):
            """Held as a finger holds it. Chromium puts work off for a frame after a key's release too."""
            page.keyboard.press(key, delay=80)

        def click(_):
            page.click("#step", force=True)  # Otherwise Playwright first waits some frames.

        def click_bar(n):
            box = page.locator(_BARS).nth(n % 5).bounding_box()
            page.mouse.click(box["x"] + 1, box["y"] + box["height"] / 2)

        page.fill(PROMPT, prompt)  # The keystrokes that warm up also wait for the model to read it.
        page.keyboard.press("Control+End")
        typed = painted(page, lambda n: press(TYPED[n]), repeats, pause=0.4)
        page.focus(SLIDER)
        slid = painted(page, lambda _: press("ArrowLeft"), repeats, pause=0.3)
        after_pause = painted(page, click, repeats, pause=PAUSE)
        at_once = painted(page, click, repeats, pause=0)
        on_bar = painted(page, click_bar, repeats, pause=PAUSE) if page.locator(_BARS).count() else None
    return {
        "Slider": slid,
        _STEP: after_pause,
        "Next token clicked at once": at_once,
        _BAR: on_bar,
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
