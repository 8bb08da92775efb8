import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from playground.ui.classroom import links
from playground.ui.server.panels import PANELS
from playground.ui.tabs import TABS
from tests.project import ROOT
from tests.visitor import Visitor

ADDRESS = "https://class.example/"


def share(visitor, address=ADDRESS, lesson=None, **more):
    sharer = Visitor(visitor.host, "share", name=visitor.name)
    shared = {"tab": visitor.tab, "scene": visitor.scene, "address": address, "lesson": lesson}
    sharer.act("make", shared | more)
    sharer.fragment = re.search(r'id="link".*?value="[^#]*#(.*?)"', sharer.html["link"], re.DOTALL)[1]
    return sharer


def restore(host, fragment):
    return Visitor(host, "share", trusted=False).act("restore", fragment)


@pytest.mark.parametrize("tab", [tab.name for tab in TABS])
def test_a_link_restores_the_scene_of_any_tab(visit, host, tab):
    visitor = visit(tab, "ja")
    opened = restore(host, share(visitor).fragment)
    assert opened.problem is None
    assert opened.last("open")["tab"] == tab
    again = visit(tab, "ja", **opened.last("open")["fields"])
    assert again.html | {"progress": ""} == visitor.html | {"progress": ""}


@pytest.mark.parametrize(
    ("tab", "fields"),
    [
        ("generate", {}),
        ("sampling", {}),
        ("sampling", {"section": "continuations"}),
        ("perplexity", {}),
        ("train", {"section": "embeddings"}),
    ],
)
def test_a_link_names_the_default_model_since_another_host_has_another(visit, tiny_folder, tab, fields):
    assert links.decode(share(visit(tab, **fields)).fragment).fields["model"] == str(tiny_folder)


def test_text_ids_settings_and_seed_travel_exactly(visit, host):
    visitor = visit("generate", prompt='<b>"猫"&amp;${1+1}{{x}}%{y}\n#', top_p=0.37).act("step").act("step")
    sharer = share(visitor)
    assert visit("generate", **restore(host, sharer.fragment).last("open")["fields"]).scene == visitor.scene
    assert "<svg" in sharer.html["link"]


def test_a_long_scene_has_a_link_but_says_that_it_has_no_code(visit):
    sharer = share(visit("generate", prompt="".join(chr(0x4E00 + n * n % 9973) for n in range(900))))
    assert "too long for a QR code" in sharer.text("link")
    assert "<svg" not in sharer.html["link"]


def test_a_trained_model_is_said_not_to_travel(visit, host, tiny):
    visitor = visit("generate", prompt="a")
    sharer = share(visitor.edit(model=visitor.library.keep("model", "mine", tiny, 1)).act("step"))
    assert "cannot travel" in sharer.text("link")
    opened = restore(host, sharer.fragment)
    fields = opened.last("open")["fields"]
    assert (fields["prompt"], fields["model"], fields["chosen"]) == ("a", "", [])
    assert "which a link cannot carry" in opened.problem


@pytest.mark.parametrize(
    "begin", [("start", "temperature"), ("load", 'title = "題"\n' + '[[step]]\nquestion = "問い"\n' * 2)]
)
def test_a_link_carries_the_lesson_its_step_and_guess_first(visit, host, begin):
    teacher = Visitor(host, "lesson").act(*begin).act("turn", 1)
    sharer = share(visit("generate", guess_first=True), lesson=teacher.scene, whole_lesson=True)
    opened = restore(host, sharer.fragment)
    assert opened.problem is None and opened.last("open")["fields"]["guess_first"]
    assert Visitor(host, "lesson").edit(**opened.scene["lesson"]).html["bar"] == teacher.html["bar"]


@pytest.mark.parametrize(
    "lesson", [{"name": "host/week1"}, {"name": "chat", "step": 99}, {"source": "="}, {"step": "x"}, "chat"]
)
def test_a_link_whose_lesson_cannot_be_shown_opens_its_scene_and_says_all_that_is_missing(host, lesson):
    opened = restore(host, links.encode("generate", {"prompt": "a", "model": "x/y"}, lesson=lesson))
    assert "without the question" in opened.problem and "does not offer x/y" in opened.problem
    assert (opened.last("open")["fields"]["prompt"], opened.scene["lesson"]) == ("a", None)


def test_an_address_that_only_this_machine_can_open_is_said_to_be_so(visit):
    assert "--lan" in share(visit("generate"), "http://localhost:7860/").text("link")


def test_a_link_for_a_model_that_the_host_lacks_restores_the_rest(host):
    opened = restore(
        host, links.encode("generate", {"model": "x/y", "prompt": "猫", "chosen": [5], "top_k": 9})
    )
    assert "does not offer x/y" in opened.problem
    assert opened.last("open")["fields"] == {"model": "", "prompt": "猫", "chosen": [], "top_k": 9}


def test_a_link_cut_anywhere_gives_a_message_and_only_values_that_were_shared(visit, host):
    visitor = visit("generate", prompt="日本の首都は", seed=123456).act("choose", [101, 202, 303])
    fragment, prompts = share(visitor).fragment, []
    for length in range(len(fragment) - 1):
        opened = restore(host, fragment[:length])
        assert "damaged" in opened.problem
        fields = opened.patches[-1].get("open", {}).get("fields", {})
        assert fields == {name: visitor.scene[name] for name in fields}
        prompts.append(fields.get("prompt"))
    assert prompts[len(prompts) * 3 // 4] == "日本の首都は"


def test_a_link_as_mail_and_chat_deliver_it_opens_whole(visit, host):
    fragment = share(visit("generate")).fragment
    assert restore(host, f"{fragment[:50]}%0D%0A{fragment[50:]}).").problem is None


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3),
)


@given(data=st.data())
def test_any_link_either_opens_a_valid_scene_or_is_refused_in_words(host, data):
    tab = data.draw(st.sampled_from(TABS))
    fields = data.draw(st.dictionaries(st.sampled_from([*tab.scene.model_fields, "other"]), JSON, max_size=4))
    fragment = links.encode(tab.name, fields)
    at = data.draw(st.integers(0, 2 * len(fragment)))
    opened = restore(host, fragment[:at] + data.draw(st.text(max_size=2)) + fragment[at + 1 :])
    if "open" in opened.patches[-1]:
        tab.scene.checked(opened.last("open")["fields"])
    else:
        assert "link" in opened.problem


def test_a_link_of_a_later_format_says_so(host):
    assert "format 2" in restore(host, "v2.abc").problem


def stored_rows(kind):
    """What each release has left in tests/stored."""
    files = sorted(ROOT.glob(f"tests/stored/{kind}.*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]


@pytest.mark.parametrize("stored", stored_rows("links"), ids=lambda stored: stored["tab"])
def test_a_link_that_someone_stored_in_format_1_opens_whole(host, stored):
    opened = restore(host, stored["fragment"])
    assert opened.problem is None
    assert opened.last("open") == {"tab": stored["tab"], "fields": stored["fields"]}
    lesson = opened.scene["lesson"]  # It may have gained fields since.
    assert (lesson and {name: lesson[name] for name in stored["lesson"]}) == stored.get("lesson")


@pytest.mark.parametrize("stored", stored_rows("names"), ids=lambda stored: stored["tab"])
def test_every_fact_and_choice_that_a_release_documented_still_exists(stored):
    tab = PANELS[stored["tab"]]
    assert set(stored["facts"]) <= set(tab.facts)
    for field, values in stored["values"].items():
        assert [getattr(tab.scene.checked({field: value}), field) for value in values] == values
