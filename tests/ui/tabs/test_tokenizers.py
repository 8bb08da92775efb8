"""The Tokenizers tab, as a visitor uses it."""

import csv
import html
import io
import json
import re
import threading
from pathlib import Path

import pytest
import tokenizers

from playground.corpus import corpus, passages
from playground.problems import Problem
from playground.resources import hub
from playground.ui.host import host as host_module
from playground.ui.host import limits, loaders
from playground.ui.tabs.tokenizers import lineup
from tests.standins import unigram_tokenizer
from tests.texts import BERT, GPT2, SMOL, T5, WORK, XLMR
from tests.visitor import Visitor

BYTES, CHARACTERS = "built-in/bytes", "built-in/characters"


def strip(visitor, lane=0):
    return visitor.html.get(f"strip-{lane}", "")


def ids(visitor, lane=0):
    return list(map(int, re.findall(r'data-token-id="(\d+)"', strip(visitor, lane))))


@pytest.fixture
def compare(visit):
    return lambda *names, **fields: visit("tokenizers", tokenizers=names, **fields)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_view_opens_on_a_working_example(visit, language):
    visitor = visit("tokenizers", language)
    assert all(ids(visitor, lane) for lane in range(4))
    for view, slot in (("why", "split"), ("cost", "cost"), ("vocabulary", "holds"), ("corpus", "cheapest")):
        assert visitor.edit(view=view).text(slot)
        assert visitor.problem is None


@pytest.mark.parametrize(
    ("reachable", "expected"),
    [
        (None, ["o200k_base", "llm-jp/llm-jp-3-150m", "Qwen/Qwen3-0.6B-Base", GPT2]),
        ({GPT2, XLMR}, [GPT2, XLMR, "built-in/unigram-bytes", "built-in/char-bpe"]),
        (set(), ["built-in/unigram-bytes", "built-in/char-bpe", CHARACTERS, BYTES]),
    ],
)
def test_the_tab_opens_on_the_best_that_the_host_could_fetch(monkeypatch, reachable, expected):
    stored = set()

    def download(name):
        if reachable is not None and name not in reachable:
            raise Problem("offline", "no network", name=name)
        stored.add(name)

    monkeypatch.setattr(host_module, "download_tokenizer", download)
    for module in (host_module, lineup):
        monkeypatch.setattr(module, "is_downloaded", lambda name: name in stored or "built-in/" in name)
    host_module.fetch_lineup()
    assert lineup.opening() == expected
    assert stored <= set(expected)


def test_with_none_chosen_the_tab_says_so_and_offers_the_usual_ones(compare):
    visitor = compare()
    for view in ("cost", "corpus", "compare"):
        assert "No tokenizer is chosen" in visitor.edit(view=view).text("no-lineup")
        assert visitor.problem is None
    assert visitor.act("restore_lineup").text("no-lineup") == ""
    assert ids(visitor, 3)


def test_the_headline_passes_over_a_count_that_is_low_because_text_was_lost(compare):
    visitor = compare(BYTES, T5, CHARACTERS, text="明日、雨")
    assert (
        visitor.text("counts")
        == "The same 4 characters: 4 tokens with Characters, but 12 tokens with Bytes. "
        "(Leaving aside those that lose text.)"
    )
    assert visitor.text("notes-2") == ""


@pytest.mark.parametrize("name", [BERT, T5, GPT2])
def test_a_lane_says_what_it_leaves_out_and_can_count_as_the_library_does(compare, name):
    text = "a [SEP] b</s><|endoftext|>"
    around, typed = {BERT: ("[CLS][SEP]", "[SEP]"), T5: ("</s>", "</s>"), GPT2: ("", "<|endoftext|>")}[name]
    visitor = compare(name, text=text)
    assert "".join(re.findall(r"Not counted: (\S+?)Counted", visitor.text("notes-0"))) == around
    assert f"Counted as ordinary text: {typed}" in visitor.text("notes-0")
    expected = tokenizers.Tokenizer.from_file(str(hub.fetch(name, "tokenizer.json"))).encode(text).ids
    assert ids(visitor) != expected
    assert ids(visitor.edit(as_library=True)) == expected
    assert visitor.facts["tokens_1"] == str(len(expected))
    assert "ounted" not in visitor.text("notes-0")
    assert json.loads(visitor.act("json", name).downloaded())["ids"] == expected


