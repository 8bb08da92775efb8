"""The command, and the server over real HTTP on loopback."""

import io
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import httpx
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from PIL import Image

from playground import Sampler
from playground.cli.serve import parse
from playground.problems import Problem
from playground.runtime.admission import Admission
from playground.runtime.work import Stopped, checkpoint
from playground.ui.framework.tab import Tab
from playground.ui.host import limits
from playground.ui.host.settings import Settings
from playground.ui.server.app import launch
from tests.browser.driving import free_port
from tests.project import ROOT, blocks

GPT2 = "openai-community/gpt2"


@pytest.fixture(scope="module")
def url(host):
    port = free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(host, "settings", Settings(models=host.settings.models, port=port))
        app = launch(host)
    yield f"http://127.0.0.1:{port}/"
    app.close()


@pytest.fixture(scope="module")
def api(url):
    client = Client(url, verbose=False, analytics_enabled=False)
    yield client
    client.close()


def sender(visitor="someone", page="page"):
    return {"X-Playground": json.dumps({"visitor": visitor, "page": page, "language": "en"})}


def ask(url, panel="generate", headers=None, **request):
    response = httpx.post(f"{url}play/{panel}", json=request, headers=sender() | (headers or {}), timeout=60)
    return {key: value for line in response.text.splitlines() for key, value in json.loads(line).items()}


def test_it_listens_on_loopback_unless_told_otherwise():
    assert parse([], {}) == (Settings(), False)
    assert not parse([], {"GRADIO_SERVER_NAME": "0.0.0.0", "GRADIO_SHARE": "True"})[0].public
    for arguments, environment in ((["--lan"], {}), (["--share"], {}), ([], {"SPACE_ID": "a/b"})):
        assert parse(arguments, environment)[0].public


def test_each_flag_has_an_environment_variable_and_the_flag_wins():
    environment = {
        "TOKEN_PLAYGROUND_MODEL": "a/b, c/d",
        "TOKEN_PLAYGROUND_PORT": "81",
        "TOKEN_PLAYGROUND_LAN": "0",
    }
    assert parse([], environment)[0] == Settings(models=("a/b", "c/d"), port=81)
    assert parse(["--model", "e/f", "--port", "82"], environment)[0] == Settings(models=("e/f",), port=82)
    assert parse([], {"TOKEN_PLAYGROUND_DOWNLOAD": "1"})[1]


def test_a_bad_flag_is_named(capsys):
    with pytest.raises(SystemExit):
        parse(["--window", "0"], {})
    assert "--window must be at least 4" in capsys.readouterr().err


@pytest.fixture
def probe(monkeypatch):
    """A panel that reports whether it is trusted, and then works until it is stopped."""
    from playground.ui.framework.scene import Scene
    from playground.ui.server.panels import PANELS

    events = []

    def render(page, scene):
        page.flags(trusted=page.library.trusted)
        page.flush()

    def toil(page, scene, text):
        render(page, scene)
        if text:
            raise RuntimeError(text)
        try:
            checkpoint(20)
        except Stopped:
            events.append("stopped")
            raise
        return scene

    monkeypatch.setitem(
        PANELS, "probe", Tab(name="probe", scene=Scene, render=render, actions={"toil": toil})
    )
    return events


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_only_an_unproxied_request_to_localhost_is_the_hosts_own(url, probe):
    assert ask(url, "probe")["flags"]["trusted"]
    assert not ask(url, "probe", {"X-Forwarded-For": "127.0.0.2"})["flags"]["trusted"]
    assert not ask(url, "probe", {"Host": "classroom.test"})["flags"]["trusted"]
    assert ask(url, "probe", {"Origin": url.rstrip("/")})["flags"]["trusted"]
    assert not ask(url, "probe", {"Origin": "http://classroom.test"})["flags"]["trusted"]


def test_a_request_as_a_bare_nginx_sends_it_is_a_visitors(url, probe):
    connection = HTTPConnection(urlsplit(url).netloc)
    connection._http_vsn, connection._http_vsn_str = 10, "HTTP/1.0"
    with closing(connection):
        connection.request("POST", "/play/probe", "{}", {"Host": urlsplit(url).netloc, **sender()})
        assert b'"trusted":false' in connection.getresponse().read()


