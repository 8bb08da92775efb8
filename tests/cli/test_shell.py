"""`compare` and `tokenize`, as people and scripts call them."""

import io
import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from huggingface_hub import constants

from playground.cli import main
from tests.project import ROOT

APP = ROOT / "app.py"
BOTH = ["--tokenizer", "built-in/bytes", "--tokenizer", "built-in/characters"]
TEXTS = ["明日、雨が降る。", "Sushi 🍣", "猫"]
JSONL = "".join(json.dumps({"title": "t", "review": text}) + "\n" for text in TEXTS)


@pytest.fixture
def shell(monkeypatch, capsys, tmp_path):
    """`shell(*arguments, stdin=)` gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ | {"LC_ALL": "C"})
    Path("a.txt").write_text("\n".join(TEXTS), "utf-8")
    Path("日本語.jsonl").write_text(JSONL)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["token-playground", *arguments])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as leaving:
            main()
        return leaving.value.code, *capsys.readouterr()

    return run


def test_escaped_jsonl_has_the_figures_of_the_same_text(shell):
    plain, escaped, piped = (
        json.loads(shell("compare", file, *BOTH, "--json", stdin=JSONL.encode())[1])
        for file in ("a.txt", "日本語.jsonl", "-")
    )
    assert plain["tokenizers"] == escaped["tokenizers"] == piped["tokenizers"]
    assert [(each["name"], each["documents"], each["tokens"]) for each in plain["tokenizers"]] == [
        ("built-in/bytes", 3, 37),
        ("built-in/characters", 3, 16),
    ]
    assert plain["cheapest"] == "built-in/characters"
    assert plain["differences"][0]["documents"][0] == {
        "file": "a.txt",
        "line": 1,
        "tokens": [24, 8],
        "excerpt": TEXTS[0],
    }
    assert {"field": "review", "guessed": True, "fields": ["review", "title"]}.items() <= escaped["files"][
        0
    ].items()


def test_the_report_shows_the_guess_and_lines_up_japanese(shell):
    status, out, errors = shell("compare", "a.txt", *BOTH, "日本語.jsonl", "--context-limit", "9")
    assert (status, errors) == (0, "")
    assert 'field "review" (a guess; --field picks another of: title), 3 documents' in out
    assert "The cheapest that loses nothing is built-in/characters, with 32 tokens." in out
    row = next(line for line in out.splitlines() if line.startswith("built-in/bytes"))
    assert row.split()[1:] == ["74", "0.43", "10.0", "24.0", "66.67%", "20", "0", "0"]
    differences = out.partition("differ most")[2].splitlines()
    starts = [line.partition(TEXTS[0])[0] for line in differences if line.endswith(TEXTS[0])]
    widths = [sum(1 + (unicodedata.east_asian_width(c) == "W") for c in start) for start in starts]
    assert len(widths) == 2 and widths[0] == widths[1]


def test_the_first_documents_come_before_any_figure_and_json_stays_json(shell):
    Path("survey.csv").write_text("email,answer\n" + "someone@example.com,Yes\n" * 4)
    lines = shell("compare", "survey.csv", *BOTH)[1].splitlines()
    assert "--field picks another of: answer" in lines[0]
    assert [line.split() for line in lines[1:5]] == [
        *([f"{n}:", "someone@example.com"] for n in (2, 3, 4)),
        [],
    ]
    (file,) = json.loads(shell("compare", "survey.csv", *BOTH, "--json", "--field", "answer")[1])["files"]
    assert file["first"] == [{"line": n, "excerpt": "Yes"} for n in (2, 3, 4)]


@pytest.mark.parametrize("locale", ["C", "ja_JP.UTF-8"])
def test_a_doubtful_encoding_prints_a_line_in_each_with_japanese_first(shell, locale):
    os.environ["LC_ALL"] = locale
    status, out, errors = shell("compare", "-", *BOTH, "--json", stdin="品名,数\nｺｰﾋｰ,1".encode("cp932"))
    assert (status, out, errors.splitlines()[1].split()) == (1, "", ["--encoding", "Shift_JIS", "品名,数"])
    assert "--encoding GBK" in errors


def test_a_japanese_locale_gets_the_report_and_errors_in_japanese_and_the_same_json(shell):
    in_english = shell("compare", "日本語.jsonl", *BOTH, "--json")
    os.environ["LC_ALL"] = "ja_JP.UTF-8"
    assert shell("compare", "日本語.jsonl", *BOTH, "--json") == in_english
    out = shell("compare", "日本語.jsonl", *BOTH)[1]
    assert "項目「review」（推定。--field で title も選べます）、3 文書" in out
    assert "トークン数が最も少ないのは、built-in/characters（16 トークン）です。" in out
    assert "built-in/bytes：3 トークン、1 文字" in shell("tokenize", "猫", *BOTH)[1]
    errors = shell("compare", "-", *BOTH, stdin=(JSONL + "{\n").encode())[2]
    assert "標準入力 の 4 行目" in errors and "--skip-bad-rows" in errors


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "トークナイザーを --tokenizer"),
        (BOTH, "FILE を指定してください"),
        (["a.txt", *BOTH, "--unit", "x"], "--unit には 'x' を使えません"),
        (["a.txt", *BOTH, "--context-limit", "x"], "整数を指定してください"),
        (["a.txt", *BOTH, "--field"], "--field に値を指定してください"),
        (["a.txt", *BOTH, "--x"], "--x という引数はありません"),
        (["--help"], "使い方: token-playground compare FILE"),
    ],
    ids=range(7),
)
def test_a_japanese_locale_gets_argparses_own_texts_in_japanese_too(shell, arguments, message):
    os.environ["LC_ALL"] = "ja_JP.UTF-8"
    said = "".join(shell("compare", *arguments)[1:])
    assert message in said and "argument" not in said and "options" not in said


def test_lost_characters_are_listed_by_cause(shell):
    out = shell("compare", "-", "-t", "google-t5/t5-small", stdin="a ① ② ① 猫".encode())[1]
    assert out.endswith("google-t5/t5-small\n  rewritten  ① as 1 x2, ② as 2 x1\n  unknown    猫 x1\n")


def test_aozora_markup_is_said_to_be_counted_and_can_be_left_out_of_each_of_several_works(shell):
    rule = "-" * 55
    work = f"題\n\n{rule}\n【テキスト中に現れる記号について】\n{rule}\n吾輩《わがはい》は猫\n\n底本：全集\n"
    Path("one.txt").write_text(work, "utf-8")
    Path("two.txt").write_text(work + work.replace("猫", "犬"), "utf-8")
    assert "ruby and notes are counted (--strip-aozora" in shell("compare", "one.txt", *BOTH)[1]
    assert "1 document, 4 characters" in shell("compare", "one.txt", *BOTH, "--strip-aozora")[1]
    assert "吾輩は犬" in shell("compare", "two.txt", *BOTH, "--strip-aozora", "--json")[1]


def test_the_command_keeps_chatgpts_tokenizers_beside_the_models_and_not_in_a_temporary_folder(shell):
    for name in ("TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR"):
        os.environ.pop(name, None)
    shell("tokenize", "a", *BOTH)
    assert Path(os.environ["TIKTOKEN_CACHE_DIR"]).parent == Path(constants.HF_ASSETS_CACHE)


def test_progress_and_skipped_rows_go_to_standard_error(shell):
    arguments = ("compare", "-", *BOTH, "--json", "--progress", "--skip-bad-rows")
    status, out, errors = shell(*arguments, stdin=(JSONL + "{oops\n").encode())
    assert (status, json.loads(out)["files"][0]["bad_rows"][0]["line"]) == (0, 4)
    assert "B/s" in errors and "Skipped standard input, line 4: not valid JSON" in errors


def test_a_text_cannot_command_the_terminal(shell):
    assert "\x1b" not in shell("compare", "-", *BOTH, stdin="\x1b[2J猫".encode())[1]


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["compare", "missing.txt", *BOTH], b"", "missing.txt cannot be read"),
        (["compare", ".", *BOTH], b"", "cannot be read"),
        (["compare", "a.txt"], b"", "--tokenizer"),
        (["compare", "a.txt", "--tokenizer", "a.txt"], b"", "a.txt"),
        (["compare", "a.txt", "--tokenizer", "built-in/byte"], b"", "nothing built in is called"),
        (["compare", "a.txt", *BOTH, "--context-limit", "0"], b"", "at least 1"),
        (["compare", "日本語.jsonl", *BOTH, "--field", "text"], b"", "(fields: review, title)"),
        (["compare", "-", *BOTH], (JSONL + "{\n").encode(), "line 4"),
        (["compare", "a.txt", *BOTH, "--field", "text"], b"", "--format csv"),
        (["tokenize", *BOTH, "--encoding", "klingon"], b"a", "not an encoding"),
        (["tokenize", *BOTH], b"a" * (4 * 2**20 + 1), "Break it into lines below that size, and add --lines"),
    ],
    ids=range(11),
)
def test_an_error_is_one_line_and_a_failing_status(shell, arguments, stdin, message):
    status, out, errors = shell(*arguments, stdin=stdin)
    assert status in (1, 2) and out == ""
    assert message in errors and errors.count("\n") == 1


def test_tokenize_takes_a_text_or_standard_input(shell):
    arguments = ("tokenize", "--tokenizer", "openai-community/gpt2", "--json")
    typed, piped = (
        shell(*arguments, "明日"),
        shell(*arguments, "--encoding", "cp932", stdin="明日".encode("cp932")),
    )
    assert typed == piped
    (result,) = json.loads(typed[1])["tokenizers"]
    assert (result["ids"][:2], result["bytes"][:2], result["offsets"][:2]) == (
        [23626, 236],
        ["E6 98", "8E"],
        [[0, 1], [0, 1]],
    )
    assert shell("tokenize", "猫", *BOTH)[1].splitlines()[-1].split() == [
        "29483",
        "猫",
        "0-1",
        "E7",
        "8C",
        "AB",
    ]


def test_tokenize_answers_each_line_with_a_line(shell):
    stdin = "é\r\n\r\nab".encode()
    assert shell("tokenize", "--lines", *BOTH, stdin=stdin)[1] == "195 169\t233\n\t\n97 98\t97 98\n"
    last = json.loads(shell("tokenize", "--lines", "--json", *BOTH, stdin=stdin)[1].splitlines()[-1])
    assert (last["line"], last["tokenizers"][0]) == (3, {"name": "built-in/bytes", "ids": [97, 98]})


@pytest.mark.parametrize("arguments", [["compare", "-"], ["tokenize", "--json"]], ids=lambda a: a[0])
def test_the_commands_write_in_cp932_and_load_neither_torch_nor_gradio(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", APP, *arguments, *BOTH, "--tokenizer", "openai-community/gpt2"],
        input="雨🍣".encode(),
        capture_output=True,
        check=True,
        env={**os.environ, "PYTHONIOENCODING": "cp932"},
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode("cp932").splitlines()}
    assert "tokenizers" in imported and imported.isdisjoint({"torch", "gradio", "transformers", "plotly"})
    out = done.stdout.decode("cp932")
    if "--json" in arguments:
        assert json.loads(out)["tokenizers"][1]["pieces"] == ["雨", "🍣"]
    else:
        assert "雨\\U0001f363" in out