@pytest.mark.parametrize("as_library", [False, True])
def test_a_lane_says_where_the_fast_port_departs_from_sentencepiece(compare, as_library):
    visitor = compare(XLMR, text="ﾊﾟﾝとｹﾞｰﾑ", as_library=as_library)
    assert re.search("into 4 tokens.*パンとゲーム", visitor.text("departure-0"))
    assert visitor.edit(text="パンとゲーム").text("departure-0") == ""


@pytest.mark.parametrize(
    ("name", "text", "word"),
    [
        (GPT2, "It is unputdownable, I say.", " unputdownable"),
        (BERT, "It is unputdownable, I say.", "unputdownable"),
        (XLMR, "It is unputdownable, I say.", "unputdownable"),
        (GPT2, "Rain. 雨が降るらしい。", "降る"),
        (GPT2, "ж" * 100, "ж" * 20),
    ],
)
def test_a_lanes_why_explains_the_word_that_it_splits_most(compare, name, text, word):
    visitor = compare(BYTES, name, text=text).act("explain", name)
    assert [visitor.scene[field] for field in ("view", "tokenizer", "word")] == ["why", name, word]
    assert word.strip() in visitor.text("split")


def test_a_vocab_txt_is_opened_together_with_its_settings(compare):
    files = {"vocab.txt": b"[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\ncat\nCat\n"}
    files["tokenizer_config.json"] = b'{"tokenizer_class": "BertTokenizer", "do_lower_case": true}'
    visitor = compare(text="Cat")
    names = [visitor.library.keep("file", name, data, len(data)) for name, data in files.items()]
    assert ids(visitor.edit(tokenizer_file=names)) == [5]
    assert visitor.facts["name_1"] == "WordPiece 7 · vocab.txt"
    assert all(item.released for item in visitor.library.owned("file"))


def test_a_sentencepiece_file_and_a_pasted_address_give_the_same_ids(compare):
    visitor = compare(text="Hello", tokenizer_name=f"https://huggingface.co/{T5}/tree/main").act("add")
    visitor.upload("tokenizer_file", Path(hub.fetch(T5, "spiece.model")).read_bytes(), "spiece.model")
    assert visitor.scene["tokenizers"][0] == T5
    assert ids(visitor, 0) == ids(visitor, 1) == [8774]


def test_a_vocabulary_opens_on_what_it_holds(compare):
    pieces = ["[UNK]", "[CLS]", "[SEP]", "[PAD]", "[MASK]", "cat", "猫", "食べる", "ありがとう", "薔"]
    visitor = compare(view="vocabulary").upload("tokenizer_file", "\n".join(pieces).encode(), "vocab.txt")
    assert "3 have kanji and 2 have kana" in visitor.text("holds")
    bars = {row[0]: row[1] for row in visitor.charts["scripts"]["table"]["rows"]}
    assert bars == {"Kanji": "3", "Hiragana": "1", "Katakana": "0", "Latin": "1", "Special": "5"}
    assert re.search(
        "1 of 2,136 .*The 2,135 that are not.*ありがとう食べる", visitor.text("japanese"), re.DOTALL
    )


def test_a_lane_gives_the_figures_and_says_what_was_lost(compare):
    visitor = compare(GPT2, T5, BERT, SMOL, text="明日、雨が降る")
    assert [visitor.facts[f"{fact}_1"] for fact in ("tokens", "per_token", "split")] == ["12", "0.58", "4"]
    assert "byte-level BPE · vocabulary 50,257" in visitor.text("tools-0")
    assert "in place of 7 characters" in visitor.text("notes-1")
    assert "ガ → カ" in visitor.edit(text="ガラス").text("notes-2")
    assert re.search(r"1 dropped:\s+⟨U\+0004⟩", visitor.edit(text="a\x04b").text("notes-3"))


