"""A live class over real HTTP on loopback, and two of them behind nginx."""

import asyncio
import json
import logging
import re
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import wraps

import aiohttp
import pytest

from benchmarks.seat import Seat
from benchmarks.visitor import Visitor
from playground.cli import serve
from playground.ui.host import limits
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons.format import TAB_NAMED
from playground.ui.server.app import launch
from playground.ui.server.panels import PANELS
from tests.browser.driving import free_port
from tests.project import ROOT, blocks

ASKING = {"phase": "asking", "opening": "The dog", "sentence": "The dog", "question": 7}


@contextmanager
def replica():
    app = launch(Host(Settings(models=("built-in/english-ngram",), port=free_port())))
    try:
        yield app
    finally:
        app.close()


@pytest.fixture(scope="module")
def replicas():
    with ExitStack() as stack:
        yield [stack.enter_context(replica()) for _ in range(2)]


@pytest.fixture
def url(replicas):
    return replicas[0].local_url


def in_a_class(test):
    """Run an async test, in which `Class.open(url)` opens a class that is ended afterwards."""

    async def run(fixtures):
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as Class.session:
            Class.opened = []
            try:
                await asyncio.wait_for(test(**fixtures), 120)
            finally:
                for room in Class.opened:
                    await room.teacher.call("end")

    @wraps(test)
    def on_a_thread(**fixtures):  # Playwright's event loop may be running on this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, run(fixtures)).result()

    return on_a_thread


class Class:
    @classmethod
    async def open(cls, url, name="teacher"):
        room = cls()
        room.teacher = Seat(cls.session, url, name)
        room.refusal = refusal(await room.teacher.open_class())
        cls.opened.append(room)
        return room

    def student(self, name="student", **display):
        return Seat(self.session, self.teacher.url, name, self.teacher.code, **display)

    async def show(self, **shown):
        assert await self.teacher.call("show", shown=shown) == {}

    async def show_prompt(self, prompt, **shown):
        await self.show(tab="generate", scene={"prompt": prompt, "seed": 1}, **shown)

    async def guess(self, name, guess, question=7):
        return refusal(await self.student(name).call("guess", question=question, guess=guess))


def refusal(answer):
    return answer.get("problem", {}).get("code")


def prompt_in(news):
    return news["tab"]["patch"]["scene"]["prompt"]


def test_the_server_makes_room_for_the_sockets_of_all_its_students():
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, before[1]))
    try:
        serve.allow_a_socket_for_each_student()
        assert resource.getrlimit(resource.RLIMIT_NOFILE)[0] > 2 * limits.WAITING_STUDENTS
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_the_stated_limits_are_those_enforced():
    text = (ROOT / "docs/live-class.md").read_text("utf-8")
    for stated in (
        f"| {limits.CLASSES} a server, {limits.CLASSES_PER_VISITOR} a browser",
        f"| {limits.CLASS_STUDENTS} a class, {limits.WAITING_STUDENTS} a server",
        f"| A guess | {limits.GUESS_CHARACTERS} characters",
        f"| Rounds of a game | {limits.GAME_ROUNDS} |",
        f"| {limits.CLASS_IDLE_SECONDS // 60} minutes",
    ):
        assert stated in text


@in_a_class
async def test_a_late_joiner_gets_the_scene_and_the_lesson_step_and_then_only_what_changes(url):
    room, lesson = await Class.open(url), {"name": "temperature", "step": 1}
    await room.show_prompt("The dog", lesson=lesson)
    news = await (student := room.student()).news()
    assert prompt_in(news) == "The dog" and news["tab"]["patch"]["charts"]["next"]
    assert news["lesson"]["scene"]["step"] == 1 and news["lesson"]["html"]["bar"]
    assert "ahead" not in news["tab"]["patch"]
    await room.show_prompt("A cat", lesson=lesson)
    assert (news := await student.news()).keys() == {"tab"} and prompt_in(news) == "A cat"


@in_a_class
async def test_the_class_sees_the_teachers_upload_while_it_is_on_show(url):
    room = await Class.open(url)
    async with Class.session.post(
        f"{url}play/upload", data=b"zeppelin", headers=room.teacher.headers
    ) as sent:
        await room.show(tab="perplexity", scene={"file": (await sent.json())["name"]})
    patch = (await room.student().news())["tab"]["patch"]
    assert patch.get("problem") is None
    assert "zeppelin" in re.sub(r"<[^>]*>|[^a-z]", "", "".join(patch["html"]["strip_a"]))


