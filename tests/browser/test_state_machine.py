"""The page as a state machine: a seeded walk over all five tabs, on a network that is slow or fails.

A round is a few moves on one kind of network. Before that network is mended, and again afterwards, every
figure that is in sight and not dimmed must be the one that a rendering from nothing gives for the scene that
the controls show. After the round, each scene must be the one that the same moves give when each waits for
its answer, and all that the visitor typed, generated, uploaded and trained must still be there.

A second walk makes something before each click. If the click drops any of it, Undo must be on offer, and must
bring every scene back as it was. Typing and sliding must offer none.

A third opens each What if, in Continue and in Chat, and makes rounds of both kinds there. In a fourth the
visitor teaches a class, and after each round a phone must show that scene and hold no hidden text.

A failure prints its moves. To walk further: WALK_SEEDS=1,2,3 WALK_ROUNDS=200 pytest <this file>
"""

import html
import json
import os
import random
import re
import time
from decimal import Decimal
from functools import cache, reduce
from itertools import product, zip_longest
from operator import or_
from pathlib import Path

import httpx2
import pytest
from safetensors.torch import load_file, save_file

import playground as pg
from playground.ui.classroom import links
from playground.ui.framework.texts import texts_in
from playground.ui.tabs import TABS
from tests.browser.driving import serving
from tests.chat_models import REASONING, save_chat_model
from tests.standins import save_tiny_llama

SEEDS = os.environ.get("WALK_SEEDS", "0").split(",")
ROUNDS = int(os.environ.get("WALK_ROUNDS", "40"))
WALKING = Path(__file__).with_name("walking.js")
NAMES = [tab.name for tab in TABS]
LATE = ["slow", "stalled"]
FAILING = ["lost", "cut", "down", "busy", "crashed", "proxy", "portal"]
"""The networks of walking.js. On the sound one, "", moves follow each other without waiting."""
TEXTS = ["a red hat", "猫が犬", "The <b>ok", "3, 1,"]
FAVOURED = {"step", "back", "bars", "prompt", "model", "mode", "details", "section", "view", "use_ngram"}
LEFT_OUT = {"seed_fixed", "guess_first", "csv", "json", "export", "corpus_csv"}
"""A seed that the server draws, a cover over the figures, and downloads."""
WORK = {"chosen", "branches", "turns", "parked_chosen", "file", "corpus", "tokenizers", "merges"}
"""Fields that hold what the visitor made by clicking or uploading."""
REWRITING = {"send", "return_to", "ask_base", "add", "explain", "open_document"}
"""Actions that are meant to replace a typed text."""
USING_UP = {"send", "add"}
"""Actions that make something of a typed text, which is therefore not lost."""
TYPED = ("textarea", "text")
JOBS = {"write", "again", "score", "start", "compare_corpus"}
CHANGES = {
    "read": {"read_first"},
    "learn": {"learn_text", "learn_steps"},
    "format": {"format_text", "format_kind"},
    "model": {"other_model"},
}
"""Each What if, with its controls."""
MODES = {"continue": {"prompt"}, "chat": {"system", "message", "draft", "thinking", "send", "return_to"}}


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    """Offline, with the n-grams, two tiny models that chat in the same tokens, and one that fails to load."""
    folder = tmp_path_factory.mktemp("walk")
    chatty, twin = (save_chat_model(folder / name, REASONING) for name in ("chatty", "twin"))
    broken = save_tiny_llama(folder / "broken")
    (broken / "model.safetensors").write_bytes(b"cut short")
    # A likely byte token would get its label in spare time, so a scene would have two right renderings.
    weights = load_file(chatty / "model.safetensors")
    weights["lm_head.weight"][3:259] = 0
    save_file(weights, chatty / "model.safetensors", {"format": "pt"})
    weights["model.norm.weight"][::2] *= -1
    save_file(weights, twin / "model.safetensors", {"format": "pt"})
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "cache")}
    with serving("--model", chatty, "--model", twin, "--model", broken, env=offline) as process:
        process.chatty, process.twin = str(chatty), str(twin)
        yield process


