"""Files in, and files out."""

import csv
import gzip
import io
import zipfile

import pytest

import playground as pg
from playground.corpus import corpus, passages
from playground.resources import aozora, files
from playground.resources.files import decode_text
from playground.ui.widgets.export import csv_bytes
from tests.texts import WORK

JAPANESE = "明日、雨が降る。\n傘を持って行こう。\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp932", "euc_jp", "iso2022_jp"]
)
@pytest.mark.parametrize("text", [JAPANESE, corpus("ja")[:3000], "Tokens: 東京の天気は晴れです。\n"], ids=len)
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
        "a",
        "\x1b[31mred\x1b[0m",
        "a replaced \ufffd\ufffd stays",
        "# coding: cp1252\ntitle = 'é'",
        *(p.text for p in passages().values()),
    ],
    ids=len,
)
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode_text(text.encode(), "a.txt") == (text, "utf-8")
    assert decode_text(text.encode("utf-8-sig"), "a.txt") == (text, "utf-8")


@pytest.mark.parametrize(
    ("text", "encoding", "known_as"),
    [
        ("Καλημέρα σας. Άνοιξη. Σήμερα ο καιρός είναι πολύ καλός.", "cp1253", "Windows-1253"),
        ("Dzisiaj pogoda jest bardzo ładna, więc pójdziemy się kąpać nad morze.", "cp1250", "Windows-1250"),
        (
            "Bugün hava çok güzel, öğleden sonra sahile gideceğiz ve balık yiyeceğiz.",
            "cp1254",
            "Windows-1254",
        ),
        (f"{passages()['en'].text}\n来週の会議について\n{passages()['en'].text * 9}", "cp932", "Shift_JIS"),
        (passages()["ru"].text, "koi8_r", "KOI8-R"),
        ("C:\\temp: 東京の天気は晴れです～", "cp932", "Shift_JIS"),
        ((passages()["en"].text * 7)[:3000] + " It’s Tom’s.", "cp1252", "Windows-1252"),
        ("①" + JAPANESE, "euc_jis_2004", "EUC-JP"),
        ("①" + JAPANESE, "cp932", "Shift_JIS"),
        (JAPANESE, "iso2022_jp", "ISO-2022-JP"),
        (passages()["zh"].text, "gbk", "GBK"),
        (passages()["ko"].text, "euc_kr", "EUC-KR"),
        (passages()["ru"].text, "cp1251", "Windows-1251"),
        (passages()["fr"].text, "cp1252", "Windows-1252"),
        (passages()["en"].text, "utf-16-le", "UTF-16LE"),
    ],
    ids=lambda value: value[:12].encode("ascii", "ignore").decode(),
)
def test_an_older_encoding_is_read_and_named(text, encoding, known_as):
    decoded = decode_text(text.encode(encoding), "a.txt")
    assert (decoded.text, files.ENCODINGS[decoded.encoding]) == (text, known_as)


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_a_long_start_in_ascii_does_not_decide_the_encoding(encoding):
    text = "1,2,3\n" * 300_000 + corpus("ja")[:500]
    assert decode_text(text.encode(encoding), "a.txt") == (text, encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932", "iso2022_jp"])
@pytest.mark.parametrize("size", [1, 2, 5])
def test_a_chunk_may_end_inside_a_character_or_a_line_end(monkeypatch, encoding, size):
    monkeypatch.setattr(files, "_CHUNK_BYTES", size)
    assert decode_text(JAPANESE.replace("\n", "\r\n").encode(encoding), "a.txt", encoding).text == JAPANESE


@pytest.mark.parametrize(
    ("text", "encoding", "known_as"),
    [
        ("-- 顧客一覧\nSELECT * FROM customers WHERE city = '東京';\n", "cp932", "Shift_JIS"),
        ("Tokens: 東京 and 2 more\n", "cp932", "Shift_JIS"),
        ("Tokens: 東京 and 2 more\n", "euc_jp", "EUC-JP"),
        ("品名,数\nｺｰﾋｰ,1", "cp932", "Shift_JIS"),
        ("It’s a sunny day.", "cp1252", "Windows-1252"),
    ],
)
def test_a_doubtful_guess_shows_a_line_in_each_encoding_and_the_legible_one_reads_it(
    text, encoding, known_as
):
    with pytest.raises(pg.Problem, match="in doubt") as caught:
        decode_text(text.encode(encoding), "a.txt")
    line = text.partition("\n")[0]
    assert caught.value.values["readings"][known_as] == line
    assert f"{known_as}: {line!r}" in caught.value.__notes__
    assert decode_text(text.encode(encoding), "a.txt", known_as).text == text


@pytest.mark.parametrize(("encoding", "known_as"), [("cp932", "Shift_JIS"), ("utf-8", "UTF-8")])
def test_a_stray_byte_gets_no_sound_line_blamed(encoding, known_as):
    before = ("id,text\n" + "1,明日は雨が降るでしょう。\n" * 29).encode(encoding)
    data = before + b"\x81 \n"
    with pytest.raises(pg.Problem, match="in doubt") as caught:
        decode_text(data, "a.csv")
    assert "line" not in str(caught.value)
    assert caught.value.values["readings"][known_as] == "1,明日は雨が降るでしょう。"
    with pytest.raises(
        pg.Problem, match=f"not {known_as} on line 31: byte {len(before) + 1:,} of the file is 81"
    ):
        decode_text(data, "a.csv", known_as)


ENGLISH = passages()["en"].text


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
@pytest.mark.parametrize("word", ["顧客一覧", "ありがとう", "コーヒー", "株式会社"])
def test_a_japanese_word_in_a_long_english_line_is_read_or_asked_about(word, encoding):
    text = f"{ENGLISH} {word} {ENGLISH}"
    try:
        assert decode_text(text.encode(encoding), "a.txt").text == text
    except pg.Problem as problem:
        assert word in problem.values["readings"][files.known_as(files.check_encoding(encoding))]


@pytest.mark.parametrize("stray", [b"\x92", b"\xe9", b"\x81"])
def test_english_in_utf8_with_an_early_stray_byte_is_asked_about(stray):
    with pytest.raises(pg.Problem, match="in doubt"):
        decode_text(b"Note" + stray + f" {ENGLISH} It’s 東京. {ENGLISH}".encode(), "a.txt")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "iso2022_jp"])
