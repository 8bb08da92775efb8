"""The Tokenizers tab's comparison on a corpus, as a visitor uses it."""

import csv
import gzip
import html
import io
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from playground.analysis import comparison
from playground.corpus import corpus as built_in_text
from playground.problems import Problem
from playground.runtime import work
from playground.runtime.cache import MB
from playground.runtime.tasks import TaskTable
from playground.ui.classroom import links
from playground.ui.framework import tasks
from playground.ui.host import limits
from playground.ui.tabs.tokenizers import corpus
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from tests.bounded import bounded
from tests.texts import BERT, WORK
from tests.visitor import Visitor

BYTES, CHARACTERS = "built-in/bytes", "built-in/characters"
TEXTS = ["明日、雨が降る。", "Rain", "今日は晴れて、とても暖かい一日でした。"]
JSONL = "".join(json.dumps({"title": "題", "text": text}) + "\n" for text in TEXTS).encode()
TOTALS = [str(len("".join(TEXTS).encode())), str(len("".join(TEXTS)))]


@pytest.fixture
def opened(visit):
    def open_files(files, tokenizers=(BYTES, CHARACTERS), **fields):
        visitor = visit("tokenizers", view="corpus", tokenizers=tokenizers, **fields)
        names = [visitor.library.keep("file", name, data, len(data)) for name, data in files.items()]
        return visitor.edit(corpus_upload=names)

    return open_files


def totals(visitor):
    assert visitor.problem is None and visitor.flags["compared"]
    return [visitor.facts["tokens_1"], visitor.facts["tokens_2"]]


def test_records_opened_as_one_text_go_to_the_corpus_and_their_escapes_are_not_counted(visit):
    visitor = visit("tokenizers", tokenizers=[BYTES, CHARACTERS]).upload("file", JSONL, "data.jsonl")
    assert (visitor.scene["view"], visitor.scene["file"]) == ("corpus", "")
    assert totals(visitor) == TOTALS
    assert "Field: text (a guess)" in visitor.text("files")
    assert visitor.text("cheapest") == "The cheapest that loses nothing is Characters, with 31 tokens."


def test_files_of_several_formats_are_read_together_and_a_field_is_picked_in_all_that_have_it(opened):
    table = "title,text\r\n" + "".join(f"題,{text}\r\n" for text in TEXTS)
    visitor = opened({"a.jsonl": JSONL, "b.csv": table.encode("cp932"), "c.txt": b"ab\ncd\n"})
    assert totals(visitor) == [str(2 * int(total) + 4) for total in TOTALS]
    assert "Shift_JIS (detected)" in visitor.text("files")
    assert totals(visitor.act("choose_field", {"file": 0, "value": "title"})) == ["22", "10"]
    assert totals(visitor.act("remove_file", 0)) == ["13", "7"]
    assert totals(visitor.edit(unit="file")) == ["14", "8"]
    assert "b.csv is not UTF-8" in visitor.act("choose_encoding", {"file": 0, "value": "utf-8"}).problem
    assert not visitor.flags["compared"] and visitor.charts["corpus"] is None
    for action, value in (
        ("remove_file", 2),
        ("choose_encoding", {"file": 0, "value": "?"}),
        ("choose_field", 1),
    ):
        assert visitor.act(action, value).problem and len(visitor.scene["corpus"]) == 2


def test_a_bad_row_is_named_by_its_line_and_can_be_skipped(opened):
    visitor = opened({"a.jsonl": JSONL + b'{"text": \n'})
    assert visitor.problem.startswith("a.jsonl, line 4:")
    assert "Skip bad rows" in visitor.text("files")
    assert totals(visitor.edit(skip_bad_rows=True)) == TOTALS
    assert re.search("1 bad row was skipped.*line 4", visitor.text("files"), re.DOTALL)


def test_skipping_is_offered_only_where_it_would_help(opened):
    visitor = opened({"a.json": b'[{"text": "a"},\n{"text": oops}]'})
    assert "line 2" in visitor.problem and "Skip bad rows" not in visitor.text("files")
    assert "Skip bad rows" in opened({"a.jsonl": b'{"text": \n' + JSONL}).text("files")


