"""Load the host's models and tokenizers so that unloading one loses no work."""

import sys
from functools import cache
from importlib import import_module
from weakref import WeakValueDictionary

from playground.api import Model, load_model
from playground.models.kinds import registered
from playground.models.predictor import Predictor
from playground.resources.catalogue import BUILT_IN
from playground.resources.gguf.files import is_gguf
from playground.runtime.cache import MB
from playground.runtime.loader import Loader
from playground.runtime.memory import exempt_from_collection
from playground.runtime.work import Progress
from playground.tokens.loading import load_tokenizer
from playground.tokens.tokenizer import Tokenizer
from playground.ui.host import limits
from playground.ui.host.settings import Settings


def model_loader(settings: Settings) -> Loader[Model]:
    in_use: WeakValueDictionary[str, Predictor] = WeakValueDictionary()
    identities: dict[tuple[str, str, type], str] = {}

    def load(name: str, progress: Progress) -> Model:
        if predictor := in_use.get(name):  # It was unloaded, but a long task still holds it.
            return Model(predictor)
        if not (registered(name) or is_gguf(name)):
            _import_transformers()
        predictor = in_use[name] = load_model(
            name,
            window=settings.window,
            cache_mb=settings.cache_mb,
            device=settings.device,
            progress=progress,
        ).predictor
        # Scores and tasks are kept under these identities, so a model that is reloaded takes its old ones.
        for part in (predictor, predictor.tokenizer, predictor.tokenizer.vocabulary):
            key = name, predictor.revision, type(part)
            vars(part)["identity"] = identities.setdefault(key, part.identity)
        if predictor.path:
            print(f"Loaded {name}: {predictor.path}", file=sys.stderr)
        return Model(predictor)

    def size(model: Model) -> int:
        """The default budget is beside the model that the host named first, which alone may be larger."""
        is_exempt = settings.memory_mb == Settings.memory_mb and settings.models[:1] == (model.name,)
        return model.predictor.total_bytes - (model.predictor.nbytes if is_exempt else 0)

    return Loader(
        load,
        size,
        settings.memory_mb * MB,
        shrink=lambda model: model.predictor.release_caches(),
    )


def tokenizer_loader() -> Loader[Tokenizer]:
    """Jobs are kept under a tokenizer's identity, and one that was loaded afresh would have another."""
    in_use: WeakValueDictionary[str, Tokenizer] = WeakValueDictionary()

    def load(name: str, _: Progress) -> Tokenizer:
        tokenizer = in_use[name] = in_use.get(name) or load_tokenizer(name)
        if name.startswith(BUILT_IN):  # No task holds `characters`: a model keeps only its alphabet.
            vars(tokenizer)["identity"] = name
        return tokenizer

    return Loader(load, lambda tokenizer: tokenizer.nbytes, limits.TOKENIZER_BYTES)


@cache
def _import_transformers() -> None:
    """Before any model is made, so that the collector can still free one that is unloaded."""
    with exempt_from_collection():
        import_module("playground.models.transformer.model")
