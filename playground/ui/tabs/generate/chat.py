"""Chat: the conversation, the way to its next message, and the ways between a base and an instruct model."""

from typing import Any

from markupsafe import Markup

from playground.problems import Problem, check_whole
from playground.resources import catalogue
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library, Offer
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.what_if.runs import runs_of


def next_message(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    """The reply so far joins the conversation, as text. Its thinking does not."""
    if scene.mode != "chat" or not scene.chosen:
        return scene
    reply = runs_of(page, scene).after.reply
    return scene.edited({"turns": (*scene.turns, scene.message, reply), "message": ""})


def return_to(page: Page, scene: GenerateScene, index: Any) -> GenerateScene:
    """Go back to an earlier message of the visitor's."""
    index = check_whole("turns", index, 0, len(scene.turns) - 1) // 2 * 2
    return scene.edited({"turns": scene.turns[:index], "message": scene.turns[index]})


def ask_base(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    """The chat waits where it is, while the base model gets the bare question to continue."""
    base = _base_of(page.library, scene.model)
    if base is None or scene.mode != "chat":
        raise Problem("not_offered", "this host offers no base model of it", name=scene.model)
    continuing = scene.edited({"mode": "continue"}).edited({"prompt": scene.message})
    return continuing if continuing.model == base.name else continuing.but(next_model=base.name)


def render_conversation(page: Page, scene: GenerateScene) -> None:
    template = page.library.model(scene.model).predictor.chat_template
    page.flags(can_think=bool(template and template.can_think))
    _render_turns(page, scene.turns)
    base = _base_of(page.library, scene.model)
    page.render("base", "chat.ask_base", base=base)


def render_offer(page: Page, scene: GenerateScene) -> None:
    """In place of the reply of a model that has no template: another model, or a script for this one."""
    offers = [offer for offer in page.library.models() if _entry(offer.name).base]

    def suits(offer: Offer) -> tuple[bool, ...]:
        entry = _entry(offer.name)
        return entry.base == scene.model, not offer.needs_download, page.t.language in entry.languages

    offer = max(offers, key=suits, default=None)
    megabytes = _entry(offer.name).megabytes if offer and offer.needs_download else 0
    as_script = {"mode": "continue", "model": scene.model, "prompt": _script(page.t, scene)}
    name = page.library.title(scene.model)
    page.render("offer", "chat.offer", name=name, offer=offer, megabytes=megabytes, as_script=as_script)
    page.html("base", Markup())
    page.flags(generated=False)


def _script(t: Texts, scene: GenerateScene) -> str:
    """The chat as a plain text that breaks off before the reply: a template's work, done by hand."""
    lines = [t(f"chat.script.{role}", text=text) for role, text in (*scene.messages, ("assistant", ""))]
    return "\n".join(lines).rstrip(" ")


@part
def _render_turns(canvas: Canvas, turns: tuple[str, ...]) -> None:
    canvas.render("turns", "chat.turns", turns=turns)


def _base_of(library: Library, model: str) -> Offer | None:
    base = catalogue.base_of(model)
    return next((offer for offer in library.models() if offer.name == base), None)


def _entry(model: str) -> catalogue.Entry:
    return catalogue.MODELS.get(model) or catalogue.Entry(model, "", "")