def test_work_stops_when_its_visitor_leaves_or_asks_for_something_else(url, probe):
    toil = {"url": f"{url}play/probe", "json": {"action": ["toil", None]}, "headers": sender()}
    with httpx.stream("POST", **toil) as response:
        next(response.iter_lines())
    eventually(lambda: probe == ["stopped"])
    with httpx.stream("POST", **toil) as response:
        lines = response.iter_lines()
        next(lines)
        ask(url, "probe", sender(page="another"))
        assert probe == ["stopped"]
        ask(url, "probe")
        eventually(lambda: probe == ["stopped"] * 2)


def test_a_fault_is_logged_without_the_visitors_text(url, probe, caplog):
    assert "scene is kept" in ask(url, "probe", action=["toil", "my secret"])["problem"]["text"]
    assert "RuntimeError" in caplog.text
    assert "my secret" not in caplog.text


def test_a_visitor_has_only_so_much_work_in_flight_and_others_are_unaffected(url, probe):
    with httpx.Client() as client:
        requests = [
            client.build_request(
                "POST", f"{url}play/probe", json={"action": ["toil", None]}, headers=sender("eager", str(n))
            )
            for n in range(limits.REQUESTS_PER_VISITOR + 1)
        ]
        responses = [client.send(request, stream=True) for request in requests]
        assert [response.status_code for response in responses] == [200] * limits.REQUESTS_PER_VISITOR + [429]
        assert "problem" not in ask(url, "probe")


def test_the_limit_in_all_holds_against_many_visitors():
    admission = Admission(per_visitor=12, in_all=2)
    with (
        admission.admit("a"),
        admission.admit("b"),
        pytest.raises(Problem, match="too many"),
        admission.admit("c"),
    ):
        pass


def test_forty_visitors_at_once_get_what_each_gets_alone(url, tiny):
    def step(n):
        request = {"edits": {"prompt": f"a {n}", "seed": n, "top_k": 0, "top_p": 1}, "action": ["step", None]}
        return ask(url, headers=sender(f"visitor{n}"), **request)["scene"]["chosen"]

    with ThreadPoolExecutor(40) as threads:
        assert list(threads.map(step, range(40))) == [
            list(tiny.start(f"a {n}", seed=n).step().chosen) for n in range(40)
        ]


@pytest.mark.parametrize(
    ("route", "limit"),
    [
        ("play/upload", limits.FILE_BYTES),
        ("play/generate", limits.REQUEST_BYTES),
        ("gradio_api/queue/join", limits.REQUEST_BYTES),
    ],
)
def test_every_route_refuses_a_body_past_its_limit_even_one_of_unstated_length(url, route, limit):
    def status(size):
        headers = sender() | {"Content-Type": "application/json"}
        return httpx.post(
            url + route, content=iter([b"{}".ljust(size)]), headers=headers, timeout=60
        ).status_code

    assert status(limit) != 413
    assert status(limit + 1) == 413


def test_stalled_uploads_keep_nobody_waiting_and_are_given_up(url, monkeypatch):
    def stalled(number):
        connection = HTTPConnection(httpx.URL(url).netloc.decode(), timeout=60)
        connection.request("POST", "/play/upload", b"a", sender(f"slow{number}") | {"Content-Length": "9"})
        return closing(connection)

    with ExitStack() as connections:
        waiting = [connections.enter_context(stalled(number)) for number in range(20)]
        assert httpx.post(f"{url}play/upload", content=b"whole", headers=sender(), timeout=60).json()["name"]
        for connection in waiting:
            connection.send(b"12345678")
            assert connection.getresponse().status == 200
    monkeypatch.setattr(limits, "SILENT_SECONDS", 0.05)
    with stalled(0) as connection:
        assert connection.getresponse().status == 400