def test_a_keystroke_anywhere_sends_one_chunk_a_lane_and_leaves_what_a_fresh_visit_shows(compare):
    text = corpus("ja")[:200]
    for at in (0, 100, 200):
        visitor = compare(GPT2, XLMR, text=text).edit(text=text[:at] + "あ" + text[at:])
        sent = [
            slot for patch in visitor.patches for slot in patch.get("html", ()) if slot.startswith("strip")
        ]
        assert len(sent) == 2
    visitor.edit(text="あ" + text[:120]).act("remove", GPT2)
    fresh = compare(XLMR, text="あ" + text[:120])
    assert [strip(visitor, 0), strip(visitor, 1), visitor.html["about-1"]] == [strip(fresh), "", ""]


def test_the_pages_of_a_long_text_hold_every_token_and_the_counts_are_for_all_of_it(compare):
    text = corpus("ja")[:5200]
    visitor = compare(BYTES, text=text)
    seen = ids(visitor)
    while visitor.flags["later"]:
        seen += ids(visitor.act("turn", 1))
    assert bytes(seen) == text.encode()
    assert visitor.facts["tokens_1"] == f"{len(text.encode()):,}"
    assert visitor.edit(text="short").scene["page"] == 1


def test_one_endless_character_does_not_flood_the_page(compare):
    visitor = compare(BYTES, text="a" + "\u0301" * 20_000)
    assert len(ids(visitor)) == 400
    assert "+ 39,601 tokens" in strip(visitor)


def test_a_failing_tokenizer_and_a_slow_one_do_not_hold_up_the_others(visit, monkeypatch, tmp_path):
    visitor, release, load = (
        visit("tokenizers", tokenizers=[BYTES]),
        threading.Event(),
        loaders.load_tokenizer,
    )
    monkeypatch.setattr(
        loaders,
        "load_tokenizer",
        lambda name: release.wait(60) and load(BYTES) if name == "slow" else load(name),
    )
    apply = visitor._apply

    def release_once_the_others_are_shown(patch):
        apply(patch)
        if ids(visitor, 2) and "has no tokenizer.json" in visitor.text("notes-1") and not release.is_set():
            assert "Loading slow" in visitor.text("notes-0")
            release.set()

    visitor._apply = release_once_the_others_are_shown
    visitor.edit(text="a", tokenizers=["slow", str(tmp_path), BYTES])
    assert release.is_set()
    assert ids(visitor, 0) == ids(visitor, 2) == [97]


def test_only_the_host_may_name_a_path(host, compare, tiny_folder):
    path = str(tiny_folder / "tokenizer.json")
    assert compare(text="猫", tokenizer_name=f' "{path}"').act("add").facts["tokens_1"] == "2"
    guest = Visitor(host, "tokenizers", trusted=False).edit(tokenizers=[path, BYTES], text="a")
    assert "does not offer" in guest.text("notes-0")
    assert ids(guest, 1) == [97]


def test_an_uploaded_tokenizer_joins_its_owners_comparison_alone(host):
    owner = Visitor(host, "tokenizers", trusted=False).edit(tokenizers=[], text="日本の首都")
    owner.upload("tokenizer_file", unigram_tokenizer().to_str().encode(), "mine.json")
    assert (owner.facts["name_1"], owner.facts["tokens_1"]) == ("Unigram 307 · mine.json", "4")
    other = Visitor(host, "tokenizers").edit(**owner.scene)
    assert "no longer here" in other.text("notes-0")
    assert "bad.json is not a valid" in owner.upload("tokenizer_file", b"{}", "bad.json").problem
    assert len(owner.scene["tokenizers"]) == 1


def test_a_seventh_tokenizer_is_refused(compare):
    visitor = compare(GPT2, SMOL, BERT, T5, BYTES).act("add", CHARACTERS)
    assert visitor.problem is None
    assert "Up to 6" in visitor.act("add", XLMR).problem


