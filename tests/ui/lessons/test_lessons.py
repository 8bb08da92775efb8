import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.cli import serve
from playground.problems import Problem
from playground.ui import lessons
from playground.ui.framework.texts import LANGUAGES, texts_in
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import Lesson, built_in
from playground.ui.lessons.format import TAB_NAMED
from playground.ui.lessons.syntax import as_toml, without_comments
from tests.lessons import GPT2, NGRAM, SMOL, open_step
from tests.project import ROOT
from tests.visitor import Visitor

OWN = """
title = "温度の実験"
[[step]]
scene = { prompt = "猫が", temperature = 0.5 }
question = "<b>What</b> comes next?"
look = "The entropy is {entropy} bits."
"""


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", built_in())
def test_every_step_draws_and_has_every_figure_that_it_quotes(host, name, language):
    lesson = built_in()[name]
    for number, step in enumerate(lesson.step, 1):
        assert {language} <= step.question.keys() & step.look.keys() & lesson.title.keys()
        if "chat" not in step.needs:  # This host has no model for those. See test_lesson_answers.py.
            open_step(host, name, number, language)


def test_every_file_of_the_course_is_in_the_menu_and_the_two_minutes_are_first():
    assert len(built_in()) == len(list((Path(lessons.__file__).parent / "course").iterdir()))
    first = next(iter(built_in().values()))
    assert (first.title["en"], first.step[0].tab) == ("ChatGPT in two minutes", "generate")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp932"])
