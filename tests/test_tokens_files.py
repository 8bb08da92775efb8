"""Files in, and files out."""

import csv
import io
import zipfile

import pytest

import playground as pg
from playground.resources import aozora, files
from playground.resources.corpus import corpus, passages
from playground.resources.files import decode_text
from playground.ui.widgets.export import csv_bytes

JAPANESE = "明日、雨が降る。\n傘を持って行こう。\n"
WORK = """雨の日
作者名

-------------------------------------------------------
【テキスト中に現れる記号について】

《》：ルビ
（例）傘《かさ》
-------------------------------------------------------

［＃５字下げ］一［＃「一」は中見出し］
［＃ここから２字下げ］
　朝から｜雨傘《あまがさ》をさす［＃「さす」に傍点］。※［＃「てへん＋劣」、第3水準1-84-77］る。
※［＃「言＋墟のつくり」、第4水準2-88-74］と※［＃「口＋七」、U+20B9F、12-3］と※［＃「謎」、12-3］。


底本：「架空全集」架空書房
入力：誰か
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932", "euc_jp"])
@pytest.mark.parametrize("text", [JAPANESE, corpus("ja")[:3000], "Tokens: 東京 and 2 more\n"], ids=len)
def test_every_encoding_and_line_end_gives_the_same_text(tmp_path, text, encoding, line_end):
    (path := tmp_path / "book.txt").write_bytes(text.replace("\n", line_end).encode(encoding))
    assert pg.read_text(path) == text


@pytest.mark.parametrize(
    "text",
    [
        "猫",
        "१६.\n",
        "🦹\u200d♂ E11.0 man",
        "🍣🍣🍣",
        "a\x04b",
        "ｶﾞﾗｽ①㍻",
        "{}[]<>=+*/\\|~^",
        "é",
        *(p.text for p in passages().values()),
    ],
    ids=len,
)
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode(), "a.txt") == text


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
def test_text_thick_with_brackets_is_still_text(encoding):
    text = "「え」「あ」「傘《かさ》」［＃「傘」に傍点］、雨《あめ》、風《かぜ》。\n" * 3
    assert decode_text(text.encode(encoding), "a.txt") == text


def zipped():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("book.txt"), corpus("ja"), zipfile.ZIP_DEFLATED)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"\xef\xbb\xbf\r\n", "empty"), (zipped(), "not text"), (bytes(64), "not text")],
    ids=["nothing", "a BOM", "zip", "zeros"],
)
def test_a_file_without_text_is_refused_by_name(data, cause):
    with pytest.raises(ValueError, match=f"book.txt is {cause}"):
        decode_text(data, "book.txt")


def test_a_missing_or_oversized_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(ValueError, match="cannot be read"):
        pg.read_text(path := tmp_path / "book.txt")
    monkeypatch.setattr(files, "MOST_BYTES", 4)
    path.write_text("four")
    assert pg.read_text(path) == "four"
    path.write_text("five!")
    with pytest.raises(ValueError, match="larger than"):
        pg.read_text(path)


def test_aozora_markup_is_left_out_only_on_request(tmp_path):
    (path := tmp_path / "work.txt").write_bytes(WORK.replace("\n", "\r\n").encode("cp932"))
    assert pg.read_text(path) == WORK
    assert pg.read_text(path, strip_aozora=True) == "一\n　朝から雨傘をさす。挘る。\n譃と𠮟と※。\n"


def test_an_aozora_work_without_markup_still_loses_its_header_and_footer():
    assert aozora.work_alone("題\n作者\n\n本文。\n\n底本：「本」\n") == "本文。\n"


def test_ordinary_text_is_not_taken_for_aozora():
    assert not aozora.has_markup(corpus("ja") + "《红楼梦》")


def cells(*row):
    data = csv_bytes(["head"], [row])
    assert data.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline="")))[1]


@pytest.mark.parametrize("typed", ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", "＝1", "007", "1/2", "TRUE"])
def test_a_cell_that_excel_would_run_or_convert_starts_invisibly(typed):
    assert cells(typed) == ["\u2060" + typed]


def test_other_cells_are_exactly_as_typed():
    row = ['<b>"猫"&amp;', "${1+1}", "{{x}}", "%{y}", "$x$", "a,b\nc"]
    assert cells(*row, -1.5) == [*row, "-1.5"]
