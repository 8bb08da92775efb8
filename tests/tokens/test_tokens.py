"""Tokenizing, labels and groups, on real tokenizers and the built-in ones."""

import json
import subprocess
import sys
import time
from itertools import pairwise

import pytest
import regex
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

from playground.resources import hub
from playground.tokens.built_in import BUILDERS
from playground.tokens.contents import contents
from playground.tokens.display.groups import group_start, groups
from playground.tokens.display.labels import label_after, label_text, plain
from playground.tokens.formats import mecab
from playground.tokens.omitted import Omitted, omitted
from playground.tokens.summary import Change, summarize
from playground.tokens.tokenizer import FileTokenizer
from tests.standins import unigram_tokenizer
from tests.texts import BERT, GPT2, KINDS, SMOL, T5, TEXTS, XLMR

ALWAYS_LOSSLESS = (GPT2, "built-in/bytes", "built-in/characters")


def summary_of(tokenizer, text):
    return summarize(tokenizer, tokenizer.tokenize(text))


@pytest.mark.parametrize("name", KINDS)
def test_groups_show_all_of_any_text_once_and_in_order(tokenizer, name):
    tokenizer = tokenizer(name)

    @given(TEXTS, st.integers(0, 40))
    def check(text, position):
        tokens = tokenizer.tokenize(text)
        found = list(groups(tokens))
        assert "".join(group.text for group in found) == text
        assert [token.id for group in found for token in group.tokens] == tokens.ids
        whole = {0, *(match.end() for match in regex.finditer(r"\X", text))}
        assert {group.start for group in found} <= whole
        assert tokens.lossless or name not in ALWAYS_LOSSLESS
        if tokens.lossless:
            assert b"".join(token.bytes for token in tokens) == text.encode()
            assert all(b"".join(t.bytes for t in g.tokens) == g.text.encode() for g in found)
        if position < len(text):
            assert group_start(tokens, position) == max(g.start for g in found if g.start <= position)
        summary = summarize(tokenizer, tokens)
        said = summary.flattered or summary.changes or not summary.keeps_white_space
        assert bool(said) != tokens.lossless

    check()


@pytest.mark.parametrize("name", KINDS)
def test_a_batch_has_the_ids_of_its_texts_taken_one_by_one(tokenizer, name):
    tokenizer, texts = tokenizer(name), ["明日、雨が降る", "", " a</s>\n<0xE9> 🍣"]
    assert tokenizer.encode_batch(texts) == [tokenizer.tokenize(text).ids for text in texts]


@pytest.mark.parametrize("name", [GPT2, BERT, XLMR, T5])
def test_counted_as_the_library_does_the_ids_are_its_own_and_all_can_be_drawn(tokenizer, name):
    library = tokenizers.Tokenizer.from_file(str(hub.fetch(name, "tokenizer.json")))

    @given(TEXTS, st.sampled_from(["", "<|endoftext|>", " [SEP] ", " <mask>"]), TEXTS)
    def check(before, typed, after):
        text = before + typed + after
        tokens = tokenizer(name).tokenize(text, as_library=True)
        assert tokens.ids == library.encode(text).ids
        assert "".join(group.text for group in groups(tokens)) == text
        assert [token.id for group in groups(tokens) for token in group.tokens] == tokens.ids

    check()


def test_a_special_token_stands_over_its_typed_name_and_the_others_over_nothing(tokenizer):
    found = groups(tokenizer(BERT).tokenize("cat[MASK]", as_library=True))
    assert [(group.text, group.tokens[0].label, group.fate) for group in found] == [
        ("", "[CLS]", "kept"),
        ("cat", "cat", "kept"),
        ("[MASK]", "[MASK]", "kept"),
        ("", "[SEP]", "kept"),
    ]
    assert tokenizer(GPT2).tokenize("猫<|endoftext|>", as_library=True).lossless


def test_what_a_count_leaves_out_is_named(tokenizer):
    assert omitted(tokenizer(BERT), "a [MASK] b [MASK]") == Omitted((101,), (102,), (103,))
    assert omitted(tokenizer(T5), "a") == Omitted((), (1,), ())
    assert not omitted(tokenizer(GPT2), "a")