@pytest.fixture(params=SEEDS)
def walk(request, open_page, server):
    page = open_page("about:blank", wait=False)
    page.clock.install()
    page.add_init_script(path=WALKING)
    page.goto(f"{server.url}#{links.encode('generate', {'seed': 7, 'seed_fixed': True, 'details': False})}")
    with httpx2.Client(base_url=server.url, timeout=90, trust_env=False) as client:
        yield Walk(page, client, request.param)


def test_every_figure_belongs_to_the_scene_on_screen_and_nothing_made_is_gone(walk):
    for _ in range(ROUNDS):
        walk.round()


def test_undo_brings_back_whatever_any_click_dropped(walk):
    undone = [walk.round_with_undo() for _ in range(ROUNDS)]
    assert any(undone)


def test_each_what_if_in_continue_and_in_chat_holds_on_a_failing_network_and_through_undo(walk, server):
    undone = set()
    for mode, kind in product(MODES, CHANGES):
        walk.open_change(server, mode, kind)
        if walk.round_with_undo(only={"reset", "model", "return_to"}):
            undone.add(mode)
        walk.forget()
        walk.check_scenes()
        controls = CHANGES[kind] | MODES[mode] | {"step", "back", "bars", "temperature"}
        for _ in range(max(1, ROUNDS // 40)):
            walk.round(LATE, only=controls)
            walk.round(FAILING, only=controls)
    assert walk.held_to_python >= set(product(MODES, CHANGES))
    assert walk.used_on_a_bad_network >= set(product(MODES, CHANGES))
    assert undone == set(MODES)


def test_a_following_phone_shows_what_the_teacher_shows_and_holds_nothing_hidden(walk, open_page, server):
    phone = Phone(open_page("about:blank", wait=False, width=390), walk)
    for mode, kind in zip(["continue", "chat"] * 2, CHANGES, strict=True):
        walk.open_change(server, mode, kind)
        phone.check()
    for name in NAMES:
        walk.forget()
        walk.change_tab(name)
        walk.rest()
        walk.make_something()
        phone.check()
        for _ in range(max(1, ROUNDS // 20)):
            walk.round()
            phone.check()
    assert phone.followed == set(NAMES)
    assert phone.kept_from >= {"prompt", "message", "read_first", "learn_text", "format_text"}


def call(page, name, *arguments):
    """A method of walking.js. Through JSON, which is much faster than Playwright's way with large values."""
    script = f"async (all) => JSON.stringify(await walk.{name}(...JSON.parse(all)) ?? null)"
    return json.loads(page.evaluate(script, json.dumps(arguments)))


class Walk:
    def __init__(self, page, client, seed):
        self.page, self.client, self.random = page, client, random.Random(seed)
        self.possible = dict.fromkeys(NAMES)
        """By tab, the scenes that the moves may have led to. None while that is not known."""
        self.made = {name: {} for name in NAMES}
        """By tab, the fields that must keep their values."""
        self.trained, self.typed = set(), set()
        self.held_to_python, self.used_on_a_bad_network = set(), set()
        """Pairs of Generate's mode and its What if."""
        self.rest()
        self.check_scenes()

    def call(self, name, *arguments):
        return call(self.page, name, *arguments)

    def click(self, selector):
        self.page.evaluate("(selector) => document.querySelector(selector).click()", selector)

    def rest(self):
        self.session = self.call("rest")

    @property
    def tab(self):
        return self.session["tab"]

    def forget(self):
        """Expect nothing of the scenes until they are next checked."""
        self.possible, self.made = dict.fromkeys(NAMES), {name: {} for name in NAMES}

    def round(self, networks=("", "", "", *LATE * 3, *FAILING), only=None):
        """With `only`, it keeps to the controls of those names, and to the tab."""
        self.network, self.only = self.random.choice(networks), only
        print(f"network {self.network!r}")
        self.call("setNetwork", self.network)
        others = [*[self.change_tab] * 4, self.reload, self.switch_language, self.switch_theme, self.undo]
        self.moves = [
            self.random.choice(others) if self.random.random() < 0.22 and not only else self.use_control
            for _ in range(self.random.randint(2 if only else 1, 6))
        ]
        self.may_lose_clicks = self.network in FAILING or self.reload in self.moves
        self.actions, self.last_edit = set(), {}
        for move in self.moves:
            move()
            self.session = self.call("rest" if self.network or move == self.reload else "session")
        if self.network:
            self.check_figures(is_mended=False)
        self.call("setNetwork", "")
        if self.network in FAILING:
            self.click(f'[data-go="{self.tab}"]')
        self.check_figures(is_mended=True)
        self.check_scenes()

    def round_with_undo(self, only=None):
        """Returns whether there was anything to undo."""
        self.network, self.may_lose_clicks, self.actions, self.last_edit = "", False, set(), {}
        self.only = only
        if self.random.random() < 0.3 and not only:
            self.change_tab()
        self.rest()
        made, tab, offers = self.make_something(), self.tab, self.call("offers")
        before, self.possible = self.session["scenes"], dict.fromkeys(NAMES)
        self.call("setNetwork", self.random.choice(["", *LATE, "cut"]))
        control = self.use_control(favoured=set(made) | {"model", "reset", "rewind"}, but=TYPED)
        self.rest()
        self.call("setNetwork", "")
        self.rest()
        lost = [field for field, value in made.items() if not holds(self.session["scenes"][tab], value)]
        if self.call("offers") == offers:
            assert not lost or control["name"] in USING_UP, "dropped, with no Undo"
            return False
        assert control["type"] not in ("range", "number")
        self.undo()
        self.check_figures(is_mended=True)
        assert [self.session["scenes"][name] for name in NAMES] == [before[name] for name in NAMES]
        assert self.call("offers") == offers
        return True

    def make_something(self):
        """Type, upload and step, where the tab allows it. Returns the fields that were filled so."""
        offers, self.possible, fields = self.call("offers"), dict.fromkeys(NAMES), set()
        for kinds in (TYPED, TYPED, ("step",), ("step",), ("file",)):
            controls = [c for c in self.call("controls") if c["type"] in kinds or c.get("action") in kinds]
            has_file = any("own:" in str(value) for value in self.session["scenes"][self.tab].values())
            if not controls or (kinds == ("file",) and (has_file or self.random.random() < 0.6)):
                continue
            control = self.random.choice(controls)
            edits = self.use(control, new_value(control, self.random))
            print(f"  {self.tab}: make {control['name']} {edits}")
            fields |= set(edits or ["chosen"])
            self.rest()
        assert self.call("offers") == offers, "Undo is offered for typing or stepping"
        scene = self.session["scenes"][self.tab]
        return {field: scene[field] for field in sorted(fields) if scene.get(field)}

    def open_change(self, server, mode, kind):
        """On a sound network: a text of one's own, a change with another, and a token or two."""
        self.forget()
        self.change_tab("generate")
        self.set("mode", json.dumps({"mode": mode}))
        self.set("model", server.chatty)
        self.set("reset")
        self.set("prompt" if mode == "continue" else "message")
        self.set("what_if", json.dumps(kind))
        if kind == "format":
            self.set("format_kind", json.dumps({"format_kind": "choice"}))
        if kind == "model":
            self.set("other_model", server.twin)
        else:
            self.set({"read": "read_first", "learn": "learn_text", "format": "format_text"}[kind])
        if mode == "chat" and not self.session["scenes"]["generate"]["turns"]:
            for name in ("step", "draft", "send"):
                self.set(name)
        self.set("step")
        self.check_figures(is_mended=True)
        self.check_scenes()

    def set(self, name, value=None):
        """Use the control `name`. Of several buttons, the one that holds `value`."""
        self.rest()
        named = [control for control in self.call("controls") if control["name"] == name]
        control = next(c for c in named if "field" in c or value in (c.get("value"), c.get("set")))
        print(f"  set {name} {self.use(control, value or new_value(control, self.random)) or value or ''}")
        self.rest()

    def use(self, control, value):
        if control["type"] in TYPED:
            self.typed.add(value)
        return self.call("use", control["index"], value)

    # The moves.

    def undo(self):
        print("  undo")
        if self.call("offers"):
            self.click("#undo")
            self.forget()

    def change_tab(self, name=None):
        name = name or self.random.choice(["generate", *NAMES])
        print(f"  go to {name}")
        self.click(f'[data-go="{name}"]')
        if self.session["edits"][name]:  # They may be sent before what is carried, or after it.
            self.possible[name] = None
        self.expect(name, {"carried": self.session["carried"]}, may_be_lost=True)

    def reload(self):
        print("  reload")
        self.page.reload()

    def switch_language(self):
        print("  switch language")
        self.click("#language")

    def switch_theme(self):
        print("  switch theme")
        self.click('[data-tool="theme"]')

    def use_control(self, favoured=FAVOURED, but=()):
        # A generator of its own, so that the walk goes on alike whatever the page offers at this moment.
        draw, tab, by_name = random.Random(self.random.random()), self.tab, {}
        for control in self.call("controls"):
            is_left_out = control["name"] in LEFT_OUT or control.get("value") == '"download"'
            is_left_out |= bool(self.only) and control["name"] not in self.only
            if not is_left_out and control["type"] not in but:
                by_name.setdefault(control["name"], []).append(control)
        likelier = [name for name in sorted(by_name) if favoured & set(name.split(","))]
        name = draw.choice(sorted(by_name) + 2 * likelier)
        control = draw.choice(by_name[name])
        edits = self.use(control, new_value(control, draw))
        if edits is None:
            return control
        if self.network and tab == "generate" and (scene := self.session["scenes"][tab]):
            self.used_on_a_bad_network.add((scene["mode"], scene["what_if"]))
        action = (
            [control["action"], json.loads(control.get("value", "null"))] if "action" in control else None
        )
        print(f"  {tab}: {name} {edits or ''} {action or ''}")
        self.release_claims(tab, control, edits)
        if control["type"] in TYPED:
            self.made[tab] |= edits
        if edits:
            self.expect_edit(tab, edits)
        if action and "aside" not in control:
            self.actions.add(action[0])
            self.expect(tab, {"action": action}, may_be_lost=self.may_lose_clicks)
        return control

    # What the moves should lead to.

    def release_claims(self, tab, control, edits):
        """Expect nothing more of the fields that this move is meant to change."""
        action = control.get("action")
        meant = {tab: self.made[tab].keys() if action in REWRITING else WORK | edits.keys()}
        if action == "open":
            meant["generate"] = self.made["generate"].keys()
        elif "aside" in control:  # It hands a model to a tab, or a tokenizer to Tokenizers.
            meant[json.loads(control["value"])] = {"chosen", "branches", "tokenizers"}
        for name, fields in meant.items():
            self.made[name] = {
                field: value for field, value in self.made[name].items() if field not in fields
            }
            if name != tab or control["type"] == "bars":
                self.possible[name] = None

    def expect_edit(self, tab, edits):
        """Of two edits of the same fields in a row, the first may never be sent."""
        fields, before = self.last_edit.get(tab, ((), None))
        if fields == edits.keys() and before and self.possible[tab]:
            self.possible[tab] += before
        self.last_edit[tab] = edits.keys(), self.possible[tab]
        self.expect(tab, {"edits": edits}, may_be_lost=self.network == "crashed")

    def expect(self, tab, asked, may_be_lost):
        """Make the move on each possible scene, and wait for its answer."""
        if (before := self.possible[tab]) is None:
            return
        answers = [self.render(tab, scene, **asked) for scene in before]
        self.may_lose_clicks |= any("problem" in answer for answer in answers)
        after = [answer["scene"] for answer in answers] + (before if may_be_lost else [])
        self.possible[tab] = list({json.dumps(scene): scene for scene in after}.values())

    def render(self, tab, scene, language=None, **asked):
        """All that the server renders for a page that shows nothing."""
        language = language or self.session["language"]
        sender = {"visitor": self.session["visitor"], "page": "oracle", "language": language}
        body = {"scene": scene, "display": {"theme": self.session["theme"]}, **asked}
        answer = self.client.post(f"play/{tab}", json=body, headers={"X-Playground": json.dumps(sender)})
        rendered = {"scene": scene, "html": {}, "chunks": {}, "charts": {}, "flags": {}}
        for patch in map(json.loads, answer.content.splitlines()):
            rendered |= {key: patch[key] for key in ("scene", "problem") if key in patch}
            for key in ("html", "chunks", "charts", "flags"):
                rendered[key] |= patch.get(key, {})
        slots = {slot: "".join(content) for slot, content in rendered["html"].items()}
        for slot, count in rendered["chunks"].items():
            slots[slot] = "".join(slots[f"{slot}/{n}"] for n in range(count))
        return rendered | {"html": slots}

    # The checks.

    def check_figures(self, is_mended):
        self.rest()
        self.page.clock.fast_forward(500)  # Until what is outdated has been dimmed.
        self.rest()
        sight, scene = self.call("sight"), self.session["scenes"][self.tab]
        if scene is None:
            assert not (is_mended or any(sight["slots"].values()) or any(sight["charts"].values()))
            return
        fresh = self.render(self.tab, scene | ({"next_model": ""} if "next_model" in scene else {}))
        slots, charts = self.call("readings", fresh["html"], fresh["charts"])
        strays = [control for control in sight["fields"] if not shows_scene(control, scene, fresh["html"])]
        if is_mended:
            assert not strays
            self.check_controls(sight, scene, fresh)
        # A move that is refused renders nothing, and it ends whatever the move before it was still rendering.
        if is_mended and ("problem" in fresh or not sight["problem"]):
            assert not sight["dimmed"] or "problem" in fresh
            assert all(fresh["flags"].get(flag, is_set) == is_set for flag, is_set in sight["flags"].items())
        else:
            # What has not come yet may be empty, and a chart may have the other theme's colours.
            sight["slots"] = {slot: text for slot, text in sight["slots"].items() if text}
            sight["charts"] = {name: data for name, data in sight["charts"].items() if data}
            assert not (strays and (sight["slots"] or sight["charts"])), "figures of another scene"
            if self.actions & JOBS or self.switch_theme in self.moves:  # The server finishes a job unseen.
                return
            sight["slots"].pop("files", None)  # A small corpus is such a job, and then its files get counts.
            sight["charts"].pop("sweep", None)  # So is a new vocabulary size, which then gets its point.
        assert_all_same(sight, slots, charts)
        if self.tab == "generate" and "problem" not in fresh and check_against_python(scene, sight, fresh):
            self.held_to_python.add((scene["mode"], scene["what_if"]))

    def check_controls(self, sight, scene, fresh):
        assert not sight["isBusy"]
        assert sight["problem"] or "problem" not in fresh
        assert texts_in(self.session["language"])("problem.expired") not in sight["problem"]
        assert all(edits.items() <= scene.items() for edits in sight["pressed"])
        if scene.get("model", "").startswith("own:"):
            self.trained.add(scene["model"])
        assert sight["models"] is None or self.trained <= set(sight["models"])

    def check_scenes(self):
        for tab in NAMES:
            scene, edits = self.session["scenes"][tab], self.session["edits"][tab]
            if scene and not edits:
                # A refused move ends the wait for a model, and the next request takes it up.
                loaded = self.render(tab, scene)["scene"] if scene.get("next_model") else scene
                differences = [differences_of(loaded, other) for other in self.possible[tab] or [loaded]]
                assert {} in differences, f"{tab}, as it is and as it should be: {differences}"
                self.made[tab] = {field: scene[field] for field in WORK & scene.keys()} | self.made[tab]
            self.possible[tab] = [scene] if scene and not edits else None
            held = reduce(or_, edits, scene or {})
            assert {field: held.get(field) for field in self.made[tab]} == self.made[tab], tab


class Phone:
    """A student's, in the class that `teacher` opens."""

    def __init__(self, page, teacher):
        self.page, self.teacher = page, teacher
        self.followed = set()
        """The tabs on which it has shown figures."""
        self.kept_from = set()
        """The fields whose texts were in the teacher's scene and out of sight, and that it did not get."""
        teacher.click('[data-live="open"]')
        code = teacher.page.inner_text(".short-code")
        teacher.page.keyboard.press("Escape")
        page.add_init_script(path=WALKING)
        page.goto(f"{teacher.client.base_url}#class={code}")

    def check(self):
        teacher = self.teacher
        tab, scene = teacher.tab, teacher.session["scenes"][teacher.tab]
        if teacher.session["edits"][tab] or scene.get("next_model"):  # Its screen is ahead of its scene.
            return
        fresh = teacher.render(tab, scene, "en", display={"narrow": True})
        deadline = time.monotonic() + 30
        while True:  # The class is told a moment later.
            try:
                self.check_figures(tab, scene, fresh)
                break
            except (AssertionError, pytest.fail.Exception):
                if time.monotonic() > deadline:
                    raise
        news, in_sight = json.dumps(call(self.page, "news"), ensure_ascii=False), teacher.call("texts")
        hidden = {text for text in teacher.typed if text not in in_sight}
        assert not {text for text in hidden if text in news or html.escape(text) in news}
        self.kept_from |= {
            field for field, value in scene.items() if isinstance(value, str) and value in hidden
        }

    def check_figures(self, tab, scene, fresh):
        session, sight = call(self.page, "rest"), call(self.page, "sight")
        assert session["tab"] == tab and session["scenes"][tab]
        # A message that the teacher has not sent stays with them.
        fields = [each for each in sight["fields"] if each["isOnScreen"] and each["field"] != "draft"]
        assert [
            control["field"] for control in fields if not shows_scene(control, scene, fresh["html"])
        ] == []
        assert all(edits.items() <= scene.items() for edits in sight["pressed"])
        assert not sight["dimmed"] or "problem" in fresh
        slots, charts = call(self.page, "readings", fresh["html"], fresh["charts"])
        sight["slots"].pop("lineup", None)  # The teacher's menu also lists the uploads that are not on show.
        assert_all_same(sight, slots, charts)
        if any(sight["slots"].values()):
            self.followed.add(tab)


def new_value(control, draw):
    match control["type"]:
        case "textarea" | "text":
            return f"{draw.choice(TEXTS)} {draw.randrange(1000):03}"  # None is a part of another.
        case "file":
            return f"{draw.choice(TEXTS)} {draw.randrange(1000)}\n" * 60
        case "number":
            return draw.choice(["1", "2", "3", "1", "2", "3", "-1", ""])
        case "range":
            low, high, step = control["range"]
            return f"{low + step * draw.randint(0, round((high - low) / step)):g}"
        case "select-one":  # "?" opens a dialog that asks for a model's name.
            return draw.choice([each for each in control["options"] if each != "?"] or [None])
        case "checkbox" | "details":
            return not control["shows"]
        case "bars":
            return draw.randint(5, 80)
    return None


def holds(scene, made):
    """Back and Draw again may take a run's last token, and a change of mode parks the run."""
    if isinstance(made, str):
        return json.dumps(made) in json.dumps(scene)
    return any(scene[run][: len(made) - 1] == made[:-1] for run in scene if run.endswith("chosen"))


def shows_scene(control, scene, slots):
    value, shown = scene[control["field"]], control["shows"]
    if control["field"] == "prompt" and scene["chosen"]:
        return shown == value + json.loads(html.unescape(slots["written"]))
    if control["type"] == "range":
        low, high, step = control["range"]
        return abs(float(shown) - min(max(value, low), high)) <= step * 0.51
    if control["type"] == "number":
        return control["isInvalid"] or (shown != "" and float(shown) == value)
    if control["type"] == "select-one":  # A value that is not on offer stands for the one that is marked.
        is_marked = f'value="{shown}" selected' in slots.get(control.get("slot"), "")
        return shown == str(value) if str(value) in control["options"] else is_marked or not shown
    return shown == value


def differences_of(scene, other):
    """But for the seed, which the server draws."""
    return {
        name: (value, other[name]) for name, value in scene.items() if name != "seed" and value != other[name]
    }


def assert_all_same(sight, slots, charts):
    for slot, text in sight["slots"].items():
        assert_same(slot, text, slots.get(slot, ""))
    for name, data in sight["charts"].items():
        assert_same(name, data, charts.get(name))


def assert_same(name, shown, fresh):
    """A model's second pass may differ from its first in the last digit."""
    shown, fresh = (re.split(r"(\d+(?:\.\d+)?(?:e[-+]\d+)?)", str(each)) for each in (shown, fresh))
    for place, (a, b) in enumerate(zip_longest(shown, fresh, fillvalue="")):
        if a != b and not (place % 2 and a and b and is_close(a, b)):
            around = ("".join(each[max(0, place - 9) : place + 9])[-200:] for each in (shown, fresh))
            pytest.fail("{} shows {!r}, and a fresh rendering {!r}".format(name, *around))


def is_close(a, b):
    if a.isdigit():
        return float(a) == float(b)
    return float(a) == pytest.approx(float(b), rel=1e-4, abs=1.5 * 10 ** Decimal(a).as_tuple().exponent)


load_model = cache(pg.load_model)


def check_against_python(scene, sight, fresh):
    """Generate's tokens and bars, with no code of the page. Returns whether there were bars to check.

    The chart in sight is the fresh one.
    """
    is_trained = any(scene[field].startswith("own:") for field in ("model", "other_model"))
    if is_trained or not (sight["ids"] or sight["charts"].get("next")):
        return False
    run = run_in_python(scene)
    assert sight["ids"] in ([], list(run.ids))
    if not sight["charts"].get("next") or scene["view"] != "token":
        return False
    if run.chosen and run.ended and (run.chat or run.format):  # The chart is the prediction that ended it.
        run = run.back()
    settings = ("temperature", "repetition_penalty", "presence_penalty", "frequency_penalty")
    cooling = ("final_temperature", "cooling_steps") if scene["cooling"] else ()
    sampler = pg.Sampler(**{name: scene[name] for name in (*settings, *cooling)})
    top = fresh["charts"]["next"]["data"][0]["x"][0]
    assert top == pytest.approx(run.distribution(sampler).ranked[0], rel=1e-3), json.dumps(scene)
    return True


def run_in_python(scene):
    kind, is_chat = scene["what_if"], scene["mode"] == "chat"
    model = load_model(scene["other_model"] if kind == "model" and scene["other_model"] else scene["model"])
    text, format = scene["message" if is_chat else "prompt"], None
    if kind == "read" and scene["read_first"]:
        text = f"{scene['read_first']}\n{text}"
    if kind == "learn" and scene["learn_text"]:
        model = model.teach(scene["learn_text"], steps=scene["learn_steps"])
    if kind == "format" and scene["format_kind"] == "choice" and scene["format_text"]:
        spaces = ["", " "] if not is_chat and re.search(r"[!-~]\Z", text) else [""]
        choices = [choice.strip() for choice in re.split("[,、]", scene["format_text"])]
        format = pg.Format.choice([space + choice for space in spaces for choice in choices])
    elif kind == "format" and scene["format_text"]:
        format = getattr(pg.Format, scene["format_kind"])(scene["format_text"])
    if not is_chat:
        return model.start(text, start_token=scene["start_token"], format=format).choose(*scene["chosen"])
    messages = [{"role": "system", "content": scene["system"]}] if scene["system"] else []
    for n, content in enumerate([*scene["turns"], text]):
        messages.append({"role": "assistant" if n % 2 else "user", "content": content})
    return model.chat(messages, thinking=scene["thinking"], format=format).choose(*scene["chosen"])
