"""A next-token chart in plain Gradio, built on `playground`. Run `python -m examples.gradio_app`.

The model keeps keys, values and logits, so a slider runs no model, and a step or a keystroke reads only
what is new. Events skip Gradio's queue, and each returns ten bars.
"""

from functools import partial

import gradio as gr
import plotly.graph_objects as go

import playground as pg

model = pg.load_model("HuggingFaceTB/SmolLM2-135M")


def chart(run: pg.Run, temperature: float, top_k: int, top_p: float) -> go.Figure:
    """Each of the ten likeliest tokens' chance of being drawn."""
    distribution = run.distribution(pg.Sampler(temperature=temperature, top_k=top_k, top_p=top_p))
    ids = distribution.order[:10].tolist()
    bars = go.Bar(x=distribution.final[ids].tolist(), orientation="h", texttemplate="%{x:.1%}")
    labels = [repr(model.tokenizer.decode([token_id])) for token_id in ids]
    axis = {"tickvals": list(range(10)), "ticktext": labels, "autorange": "reversed", "automargin": True}
    return go.Figure(bars, {"yaxis": axis, "template": "none"})


def start(text: str, temperature: float, top_k: int, top_p: float) -> tuple[pg.Run, go.Figure]:
    run = model.start(text)
    return run, chart(run, temperature, top_k, top_p)


def step(run: pg.Run, temperature: float, top_k: int, top_p: float) -> tuple[pg.Run, go.Figure, str]:
    if not run.ended:
        run = run.step(pg.Sampler(temperature=temperature, top_k=top_k, top_p=top_p))
    return run, chart(run, temperature, top_k, top_p), run.text


with gr.Blocks(analytics_enabled=False) as app:
    run = gr.State()  # A run is immutable and small, so each visitor can have one.
    prompt = gr.Textbox("The capital of Japan is", label="Prompt", lines=2, max_lines=2, elem_id="prompt")
    with gr.Row():
        sliders = [
            gr.Slider(0, 2, 1, step=0.01, label="Temperature", elem_id="temperature"),
            gr.Slider(0, 100, 0, step=1, label="Top-k (0 is off)", elem_id="top-k"),
            gr.Slider(0.01, 1, 1, step=0.01, label="Top-p", elem_id="top-p"),
        ]
    button = gr.Button("Next token", elem_id="step")
    plot = gr.Plot(show_label=False, elem_id="next-token-chart")

    on = partial(gr.on, queue=False, show_progress="hidden", trigger_mode="always_last")
    on([app.load, prompt.input], start, [prompt, *sliders], [run, plot])
    on([slider.input for slider in sliders], chart, [run, *sliders], plot)
    on(button.click, step, [run, *sliders], [run, plot, prompt])

if __name__ == "__main__":
    app.launch(theme=gr.themes.Base(font=["system-ui"], font_mono=["monospace"]))  # No font is downloaded.