def test_the_figures_the_download_and_the_documents_that_differ_most(opened):
    visitor = opened({"a.jsonl": JSONL}, context_limit=10)
    # The documents have 8, 4 and 19 characters.
    assert "Characters 31 1.00 8.0 17.9 33.3% 0 0 0" in " ".join(visitor.text("figures").split())
    rows = list(csv.DictReader(io.StringIO(visitor.act("corpus_csv").downloaded().decode("utf-8-sig"))))
    assert [row["Tokens"] for row in rows] == TOTALS
    assert float(rows[0]["Over 10"]) == pytest.approx(2 / 3)
    assert re.findall(r"line (\d)", visitor.text("differences")) == ["3", "1"]
    visitor.act("open_document", 0)
    assert (visitor.scene["view"], visitor.scene["text"]) == ("compare", TEXTS[2])


def test_one_that_loses_text_is_not_called_the_cheapest_and_one_that_fails_is_named(opened, tmp_path):
    visitor = opened({"a.txt": b"The <i>Rain</i>"}, (BERT, str(tmp_path), BYTES))
    assert re.match("The cheapest that loses nothing is Bytes.* BERT uncased takes", visitor.text("cheapest"))
    assert "R → r" in visitor.text("characters")
    assert "has no tokenizer.json" in visitor.text("corpus-status")
    assert visitor.facts["tokens_3"] == "15"


def test_a_large_corpus_waits_to_be_asked_for_and_carries_on_after_a_stop(opened, monkeypatch):
    monkeypatch.setattr(corpus, "_SMALL_BYTES", 10)
    monkeypatch.setattr(comparison, "_BATCH_DOCUMENTS", (1, 1))
    monkeypatch.setattr(tasks, "_RENDER_EVERY", -1)
    visitor = opened({"a.jsonl": JSONL})
    assert visitor.text("corpus-button") == "Compare"
    assert "not been compared" in visitor.act("corpus_csv").problem
    apply = visitor._apply

    def click_once_there_is_a_chart(patch):
        apply(patch)
        if visitor.charts["corpus"]:
            raise work.Stopped

    visitor._apply = click_once_there_is_a_chart
    with pytest.raises(work.Stopped):
        visitor.act("compare_corpus")
    visitor._apply = apply
    assert visitor.text("corpus-button") == "Stop"
    assert visitor.act("stop").text("corpus-button") == "Continue"
    assert (visitor.charts["corpus"]["data"][0]["x"], visitor.text("cheapest")) == ([8, 24], "")
    assert totals(visitor.act("compare_corpus")) == TOTALS


@pytest.mark.parametrize(("budget", "served"), [(limits.TASK_BYTES_IN_ALL, 26), (101 * MB, 10)])
def test_each_of_26_with_different_corpora_gets_a_result_or_is_told(opened, monkeypatch, budget, served):
    monkeypatch.setattr(corpus, "_SMALL_BYTES", 0)
    monkeypatch.setattr(tasks, "TABLE", TaskTable(budget, limits.TASK_BYTES_PER_VISITOR, 600))
    visitors = [opened({"a.txt": b"a" * n}) for n in range(1, 27)]
    for visitor in visitors:  # All have pressed the button before any is served.
        with suppress(Problem):
            corpus.start(visitor.page(), TokenizersScene.checked(visitor.scene), None)
    assert ["no room" in visitor.act("compare_corpus").problem for visitor in visitors[served:]] == [True] * (
        26 - served
    )
    with ThreadPoolExecutor(served) as threads:
        results = list(threads.map(lambda visitor: visitor.edit().facts["characters"], visitors[:served]))
    assert results == [str(n) for n in range(1, served + 1)]


def test_a_link_says_that_the_files_stay_behind_and_expired_ones_can_be_removed(host, opened):
    scene = opened({"a.jsonl": JSONL}).act("choose_field", {"file": 0, "value": "title"}).scene
    shared = Visitor(host, "share").act(
        "make", {"tab": "tokenizers", "scene": scene, "address": "http://a.test/"}
    )
    assert "cannot travel in a link" in shared.text("link")
    fields = links.decode(re.search(r"#([\w.-]{40,})", shared.html["link"])[1]).fields
    assert not fields["corpus"] and "title" not in str(fields)
    other = Visitor(host, "tokenizers").edit(**scene)
    assert "no longer here" in other.problem
    assert other.act("remove_file", 0).problem is None


def test_an_aozora_file_loses_its_markup_on_request_as_it_does_as_one_text(opened):
    work = "一\n　朝から雨傘をさす。挘る。\n譃と𠮟と※。\n"
    visitor = opened({"work.txt": WORK.encode("cp932"), "plain.txt": b"ab\n"}, unit="file")
    assert "Leave out ruby" in visitor.text("files")
    assert totals(visitor)[1] == str(len(WORK.rstrip("\n")) + 2)
    assert totals(visitor.edit(strip_aozora=True))[1] == str(len(work.rstrip("\n")) + 2)
    assert "Shift_JIS (detected)" in visitor.text("files")
    assert "Leave out ruby" not in visitor.act("remove_file", 0).text("files")


