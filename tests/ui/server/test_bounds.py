"""Every reader of a visitor's input refuses what is too large, too many or too deep, and does so cheaply."""

import asyncio
import base64
import json
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.applications import Starlette
from starlette.responses import JSONResponse

from playground.problems import Problem
from playground.runtime.admission import Admission
from playground.ui.classroom import links
from playground.ui.framework.texts import LANGUAGES, texts_in
from playground.ui.host import limits
from playground.ui.host.bounds import check_json
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons import Lesson
from playground.ui.server.class_routes import ClassRoutes
from playground.ui.server.guard import Guard
from playground.ui.server.panels import PANELS
from playground.ui.server.routes import Routes
from tests.bounded import bounded
from tests.visitor import Visitor

STEP = 'title = "t"\n[[step]]\nquestion = "q"\n'


@pytest.fixture(scope="module")
def host():
    for language in LANGUAGES:  # Reading the texts is no part of what is measured.
        texts_in(language)
    return Host(Settings(models=("built-in/english-ngram",)))


def fragment_of(text):
    return "v1." + base64.urlsafe_b64encode(zlib.compress(text.encode())).decode().rstrip("=")


def post(host, path, body):
    """Through the real routes and guard. The time is the event loop's. A stand-in for Gradio echoes."""

    async def gradio(request):
        return JSONResponse(await request.json())

    admission = Admission(limits.REQUESTS_PER_VISITOR, limits.REQUESTS_IN_ALL)
    app = Starlette(routes=[*Routes(host, admission).all(), *ClassRoutes(host, admission).all()])
    app.add_route("/gradio_api/run/tokenize", gradio, ["POST"])
    headers = {"X-Playground": json.dumps({"visitor": "v", "page": "p", "language": "en"})}

    async def ask():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(Guard(app)), headers=headers) as client:
            return await client.post(f"http://app.test{path}", content=body)

    with ThreadPoolExecutor(1) as thread:  # Playwright's event loop may be running on this one.
        return thread.submit(measured, lambda: asyncio.run(ask())).result()


def measured(function):
    with bounded(megabytes=100, seconds=5):
        return function()


_ATOMS = ["[]", "{}", "0", "-1", '""', '"\\""', "null", "1e999", '{"a":[]}', "[[[0]]]", "9" * 299]
_COUNTS = st.sampled_from([1, 17, 3_000, 25_000, 2_500_000])


