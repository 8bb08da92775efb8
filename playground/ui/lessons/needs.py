"""The model on which a step's words hold."""

from collections.abc import Collection

from playground.models.kinds import registered
from playground.problems import Problem
from playground.resources import catalogue
from playground.runtime.store import OWN
from playground.ui.framework.library import Library
from playground.ui.lessons.format import Need, Step
from playground.ui.tabs.generate.what_if.examples import twins


def model_for(library: Library, needs: Collection[Need], own: str) -> str | None:
    """The visitor's `own` model if it will do, or else the nearest one that needs no download."""
    own = own or library.host.default_model
    if _meets(library, own, needs):
        return own

    def nearness(name: str) -> tuple[bool, ...]:
        entry = _entry(name)
        is_paired = own == entry.base or name == _entry(own).base
        return is_paired, is_transformer(name) == is_transformer(own), library.t.language in entry.languages

    # One of Ollama's or LM Studio's may take many gigabytes, so only the host's own choice loads it.
    ready = [offer.name for offer in library.models() if not (offer.needs_download or offer.nbytes)]
    if "chat" in needs:  # Any other would have to be loaded to find out.
        ready = [name for name in ready if name in catalogue.MODELS]
    return max((name for name in ready if _meets(library, name, needs)), key=nearness, default=None)


def twin_of(library: Library, model: str) -> str:
    """Empty if there is none that needs no download."""
    paired = twins(library, model or library.host.default_model)
    return next((o.name for o in library.models() if o.name in paired and not o.needs_download), "")


def unmet(step: Step) -> Problem:
    if "chat" in step.needs:
        return Problem("needs_chat", "no model that can chat is downloaded")
    if "transformer" in step.needs or "teachable" in step.needs:
        return Problem("needs_transformer", "no transformer is downloaded")
    return Problem("needs_base", "no base model is downloaded")


def no_twin() -> Problem:
    return Problem("needs_twin", "a base model and its instruct model are not both downloaded")


def language_for(step: Step, model: str, language: str) -> str:
    """Of the step's scene: the visitor's, unless the step needs one that the model writes."""
    written = _entry(model).languages
    return written[0] if "language" in step.needs and written and language not in written else language


def _meets(library: Library, name: str, needs: Collection[Need]) -> bool:
    entry = _entry(name)

    def is_met(need: Need) -> bool:
        match need:
            case "chat":
                return _can_chat(library, name)
            case "base":
                return not entry.base
            case "transformer":
                return is_transformer(name)
            case "teachable":
                return _can_learn(library, name)
            case "language":  # For a transformer, `language_for` changes the scene instead.
                return is_transformer(name) or library.t.language in entry.languages

    return all(map(is_met, needs))


def _can_chat(library: Library, name: str) -> bool:
    """The catalogue knows its own models. Of another, only its files can tell."""
    if name in catalogue.MODELS:
        return bool(catalogue.MODELS[name].base)
    return is_transformer(name) and library.has_model(name) and library.model(name).can_chat


def _can_learn(library: Library, name: str) -> bool:
    """Teaching needs the final hidden state. Of a model outside the catalogue, only a prediction can tell."""
    if not is_transformer(name) or name in catalogue.MODELS:
        return is_transformer(name)
    return (
        library.has_model(name) and library.model(name).predictor.next_predictions([(0,)])[0].hidden.size > 0
    )


def is_transformer(name: str) -> bool:
    return not (name.startswith(OWN) or registered(name))


def _entry(name: str) -> catalogue.Entry:
    return catalogue.MODELS.get(name) or catalogue.Entry(name, "", "")