def test_a_teachers_file_opens_however_it_was_saved_and_stays_text(host, encoding):
    guide = Visitor(host, "lesson").upload("file", OWN.replace("\n", "\r\n").encode(encoding))
    assert guide.last("open") == {"tab": "generate", "fields": {"prompt": "猫が", "temperature": 0.5}}
    assert "<b>What</b> comes next?" in guide.text("bar")
    assert "温度の実験 · 1/1" in guide.text("bar")
    assert 'data-fact="entropy"' in guide.html["bar"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.5", "-1", "Step 1 of the lesson file: Temperature must be at least 0"),
        ("temperature", "temprature", "“temprature”. See scene.temprature. Allowed: model, temperature,"),
        ("temperature = 0.5", 'view = "word"', "See scene.view. Allowed: token, character."),
        (
            "scene =",
            'needs = ["gpu"]\nscene =',
            "See needs. Allowed: chat, base, transformer, language, teachable.",
        ),
        ('"The entropy is {entropy} bits."', "3", "See look."),
        ("question", "# question", "“question” is missing"),
        ("scene =", 'tab = "other"\nscene =', "“other”. See tab. Allowed: generate, tokenizers,"),
        ('"猫が"', "“猫が”", "Line 4 of the lesson file has “ where TOML needs the plain"),
        ("title", "format = 2\ntitle", "format 2"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause_and_the_lesson_in_progress_goes_on(host, old, new, message):
    guide = Visitor(host, "lesson").upload("file", OWN.encode())
    assert message in guide.upload("file", OWN.replace(old, new).encode()).problem
    assert "温度の実験" in guide.edit().text("bar")


@pytest.mark.parametrize(
    ("old", "new", "english", "japanese"),
    [
        (
            "title",
            'format = "1"\ntitle',
            "format = 1, without quotation marks",
            "引用符を付けずに format = 1",
        ),
        ("[[step]]", "[[steps]]", "unknown key “steps”", "「steps」というキー"),
        ("[[step]]", "[step]", "in double brackets", "二重にした [[step]]"),
        (
            "question",
            "\u3000question",
            "Line 5 of the lesson file has a full-width",
            "5 行目で、引用符の外に全角",
        ),
        ("look =", "look ＝", "has ＝ where TOML needs the plain =", "＝ を、半角の ="),
        ("0.5", "０.５", "has ０ where", "０ を、半角の 0"),
        ('next?"', "next?", "line 5 of the lesson file, a text has not been closed", "閉じられていません"),
        ("What", "C:\\Work", "single backslash", "バックスラッシュ"),
        ("look", "question", "Line 6 of the lesson file sets a key for the second", "同じキー"),
        ("title", "```toml\ntitle", "is a code fence", "コードの囲み"),
        ("0.5", "True", "in lower case", "小文字"),
        (" }", "", "Line 4 of the lesson file is not valid TOML", "4 行目を TOML として"),
    ],
)
def test_a_slip_in_typing_is_named_in_the_visitors_language(old, new, english, japanese):
    with pytest.raises(Problem) as refusal:
        Lesson.parse(OWN.replace(old, new))
    assert english in texts_in("en").problem(refusal.value)
    assert japanese in (message := texts_in("ja").problem(refusal.value)) and "line" not in message


VALUES = st.recursive(
    st.text()
    | st.booleans()
    | st.integers(-(10**9), 10**9)
    | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
)


@given(table=st.dictionaries(st.text(max_size=3), VALUES, max_size=3))
def test_what_the_builder_writes_is_read_back_the_same_with_or_without_comments(table):
    source = as_toml(table).replace("\n", " # it's a \"note\n")
    assert tomllib.loads(source) == tomllib.loads(without_comments(source)) == table
    assert "it's a" not in without_comments(source)


def test_a_file_far_too_large_for_a_lesson_is_refused_unread(host):
    assert "more than 100,000 characters" in Visitor(host, "lesson").upload("file", b"\0" * 10**6).problem


@given(start=st.integers(0, len(OWN)), length=st.integers(0, 30), new=st.text('[]{}="\n1.as', max_size=4))
def test_any_file_either_loads_or_is_refused_in_words(start, length, new):
    try:
        assert Lesson.parse(OWN[:start] + new + OWN[start + length :]).step
    except Problem as problem:
        assert all(texts_in(language).problem(problem) for language in LANGUAGES)


def test_a_file_that_someone_stored_in_format_1_opens_whole():
    lesson = Lesson.parse((ROOT / "tests/stored/lesson.v1.toml").read_text("utf-8"))
    assert [step.fields("ja")["top_k"] for step in lesson.step] == [3, 5, 2]


def test_a_stored_file_with_needs_and_presses_opens_whole():
    lesson = Lesson.parse((ROOT / "tests/stored/lesson.needs.v1.toml").read_text("utf-8"))
    assert [(step.needs, step.presses, step.play) for step in lesson.step] == [
        (("base", "language"), 3, False),
        (("chat",), 0, True),
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_stored_lesson_in_two_languages_opens_each_step_with_all_that_it_set(language):
    source = (ROOT / "tests/stored/lesson.0.2.0.toml").read_text("utf-8")
    for step, written in zip(Lesson.parse(source).step, tomllib.loads(source)["step"], strict=True):
        scene = TAB_NAMED[step.tab].scene.checked(step.fields(language)).model_dump(mode="json")
        expected = {name: v[language] if isinstance(v, dict) else v for name, v in written["scene"].items()}
        assert expected and {name: scene[name] for name in expected} == expected


def lesson_with(*steps):
    return 'title = "t"\n' + "".join(f'[[step]]\nquestion = "q"\n{step}\n' for step in steps)


@pytest.mark.parametrize(
    ("step", "parts"),
    [
        ('scene.model = "x/y"', ["does not offer x/y", "scene.model", GPT2]),
        ('tab = "perplexity"\nscene.model_b = "x/y"', ["scene.model_b", GPT2]),
        ('tab = "tokenizers"\nscene.tokenizers = ["x/y"]', ["x/y", "scene.tokenizers", "built-in/bytes"]),
        ('look = { en = "{entropy}", ja = "{entropi}" }', ["“entropi”", "See look", "why_finding"]),
        (f'scene = {{ model = "{GPT2}", chosen = [1, 50257] }}', ["id 50257", "scene.chosen", "0–50,256"]),
        ('tab = "train"\nscene = { tokenizer = "built-in/bytes", chosen = [999] }', ["scene.chosen"]),
        ('tab = "sampling"\nscene = { b_kind = "logits", b_logits = "cat 1, dog" }', ["scene.b_logits"]),
        ('tab = "perplexity"\nscene.file = "novel.txt"', ["upload", "scene.file"]),
        ('needs = ["chat"]', ["tuned to chat", "See needs"]),
    ],
)
def test_what_would_fail_mid_class_is_reported_at_once_and_the_lesson_still_opens(host, step, parts):
    guide = Visitor(host, "lesson", trusted=False).upload("file", lesson_with("", step).encode())
    heading, fault = guide.problem.splitlines()
    assert "faults: 1" in heading and fault.startswith("Step 2 ")
    assert [part for part in parts if part not in fault] == []
    assert "1/2" in guide.text("bar")


def test_a_step_whose_model_is_lacking_uses_the_visitors_without_the_others_ids(host):
    source = lesson_with('scene = { model = "x/y", prompt = "a", chosen = [7] }')
    guide = Visitor(host, "lesson").act("load", source).act("turn", 0)
    assert guide.last("open")["fields"] == {"prompt": "a", "chosen": []}
    assert "does not offer x/y" in guide.problem


def test_the_visitors_model_comes_back_after_a_step_that_borrows_another(host):
    source = lesson_with(f'scene.model = "{GPT2}"', "", 'needs = ["transformer"]', "")
    guide = Visitor(host, "lesson").edit(own_model=NGRAM).act("load", source)
    models = [guide.act("turn", number).last("open")["fields"]["model"] for number in range(4)]
    assert models[:2] + models[3:] == [GPT2, NGRAM, NGRAM]
    assert models[2] in host.settings.models


def test_a_chat_step_gets_the_instruct_model_of_the_visitors_own_if_it_is_downloaded(monkeypatch):
    def model_of_the_chat(*downloaded):
        monkeypatch.setattr("playground.resources.hub.has_weights", lambda name: name in downloaded)
        guide = Visitor(Host(Settings()), "lesson").edit(own_model=SMOL).act("start", "chat").act("turn", 1)
        return guide.last("open")["fields"]["model"], "No model here can chat" in guide.text("bar")

    assert model_of_the_chat(SMOL, "Qwen/Qwen3-0.6B", f"{SMOL}-Instruct") == (f"{SMOL}-Instruct", False)
    assert model_of_the_chat(SMOL, "Qwen/Qwen3-0.6B") == ("Qwen/Qwen3-0.6B", False)
    assert model_of_the_chat(SMOL) == (SMOL, True)


def test_without_a_model_that_chats_a_step_asks_for_the_buttons_that_are_there(host):
    guide = Visitor(host, "lesson").act("start", "writing").act("turn", 5)
    shown = Visitor(host, "generate").edit(**guide.last("open")["fields"])
    assert "Write the chat as a script" in shown.text("offer")
    assert "Press “Write the chat as a script”, then “Play”" in guide.text("bar")
    assert "data-recap" not in guide.html["bar"]


def test_a_lesson_that_needs_a_transformer_is_not_offered_without_one():
    guide = Visitor(Host(Settings(models=(NGRAM,))), "lesson").edit()
    assert (guide.flags["writing"], guide.flags["why"], guide.flags["making-up"]) == (True, False, False)
    assert "such as GPT-2" in guide.act("start", "why").problem


def test_a_clicker_shows_what_to_look_for_then_turns_and_stays_on_the_card(host):
    guide = Visitor(host, "lesson").act("load", lesson_with('look = "l"', "", 'look = "l"'))
    presses = ["forward"] * 6 + ["backward"] * 4
    places = [(guide.act(press).scene["step"], guide.scene["look_open"]) for press in presses]
    assert places == [(0, 1), (1, 0), (2, 0), (2, 1), (2, 1), (2, 1), (2, 0), (1, 0), (0, 0), (0, 0)]


def test_guess_first_ends_with_the_step_that_set_it(host):
    guide = Visitor(host, "lesson").act("load", lesson_with("scene.guess_first = true", ""))
    assert guide.act("turn", 1).last("open")["fields"] == {"guess_first": False}


def test_a_hosts_lesson_is_offered_to_all_and_checked_at_the_start(tmp_path):
    (good := tmp_path / "week1.toml").write_text(OWN.replace("{entropy}", "{entropi}"), "utf-8")
    settings, _ = serve.parse(["--model", NGRAM, "--lesson", str(good)], {})
    assert next(iter(lessons.offered(settings).values())).keys() == {"host/week1"}
    assert "温度の実験" in Visitor(Host(settings), "lesson", trusted=False).act("start", "host/week1").text(
        "bar"
    )
    (fault,) = lessons.check_hosted(Host(settings))
    assert "week1.toml: Step 1" in fault and "entropi" in fault

    (bad := tmp_path / "bad.toml").write_text(OWN.replace("0.5", "-1"), "utf-8")
    for path, message in (
        (bad, r"bad.toml: step 1, scene\.temperature"),
        (tmp_path / "none.toml", "none.toml"),
    ):
        with pytest.raises(Problem, match=message):
            list(lessons.check_hosted(Host(Settings(models=(NGRAM,), lessons=(str(path),)))))


def add(builder, visitor, question, look=""):
    return builder.edit(question=question, look=look).act("add", {"tab": visitor.tab, "scene": visitor.scene})


def test_a_lesson_built_in_the_page_opens_the_same_scenes_in_another_language(host, visit):
    shown = [
        visit("generate", "ja", prompt='"猫"\\\n\x1b', top_k=3).act("step").edit(min_p=0.1),
        *(visit(tab, "ja") for tab in ("sampling", "perplexity", "train")),
        visit("tokenizers", "ja", tokenizers=["built-in/bytes"]),
    ]
    builder = Visitor(host, "builder").edit(title="第 1 回")
    for visitor in shown:
        assert add(builder, visitor, f"<{visitor.tab}>?").problem is None
    guide = Visitor(host, "lesson").upload("file", builder.act("download").downloaded())
    assert guide.problem is None
    for number, visitor in enumerate(shown):
        opened = guide.act("turn", number).last("open")
        kind, again = TAB_NAMED[visitor.tab].scene, visit(opened["tab"], **opened["fields"])
        assert kind.checked(again.scene).on_show() == kind.checked(visitor.scene).on_show()
        assert f"<{visitor.tab}>?" in guide.text("bar") and "第 1 回" in guide.text("bar")


def test_the_builder_orders_and_removes_steps_and_says_what_it_cannot_take(host, visit):
    builder, visitor = Visitor(host, "builder"), visit("perplexity", text="a")
    assert "question first" in add(builder, visitor, " ").problem
    assert "Allowed: model," in add(builder, visitor, "q", "{entropi}").problem
    add(add(builder, visitor, "one"), visitor, "two")
    assert "without your uploads" in add(builder, visitor.upload("file", b"b"), "three").problem
    builder.act("move_up", 2).act("remove", 0)
    steps = tomllib.loads(builder.act("download").downloaded().decode())["step"]
    assert [step["question"] for step in steps] == ["three", "two"]
    assert ("scene" not in steps[0], steps[1]["scene"]) == (True, {"text": "a"})


def test_each_step_of_a_lesson_built_on_two_models_runs_on_its_own(host, visit, tiny_folder):
    builder = add(
        add(Visitor(host, "builder"), visit("generate"), "one"), visit("generate", model=GPT2), "two"
    )
    guide = Visitor(host, "lesson").edit(own_model=GPT2).upload("file", builder.act("download").downloaded())
    models = [guide.act("turn", number).last("open")["fields"]["model"] for number in range(2)]
    assert models == [str(tiny_folder), GPT2]
    assert builder.act("edit", 0).last("open")["fields"]["model"] == str(tiny_folder)
    assert b"model" not in builder.act("remove", 1).act("download").downloaded()


@pytest.mark.parametrize("name", built_in())
def test_the_builder_opens_a_file_and_saves_the_same_lesson(host, name):
    source = (Path(lessons.__file__).parent / f"course/{name}.toml").read_bytes()
    builder = Visitor(host, "builder", "ja").upload("file", source)
    assert builder.problem is None and built_in()[name].step[0].question["ja"] in builder.text("steps")
    assert Lesson.parse(builder.act("download").downloaded().decode()) == built_in()[name]
    assert "Line 1" in Visitor(host, "builder").upload("file", b"=").problem
    assert len(builder.upload("file", b"=").scene["steps"]) == len(built_in()[name].step)


def test_an_edited_step_keeps_its_place_its_needs_and_its_other_language(host, visit):
    second = 'needs = ["base"]\nlook = { en = "Look", ja = "見て" }\nscene.prompt = { en = "A", ja = "あ" }'
    builder = Visitor(host, "builder").upload("file", lesson_with("", second, "").encode()).act("edit", 1)
    assert (builder.scene["look"], builder.text("add")) == ("Look", "Replace step 2")
    visitor = visit("generate", **builder.last("open")["fields"]).edit(prompt="B")
    add(builder.act("move_up", 1).edit(presses=3, play=True), visitor, "new", "See")
    first, *others = Lesson.parse(builder.act("download").downloaded().decode()).step
    assert (first.question, first.needs, first.presses, first.play) == ("new", ("base",), 3, True)
    assert (first.look, first.scene["prompt"]) == ({"en": "See", "ja": "見て"}, {"en": "B", "ja": "あ"})
    assert [step.question for step in others] == ["q", "q"] and builder.text("add") == "Add this scene"


def test_five_short_steps_fit_a_qr_code(host, visit):
    steps = [
        (
            visit("generate", "ja", prompt="図書館で本を"),
            "次に来る言葉は何でしょう？",
            "1 位は {top_token} です。",
        ),
        (
            visit("tokenizers", "ja", text="吾輩は猫である。"),
            "いくつのトークンになりますか？",
            "モデルごとに違います。",
        ),
        (visit("sampling", "ja", section="draws"), "百回引くと、割合はどうなる？", "確率に近づきます。"),
        (
            visit("perplexity", "ja", text="犬が空を飛んだ。"),
            "どこで驚いていますか？",
            "意外な語ほど色が濃い。",
        ),
        (visit("train", "ja", section="ngram"), "文脈を長くすると？", "見たことのない並びが増えます。"),
    ]
    builder = Visitor(host, "builder", "ja").edit(title="言語モデル入門")
    for step in steps:
        assert add(builder, *step).problem is None
    guide = Visitor(host, "lesson", "ja").upload("file", builder.act("download").downloaded())
    assert [set(step.scene) for step in Lesson.parse(guide.scene["source"]).step][::3] == [
        {"prompt", "seed"},
        {"text"},
    ]
    shared = {"tab": "generate", "scene": steps[0][0].scene | {"model": SMOL}, "lesson": guide.scene}
    address = "https://someone-token-playground.hf.space/"
    assert (
        "<svg"
        in Visitor(host, "share")
        .act("make", shared | {"address": address, "whole_lesson": True})
        .html["link"]
    )