@st.composite
def hostile_json(draw):
    """A short pattern many times over: side by side, one inside another, as keys, or as one number."""
    atom = draw(st.sampled_from(_ATOMS))
    count = min(draw(_COUNTS), 7_500_000 // (len(atom) + 1))
    return draw(
        st.sampled_from(
            [
                lambda: "[" + ",".join([atom] * count) + "]",
                lambda: "[" * count + atom + "]" * count,
                lambda: "{" + ",".join(f'"{n}":{atom}' for n in range(min(count, 20_000))) + "}",
                lambda: "9" * count,
                lambda: '"' + "[," * count + '"',
            ]
        )
    )()


@st.composite
def hostile_scenes(draw, panels=tuple(PANELS)):
    panel = draw(st.sampled_from(panels))
    field, value = draw(st.sampled_from([None, *PANELS[panel].scene.model_fields])), draw(hostile_json())
    return panel, f'{{"{field}":{value}}}' if field else value


def test_a_small_link_that_inflates_to_millions_of_lists_is_refused_at_once(host):
    fragment = fragment_of('{"tab":"generate","scene":{"chosen":[' + "[]," * 2_700_000 + "[]]}}")
    assert len(fragment) < 12_000
    with bounded(megabytes=50, seconds=1):
        assert "more than 300,000 values" in Visitor(host, "share").act("restore", fragment).problem


def test_a_link_that_inflates_past_the_size_of_a_request_is_refused(host):
    fragment = fragment_of('{"tab":"generate","scene":{"prompt":"' + "a" * 50_000_000)
    with bounded(megabytes=20, seconds=1):
        assert "8 MB" in Visitor(host, "share").act("restore", fragment).problem


@pytest.mark.parametrize("part", ["a.", "a . ", '"a".', "'#'.", '"\\"".'])
@pytest.mark.parametrize("line", ["{}a = 1", "[{}a]", "x = {{ {}a = 1 }}"])
def test_a_lesson_with_a_key_of_thousands_of_parts_is_refused_at_once(line, part):
    source = STEP + line.format(part * 16_000)
    with bounded(megabytes=5, seconds=1), pytest.raises(Problem, match="nested more than 16"):
        Lesson.parse(source)


@pytest.mark.parametrize("quote", ['"', "'", '"""', "'''"])
def test_punctuation_inside_a_lessons_texts_and_comments_does_not_count(quote):
    text = "a.[{#" * 400 + "9" * 400
    assert Lesson.parse(f"{STEP}look = {quote}{text}{quote} # {text}").step[0].look == text


@given(text=st.text('"\\[]{},a\0猫', max_size=12))
def test_punctuation_inside_a_json_text_does_not_count_and_none_outside_is_missed(text):
    data = json.dumps([text * 20, text, {text: 0}], ensure_ascii=False).encode()
    check_json(data, 4)
    with pytest.raises(Problem):
        check_json(data, 3)


def test_the_largest_scene_that_the_page_can_make_fits_in_a_link(host):
    path = list(range(limits.RUN_TOKENS))
    fields = {"chosen": path, "branches": [path] * 12, "parked_chosen": path, "parked_branches": [path] * 12}
    assert links.decode(links.encode("generate", fields)).fields == fields


@pytest.mark.parametrize("panel", PANELS)
def test_no_field_builds_an_error_for_each_of_its_faulty_items(panel):
    kind, many = PANELS[panel].scene, [[[None]]] * 50_000
    keys = dict.fromkeys(map(str, range(50_000)))
    values = (many, [many], [[0, many, ""]], keys)
    scenes = [keys, *({name: value} for name in kind.model_fields for value in values)]
    with bounded(megabytes=15, seconds=5):
        for fields in scenes:
            with suppress(Problem):
                kind.checked(fields)


@settings(max_examples=40)
@given(scene=hostile_scenes())
def test_any_link_is_opened_or_refused_cheaply(host, scene):
    tab, fields = scene
    fragment = fragment_of(f'{{"tab":"{tab}","scene":{fields},"lesson":{fields[:9000]}}}')
    opened = measured(lambda: Visitor(host, "share", trusted=False).act("restore", fragment))
    assert opened.problem or opened.last("open")


_TOML = [
    "a.",
    '"a".',
    "[",
    "{a=",
    '"',
    '"""',
    "'''",
    '\\"',
    "9",
    "f",
    "1,",
    "[[step]]\n",
    "[a]\n",
    "#",
    " ",
    "\u3000",
]


@settings(max_examples=150)
@given(
    start=st.sampled_from(["", "scene.", "scene.top_k = ", "scene.seed = 0x", "scene.chosen = [", "look = "]),
    runs=st.lists(st.tuples(st.sampled_from(_TOML), st.sampled_from([1, 15, 5_000, 45_000])), max_size=2),
    end=st.sampled_from(["", "a = 1", "]", '"']),
)
def test_any_lesson_is_opened_or_refused_cheaply_and_in_words(host, start, runs, end):
    source = (STEP + start + "".join(part * count for part, count in runs))[:99_000] + end
    with bounded(megabytes=20, seconds=5):
        try:
            assert Lesson.parse(source).step
        except Problem as problem:
            assert all(texts_in(language).problem(problem) for language in LANGUAGES)


@settings(max_examples=40)
@given(scene=hostile_scenes(), key=st.sampled_from(["scene", "edits", "shown", "carried", "action"]))
def test_any_request_is_answered_or_refused_cheaply(host, scene, key):
    panel, fields = scene
    answer = post(host, f"/play/{panel}", f'{{"aside":true,"{key}":{fields}}}')
    assert answer.status_code in (200, 400, 413) and texts_in("en")("problem.internal") not in answer.text


@settings(max_examples=40)
@given(data=st.data(), panel=st.sampled_from(["share", "lesson", "builder", "game"]), scene=hostile_scenes())
def test_any_value_of_an_action_is_taken_or_refused_cheaply(host, data, panel, scene):
    action, (tab, fields) = data.draw(st.sampled_from(list(PANELS[panel].actions))), scene
    value = data.draw(st.sampled_from([fields, f'{{"tab":"{tab}","scene":{fields}}}']))
    edits = '{"question":"?"}' if panel == "builder" else "{}"
    answer = post(host, f"/play/{panel}", f'{{"edits":{edits},"action":["{action}",{value}]}}')
    assert answer.status_code in (200, 413) and texts_in("en")("problem.internal") not in answer.text


@settings(max_examples=30)
@given(
    scene=hostile_scenes(),
    key=st.sampled_from(["scene", "lesson", "game"]),
    verb=st.sampled_from(["show", "watch"]),
)
def test_any_message_to_a_class_is_refused_cheaply(host, scene, key, verb):
    tab, fields = scene
    body = f'{{"shown":{{"tab":"{tab}","{key}":{fields}}}}}' if verb == "show" else f'{{"seen":{fields}}}'
    assert post(host, f"/play/class/ABCDEF/{verb}", body).json()["problem"]["text"]


@settings(max_examples=25)
@given(value=hostile_json().filter(lambda value: "1e999" not in value))
def test_the_http_api_is_given_a_call_whole_or_not_at_all(host, value):
    answer = post(host, "/gradio_api/run/tokenize", body := f'{{"data":{value}}}')
    if answer.status_code != 413:
        assert answer.text == body
        assert value.startswith('"') or value.count(",") <= limits.API_VALUES


def test_the_http_api_cannot_be_reached_round_the_limits_in_utf_16(host):
    body = json.dumps({"data": ["\u2200", *[[]] * 20_000]}, ensure_ascii=False).encode("utf-16")
    assert post(host, "/gradio_api/run/tokenize", body).status_code == 400