def test_a_click_between_two_tokenizers_turns_loses_nothing_of_the_comparison(opened, monkeypatch):
    monkeypatch.setattr(corpus, "_SMALL_BYTES", 10)
    visitor, request, plus = opened({"a.jsonl": JSONL}), work.Work(), comparison.Usage.plus

    def plus_and_click(*args):
        request.stop.set()
        return plus(*args)

    monkeypatch.setattr(comparison.Usage, "plus", plus_and_click)
    with work.doing(request), pytest.raises(work.Stopped):
        visitor.act("compare_corpus")
    assert totals(visitor.edit(context_limit=10)) == TOTALS


@pytest.mark.parametrize("language", ["en", "ja"])
def test_no_built_in_tokenizer_has_learned_from_the_example(host, language):
    visitor = Visitor(host, "tokenizers", language).edit(
        view="corpus", tokenizers=[BYTES, "built-in/char-bpe"]
    )
    assert visitor.facts["documents"] == "7"
    sentence = visitor.act("open_document", 0).scene["text"]
    assert len(sentence) > 10 and sentence not in built_in_text(language)


def click(visitor, slot, label):
    """The button whose text has `label`."""
    buttons = re.findall(r"<button([^>]*)>(.*?)</button>", visitor.html[slot], re.DOTALL)
    attributes = next(attributes for attributes, text in buttons if label in text)
    value = json.loads(html.unescape(re.search(r"data-(?:value|set)='(.*?)'", attributes)[1]))
    action = re.search(r'data-action="(\w+)"', attributes)
    return visitor.act(action[1], value) if action else visitor.edit(**value)


def test_one_click_on_the_legible_line_settles_an_encoding_in_a_corpus_and_in_one_text(opened, visit):
    data = "品名,数\nｺｰﾋｰ,1".encode("cp932")
    visitor = opened({"a.csv": data})
    assert "in doubt" in visitor.problem
    assert re.search(r"legible:\s*Shift_JIS 品名,数", visitor.text("files"))
    assert totals(click(visitor, "files", "品名,数")) == ["12", "4"]
    visitor = visit("tokenizers", tokenizers=[BYTES]).upload("file", data, "a.txt")
    assert click(visitor, "source", "品名,数").facts["characters"] == "11"


def test_the_first_documents_are_shown_before_any_figure(opened, monkeypatch):
    monkeypatch.setattr(corpus, "_SMALL_BYTES", 10)
    visitor = opened({"survey.csv": b"email,answer\nann@example.com,Yes\nbo@example.com,No\n"})
    assert re.search(r"Line 2 ann@example.com\s*Line 3 bo@example.com", visitor.text("files"))
    assert not visitor.flags["compared"]
    assert re.search(r"Line 2 Yes\s*Line 3 No", click(visitor, "files", "answer").text("files"))


def test_any_field_and_any_format_can_be_picked(opened):
    wide = ",".join(f"c{n}" for n in range(26)) + "\n" + "long," * 25 + "é"
    assert totals(click(opened({"a.csv": wide.encode()}), "files", "c25")) == ["2", "1"]
    late = b'{"title": "t"}\n' * 11_000 + b'{"title": "t", "more": {"body": "late"}}'
    assert totals(click(opened({"a.jsonl": late}, skip_bad_rows=True), "files", "more.body")) == ["4", "4"]
    visitor = opened({"excel.txt": "id\ttext\n1\té\n".encode("utf-16")})
    assert (totals(visitor), totals(click(visitor, "files", "TSV"))) == (["11", "10"], ["2", "1"])


def test_a_header_below_a_title_is_found_by_picking_its_field(opened):
    visitor = opened({"a.csv": b"Reviews,\n,\nid,review\n1,Good\n"})
    assert "If the first row is a title" in visitor.problem
    assert totals(click(visitor, "files", "review")) == ["4", "4"]


def test_gzip_is_unpacked_up_to_the_limit_of_a_file(opened):
    assert totals(opened({"a.jsonl.gz": gzip.compress(JSONL)})) == TOTALS
    bomb = gzip.compress(b"a\n" * 2**20) * 1000
    with bounded(megabytes=100, seconds=5):
        visitor = opened({"a.txt.gz": bomb})
    assert ("a.txt is larger than 32 MB" in visitor.problem, visitor.scene["corpus"]) == (True, [])