@pytest.mark.parametrize("body", [b"", b"[]", b"{", b'{"scene": 3}', b"\xff"])
def test_a_malformed_request_is_refused_in_words(url, body):
    response = httpx.post(f"{url}play/generate", content=body, headers=sender())
    assert (response.status_code, "could not read" in response.text) == (400, True)


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("play/generate", b"[" * 100_000, "nested more than 16"),
        ("gradio_api/call/generate", b'{"data":[%s0]}' % (b"[]," * 20_000), "more than 10,000 values"),
    ],
    ids=["deep", "many"],
)
def test_a_request_of_too_many_or_too_deep_values_is_refused_in_words(url, path, body, cause):
    response = httpx.post(url + path, content=body, headers=sender())
    assert (response.status_code, cause in response.text) == (413, True)


def test_a_links_preview_has_our_title_and_description(url):
    head = httpx.get(url).text.partition("</head>")[0]
    assert re.findall(r'property="og:title" content="(.*?)"', head) == ["Token Playground"]
    assert 'property="og:description" content="See how ChatGPT writes' in head


@pytest.mark.parametrize(
    ("headers", "address"),
    [
        ({}, None),
        (
            {"host": "you-playground.hf.space", "x-forwarded-proto": "https"},
            "https://you-playground.hf.space/",
        ),
        ({"x-forwarded-host": "school.example:8080, inner"}, "http://school.example:8080/"),
    ],
    ids=["direct", "space", "proxy"],
)
def test_a_links_preview_has_a_small_picture_at_the_public_address(url, headers, address):
    head = httpx.get(f"{url}?from=chat", headers=headers).text.partition("</head>")[0]
    pictures = re.findall(r'"(?:og|twitter):image" content="(.*?)"', head)
    assert pictures == [f"{address or url}play/preview.png"]
    picture = httpx.get(f"{url}play/preview.png")
    assert picture.headers["content-type"] == "image/png" and len(picture.content) < 50_000
    size = re.findall(r'"og:image:(?:width|height)" content="(.*?)"', head)
    assert Image.open(io.BytesIO(picture.content)).size == tuple(map(int, size))


def test_gradios_own_upload_and_file_routes_are_closed(url):
    assert httpx.post(f"{url}gradio_api/upload", files={"files": b"data"}).status_code == 404
    assert httpx.get(f"{url}gradio_api/file=app.py").status_code == 404


def test_the_api_lists_its_endpoints(api):
    assert set(api.view_api(return_format="dict")["named_endpoints"]) == {
        "/tokenize",
        "/next_token",
        "/generate",
        "/chat",
        "/score",
    }


def test_the_api_gives_the_known_answers(api, gpt2):
    tokens = api.predict("明日", GPT2, api_name="/tokenize")
    assert (tokens["ids"], tokens["labels"]) == ([23626, 236, 33768, 98], ["E6 98", "8E", "E6 97", "A5"])
    after = api.predict("The capital of Japan is", model=GPT2, top_p=0.9, api_name="/next_token")
    assert (after["candidates"][1]["id"], after["candidates"][1]["probability"]) == (
        11790,
        pytest.approx(0.0673, abs=1e-3),
    )
    assert after["nucleus_size"] == pytest.approx(1115, abs=2)
    score = api.predict("The dog bit the man.", GPT2, api_name="/score")
    assert (score["total_bits"], score["complete"]) == (pytest.approx(39.673, abs=1e-3), True)
    run = gpt2.start("Once", seed=5)
    for _ in range(11):
        run = run.step()
    assert api.predict("Once", 11, GPT2, seed=5, api_name="/generate")["text"] == run.text
    settings = {"order": "llama.cpp", "top_p": 0.8, "frequency_penalty": 2}
    run = gpt2.start("1 1 1", seed=5)
    for _ in range(6):
        run = run.step(Sampler(temperature=0.5, **settings))
    written = api.predict("1 1 1", 6, GPT2, 0.5, seed=5, sampler=settings, api_name="/generate")
    assert written["text"] == run.text


def test_the_api_keeps_to_a_format_and_says_whether_it_is_complete(api):
    def write(format, tokens=60):
        answer = api.predict("Say", tokens, GPT2, seed=1, format=format, api_name="/generate")
        return answer["text"].removeprefix("Say"), answer["ended"]

    assert write({"choice": [" はい"]}) == (" はい", True)
    assert write({"regex": "(x,){9}"}, 2)[1] is False
    # Gradio takes a dict with a `path` for a file.
    schema = {"properties": {"path": {"const": 7}}, "type": "object", "required": ["path"]}
    text, ended = write({"json": schema | {"additionalProperties": False}})
    assert ended and json.loads(text) == {"path": 7}


