"""Each kind of tokenizer file, against the library that it was made for."""

import base64
import hashlib
import io
import json
import shutil
import subprocess
import sys
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import sentencepiece
import tiktoken
import tokenizers
from huggingface_hub import hf_hub_download
from hypothesis import given
from tiktoken_ext import openai_public
from tokenizers import models, pre_tokenizers

import playground as pg
from playground.corpus import corpus
from playground.resources.hub import fetch
from playground.tokens.departure import departure
from playground.tokens.display.groups import groups
from playground.tokens.formats import chatgpt
from playground.tokens.formats.files import repository
from playground.tokens.loading import download_tokenizer, is_downloaded, tokenizer_from_files
from playground.tokens.search import search
from playground.tokens.tokens import Tokens
from playground.tokens.why import explain
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from tests.standins import save_tiny_llama
from tests.texts import GPT2, T5, TEXTS, XLMR

SENTENCES = ["", "The Cat is here.", " a cat", "今日は雨が降る。", "a</s>b <s> [SEP]", "Élan ㍻"]
BERT_PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "すもも", "もも", "パン", "平成", "The", "the"]
BERT_PIECES += [mark + character for character in "すものうちパン東京猫がabς。\r" for mark in ("", "##")][:-2]


@cache
def trained(model_type="unigram", **options):
    """A small SentencePiece model."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.Train(
        sentence_iterator=iter([*corpus("en").splitlines()[:20], *corpus("ja").splitlines()[:20]]),
        model_writer=model,
        model_type=model_type,
        vocab_size=1200,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **options,
    )
    return model.getvalue()


def llama_model(**options):
    plain = {"normalization_rule_name": "identity", "remove_extra_whitespaces": False}
    return trained("bpe", byte_fallback=True, **plain, **options)


def saved(folder, files, **settings):
    for name, data in (files | {"tokenizer_config.json": json.dumps(settings).encode()}).items():
        (folder / name).write_bytes(data)
    return folder


def library_ids(folder):
    from transformers import AutoTokenizer

    library = AutoTokenizer.from_pretrained(folder)
    return lambda text: library(text)["input_ids"]


def lines(pieces):
    return "\n".join(pieces).encode() + b"\n"


def assert_works_throughout(tokenizer, text):
    """Batches, the strip, true bytes and the replay."""
    tokens = tokenizer.tokenize(text)
    assert tokenizer.encode_batch([text]) == [tokens.ids]
    ids, lengths = tokenizer.encode_flat([text, "", text])
    assert (ids.tolist(), lengths.tolist()) == (2 * tokens.ids, [len(tokens), 0, len(tokens)])
    assert "".join(group.text for group in groups(tokens)) == text
    assert [token.id for group in groups(tokens) for token in group.tokens] == tokens.ids
    assert not tokens.lossless or b"".join(token.bytes for token in tokens) == text.encode()
    assert list(explain(tokenizer, text[:40]).ids) == tokenizer.tokenize(text[:40]).ids


def code_of(call, *arguments):
    with pytest.raises(pg.Problem) as raised:
        call(*arguments)
    return raised.value.code


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
@pytest.mark.parametrize("byte_fallback", [False, True])
def test_a_sentencepiece_model_gives_the_ids_of_sentencepiece(model_type, byte_fallback):
    source = trained(model_type, byte_fallback=byte_fallback, user_defined_symbols="Token")
    tokenizer = tokenizer_from_files({"mine.model": source})
    library = sentencepiece.SentencePieceProcessor(model_proto=source)

    @given(TEXTS)
    def check(text):
        assert tokenizer.tokenize(text).ids == library.encode(text)
        assert_works_throughout(tokenizer, text)

    check()
    assert search(tokenizer.vocabulary, "▁the")[0] == library.piece_to_id("▁the")


def test_each_token_of_a_rewritten_character_stands_under_it(tmp_path):
    saved(tmp_path, {"spiece.model": trained(byte_fallback=True)}, do_lower_case=True)
    tokens = pg.load_tokenizer(tmp_path).tokenize("İ𠮷ﾊﾟ")
    seen = {group.text: b"".join(token.bytes for token in group.tokens) for group in groups(tokens)}
    assert {text: data.decode() for text, data in seen.items() if text} == {"İ": "i̇", "𠮷": "𠮷", "ﾊﾟ": "パ"}


ADDED = {"added_tokens_decoder": {"5000": {"content": "Cat", "special": False}}, "pad_token": "[PAD]"}
ALBERT = {"control_symbols": "[CLS],[SEP],[MASK]", "pad_id": 0, "unk_id": 1, "bos_id": -1, "eos_id": -1}
GEMMA = {"add_dummy_prefix": False, "pad_id": 3, "bos_piece": "<bos>", "eos_piece": "<eos>"}


@pytest.mark.parametrize(
    ("kind", "file", "source", "settings"),
    [
        ("T5", "spiece.model", lambda: fetch(T5, "spiece.model").read_bytes(), {}),
        ("XLMRoberta", "sentencepiece.bpe.model", trained, {}),
        ("Llama", "tokenizer.model", llama_model, {"add_bos_token": True}),
        ("Llama", "tokenizer.model", llama_model, {"add_prefix_space": False, "add_eos_token": True}),
        ("Llama", "tokenizer.model", llama_model, {"legacy": True, **ADDED}),
        ("Gemma", "tokenizer.model", partial(llama_model, **GEMMA), {"add_bos_token": True}),
        ("Albert", "spiece.model", partial(trained, **ALBERT), {}),
        ("DebertaV2", "spm.model", partial(trained, unk_piece="[UNK]", **ALBERT), {"do_lower_case": True}),
    ],
)
def test_with_its_settings_a_sentencepiece_model_gives_the_ids_of_its_class(
    tmp_path, kind, file, source, settings
):
    saved(tmp_path, {file: source()}, tokenizer_class=f"{kind}Tokenizer", **settings)
    tokenizer, expected = pg.load_tokenizer(tmp_path), library_ids(tmp_path)
    for text in [*SENTENCES, "<extra_id_7>" * (kind == "T5")]:
        assert tokenizer.tokenize(text, as_library=True).ids == expected(text), text
        assert tokenizer.encode_batch([text]) == [tokenizer.tokenize(text).ids]


def test_a_model_that_has_only_spiece_model_runs_and_lower_cases(tmp_path):
    library = sentencepiece.SentencePieceProcessor(model_proto=trained(pad_id=3))
    save_tiny_llama(tmp_path, vocab_size=len(library))
    (tmp_path / "tokenizer.json").unlink()
    settings = {"tokenizer_class": "T5Tokenizer", "do_lower_case": True, "extra_ids": 0}
    run = pg.load_model(saved(tmp_path, {"spiece.model": trained(pad_id=3)}, **settings)).start("The ｶﾞ")
    assert list(run.ids) == library.encode("the ガ")
    assert len(run.step().chosen) == 1


def test_a_port_says_where_it_departs_from_sentencepiece(tokenizer):
    xlmr = tokenizer(XLMR)
    tokens = xlmr.tokenize("ﾊﾟﾝとｹﾞｰﾑ")
    assert (len(tokens), [t.label for t in departure(xlmr, tokens)]) == (9, ["␣", "パン", "と", "ゲーム"])
    assert departure(xlmr, xlmr.tokenize("パンとゲーム")) is None
    assert departure(tokenizer(GPT2), tokenizer(GPT2).tokenize("ﾊﾟﾝ")) is None


@pytest.mark.parametrize(
    "settings",
    [
        {"tokenizer_class": "BertTokenizer"},
        {"tokenizer_class": "BertTokenizer", "do_lower_case": False, "tokenize_chinese_chars": False},
        {"word_tokenizer_type": "basic"},
        {"word_tokenizer_type": "mecab"},
        {"word_tokenizer_type": "mecab", "do_lower_case": True},
        {"word_tokenizer_type": "mecab", "subword_tokenizer_type": "character"},
    ],
)
def test_vocab_txt_gives_the_ids_of_its_class(tmp_path, settings):
    settings = {"tokenizer_class": "BertJapaneseTokenizer"} | settings
    saved(tmp_path, {"vocab.txt": lines(BERT_PIECES)}, **settings)
    tokenizer, expected = pg.load_tokenizer(tmp_path / "vocab.txt"), library_ids(tmp_path)
    for text in [*SENTENCES, "すもももももももものうち", "ﾊﾟﾝ[MASK]か\u3099\r\n猫。", "aΣ a\x1cb"]:
        assert tokenizer.tokenize(text, as_library=True).ids == expected(text), text
        if "subword_tokenizer_type" not in settings:
            assert_works_throughout(tokenizer, text)


@pytest.mark.parametrize("text", ["日本の", "日本の𠮷", "日本の①"])
def test_an_added_space_stands_under_no_character_even_in_a_text_that_loses_some(tokenizer, text):
    assert tokenizer("FacebookAI/xlm-roberta-base").tokenize(text).offsets[:2].tolist() == [[0, 0], [0, 3]]


def test_japanese_bert_has_offsets_in_the_text_as_typed():
    settings = {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}
    files = {"vocab.txt": lines(BERT_PIECES), "tokenizer_config (1).json": json.dumps(settings).encode()}
    tokenizer, text = tokenizer_from_files(files), "㍻の ﾊﾟﾝ"
    assert [(text[t.start : t.end], t.label) for t in tokenizer.tokenize(text)] == [
        ("㍻", "平成"),
        ("の", "の"),
        ("ﾊﾟﾝ", "パン"),
    ]
    assert tokenizer.name == f"MeCab + WordPiece {len(BERT_PIECES)} · vocab.txt"


@pytest.mark.parametrize("kind", ["GPT2Tokenizer", "PreTrainedTokenizerFast"])
def test_settings_beside_a_tokenizer_json_count_as_they_do_for_transformers(tmp_path, kind):
    source = pg.train_tokenizer(corpus("en"), "byte_bpe", 300).source.encode()
    more = {"eos_token": "</s>", "additional_special_tokens": ["<s>"], "unk_token": None, "bos_token": None}
    saved(tmp_path, {"tokenizer.json": source}, tokenizer_class=kind, add_prefix_space=True, **ADDED, **more)
    tokenizer, expected = pg.load_tokenizer(tmp_path), library_ids(tmp_path)
    for text in SENTENCES:
        assert tokenizer.tokenize(text, as_library=True).ids == expected(text), text
    assert {token.content for token in tokenizer.special_tokens.values()} == {"</s>", "<s>", "[PAD]"}


@pytest.mark.parametrize("text", ["    return x", "  猫", "return x"])
def test_an_added_prefix_space_is_told_from_typed_spaces(text):
    spec = json.loads(fetch(GPT2, "tokenizer.json").read_bytes())
    spec["pre_tokenizer"]["add_prefix_space"] = True
    tokenizer = tokenizer_from_files({"tokenizer.json": json.dumps(spec).encode()})
    tokens = tokenizer.tokenize(text)
    assert (tokenizer.decode(tokens.ids), tokens.lossless) == (text, True)
    assert b"".join(token.bytes for token in tokens) == text.encode()


@pytest.mark.parametrize("splitter", [pre_tokenizers.Whitespace(), pre_tokenizers.Split(" ", "removed")])
def test_pieces_that_end_a_word_are_followed_by_a_space(splitter):
    pieces = ["a</w>", "r", "e", "d</w>", "c", "a", "t</w>"]
    backend = tokenizers.Tokenizer(
        models.BPE({p: n for n, p in enumerate(pieces)}, [], end_of_word_suffix="</w>")
    )
    backend.pre_tokenizer = splitter
    tokenizer = tokenizer_from_files({"tokenizer.json": backend.to_str().encode()})
    ids = tokenizer.tokenize("a red cat").ids
    written = Tokens.spelled_by(ids, tokenizer.vocabulary, at_start=True)
    assert tokenizer.decode(ids) == written.text == "a red cat"
    assert [group.text for group in groups(written)] == ["a", " r", "e", "d", " c", "a", "t"]
    run = pg.train_ngram("a red cat", tokenizer=tokenizer).start("a red")
    for token_id in ids[4:]:
        run = run.choose(token_id)
    assert run.text == "a red cat"


@pytest.fixture
def openai(tokenizer, tmp_path, monkeypatch):
    """Stands in for OpenAI's server. Its o200k_base has the first 3,000 of GPT-2's tokens."""
    tokens = tokenizer(GPT2).vocabulary.data[:3000]
    file = tmp_path / "o200k_base.tiktoken"
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), n) for n, token in enumerate(tokens)))
    monkeypatch.setitem(chatgpt.ENCODINGS, "o200k_base", hashlib.sha256(file.read_bytes()).hexdigest())
    monkeypatch.setattr("tiktoken.load.check_hash", lambda *_: True)
    monkeypatch.setattr("tiktoken.load.read_file", lambda address: pytest.fail(f"asked {address}"))
    monkeypatch.setattr("tiktoken.registry.ENCODINGS", {})
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path / "cache"))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        monkeypatch.setenv("TOKEN_PLAYGROUND_TIKTOKEN_MIRROR", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield file
        server.shutdown()


def test_chatgpts_tokenizer_is_stored_where_tiktoken_finds_it_and_gives_its_ids(openai):
    assert not is_downloaded("o200k_base")
    download_tokenizer("o200k_base")
    openai.unlink()
    tokenizer, library = pg.load_tokenizer("ChatGPT"), tiktoken.Encoding(**openai_public.o200k_base())

    @given(TEXTS)
    def check(text):
        text += "<|endoftext|>"
        assert tokenizer.tokenize(text).ids == library.encode_ordinary(text)
        as_library = tokenizer.tokenize(text, as_library=True)
        assert (as_library.ids, as_library.lossless) == (library.encode(text, allowed_special="all"), True)
        assert_works_throughout(tokenizer, text)

    check()
    assert search(tokenizer.vocabulary, "Ġthe")[0] == library.encode_single_token(" the")


def test_a_missing_or_wrong_file_from_openai_is_named_and_not_kept(openai):
    assert code_of(pg.load_tokenizer, "cl100k_base") == "openai_unreachable"
    openai.write_text("<html>Please log in</html>")
    assert (code_of(pg.load_tokenizer, "gpt-4o"), is_downloaded("o200k_base")) == (
        "openai_unreachable",
        False,
    )


def test_chatgpts_tokenizers_go_by_the_names_of_its_models():
    names = ["ChatGPT", "gpt-4o-mini", "GPT-4", "gpt-3.5-turbo", "gpt2", "gpt-4-fans/model"]
    found = ["o200k_base", "o200k_base", "cl100k_base", "cl100k_base", None, None]
    assert list(map(chatgpt.encoding_named, names)) == found


@pytest.mark.parametrize(
    "rest", ["", "/", "/tree/main", "/tree/main/", "/blob/main/a/spiece.model", "?x=1#y"]
)
def test_a_pasted_hub_address_is_its_repository(rest):
    assert repository(f"https://huggingface.co/some/model.v2{rest}") == "some/model.v2"
    assert repository(f"hf.co/gpt2{rest}") == "gpt2"


def test_an_address_of_another_branch_is_not_taken_for_main():
    assert code_of(pg.load_tokenizer, "https://huggingface.co/some/model/tree/v2") == "not_main_branch"


@pytest.mark.parametrize("mirror", [False, True])
def test_a_repository_with_only_a_sentencepiece_model_loads_and_then_needs_no_network(hub, mirror):
    hub.mirror = mirror
    del hub.files["tokenizer.json"]
    hub.files["config.json"] = b'{"model_type": "xlm-roberta"}'
    assert code_of(pg.load_tokenizer, "other/model") in ("no_tokenizer", "not_found")
    hub.files["sentencepiece.bpe.model"] = trained()
    download_tokenizer("some/model")
    hub.asked.clear()
    tokenizer = pg.load_tokenizer("https://huggingface.co/some/model/tree/main")
    own = sentencepiece.SentencePieceProcessor(model_proto=trained()).encode("the rain")
    assert tokenizer.tokenize("the rain").ids == [token_id + 1 for token_id in own]
    assert (tokenizer.name, hub.asked) == ("some/model", [])


def test_a_sentencepiece_model_whose_settings_never_arrived_is_not_loaded_with_other_ids(hub):
    hub.commit({"config.json": b'{"model_type": "xlm-roberta"}', "sentencepiece.bpe.model": trained()})
    hf_hub_download("some/model", "sentencepiece.bpe.model")
    hub.unplug()
    assert code_of(pg.load_tokenizer, "some/model") == "offline"


def test_a_model_can_be_downloaded_and_loaded_by_its_address(hub):
    address = "https://huggingface.co/some/model/"
    assert address not in Host(Settings(models=(address,))).download()
    hub.unplug()
    assert pg.load_model(address).name == "some/model"


def test_an_upload_is_named_by_what_it_is(tokenizer, tmp_path):
    source = fetch(T5, "spiece.model")
    assert tokenizer_from_files({"spiece.model": source.read_bytes()}).name == "Unigram 32,000 · spiece.model"
    shutil.copy(source, tmp_path / "mine.model")
    assert pg.load_tokenizer(tmp_path).tokenize("Hello").ids == tokenizer(T5).tokenize("Hello").ids


@pytest.mark.parametrize(
    "data", [b"", b"\x89PNG\r\n" + bytes(range(256)) * 99, b"{\xff" * 999, b"\x80\x04K."]
)
def test_a_file_that_is_no_tokenizer_gets_one_short_sentence(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.model").write_bytes(data)
    with pytest.raises(pg.Problem, match=r"^x\.model is no[^\\\n]{1,130}$"):
        pg.load_tokenizer("x.model")


@pytest.mark.parametrize(
    ("vocabulary", "settings", "code"),
    [
        (lambda: trained()[:999], {}, "damaged_tokenizer"),
        (trained, [], "damaged_tokenizer"),
        (trained, {"added_tokens_decoder": 3}, "damaged_tokenizer"),
        (trained, {"tokenizer_class": "ItsOwnTokenizer"}, "unsupported_tokenizer"),
        (
            lambda: lines(BERT_PIECES),
            {"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "sudachi"},
            "unsupported_tokenizer",
        ),
    ],
)
def test_what_would_give_wrong_ids_is_refused(vocabulary, settings, code):
    files = {"vocabulary": vocabulary(), "tokenizer_config.json": json.dumps(settings).encode()}
    assert code_of(tokenizer_from_files, files) == code


def test_a_damaged_settings_file_is_named():
    with pytest.raises(pg.Problem, match=r"special_tokens_map\.json is no JSON"):
        tokenizer_from_files({"vocab.txt": lines(BERT_PIECES), "special_tokens_map.json": b"{"})


def test_loading_a_tokenizer_imports_neither_torch_nor_gradio(tiny_folder, tmp_path):
    (tmp_path / "spiece.model").write_bytes(trained())
    (tmp_path / "vocab.txt").write_bytes(lines(BERT_PIECES))
    code = (
        "import sys, playground as pg; [pg.load_tokenizer(name).tokenize('a') for name in sys.argv[1:]];"
        "sys.exit(len({'torch', 'gradio', 'transformers'} & set(sys.modules)))"
    )
    names = [tiny_folder, tmp_path / "spiece.model", tmp_path / "vocab.txt"]
    assert subprocess.run([sys.executable, "-c", code, *names]).returncode == 0
