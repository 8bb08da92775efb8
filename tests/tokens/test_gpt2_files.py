"""`vocab.json` with `merges.txt`, against transformers."""

import json
import shutil

import pytest
from transformers import AutoTokenizer

import playground as pg
from playground.resources.hub import fetch
from playground.tokens.loading import tokenizer_from_files
from tests.standins import save_tiny_llama, unigram_tokenizer
from tests.texts import GPT2

TEXTS = ["Hello world", " In 2024, I'M  here.\n\n", "日本の首都は東京", "e\u0301 #1"]


@pytest.fixture
def folder(tmp_path):
    for file in ("vocab.json", "merges.txt"):
        shutil.copy(fetch(GPT2, file), tmp_path)
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_two_files_alone_are_a_tokenizer(folder):
    from_windows = {f"my-{name}": data.replace(b"\n", b"\r\n") for name, data in contents(folder).items()}
    by_name = map(pg.load_tokenizer, [folder, folder / "vocab.json", folder / "merges.txt"])
    for tokenizer in (*by_name, tokenizer_from_files(from_windows)):
        assert list(tokenizer.tokenize("Hello world").ids) == [15496, 995]
        assert tokenizer.vocab_size == 50257


@pytest.mark.parametrize(
    "settings",
    [
        {"tokenizer_class": "GPT2Tokenizer"},
        {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True, "add_bos_token": True},
        {"tokenizer_class": "Qwen2Tokenizer", "additional_special_tokens": ["<|im_end|>"]},
        {"tokenizer_class": "RobertaTokenizer"},
    ],
)
def test_the_ids_are_those_of_transformers_class(folder, settings):
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    ours, theirs = pg.load_tokenizer(folder), AutoTokenizer.from_pretrained(folder)
    assert ours.vocab_size == len(theirs)
    for text in TEXTS:
        assert [*ours.prefix_ids, *ours.tokenize(text).ids, *ours.suffix_ids] == theirs(text).input_ids


def test_a_model_runs_with_them(folder):
    save_tiny_llama(folder, "gpt2", vocab_size=50257)
    (folder / "tokenizer.json").unlink()
    assert pg.load_model(folder).start("Hello world").step().ids[:2] == (15496, 995)


def test_what_would_give_other_ids_is_refused(folder):
    files = contents(folder)
    with pytest.raises(ValueError, match=r"needs its merges\.txt"):
        tokenizer_from_files({"vocab.json": files["vocab.json"]})
    with pytest.raises(ValueError, match="needs CLIPTokenizer"):
        tokenizer_from_files(files | {"tokenizer_config.json": b'{"tokenizer_class": "CLIPTokenizer"}'})
    with pytest.raises(ValueError, match="not GPT-2's"):
        tokenizer_from_files({"vocab.json": b'{"a": 0, "a</w>": 1}', "merges.txt": b""})
    with pytest.raises(ValueError, match="two tokenizers"):
        tokenizer_from_files(files | {"tokenizer.json": unigram_tokenizer().to_str().encode()})
    assert tokenizer_from_files(files | {"tokenizer.json": fetch(GPT2, "tokenizer.json").read_bytes()})
