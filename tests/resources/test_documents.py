"""Corpora as people save them give the documents that were put in."""

import csv
import gzip
import io
import json
from string import ascii_lowercase, ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

import playground as pg
from playground.resources import files

TEXTS = ["明日、雨が降る。傘を持って行こう。", 'He said, "no; never".', "猫が好きです。犬も好きです。"]
RECORDS = [{"id": n, "source": "web", "review": text} for n, text in enumerate(TEXTS)]


def table(separator=",", head=("id", "source", "review"), texts=TEXTS):
    writer = csv.writer(file := io.StringIO(), delimiter=separator)
    writer.writerows([head, *([n, "web", text] for n, text in enumerate(texts))])
    return file.getvalue()


def jsonl(records=RECORDS):
    return "".join(json.dumps(record) + "\n" for record in records)


def read(name, content, **options):
    return pg.read_documents((name, content.encode() if isinstance(content, str) else content), **options)


def texts(name, content, **options):
    return [document.text for document in read(name, content, **options)]


SAVED = {
    "lines.txt": "\r\n\r\n".join(TEXTS),
    "escaped.jsonl": jsonl(),
    "jsonl.json": jsonl(),
    "jsonl without a name": jsonl(),
    "strings.jsonl": jsonl(TEXTS),
    "strings.json": json.dumps(TEXTS),
    "one line.json": json.dumps(RECORDS),
    "json without a name": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": "1.0", "tags": ["a"], "data": RECORDS, "count": 3}, indent=1),
    "nested.jsonl": jsonl({"meta": {"url": "x"}, "item": record} for record in RECORDS),
    "commas.csv": table(),
    "spaced.csv": 'id, review\n0, {}\n1, "He said, ""no; never""."\n2, {}\n'.format(*TEXTS[::2]),
    "array.jsonl": json.dumps(RECORDS),
    "UPPER.CSV": table(),
    "semicolons.csv": table(";"),
    "declared.csv": "sep=;\r\n" + table(";"),
    "pandas.csv": ',review\n0,{}\n1,"He said, ""no; never""."\n2,{}\n'.format(*TEXTS[::2]),
    "one column.csv": 'review\n{}\n"He said, ""no; never""."\n{}\n'.format(*TEXTS[::2]),
    "tabs.tsv": table("\t"),
    "commas.tsv": table(),
    "empty rows.csv": "\r\n,,\r\n" + table() + ",,\r\n\r\n",
    "years.csv": table(head=("2024", "source", "review")),
    "numbered columns.csv": table(head=(0, 1, 2)),
    "pandas.json": json.dumps({"id": dict(enumerate(range(3))), "review": dict(enumerate(TEXTS))}),
    "pandas by index.json": json.dumps(dict(enumerate(RECORDS))),
    "strings by id.json": json.dumps(dict(enumerate(TEXTS, 101))),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_to_save_a_corpus_gives_the_same_documents(name, encoding):
    assert texts(name, SAVED[name].encode(encoding)) == TEXTS


def test_paths_bytes_and_streams_follow_each_other_with_their_lines(tmp_path):
    (path := tmp_path / "a.txt").write_text("one\n\ntwo\n")
    quoted = table(texts=["three\r\nlines\r\nlong", "four"]).encode()
    array = io.BytesIO(b'[\n\n"five",\n"six"]')
    assert list(pg.read_documents(path, ("b.csv", quoted), ("c.json", array))) == [
        ("one", str(path), 1),
        ("two", str(path), 3),
        ("three\nlines\nlong", "b.csv", 2),
        ("four", "b.csv", 5),
        ("five", "c.json", 3),
        ("six", "c.json", 4),
    ]


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("line", ["a", " b", "c\u2028d"]),
        ("paragraph", ["a\n b", "c\u2028d"]),
        ("file", ["a\n b\n \nc\u2028d"]),
    ],
)
def test_a_document_of_plain_text_is_a_line_a_paragraph_or_the_file(unit, expected):
    assert texts("a.txt", "a\n b\n \nc\u2028d\n", unit=unit) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("[1] A footnote\n{braces}", "a, b\nc, d", "\tIndented.\n\tAgain.", '["quoted"] and so on', "a\tb"),
        "ROMEO\tHe jests at scars.\nJULIET\tAy me!\nROMEO\tShe speaks.",
        '{"text": "a"}\n{"text": "b"}',
    ],
)
def test_a_text_file_is_text_whatever_it_holds(text):
    assert texts("a.txt", text) == text.split("\n")


def test_a_format_says_what_a_name_does_not_and_no_guess_overrules_it():
    assert texts("a.jsonl", '{"a": "b"}', format="text") == ['{"a": "b"}']
    assert texts("unicode.txt", table("\t").encode("utf-16"), format="tsv") == TEXTS
    assert texts("standard input", table(), field="review") == TEXTS
    with pytest.raises(pg.Problem, match="is read as plain text, which has no field 'review'"):
        read("a.txt", table("\t"), field="review")


