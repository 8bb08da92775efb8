"""What if it learned a sentence: its slider, from key to paint.

Forty visitors who teach at once are the load `different_sentences` of the part `room`.
"""

from benchmarks.harness import Row
from benchmarks.page import REPEATS, SLIDER, painted


def measure(bench):
    """Each move of the steps goes where this sentence has not yet been, or back over that ground."""
    repeats = bench.repeats(REPEATS)

    def slide(page, slider, key):
        page.focus(slider)
        return painted(page, lambda _: page.keyboard.press(key, delay=80), repeats, pause=0.3)

    with bench.open(bench.app.url) as page:
        temperature = slide(page, SLIDER, "ArrowLeft")
    with bench.open(bench.app.url) as page:
        page.click("#what-if")
        page.click("""[data-action="what_if"][data-value='"learn"']""")
        page.wait_for_selector("#finding:not(:empty)")
        page.fill("#learn-steps input[type=number]", "0")
        for direction, key in (("up", "ArrowRight"), ("down", "ArrowLeft")):
            took = slide(page, "#learn-steps input[type=range]", key)
            yield Row(f"Slider of training steps, {direction}", took, temperature, "the temperature slider")