def test_what_a_vocabulary_holds_explains_why_japanese_falls_into_bytes(tokenizer):
    smol, xlmr = (contents(tokenizer(name).vocabulary) for name in (SMOL, XLMR))
    assert (smol.with_kana, xlmr.with_kanji) == (8, 18_464)
    assert sum(smol.scripts.values()) == 49_152
    assert len(smol.joyo_whole + smol.joyo_lacking) == 2136
    assert (
        len((smol.joyo_whole + smol.joyo_lacking).encode("shift_jis")) == 2 * 2136
    )  # 填 and 剥, not 塡 and 剝.
    assert {len(tokenizer(SMOL).tokenize(kanji)) for kanji in smol.joyo_whole} == {1}
    assert min(map(len, tokenizer(SMOL).encode_batch(list(smol.joyo_lacking)))) == 2


def test_each_token_is_counted_under_one_script(tokenizer, tiny_folder):
    found = contents(tokenizer(tiny_folder).vocabulary)
    counted = {"kanji": 7, "hiragana": 3, "latin": 31, "digits": 1, "symbols": 5, "white_space": 1}
    assert {k: n for k, n in found.scripts.items() if n} == counted | {"bytes": 256, "special": 3}
    assert set(found.joyo_whole) == set("東京猫犬")
    assert tokenizer(tiny_folder).decode(found.longest_japanese) == "のはが"


def test_gpt2_gives_its_known_ids(tokenizer):
    ids = [23626, 236, 33768, 98, 23513, 37239, 101, 35585, 165, 247, 235, 25748]
    assert tokenizer(GPT2).tokenize("明日、雨が降る").ids == ids


@pytest.mark.parametrize("text", ["鬱と𠮷", "🍣", "費"])
def test_each_character_stands_once_over_its_true_bytes(tokenizer, text):
    found = list(groups(tokenizer(GPT2).tokenize(text)))
    assert [plain(group.label) for group in found] == list(text)
    for token in (token for group in found for token in group.tokens):
        assert token.label in (token.bytes.hex(" ").upper(), "と")


@pytest.mark.parametrize("emoji", ["👨‍👩‍👧", "🇯🇵", "1️⃣", "👍🏽", "🏴󠁧󠁢󠁳󠁣󠁴󠁿"])
def test_an_emoji_is_one_glyph(tokenizer, emoji):
    assert [group.label for group in groups(tokenizer(GPT2).tokenize(emoji))] == [(("text", emoji),)]


def test_a_token_with_a_space_and_part_of_a_kana_belongs_to_both(tokenizer):
    tokens = tokenizer(GPT2).tokenize("猫 が")
    assert (tokens[3].bytes, tokens[3].start, tokens[3].end) == (b" \xe3\x81", 1, 3)
    assert [group.text for group in groups(tokens)] == ["猫", " が"]


def test_a_candidate_reads_as_completing_the_pending_bytes():
    assert plain(label_after(b"\xe9\xac", b"\xb1")) == "B1 → 鬱"


def test_each_invisible_character_has_its_own_mark():
    labels = [label_text(character) for character in " \u3000\t\n\u200d\ufeff"]
    assert len(set(labels)) == 6
    assert all(kind == "mark" and text.isprintable() and text.strip() for ((kind, text),) in labels)


@pytest.mark.parametrize("text", ["a red hat", "ok ..."])
def test_spaces_survive_a_tokenizer_that_marks_them(tokenizer, tiny_folder, text):
    tiny = tokenizer(tiny_folder)
    assert tiny.decode(tiny.tokenize(text).ids) == text


def test_normalisation_is_shown_beside_the_original(tokenizer):
    found = [g for g in groups(tokenizer(XLMR).tokenize("㍻ｶﾞ①か\u3099")) if g.text]
    assert [group.text for group in found] == ["㍻", "ｶﾞ", "①", "か\u3099"]
    assert [plain(found[n].seen) for n in (0, 2, 3)] == ["平成", "1", "か\u3099"]
    assert summary_of(tokenizer(XLMR), "①と①").changes == (Change("①", "1", 2),)


def test_uncased_bert_sees_a_crow_for_glass(tokenizer):
    found = groups(tokenizer(BERT).tokenize("ガラス"))
    assert "".join(plain(group.seen) for group in found) == "カラス"
    assert summary_of(tokenizer(BERT), "ガラス").changes == (Change("ガ", "カ", 1),)


def test_an_unknown_token_stands_over_what_it_swallowed(tokenizer):
    [group] = [g for g in groups(tokenizer(T5).tokenize("明日、雨が降る")) if g.text]
    assert (group.text, group.fate) == ("明日、雨が降る", "unknown")
    summary = summary_of(tokenizer(T5), "明日、雨が降る")
    assert (summary.unknowns, summary.unknown_characters, summary.flattered) == (1, 7, True)