@in_a_class
async def test_waiting_students_hold_no_thread_and_no_request_and_a_scene_is_drawn_once(url, monkeypatch):
    drawn, tab = [], PANELS["generate"]

    def render(page, scene):
        drawn.append(scene.prompt)
        tab.render(page, scene)

    for panels in (PANELS, TAB_NAMED):
        monkeypatch.setitem(panels, "generate", replace(tab, render=render))
    room = await Class.open(url)
    await room.show_prompt("The dog")
    students = [room.student(f"student-{n % 130}") for n in range(130)]
    students += [room.student("student-0") for _ in range(limits.REQUESTS_PER_VISITOR + 8)]
    await asyncio.gather(*(student.news() for student in students))
    threads = threading.active_count()
    waiting = asyncio.gather(*(student.news() for student in students))
    await Visitor(Class.session, url, "student-0", "generate").write("Bystander")
    assert threading.active_count() < threads + 20
    await room.show_prompt("A cat")
    assert {prompt_in(news) for news in await waiting} == {"A cat"}
    assert drawn == ["The dog", "Bystander", "A cat"]


@in_a_class
async def test_phones_learn_that_the_teacher_is_away_though_the_checking_window_is_open(url, monkeypatch):
    monkeypatch.setattr("playground.ui.classroom.live.room._AWAY_SECONDS", 0)
    room = await Class.open(url)
    await room.show_prompt("The dog")
    assert (await (student := room.student()).news())["away"] is False
    await room.teacher.news("oversee")
    assert await student.news() == {"away": True}
    await room.teacher.call("oversee", is_checker=True)
    resumed = await room.teacher.call("resume")
    assert (resumed["is_away"], resumed["shown"]["scene"]["prompt"]) == (True, "The dog")
    waiting = asyncio.create_task(room.teacher.news("oversee"))
    assert await student.news() == {"away": False}
    waiting.cancel()


@in_a_class
async def test_only_the_teachers_key_steers(url, replicas):
    room = await Class.open(url)
    for key in ("", "0" * 32):
        student = room.student(key=key)
        for verb in ("show", "invite", "oversee", "resume", "hide", "close", "end"):
            assert refusal(await student.call(verb)) == "not_teacher"
        student.url = replicas[1].local_url  # As after a restart, when the class is unknown.
        assert refusal(await student.call("show")) == "not_teacher"


@in_a_class
async def test_no_student_is_sent_the_answer_or_a_guess_before_the_reveal(url):
    room = await Class.open(url)
    await room.show_prompt("The dog", game=ASKING | {"secret": " xylophone"})
    await room.guess("other", "zeppelin")
    news = await room.student().news()
    assert (news["question"], news["tab"]["name"]) == (7, "game")
    assert not news["tab"]["patch"].keys() & {"charts", "facts", "ahead"}
    assert not any(secret in json.dumps(news) for secret in ("xylophone", "zeppelin", "%"))

    await room.show_prompt("The dog", covered="The dog")
    patch = (await room.student().news())["tab"]["patch"]
    assert "The dog" in patch["html"]["sentence"] and not patch.keys() & {"charts", "facts", "ahead"}


@in_a_class
async def test_one_changeable_guess_a_round_which_the_teacher_sees_first_and_can_hide(url, caplog):
    caplog.set_level(logging.DEBUG)
    room = await Class.open(url)
    await room.show(game=ASKING)
    for name, guess in (("a", "sat"), ("a", "ran"), ("b", " ＲＡＮ"), ("c", "<b>zeppelin")):
        assert await room.guess(name, guess) is None
    slots = (await room.teacher.news("oversee"))["slots"]
    assert "<b>3</b> answers" in slots["answers"] and "&lt;b&gt;zeppelin" in slots["guesses"]
    assert await room.guess("d", "late", question=6) == "round_over"
    assert [await room.guess("d", guess) for guess in (" \u200b", "x" * 31)] == ["bad_guess"] * 2

    await room.teacher.call("hide", guess="<B>Zeppelin")
    assert await room.teacher.call("close") == {"counts": [["ran", 2]]}
    assert await room.guess("a", "sat") == "round_over"
    await room.show(game=ASKING | {"question": 8})
    await room.guess("c", "<b>zeppelin", question=8)
    assert await room.teacher.call("close") == {"counts": []}
    assert "zeppelin" not in caplog.text


