"""The usual recipe: a queued event runs the model on the whole text and returns a `gr.Plot`.

With --empty it is a Gradio app with nothing in it, to time start-up against.
"""

import argparse

MODEL = "HuggingFaceTB/SmolLM2-135M"


def playground():
    import plotly.graph_objects as go
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()

    @torch.inference_mode()
    def predict(text, temperature):
        logits = model(**tokenizer(text or tokenizer.eos_token, return_tensors="pt")).logits[0, -1]
        probs, ids = (logits / temperature).softmax(-1).topk(30)
        labels = [tokenizer.decode(token_id) for token_id in ids]
        return go.Figure(go.Bar(x=probs.tolist(), y=labels, orientation="h")), labels[
            torch.multinomial(probs, 1)
        ]

    def step(text, temperature, drawn):
        """One pass a step: the token was drawn from the chart before."""
        return *predict(text + drawn, temperature), text + drawn

    drawn = gr.State("")
    prompt = gr.Textbox(elem_id="prompt")
    temperature = gr.Slider(0.01, 2, 1, step=0.01, elem_id="temperature")
    button = gr.Button("Next token", elem_id="step")
    plot = gr.Plot(elem_id="next-token-chart")
    changes = [prompt.input, temperature.input]
    gr.on(changes, predict, [prompt, temperature], [plot, drawn], trigger_mode="always_last")
    button.click(step, [prompt, temperature, drawn], [plot, drawn, prompt])


if __name__ == "__main__":
    import gradio as gr

    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("--empty", action="store_true")
    given = parser.parse_args()
    with gr.Blocks(analytics_enabled=False) as app:
        gr.Textbox(elem_id="prompt") if given.empty else playground()
    # The system's fonts, so that it does not wait for a font host.
    app.launch(server_port=given.port, theme=gr.themes.Default(font=["system-ui"], font_mono=["monospace"]))
