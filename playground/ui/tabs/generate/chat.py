"""Chat: the conversation, the way to its next message, and the ways between a base and an instruct model."""

from typing import Any

from playground.problems import Problem, check_whole
from playground.resources import catalogue
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.library import Library, Offer
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.tabs.generate.actions import step
from playground.ui.tabs.generate.scene import GenerateScene
from playground.ui.tabs.generate.what_if.runs import runs_of


def send(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    """Start the reply. Before a draft, the last one joins the conversation as text, without its thinking."""
    if scene.mode == "chat" and scene.chosen and scene.draft.strip():
        turns = (*scene.turns, scene.message, runs_of(page, scene).after.reply)
        scene = scene.edited({"turns": turns, "message": scene.draft, "draft": ""})
    return step(page, scene)


def return_to(page: Page, scene: GenerateScene, index: Any) -> GenerateScene:
    """Go back to a message of the visitor's."""
    index = check_whole("turns", index, 0, len(scene.turns)) // 2 * 2
    message = (*scene.turns, scene.message)[index]
    return scene.edited({"turns": scene.turns[:index], "message": message}).at(())


def ask_base(page: Page, scene: GenerateScene, _: Any) -> GenerateScene:
    """The chat waits where it is, while the base model gets the last question to continue, bare."""
    base = _base_of(page.library, scene.model)
    if base is None or scene.mode != "chat":
        raise Problem("not_offered", "this host offers no base model of it", name=scene.model)
    question = next(filter(str.strip, (scene.message, *scene.turns[-2::-2])), "")
    continuing = scene.edited({"mode": "continue"}).edited({"prompt": question})
    return continuing if continuing.model == base.name else continuing.but(next_model=base.name)


def with_twin(page: Page, scene: GenerateScene) -> GenerateScene:
    """A base model gives way to a model that was tuned from it to chat, if that needs no download."""
    library, scene = page.library, scene.but(wants_twin=False)
    if not library.has_model(scene.model) or library.model(scene.model).can_chat:
        return scene
    for offer in library.models():
        if offer.needs_download or catalogue.base_of(offer.name) != scene.model:
            continue
        try:
            if library.model(offer.name).can_chat:
                other = scene.model if scene.other_model == offer.name else scene.other_model
                return scene.edited({"model": offer.name, "other_model": other})
        except Problem as problem:
            page.problem(problem)
    return scene


def render_conversation(page: Page, scene: GenerateScene) -> None:
    template = page.library.model(scene.model).predictor.chat_template
    page.flags(can_think=bool(template and template.can_think))
    _render_turns(page, scene.turns)
    page.render("sent", "chat.turn", text=scene.message, index=len(scene.turns))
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
    page.clear("base")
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
