"""Long texts: scoring, tokenizing and counting."""

import statistics
import time
from contextlib import closing
from functools import partial

import httpx2
import tokenizers
import torch
from gradio_client import Client
from nltk import everygrams, lm
from transformers import AutoModelForCausalLM

import playground as pg
from benchmarks.harness import MODEL, Row, prompt_of, timed
from playground.resources import hub
from playground.ui.classroom import links

TOKENIZERS = (
    "openai-community/gpt2",
    "google-bert/bert-base-multilingual-cased",
    "FacebookAI/xlm-roberta-base",
    "google-t5/t5-small",
)
SCORED_TOKENS, WRITTEN_TOKENS, ORDER = 1000, 20, 5
_SHOWS_ALL = """(counts) => {
  const shown = document.querySelector("[data-panel=tokenizers]").textContent;
  return counts.every((count) => shown.includes(count));
}"""


def measure(bench):
    yield _scoring(bench)
    yield _novel_in_tokenizers(bench)
    yield _ngram_training(bench)
    yield from _tokenizing_over_http(bench)
    yield _generating_over_http(bench)


def _scoring(bench):
    network = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()

    @torch.inference_mode()
    def loss(text):
        ids = torch.tensor([bench.model.start(text).ids])
        return network(ids, labels=ids, use_cache=False).loss

    def score_with(function):
        """Each try has a text of its own, so that none finds its start in a cache."""
        function(prompt_of(64, skip=2000))
        texts = [prompt_of(SCORED_TOKENS, skip=150 * n + 50) for n in range(bench.repeats(3))]
        return timed(lambda: function(texts.pop()), len(texts))

    name = f"Score {SCORED_TOKENS:,} tokens in Python"
    return Row(name, score_with(bench.model.score), score_with(loss), "transformers' loss")


def _novel_in_tokenizers(bench):
    """From choosing the file until all four counts are painted."""
    ours = [pg.load_tokenizer(name) for name in TOKENIZERS]
    theirs = [tokenizers.Tokenizer.from_file(str(hub.fetch(name, "tokenizer.json"))) for name in TOKENIZERS]
    for library in theirs:
        library.no_truncation()
    times = []
    with bench.new_page() as page:
        page.goto(f"{bench.app.url}#{links.encode('tokenizers', {'tokenizers': TOKENIZERS})}")
        # A short text waits for the tokenizers to load. Then each try is new to the server's cache.
        for text in (bench.novel[:5000], *(bench.novel[1000 * n :] for n in range(bench.repeats(3)))):
            counts = [f"{len(tokenizer.tokenize(text)):,}" for tokenizer in ours]
            file = {"name": "novel.txt", "mimeType": "text/plain", "buffer": text.encode()}
            start = time.perf_counter()
            page.set_input_files('[data-panel="tokenizers"] [data-upload="file"]', file)
            page.wait_for_function(_SHOWS_ALL, arg=counts)
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            times.append(1000 * (time.perf_counter() - start))
    encoding = timed(lambda: [library.encode(bench.novel).ids for library in theirs], 1)
    name = f"Open {len(bench.novel):,} characters in Tokenizers, with four tokenizers"
    return Row(
        name, statistics.median(times[1:]), encoding, "the tokenizers library's ids alone", same_job=False
    )


def _ngram_training(bench):
    text, theirs = bench.novel, lm.KneserNeyInterpolated(ORDER, discount=0.75)
    ours = timed(lambda: pg.train_ngram(text, ORDER).start(text[:10]).distribution(), bench.repeats(3))
    fitting = timed(lambda: theirs.fit([everygrams(text, max_len=ORDER)], text), 1)
    return Row(f"Train a Kneser-Ney {ORDER}-gram on {len(text):,} characters", ours, fitting, "nltk.lm")


def _tokenizing_over_http(bench):
    def plain(text):
        """Until the whole answer has arrived. Parsing it is the caller's work."""
        return http.post("gradio_api/run/tokenize", json={"data": [text, ""]}).raise_for_status()

    with (
        closing(Client(bench.app.url, verbose=False, analytics_enabled=False)) as client,
        httpx2.Client(base_url=bench.app.url, trust_env=False, timeout=60) as http,
    ):
        with_client = partial(client.predict, api_name="/tokenize")
        for length, repeats in ((200, 9), (100_000, bench.repeats(3))):
            text = bench.novel[:length]
            in_python = timed(partial(bench.model.tokenizer.tokenize, text), repeats)
            for way, call in (
                ("in one plain request", plain),
                ("and with its JSON parsed", lambda text: plain(text).json()),
                ("with gradio_client", with_client),
            ):
                name = f"`/tokenize` of {length:,} characters, {way}"
                yield Row(name, timed(partial(call, text), repeats), in_python, "in Python", same_job=False)


def _generating_over_http(bench):
    def in_python(prompt):
        run = bench.model.start(prompt, seed=1)
        for _ in range(WRITTEN_TOKENS):
            run = run.step()

    def write_with(function):
        prompts = [prompt_of(16, skip=3000 + 40 * n) for n in range(bench.repeats(5))]
        return timed(lambda: function(prompts.pop()), len(prompts))

    with closing(Client(bench.app.url, verbose=False, analytics_enabled=False)) as client:
        over_http = write_with(partial(client.predict, tokens=WRITTEN_TOKENS, seed=1, api_name="/generate"))
    name = f"`/generate` of {WRITTEN_TOKENS} tokens, with gradio_client"
    return Row(name, over_http, write_with(in_python), "in Python", same_job=False)