@pytest.mark.parametrize(
    ("endpoint", "arguments", "message"),
    [
        ("/generate", {"prompt": "a", "tokens": limits.RUN_TOKENS + 1}, "at most 2,048"),
        ("/next_token", {"prompt": "a" * (limits.PROMPT_CHARACTERS + 1)}, "limit here is 50,000"),
        ("/next_token", {"prompt": "a", "temperature": -1}, "Temperature must be at least 0"),
        ("/next_token", {"prompt": "a", "sampler": {"typical_p": 1}}, "no setting called “typical_p”"),
        ("/generate", {"prompt": "a", "sampler": {"order": "vllm"}}, "Order of the stages cannot be “vllm”"),
        ("/generate", {"prompt": "a", "format": {"regex": "a" * 10_001}}, "limit here is 10,000"),
        ("/generate", {"prompt": "a", "format": {"regex": "(a"}}, "unclosed group"),
        ("/generate", {"prompt": "a", "format": {"choice": "ab"}}, "A format is one of"),
        ("/generate", {"prompt": "a", "format": {"choice": ["a"], "regex": "a"}}, "A format is one of"),
        ("/chat", {"messages": [], "format": {"json": "{"}}, "not JSON"),
        ("/chat", {"messages": [{"role": "user", "content": "a" * 30_000}] * 2}, "limit here is 50,000"),
        ("/chat", {"messages": [{"role": "user", "content": "a"}]}, "template"),
        ("/score", {"text": "a" * (limits.TEXT_CHARACTERS + 1)}, "limit here is 1,000,000"),
        ("/score", {"text": "🍣" * (limits.SCORED_TOKENS // 4)}, "1,000,001 tokens"),
        ("/tokenize", {"text": "🍣" * (limits.DOWNLOAD_TOKENS // 4)}, "1,000,001"),
        ("/score", {"text": "a", "model": "some/other"}, "does not offer some/other"),
    ],
)
def test_the_api_has_the_pages_limits(api, endpoint, arguments, message):
    with pytest.raises(AppError, match=message):
        api.predict(api_name=endpoint, **arguments)


def test_the_quick_endpoints_answer_one_plain_request_under_the_same_limits(url):
    def post(endpoint, *data):
        return httpx.post(f"{url}gradio_api/run/{endpoint}", json={"data": data}, timeout=60)

    assert post("tokenize", "明日", GPT2).json()["data"][0]["ids"] == [23626, 236, 33768, 98]
    assert len(post("next_token", "a", [], "", 1, 0, 1, 3).json()["data"][0]["candidates"]) == 3
    assert "at most" in post("next_token", "a", [], "", 1, 0, 1, 10**6).json()["error"]
    assert len(post("next_token", "a").json()["data"][0]["candidates"]) == 10
    assert post("next_token", "a", [], "", 1, 0, 1, 3, {"min_p": 1}).json()["data"][0]["final_size"] == 1
    assert post("score", "a", "").status_code == 404


def test_a_lone_surrogate_through_the_api_is_a_clear_error(url):
    call = httpx.post(
        f"{url}gradio_api/call/tokenize",
        content=json.dumps({"data": ["a\ud800", ""]}),
        headers={"Content-Type": "application/json"},
    )
    assert "surrogate" in httpx.get(f"{url}gradio_api/call/tokenize/{call.json()['event_id']}").text


def test_the_docs_example_runs(url, capsys):
    exec(blocks(ROOT / "docs/http-api.md", "python")[0].replace("http://127.0.0.1:7860/", url), {})
    assert "\nOnce upon a" in capsys.readouterr().out


def test_a_scene_kept_from_another_version_is_refused_once_and_mended(url):
    answer = ask(url, scene={"prompt": "kept", "gone": 1})
    assert "no setting called “gone”" in answer["problem"]["text"]
    assert answer["scene"]["prompt"] == "kept"
    assert "problem" not in ask(url, scene=answer["scene"])
