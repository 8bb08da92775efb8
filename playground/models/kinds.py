"""The registry of kinds of model. A name that no kind claims is a Hugging Face model's."""

from collections.abc import Callable
from fnmatch import fnmatchcase

from playground.models.predictor import Predictor

Load = Callable[[str], Predictor]
_KINDS: dict[str, Load] = {}


def register_model(pattern: str, load: Load) -> None:
    """Have `load(name)` make the models whose names match `pattern`, such as "uniform/*".

    `load_model` and a host's `--model` then accept those names. Of two matching patterns, the later wins.
    """
    _KINDS.pop(pattern, None)
    _KINDS[pattern] = load


def registered(name: str) -> Load | None:
    """What makes the model `name`, if a kind claims it. The hub is never asked about such a name."""
    return next((load for pattern, load in reversed(_KINDS.items()) if fnmatchcase(name, pattern)), None)
