"""A first visit on a slow link."""

import statistics

from benchmarks.harness import FIGURES_SHOWN, Row, serving_gradio

SLOW_LINK = {"offline": False, "latency": 150, "downloadThroughput": 625_000, "uploadThroughput": 625_000}
EMPTY_APP = """
import gradio as gr
with gr.Blocks() as app:
    gr.Textbox(elem_id="prompt")
app.launch(theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]))
"""


def measure(bench):
    time, size = _visit(bench, bench.app.url, FIGURES_SHOWN)
    with serving_gradio("-c", EMPTY_APP) as empty:
        least_time, least_size = _visit(bench, empty.url, "document.querySelector('#prompt textarea')")
    against = "an empty Gradio app's text box"
    yield Row("Until the probabilities can be read", time, least_time, against, same_job=False)
    yield Row("Loaded by then", size, least_size, against, "kB", same_job=False)


def _visit(bench, url, ready):
    """The median milliseconds and kilobytes until the expression `ready` is true."""

    def visit():
        with bench.new_page() as page:
            session, sizes = page.context.new_cdp_session(page), []
            session.send("Network.enable")
            session.send("Network.emulateNetworkConditions", SLOW_LINK)
            session.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
            page.goto(url, wait_until="commit")
            return page.wait_for_function(f"({ready}) && performance.now()").json_value(), sum(sizes) / 1000

    return map(statistics.median, zip(*(visit() for _ in range(bench.repeats(3))), strict=True))
