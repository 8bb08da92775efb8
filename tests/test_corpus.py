"""The built-in corpora hold none of the page's examples: a model that has seen its test is flattered."""

import re
import zlib

import pytest

import playground as pg
from playground.corpus import LANGUAGES, corpus, passages
from playground.holdout import hold_out
from playground.ui.framework import texts
from playground.ui.lessons import built_in
from playground.ui.tabs.sampling.examples import pairs
from playground.ui.tabs.train.scene import CONTEXTS

SHORTEST = 5
"""Anything shorter, such as "cat" or 東京, is a word and not a text."""
LOOKED_UP = {"train.embeddings.examples"}
"""Words to find in a vocabulary. They have to be learned from somewhere."""
LABELS = {"page.examples", "field.opening"}
TYPED_FIELD = re.compile(r"prompt|text|message|^word$")


def in_the_tabs():
    for language in texts.LANGUAGES:
        for key, text in texts.texts_in(language).texts.items():
            if re.search("opening|example", key) and key not in LOOKED_UP | LABELS:
                yield text


def in_the_contrasts():
    return [text for pair in pairs() for text in (pair.sure, pair.unsure)]


def in_the_lessons():
    for lesson in built_in().values():
        # A step that needs a transformer is never shown with a model that learned from these corpora.
        for step in (step for step in lesson.step if "transformer" not in step.needs):
            for language in texts.LANGUAGES:
                for field, value in step.fields(language).items():
                    # Train's context is a question to the corpus itself.
                    if isinstance(value, str) and TYPED_FIELD.search(field) and field != "context":
                        yield value


def in_the_passages():
    return [passage.text for passage in passages().values()]


def sentences(text):
    parts = (part.strip().casefold() for part in re.split(r"[\n|。？！]|[.?!](?!\w)", text))
    return {part for part in parts if len(part) >= SHORTEST}


@pytest.mark.parametrize(
    ("source", "known"),
    [
        (in_the_tabs, "the dog bit the man"),
        (in_the_contrasts, "私は毎朝、温かい"),
        (in_the_lessons, "猫が魚を食べた"),
        (in_the_passages, passages()["ja"].text.partition("。")[0]),
    ],
    ids=["tabs", "contrasts", "lessons", "passages"],
)
def test_no_example_is_in_a_corpus(source, known):
    examples = {sentence for text in source() for sentence in sentences(text)}
    assert known in examples
    learned = "\n".join(map(corpus, LANGUAGES)).casefold()
    assert sorted(example for example in examples if example in learned) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_corpus_can_answer_the_context_that_train_asks_about(language):
    assert corpus(language).count(CONTEXTS[language]) > 1


def test_the_fallback_model_opens_on_a_word_and_not_on_a_comma():
    model = pg.load_model("built-in/japanese-ngram")
    run = model.start(texts.texts_in("ja")("generate.opening")).step(pg.Sampler(temperature=0))
    assert run.text == "図書館で本を読"


def test_the_english_ngram_finds_an_example_no_easier_than_other_new_text():
    model = pg.load_model("built-in/english-ngram")
    example, other = (model.score(text) for text in ("The capital of Japan is Tokyo.", passages()["en"].text))
    assert example.bits_per_byte > other.bits_per_byte


@pytest.mark.parametrize(
    ("language", "released"), [("ja", [1918675332, 2983370654]), ("en", [3274595579, 3348799451])]
)
def test_a_corpus_keeps_its_characters_since_stored_links_hold_the_ngrams_ids(language, released):
    """The checksums are of the first release's alphabets: the whole corpus's, and Train's nine tenths'."""
    alphabets = (
        "".join(sorted(set(text))) for text in (corpus(language), hold_out(corpus(language)).training)
    )
    assert [zlib.crc32(alphabet.encode()) for alphabet in alphabets] == released