@in_a_class
async def test_only_a_student_whose_guess_was_left_out_is_told_and_only_at_the_reveal(url):
    room = await Class.open(url)
    await room.show(game=ASKING)
    for name in ("sat", "rude"):
        await room.guess(name, name)

    async def told():
        return [bool((await room.student(name).news())["slots"]["left_out"]) for name in ("sat", "rude")]

    await room.teacher.call("hide", guess="Rude!")
    assert await told() == [False, False]
    await room.show(game=ASKING | {"phase": "revealed"})
    assert await told() == [False, True]
    await room.teacher.call("hide", guess="sat")
    assert await told() == [True, True]
    await room.show(game=ASKING | {"question": 8})
    assert await told() == [False, False]


@in_a_class
async def test_ending_tells_the_students_and_erases_the_guesses(url):
    room = await Class.open(url)
    await room.show(game=ASKING)
    await room.guess("student", "ran")
    await (student := room.student()).news()
    waiting = asyncio.create_task(student.call("watch", seen=student.seen))
    await room.teacher.news("oversee")
    await room.teacher.call("end")
    answer = await waiting
    assert refusal(answer) == "class_unknown" or answer["news"].keys() == {"ended"}
    await room.show(game=ASKING)
    assert await room.teacher.call("close") == {"counts": []}


@in_a_class
async def test_a_server_that_never_knew_the_class_opens_it_for_its_teacher(url, replicas):
    room = await Class.open(url)
    await room.teacher.call("end")
    room.teacher.url = replicas[1].local_url
    assert refusal(await room.student().call("watch")) == "class_unknown"
    await room.teacher.call("show", shown={"game": ASKING}, hidden=["rude"])
    assert [await room.guess(guess, guess) for guess in ("ran", "Rude")] == [None, None]
    assert await room.teacher.call("close") == {"counts": [["ran", 1]]}


@in_a_class
async def test_classes_and_students_are_limited_and_a_deserted_class_ends(url, monkeypatch):
    monkeypatch.setattr(limits, "CLASS_STUDENTS", 2)
    monkeypatch.setattr(limits, "CLASSES", 4)
    rooms = [await Class.open(url, name) for name in "aaaabc"]
    assert [room.refusal for room in rooms] == [*[None] * 3, "too_many_classes", None, "too_many_classes"]
    room = rooms[0]
    assert [refusal(await room.student(name).call("watch")) for name in "abac"] == [*[None] * 3, "class_full"]
    await room.student("a").call("leave")
    await (student := room.student("c")).news()

    monkeypatch.setattr(limits, "CLASS_IDLE_SECONDS", 0)
    await room.teacher.call("close")
    answer = await student.call("watch", seen=student.seen)
    assert refusal(answer) == "class_unknown" or answer["news"].keys() == {"ended"}


@pytest.fixture
def behind_nginx(replicas, tmp_path):
    """The manual's own configuration, on loopback."""
    if not shutil.which("nginx"):
        pytest.skip("No nginx.")
    port, (config,) = free_port(), blocks(ROOT / "docs/hosting.md", "nginx")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    own_files = "access_log off; " + " ".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
    changes = {"listen 8080": f"listen 127.0.0.1:{port}", "http {": f"http {{ {own_files}"}
    changes |= {f":{7861 + n} ": f":{app.server_port} " for n, app in enumerate(replicas)}
    for old, new in changes.items():
        config = config.replace(old, new)
    (tmp_path / "nginx.conf").write_text(f"pid nginx.pid;\n{config}")
    nginx = ["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "error.log"]
    subprocess.run(nginx, check=True)
    yield f"http://127.0.0.1:{port}/"
    subprocess.run([*nginx, "-s", "stop"], check=True)


@in_a_class
async def test_nginx_keeps_each_of_two_classes_on_its_own_replica(behind_nginx, replicas):
    by_replica = {}
    while len(by_replica) < 2:
        room = await Class.open(behind_nginx, f"teacher-{len(Class.opened)}")
        direct = [Seat(Class.session, app.local_url, "student-0", room.teacher.code) for app in replicas]
        (holder,) = [seat.url for seat in direct if not refusal(await seat.call("watch"))]
        by_replica[holder] = room
    for prompt, room in by_replica.items():
        await room.show_prompt(prompt)
    for prompt, room in by_replica.items():
        students = [room.student(f"student-{n}") for n in range(10)]
        assert {prompt_in(await student.news()) for student in students} == {prompt}