@pytest.mark.parametrize(("name", "text"), [(SMOL, "a\x04b"), (SMOL, "!\x04!"), (BERT, "a\x04b")])
def test_a_dropped_character_is_reported_even_inside_a_token(tokenizer, name, text):
    assert summary_of(tokenizer(name), text).dropped == {"\x04": 1}


@pytest.mark.parametrize(
    ("name", "text"), [(GPT2, "猫<|endoftext|>犬"), (XLMR, "猫</s>犬"), ("built-in/unigram-bytes", "<0xE9>")]
)
def test_a_typed_special_token_is_ordinary_text(tokenizer, name, text):
    tokens = tokenizer(name).tokenize(text)
    assert tokens.lossless
    assert not any(token.special for token in tokens)


def test_a_typed_end_token_stays_text_even_if_its_characters_are_unknown(tokenizer):
    assert [token.label for token in tokenizer(T5).tokenize("</s>")] == ["␣", "<unk>", "/", "s", ">"]


@pytest.mark.parametrize("name", [GPT2, "built-in/bytes"])
def test_a_lone_surrogate_is_named(tokenizer, name):
    with pytest.raises(ValueError, match=r"character 2 .* lone surrogate \(U\+D83C"):
        tokenizer(name).tokenize("a\ud83c")


def test_split_characters_are_counted_once_each(tokenizer, tiny_folder):
    assert tokenizer(GPT2).tokenize("明日、雨が降る").split_characters == 4
    assert tokenizer("built-in/bytes").tokenize("aé猫🍣").split_characters == 3
    assert tokenizer(tiny_folder).tokenize("▁鬱鬱猫").split_characters == 2


def test_plain_tokenizers_use_code_points_and_bytes(tokenizer):
    assert tokenizer("built-in/characters").tokenize("a𠮷").ids == [0x61, 0x20BB7]
    assert tokenizer("built-in/bytes").tokenize("a猫").ids == [0x61, 0xE7, 0x8C, 0xAB]


def test_splitting_on_spaces_fails_on_japanese(tokenizer):
    tokens = tokenizer("built-in/spaces").tokenize("the rain 明日、雨が降る")
    assert [token.label for token in tokens] == ["the", "rain", "[UNK]"]


def test_mecab_finds_the_words_first(tokenizer):
    mecab_wordpiece, text = tokenizer("built-in/mecab-wordpiece"), "すもももももももものうち"
    assert mecab_wordpiece.words(text) == ["すもも", "も", "もも", "も", "もも", "の", "うち"]
    spans = [(token.start, token.end) for token in mecab_wordpiece.tokenize("猫が 鬱だ")]
    assert spans == [(0, 1), (1, 2), (3, 4), (4, 5)]


def test_a_dictionary_that_is_missing_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipadic", None)
    with pytest.raises(ValueError, match="pip install ipadic"):
        mecab.segment("猫", "ipadic")


def test_built_in_ids_are_the_same_in_another_process(tokenizer):
    names = [name for name in BUILDERS if name not in ALWAYS_LOSSLESS]
    code = (
        "import json, sys, playground as pg;"
        "print(json.dumps([pg.load_tokenizer(name).vocabulary.pieces for name in sys.argv[1:]]))"
    )
    printed = subprocess.run([sys.executable, "-c", code, *names], capture_output=True, check=True).stdout
    assert json.loads(printed) == [tokenizer(name).vocabulary.pieces for name in names]


def test_a_long_run_of_flags_is_never_cut_in_half(tokenizer):
    tokens = tokenizer("built-in/characters").tokenize("a" + "🇯🇵" * 400)
    starts = sorted({group_start(tokens, position) for position in range(600, 700)})
    assert starts[0] == 599
    assert all(after - before == 2 for before, after in pairwise(starts))


def test_a_long_run_of_flags_takes_no_quadratic_time(tokenizer):
    tokens, start = tokenizer("built-in/characters").tokenize("🇯🇵" * 50_000), time.process_time()
    assert group_start(tokens, 99_999) == 99_998
    assert time.process_time() - start < 3


DOUBLING = {"type": "Replace", "pattern": {"String": "a"}, "content": "aa"}


@pytest.mark.parametrize(
    "damage",
    [
        {"model": None},
        {"normalizer": {"type": "Precompiled", "precompiled_charsmap": None}},
        {"normalizer": {"type": "Sequence", "normalizers": [DOUBLING] * 12}},
    ],
)
def test_a_damaged_tokenizer_file_is_refused(damage):
    spec = json.loads(unigram_tokenizer().to_str()) | damage
    with pytest.raises(ValueError, match=r"mine is no usable tokenizer\.json"):
        FileTokenizer("mine", json.dumps(spec))
