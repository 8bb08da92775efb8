"""Which words led to a token."""

import torch
from transformers import AutoModelForCausalLM

from benchmarks.harness import MODEL, Row, timed
from playground.corpus import corpus

WORDS = 20


def measure(bench):
    words = corpus("en").split()
    runs = [bench.model.start(" ".join(words[300 * n :][:WORDS])) for n in range(1, 1 + bench.repeats(5))]
    asked = [(run, int(run.logits.argmax())) for run in runs]

    def explain():
        run, token_id = asked.pop()
        run.influence(token_id)

    ours = timed(explain, len(asked))
    network = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    with torch.inference_mode():
        ids = torch.tensor([runs[0].ids])
        past = network(ids).cache
        step = timed(lambda: network(ids[:, -1:], cache=past), bench.repeats(9))
    yield Row(
        f"Leave out each of {WORDS} words", ours, step, "one cached step of transformers", same_job=False
    )