def test_an_aozora_file_comes_with_the_offer_to_strip_it(compare):
    visitor = compare(CHARACTERS).upload("file", WORK.encode("cp932"), "work.txt")
    assert "Leave out ruby" in visitor.text("source")
    assert "".join(map(chr, ids(visitor))) == WORK
    assert "".join(map(chr, ids(visitor.edit(strip_aozora=True)))).startswith("一\n　朝から雨傘を")
    assert ids(visitor.edit(text="a")) == [97]
    assert visitor.text("source") == ""


def test_a_file_is_taken_up_to_the_limit_and_can_be_removed_when_refused(compare, monkeypatch):
    monkeypatch.setattr(limits, "TEXT_CHARACTERS", 40)
    visitor = compare(CHARACTERS, text="a")
    assert len(ids(visitor.upload("file", b"word " * 8))) == 40
    for data, cause in ((b"word " * 8 + b"!", "more than 40"), (b"", "empty"), (bytes(9), "not a text file")):
        assert cause in visitor.upload("file", data).problem
        assert "Remove the file" in visitor.text("source")
        assert ids(visitor) == []


@pytest.mark.parametrize("typed", ['<b>"猫"&amp;', "${1+1}", "{{x}}", "%{y}", "$x$", "=1+1"])
def test_typed_markup_stays_text_in_the_strip_and_in_downloads(compare, typed):
    visitor = compare("built-in/spaces", text=typed)
    assert f'"glyph">{html.escape(typed)}<' in strip(visitor)
    table = visitor.act("csv", "built-in/spaces").downloaded().decode("utf-8-sig")
    [row] = csv.DictReader(io.StringIO(table))
    assert row["text"].removeprefix("\u2060") == typed
    assert not row["text"].startswith("=")
    assert json.loads(visitor.act("json", "built-in/spaces").downloaded())["text"] == typed


def test_a_download_has_every_token_with_its_bytes_and_place(compare, monkeypatch):
    visitor = compare(GPT2, text="明日")
    saved = json.loads(visitor.act("json", GPT2).downloaded())
    assert saved["ids"] == [23626, 236, 33768, 98]
    assert [saved[key][3] for key in ("labels", "bytes", "starts", "ends")] == ["A5", "0xA5", 1, 2]
    library = tokenizers.Tokenizer.from_file(str(hub.fetch(GPT2, "tokenizer.json")))
    assert saved["tokens"] == library.encode("明日").tokens
    assert 'data-copy="[23626, 236, 33768, 98]"' in visitor.html["tools-0"]
    monkeypatch.setattr(limits, "DOWNLOAD_TOKENS", 3)
    assert "has 4 tokens" in visitor.act("csv", GPT2).problem


def test_a_replay_goes_step_by_step_to_the_real_result(compare):
    visitor = compare(GPT2, view="why", word=" the").edit(steps=0)
    assert (visitor.html["replay"].count("<li>"), visitor.text("result")) == (1, "")
    assert re.search(r"merge 1\s+␣ \+ t", visitor.act("step", 1).text("replay"))
    assert 'data-token-id="262"' in visitor.act("step", 1).act("step", 1).html["result"]
    assert not visitor.flags["to_replay"]
    assert "✕" in visitor.edit(tokenizer=BERT, word="tokenization").text("replay")
    assert "chosen" in visitor.edit(tokenizer=XLMR).text("replay")
    assert "nothing to decide" in visitor.edit(tokenizer=BYTES).text("replay")
    assert "too long to replay" in visitor.edit(tokenizer=GPT2, word="a" * 61).problem


def test_a_replay_names_the_character_that_each_byte_is_from(compare, tiny_folder):
    visitor = compare(GPT2, view="why", word="雨a", steps=0)
    assert "雨E9雨9B雨A8a" in visitor.text("replay")
    replay = visitor.edit(tokenizer=str(tiny_folder), word="鬱").text("replay")
    assert "鬱" in replay and "E9" not in replay