def test_the_first_row_is_the_header_unless_the_user_says_otherwise():
    years = "商品名,2023,2024,備考\nりんご,10,20,おいしい\nみかん,5,8,あまずっぱい\n"
    assert texts("y.csv", years) == ["おいしい", "あまずっぱい"]
    assert texts("y.csv", years, header=False) == ["備考", "おいしい", "あまずっぱい"]
    assert texts("a.csv", "1,first\n2,second\n") == ["second"]
    assert texts("a.csv", "1;a, b, c\n2;d\n", header=False, field="2") == ["a, b, c", "d"]


@pytest.mark.parametrize("title", ["Reviews,,\n,,\n", "Reviews\nof 2024\n\n"])
def test_a_title_above_the_header_is_named_as_the_doubt_and_a_field_settles_it(title):
    with pytest.raises(pg.Problem, match="3 cells, where the first row has 1"):
        texts("a.csv", title + table())
    assert texts("a.csv", title + table(), field="review") == TEXTS


def chat(content):
    return {"messages": [{"role": "user", "content": content}]}


CATS, DOGS = {"text": "One cat."}, {"text": "Two dogs."}
PETS = ["One cat.", "Two dogs."]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (
            "r.csv",
            "review\nSmall room; we left.\nGood view; bad bed.",
            ["Small room; we left.", "Good view; bad bed."],
        ),
        ("q.tsv", 'id\ttext\n1\t"Stop," she said.\n2\tIt rained.', ['"Stop," she said.', "It rained."]),
        ("open.tsv", 'id\ttext\n1\t"Stop\n2\tGo\n3\t"a\nb"', ['"Stop', "Go", "a\nb"]),
        ("chat.jsonl", jsonl([chat(PETS[0]), chat([{"type": "text", **DOGS}])]), PETS),
        ("ids.json", json.dumps({"a1": CATS, "a2": DOGS}), PETS),
        ("splits.json", json.dumps({"version": "2", "train": [CATS], "test": [DOGS]}), PETS),
        ("columns.json", json.dumps({"id": [0] * 200_000, "text": PETS}), PETS),
        ("pairs.json", '[["pos","Good tea."],["neg","Cold soup."]]', ["Good tea.", "Cold soup."]),
        ("pairs.jsonl", '["pos","Good tea."]\n["neg","Cold soup."]', ["Good tea.", "Cold soup."]),
        ("python.json", json.dumps([CATS | {"n": float("nan")}, DOGS]), PETS),
        ("joined.jsonl", jsonl([CATS]).encode("utf-8-sig") + jsonl([DOGS]).encode("utf-8-sig"), PETS),
        ("a.jsonl.gz", gzip.compress(jsonl([CATS, DOGS]).encode()), PETS),
        ("A.CSV.GZ", gzip.compress(table().encode("cp932")), TEXTS),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 13 else "",
)
def test_a_file_gives_the_documents_that_its_writer_meant(name, content, expected):
    assert texts(name, content) == expected


def test_the_outer_key_picks_one_split():
    assert texts("a.json", json.dumps({"train": [CATS], "test": [DOGS]}), field="test.text") == PETS[1:]


def test_any_field_can_be_picked():
    documents = read("a.csv", ",".join(ascii_lowercase) + "\n" + ",".join(ascii_uppercase), field="z")
    assert (documents.preview()[0].text, documents.sources[0].fields) == ("Z", list(ascii_lowercase))
    for rows in (250, 20_000):
        content = jsonl([{"title": "t"}] * rows + [{"body": "late"}])
        assert texts("a.jsonl", content, field="body", skip_bad_rows=True) == ["late"]


def test_progress_through_gzip_is_in_the_files_own_bytes():
    documents = read("a.txt.gz", gzip.compress(b"a line\n" * 1000))
    assert (len(list(documents)), documents.bytes_read) == (1000, documents.size)


def test_the_guess_and_the_other_fields_are_known_before_reading_it_all():
    documents = read("a.csv", table())
    assert documents.preview()[0].text == TEXTS[0]
    (source,) = documents.sources
    assert (source.format, source.field, source.guessed) == ("csv", "review", True)
    assert source.fields == ["review", "source", "id"]
    assert len(list(documents)) == source.documents == 3
    assert documents.bytes_read == documents.size == len(table().encode())


def test_a_field_called_text_is_the_guess_and_a_given_one_overrules_it():
    content = jsonl([{"url": "https://example.com/a/long/address", "text": "short"}])
    assert texts("a.jsonl", content) == ["short"]
    documents = read("a.jsonl", content, field="url")
    assert [each.text for each in documents] == ["https://example.com/a/long/address"]
    assert not documents.sources[0].guessed


def test_the_turns_of_a_chat_are_one_document():
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}]
    assert texts("a.jsonl", jsonl([{"messages": turns}]), field="messages.content") == ["Hi\nYes?"]


def test_a_blank_or_null_text_is_no_document():
    assert texts("a.jsonl", jsonl({"text": text} for text in (None, "", "a", " "))) == ["a"]


