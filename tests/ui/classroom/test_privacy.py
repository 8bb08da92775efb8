"""What leaves a browser for other people is what is on its screen: in a link, a built lesson and a class.

Every text field of every tab gets a word of its own, in every mode. Which of those words the screen shows is
read from the tab's HTML, not from what the scene declares.
"""

import base64
import json
import re
import zlib
from html.parser import HTMLParser
from itertools import product
from typing import Literal, get_args, get_origin

import pytest

from playground.ui.classroom.live.following import render_for_students
from playground.ui.classroom.live.room import Shown
from playground.ui.framework.charts import Display
from playground.ui.framework.library import Library
from playground.ui.framework.texts import texts_in
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.tabs import TABS
from tests.visitor import Visitor

NGRAM = "built-in/english-ngram"
_VOID = {"input", "br", "hr", "img", "col"}
NEVER_SENT = {
    "generate": {"parked_model", "parked_chosen", "parked_branches", "draft", "wants_twin"},
    "tokenizers": {"tokenizer_name", "tokenizer_file", "corpus_upload"},
    "sampling": {"written"},
    "perplexity": {"scored"},
}


@pytest.fixture(scope="module")
def host():
    return Host(Settings(models=(NGRAM,)))


class Sight(HTMLParser):
    """The fields and slots of a layout that `data-when`, a closed fold or a menu does not hide."""

    def __init__(self, tab, scene):
        super().__init__()
        self.scene, self.hiding, self.fields, self.slots = scene, [], set(), set()
        self.feed(texts_in("en").render(f"{tab}.layout"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        field, _, values = attributes.get("data-when", "").partition("=")
        is_hidden = field and str(self.scene[field]).lower() not in values.split("|")
        if not is_hidden and not any(self.hiding):
            self.fields.add(attributes.get("data-field"))
            self.slots.update(attributes.get(name) for name in ("data-slot", "data-chart"))
        is_closed = tag == "details" and not self.scene.get(attributes.get("data-field"), True)
        if tag not in _VOID:
            self.hiding.append(is_hidden or is_closed or "menu-items" in attributes.get("class", ""))

    def handle_endtag(self, tag):
        self.hiding.pop()


def screen_of(visitor):
    sight, outputs = Sight(visitor.tab, visitor.scene), visitor.html | visitor.charts
    return {name: visitor.scene[name] for name in sight.fields - {None}} | {
        f"slot {name}": outputs.get(name) for name in sight.slots - {"progress"}
    }


def modes_of(tab):
    """Each value of each field that chooses what is shown, in each of the tab's main views."""
    switches = re.findall(r'data-when="(\w+)=', texts_in("en").render(f"{tab.name}.layout"))
    values = {}
    for name in dict.fromkeys(switches):
        kind = tab.scene.model_fields[name].annotation
        if kind is bool or get_origin(kind) is Literal:
            values[name] = get_args(kind) or (False, True)
    main = next(name for name in ("mode", "section", "compare", "view") if name in values)
    others = [{name: value} for name in values if name != main for value in values[name][1:]]
    return [{main: view} | other for view, other in product(values[main], [{}, *others])]


MODES = [
    pytest.param(tab, mode, id=f"{tab.name}-{'-'.join(f'{name}={value}' for name, value in mode.items())}")
    for tab in TABS
    for mode in modes_of(tab)
]


def marked(tab):
    """A word of its own in every field that takes any text, but those that must name something real."""
    fields = {}
    for name in tab.scene.model_fields:
        word = f"zq{name.replace('_', '')}qz"
        for value in (word, [word, word], {"a_logits": word}):
            if name in tab.scene.acceptable({name: value}):
                fields[name] = value
    real = {"model", "next_model", "model_b", "tokenizer", "tokenizers", "file", "corpus"}
    uploading = {"tokenizer_file", "corpus_upload", "corpus_fields", "corpus_encodings"}
    return {name: value for name, value in fields.items() if name not in real | uploading}


def words_in(value):
    return set(re.findall("zq[a-z0-9]+?qz", re.sub(r"<[^>]*>", "", text := json.dumps(value)) + text))


def link_of(visitor, lesson=None):
    """As it is sent, and inflated."""
    shared = {"tab": visitor.tab, "scene": visitor.scene, "address": "https://a.test/", "lesson": lesson}
    dialog = Visitor(visitor.host, "share", name=visitor.name).act("make", shared).html["link"]
    return (
        dialog
        + zlib.decompress(base64.urlsafe_b64decode(re.search(r"#v1\.([\w-]+)", dialog)[1] + "==")).decode()
    )


def lesson_of(visitor):
    builder = Visitor(visitor.host, "builder", name=visitor.name).edit(question="?")
    return (
        builder.act("add", {"tab": visitor.tab, "scene": visitor.scene}).act("download").downloaded().decode()
    )


def phone_of(visitor, **shown):
    view = Shown.checked({"tab": visitor.tab, "scene": visitor.scene, **shown}).for_students()
    return render_for_students(view, Library(visitor.host, texts_in("en"), visitor.name), Display())


def all_sent_by(visitor):
    return link_of(visitor) + lesson_of(visitor) + json.dumps(phone_of(visitor))


def teaching(host, tab, **fields):
    return Visitor(host, tab, trusted=False).edit(
        **{"tokenizers": ["built-in/bytes"]} if tab == "tokenizers" else {}, **fields
    )


@pytest.mark.parametrize(("tab", "mode"), MODES)
def test_the_texts_that_are_sent_are_those_on_the_screen(host, tab, mode):
    teacher = teaching(host, tab.name, **marked(tab), **mode)
    on_screen = words_in(screen_of(teacher))
    assert words_in(teacher.scene) - on_screen
    assert words_in(link_of(teacher)) <= on_screen
    assert words_in(lesson_of(teacher)) <= on_screen
    assert words_in(phone_of(teacher)) <= on_screen


@pytest.mark.parametrize(("tab", "mode"), MODES)
def test_what_is_sent_is_enough_to_show_the_same_screen(host, tab, mode):
    """A field that is on show but not declared in `shown_fields` fails here."""
    changed = {}
    for name, field in tab.scene.model_fields.items():
        if type(field.default) in (bool, int, float) and not field.exclude:
            others = (
                [not field.default] if field.annotation is bool else [field.default + 1, field.default / 2]
            )
            changed |= next(filter(None, (tab.scene.acceptable({name: other}) for other in others)), {})
    changed |= {name: value for name, value in marked(tab).items() if name != "preset"}
    changed |= {"tokenizer": "built-in/bytes"} if "tokenizer" in tab.scene.model_fields else {}
    teacher = teaching(host, tab.name, **changed | mode)
    reader = Visitor(host, tab.name, trusted=False).edit(**tab.scene.checked(teacher.scene).on_show())
    assert screen_of(reader) == screen_of(teacher)


@pytest.mark.parametrize("tab", TABS, ids=lambda tab: tab.name)
def test_every_field_is_on_show_in_some_mode_or_is_known_to_be_private(tab):
    fields = tab.scene.model_fields
    unfolded = {name: True for name, field in fields.items() if field.annotation is bool}
    scenes = [
        tab.scene.checked(tab.scene.acceptable(more | mode))
        for mode in modes_of(tab)
        for more in ({}, unfolded, {"file": "a"}, {"side": "b", "b_kind": "logits"})
    ]
    never = fields.keys() - {name for scene in scenes for name in scene.on_show()}
    assert never - {"next_model"} == NEVER_SENT.get(tab.name, set())


def test_the_chat_its_model_and_its_reply_stay_behind_after_a_switch_to_continue(host):
    teacher = teaching(host, "generate", mode="chat", message="zqmarksqz").edit(mode="continue")
    teacher.scene |= {"parked_model": "zqmodelqz", "parked_chosen": [987654], "next_model": "zqnextqz"}
    sent = all_sent_by(teacher)
    assert teacher.scene["prompt"] in sent and not words_in(sent) and "987654" not in sent


@pytest.mark.parametrize(
    ("tab", "fields"),
    [("generate", {}), ("perplexity", {}), ("tokenizers", {}), ("train", {"section": "ngram"})],
)
def test_the_names_of_models_and_tokenizers_that_are_not_in_use_stay_behind(host, tab, fields):
    teacher = teaching(host, tab, **fields)
    teacher.library.keep("model", "zqmodelqz", teacher.library.model(NGRAM), 1)
    teacher.library.keep("tokenizer", "zqtokenizerqz", teacher.library.tokenizer("built-in/bytes"), 1)
    assert words_in(teacher.reload().edit().html)
    assert not words_in(all_sent_by(teacher))


@pytest.mark.parametrize(
    ("tab", "elsewhere"), [("tokenizers", {"view": "cost"}), ("train", {"section": "merges"})]
)
def test_a_class_sees_an_upload_only_while_it_is_on_show(host, tab, elsewhere):
    teacher = teaching(host, tab, **{"section": "ngram"} if tab == "train" else {})
    teacher.upload("file", b"a cat sat\n" * 99, "zqfileqz.txt")
    assert words_in(phone_of(teacher)) == {"zqfileqz"}
    assert not words_in(link_of(teacher) + lesson_of(teacher))
    sent = all_sent_by(teacher.edit(**elsewhere))
    assert not words_in(sent) and "own:" not in sent and "left_behind" not in sent


@pytest.mark.parametrize("tab", ["perplexity", "tokenizers"])
def test_a_text_that_a_file_covers_does_not_take_the_files_place(host, tab):
    teacher = teaching(host, tab, text="zqtypedqz").upload("file", b"a cat")
    assert words_in(teacher.scene) and not words_in(all_sent_by(teacher))


def test_a_lesson_travels_without_its_comments_or_the_model_that_it_will_give_back(host):
    source = '# zqnoteqz\ntitle = "T"\n[[step]]\nquestion = "Why #1?" # zqanswerqz\n'
    lesson = Visitor(host, "lesson").act("load", source).scene | {"own_model": "zqmodelqz"}
    teacher = teaching(host, "generate")
    for sent in (link_of(teacher, lesson), json.dumps(phone_of(teacher, lesson=lesson))):
        assert "Why #1?" in sent and not words_in(sent)


@pytest.mark.parametrize("look_open", [False, True])
def test_of_a_teachers_own_lesson_only_the_words_on_show_travel(host, look_open):
    step = '[[step]]\nquestion = "zq{0}qz"\nlook = "zqlook{0}qz"\n'
    step += 'recap = "zqrecapqz"\nscene.prompt = "zqsetqz"\n'
    guide = Visitor(host, "lesson").act("load", 'title = "T"\n' + "".join(map(step.format, "abc")))
    lesson, teacher = guide.act("turn", 1).edit(look_open=look_open).scene, teaching(host, "generate")
    for sent in (link_of(teacher, lesson), phone_of(teacher, lesson=lesson)):
        assert words_in(sent) == ({"zqbqz", "zqlookbqz"} if look_open else {"zqbqz"})


def test_a_lesson_of_the_menu_travels_as_its_name_and_step(host):
    lesson = Visitor(host, "lesson").act("start", "temperature").act("turn", 1).scene
    assert link_of(teaching(host, "generate"), lesson).endswith('"lesson":{"name":"temperature","step":1}}')


def test_a_hidden_word_travels_only_while_it_is_the_one_that_the_lessons_step_set(host):
    step = 'scene = { word = "Kyoto", details = false }\nquestion = "{word_probability}?"'
    guide = Visitor(host, "lesson").act("load", f'title = "T"\n[[step]]\n{step}')
    teacher = teaching(host, "generate", **guide.last("open")["fields"])
    facts = phone_of(teacher, lesson=guide.scene)["tab"]["patch"]["facts"]
    assert facts["word_probability"] == teacher.facts["word_probability"]
    assert not words_in(phone_of(teacher.edit(word="zqwordqz"), lesson=guide.scene))


@pytest.mark.parametrize("phase", ["preparing", "asking", "revealed", "finished"])
def test_a_phone_gets_neither_the_games_answer_nor_the_guesses_that_are_not_listed(host, phase):
    counts = [*([f"word{n}", 2] for n in range(20)), ["zqrudeqz", 1]]
    game = {"phase": phase, "opening": "The", "sentence": "The", "secret": " cat zqsecretqz", "model": NGRAM}
    game["rounds"] = [[3, counts, "cat"]]
    sent = json.dumps(phone_of(teaching(host, "generate", prompt="zqpromptqz"), tab="game", game=game))
    assert not words_in(sent) and ("word0" in sent) == (phase == "revealed")