@pytest.mark.parametrize("start", ["Kana: ", "In kana: ", "あ" * 200], ids=len)
def test_kana_whose_bytes_look_like_a_long_run_of_ascii_are_read(start, encoding):
    text = start + ENGLISH + "ありがとうございます" * 9 + "\n"
    assert decode_text(text.encode(encoding), "a.txt").text == text


@pytest.mark.parametrize("line", [JAPANESE[:9], "It’s a sunny day.\r\n"], ids=len)
def test_a_stray_byte_far_into_utf8_is_reported_with_its_place(line):
    before = (line * 50_000).encode()
    with pytest.raises(
        pg.Problem, match=f"not UTF-8 on line 50,001: byte {len(before) + 1:,} of the file is 92"
    ):
        decode_text(before + b"\x92 " + line.encode(), "a.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp932", "euc_jp"])
def test_a_file_cut_inside_its_last_character_is_reported_with_the_line(encoding):
    with pytest.raises(pg.Problem, match="cut off inside its last character, on line 2"):
        decode_text(JAPANESE.rstrip().encode(encoding)[:-1], "a.txt")


@pytest.mark.parametrize(
    ("text", "encoding", "known_as"),
    [("①髙～", "cp932", "Shift_JIS"), ("①", "euc_jis_2004", "EUC-JP"), ("똠", "cp949", "EUC-KR")],
)
def test_an_encoding_given_by_the_name_in_a_message_is_the_one_that_was_meant(text, encoding, known_as):
    assert decode_text(text.encode(encoding), "a.txt", known_as) == (text, encoding)


@pytest.mark.parametrize("encoding", ["klingon", "base64", "", 932])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(pg.Problem, match="is not an encoding"):
        decode_text(b"a", "a.txt", encoding)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "utf-16"])
def test_a_wrong_encoding_is_not_replaced_by_a_guess(encoding):
    with pytest.raises(pg.Problem, match=r"a\.txt is not"):
        decode_text(JAPANESE.encode("cp932"), "a.txt", encoding)


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
def test_text_thick_with_brackets_is_still_text(encoding):
    text = "「え」「あ」「傘《かさ》」［＃「傘」に傍点］、雨《あめ》、風《かぜ》。\n" * 3
    assert decode_text(text.encode(encoding), "a.txt").text == text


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


@pytest.mark.parametrize("encoding", [None, "cp1252"])
@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (rb"{\rtf1\ansi Hello}", "RTF"),
        (b"%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n", "PDF"),
        (zipped(), "ZIP"),
        (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(64), "Office"),
        (gzip.compress(b"text"), "gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_named(data, kind, encoding):
    with pytest.raises(pg.Problem, match=f"not text but {kind}"):
        decode_text(data, "book.txt", encoding)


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
