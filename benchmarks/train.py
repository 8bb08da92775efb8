"""N-gram and neural training."""

from nltk import everygrams, lm

import playground as pg
from benchmarks.harness import Row, timed
from playground.resources.corpus import corpus

ORDER = 5
SAMPLED_TOKENS = 5
"""nltk.lm takes minutes over a whole distribution. Every token costs it the same, so a few are scaled up."""


def measure(bench):
    # Without a novel the corpus is repeated, which has as many characters but far fewer n-grams.
    text = pg.read_text(bench.novel, strip_aozora=True) if bench.novel else corpus("ja") * 16
    theirs = lm.KneserNeyInterpolated(ORDER, discount=0.75)
    slow = timed(lambda: theirs.fit([everygrams(text, max_len=ORDER)], text), repeats=1)
    name = f"Train a Kneser-Ney {ORDER}-gram on {len(text):,} characters"
    yield Row(name, timed(lambda: pg.train_ngram(text, ORDER), 3), slow, "nltk.lm", faster=10, under=2000)

    model, middle = pg.train_ngram(text, ORDER), len(text) // 2
    contexts = [text[start : start + ORDER - 1] for start in range(middle, middle + 101)]
    prompts, tokens = iter(contexts), iter(sorted(set(text)))
    ours = timed(lambda: model.start(next(prompts)).distribution().probs, len(contexts))
    slow = timed(lambda: theirs.score(next(tokens), tuple(contexts[0])), SAMPLED_TOKENS) * len(theirs.vocab)
    yield Row("Its whole next-token distribution", ours, slow, "nltk.lm, scaled up", faster=100, under=2)
    yield Row("Score that text with it", timed(lambda: model.score(text), 1))

    texts = {"the Japanese corpus": corpus("ja"), f"{len(text):,} characters": text}
    for title, given in texts.items():
        seconds = timed(lambda given=given: pg.train_neural(given), 1) / 1000
        yield Row(f"Train the neural model on {title}", seconds, unit="s", under=60)
