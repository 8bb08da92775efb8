"""The model on which a step's words hold."""

from collections.abc import Collection

from playground.models.kinds import registered
from playground.resources import catalogue
from playground.runtime.store import OWN
from playground.ui.framework.library import Library
from playground.ui.lessons.format import Need, Step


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