BAD_ROWS = [
    ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n{"text": "z"}', "line 3: not valid JSON"),
    ("a.jsonl", '{"text": \n{"text": "a"}\n{"text": "z"}', "line 1: not valid JSON"),
    ("a.jsonl", '{"text": "a"}\n' + "[" * 100_000 + '\n{"text": "z"}', "line 2: not valid JSON"),
    ("a.jsonl", '{"text": "a"}\n{"title": "b"}\n{"text": "z"}', "line 2: no text in the field 'text'"),
    ("a.jsonl", '{"text": "a"}\n{"text": 7}\n{"text": "z"}', "line 2: no text in the field 'text'"),
    ("a.jsonl", '{"text": "a"}\n{"text": "\\ud83c"}\n{"text": "z"}', r"line 2: \\ud83c is only half"),
    ("a.json", '[{"text": "a"},\n\n 7, {"text": "z"}]', "line 3: no text"),
    ("a.csv", "id,text\n1,a\n2,b,c\n3,z", "line 3: 3 cells, where the first row has 2"),
    ("a.csv", "text\na\nb,c\nz", "line 3: 2 cells, where the first row has 1"),
    ("a.csv", "id,text\n1,a\n2\n3,z", "line 3: no text"),
    ("a.csv", 'id,text\n1,a\n2,"b" c\n3,z', "line 3: a cell starts with a quotation mark"),
    ("a.csv", 'id,text\n1,"b\n2,a\n3,z', "line 2: a cell starts with a quotation mark"),
    ("a.csv", 'id,text\n1,"b\n2,a\n3,"z"', "line 2: a cell starts with a quotation mark"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_ROWS, ids=range(len(BAD_ROWS)))
def test_a_bad_row_is_reported_by_its_line_whether_it_stops_the_reading_or_is_skipped(name, content, message):
    with pytest.raises(pg.Problem, match=f"{name}, {message}") as caught:
        texts(name, content)
    documents = read(name, content, skip_bad_rows=True)
    assert [each.text for each in documents] == ["a", "z"]
    (source,) = documents.sources
    assert (source.skipped, list(map(str, source.bad_rows))) == (1, [str(caught.value)])


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.json", '[\n{"text": "a"},\n{"text":\n oops}]', {}, "line 4: not valid JSON"),
        ("a.json", '[\n{"text": "a"}\n{"text": "b"}]', {}, "line 3: not valid JSON"),
        ("a.json", '[\n{"text": "a"},', {}, "line 2: not valid JSON"),
        ("a.json", b'["\\ud83c"]', {}, "line 1: not valid JSON"),
        ("a.txt.gz", gzip.compress(b"a")[:-4], {}, "not gzip, or is damaged"),
        ("a.json.gz", b'["a"]', {}, "not gzip, or is damaged"),
        ("a.csv", table(), {"field": "text"}, "no text field 'text'; it has review, source, id"),
        ("standard input", table(), {"field": "reveiw"}, "no text field 'reveiw'; it has review"),
        ("a.jsonl", '{"n": 1}', {}, "no field with text"),
        ("a.csv", "id,text\n", {}, "no field with text"),
        ("a.json", "[]", {}, "no field with text"),
        ("a.txt", "", {}, "has no text"),
        ("a.csv", "id,text\n1,a\0\n", {}, "line 2 has a NUL"),
        ("a.xlsx", b"PK\x03\x04", {}, "Office"),
        ("a.txt", "a", {"format": "xml"}, "format must be one of"),
    ],
)
def test_what_cannot_be_skipped_is_refused(name, content, options, message):
    with pytest.raises(pg.Problem, match=message):
        texts(name, content, skip_bad_rows=True, **options)


def test_a_missing_file_is_refused_before_any_is_read(tmp_path):
    with pytest.raises(pg.Problem, match=r"b\.txt cannot be read"):
        pg.read_documents(("a.txt", b"a"), tmp_path / "b.txt")


def test_a_document_over_the_limit_is_a_bad_row():
    with pytest.raises(pg.Problem, match="line 2: a document is larger than 4 MB"):
        texts("a.txt", "🍣" * 2**20 + "\n" + "🍣" * 2**20 + "!")


@pytest.mark.parametrize(
    ("name", "start", "row"),
    [
        ("a.txt", "", "a\n"),
        ("a.jsonl", "", '"a"\n'),
        ("a.json", '{"k": [', '"a",'),
        ("a.csv", "text\n", "a\n"),
    ],
)
def test_the_first_document_comes_before_much_is_read(name, start, row):
    stream = io.BytesIO((start + row * 2_000_000).encode())
    assert next(iter(pg.read_documents((name, stream)))).text == "a"
    assert stream.tell() < 2**20


@given(st.lists(st.text().filter(str.strip), min_size=1), st.integers(1, 40), st.sampled_from([None, 1]))
def test_json_is_read_the_same_wherever_a_chunk_ends(expected, size, indent):
    content = json.dumps(
        {"n": 1.5e10, "rows": [{"text": text, "n": -1.25} for text in expected]}, indent=indent
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_CHUNK_BYTES", size)
        assert texts("a.json", content, field="rows.text") == expected


@given(st.lists(st.text('a猫 ,;|"\t\n').filter(str.strip), min_size=1), st.sampled_from(",;\t|"))
def test_a_table_gives_back_the_cells_that_were_written(expected, separator):
    assert texts("a.csv", table(separator, texts=expected), field="review") == expected