def test_a_replay_says_that_a_character_is_dropped_from_inside_a_token(compare):
    assert "One character is dropped" in compare(BERT, view="why", word="a\x04b").text("split")


def test_costs_are_charted_worded_and_flagged(compare):
    visitor = compare(BYTES, T5, view="cost")
    ratio = len(passages()["ja"].text.encode()) / len(passages()["en"].text.encode())
    fair, flattered = visitor.charts["costs"]["data"]
    assert len(fair["x"]) >= 10
    assert (fair["x"][0], fair["y"][0]) == ("Japanese", ratio)
    assert ["†" in trace["text"][0] for trace in (fair, flattered)] == [False, True]
    assert f"With Bytes, Japanese takes {ratio:.2f} times" in visitor.text("cost")
    visitor.edit(own_pair=True, reference="abc", translation="猫猫")
    assert "2.00 times as large, and a context window holds 50%" in visitor.text("cost")
    assert visitor.charts["costs"]["table"]["rows"][0][1] == "2.00× (6 / 3)"
    assert "†" in visitor.act("add", "built-in/spaces").charts["costs"]["data"][2]["text"][0]
    assert "count is too low" in visitor.text("cost-notes")
    assert "is empty" in visitor.edit(reference="").text("cost")


def test_a_wrong_id_does_not_stop_the_search(compare):
    visitor = compare(GPT2, view="vocabulary", ids="15496 995 165")
    assert visitor.facts["decoded"] == "Hello world\\xe9"
    visitor.edit(ids="1 x", query="鬱")
    assert "“x” is not an id" in visitor.text("decoded")
    assert "None of the 50,257 tokens" in visitor.text("found")


def test_an_id_with_no_token_is_not_counted_in_the_vocabulary(compare):
    with_gaps = tokenizers.Tokenizer(tokenizers.models.WordLevel({"[UNK]": 0, "cat": 1, "dog": 9}, "[UNK]"))
    visitor = compare(view="vocabulary", query="cat").upload("tokenizer_file", with_gaps.to_str().encode())
    assert "Of the 3 tokens" in visitor.text("holds") and "1 of 3 tokens" in visitor.text("found")
    lanes = compare(text="cat").upload("tokenizer_file", with_gaps.to_str().encode())
    assert {value for name, value in lanes.facts.items() if name.startswith("vocabulary")} - {"–", ""} == {
        "3"
    }


def test_a_removed_tokenizer_gives_up_its_room_to_the_next(compare, monkeypatch):
    monkeypatch.setattr(limits, "STORED_ITEMS_PER_VISITOR", 2)
    visitor = compare(text="cat")
    for word in ("cat", "dog", "eel"):
        visitor.upload(
            "tokenizer_file", f"[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\n{word}\n".encode(), "vocab.txt"
        )
        assert visitor.problem is None
        (name,) = visitor.scene["tokenizers"]
        assert name in visitor.act("remove", name).html["lineup"]


def test_a_space_that_nobody_typed_is_explained(compare, tiny_folder):
    visitor = compare(str(tiny_folder), text="日本")
    assert "a space that the tokenizer adds" in visitor.text("notes-0")
    assert "a space that the tokenizer adds" not in visitor.edit(text="a red hat").text("notes-0")


@pytest.mark.parametrize(("text", "expected"), [("a", ["0x61"]), ("  a", ["0x20", "0x20 0x61"])])
def test_a_download_leaves_out_an_added_space_but_no_typed_one(compare, text, expected):
    library = tokenizers.Tokenizer(tokenizers.models.Unigram([("<unk>", 0), ("▁", -2), ("▁a", -1)], 0))
    library.pre_tokenizer, library.decoder = (
        tokenizers.pre_tokenizers.Metaspace(),
        tokenizers.decoders.Metaspace(),
    )
    visitor = compare(text=text).upload("tokenizer_file", library.to_str().encode(), "tokenizer.json")
    saved = json.loads(visitor.act("json", visitor.scene["tokenizers"][0]).downloaded())
    assert saved["bytes"] == expected
