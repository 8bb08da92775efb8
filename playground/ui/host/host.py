"""What this server offers, and all that it keeps between requests."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress

from cachetools.func import ttl_cache

from playground.api import Model
from playground.models.kinds import registered
from playground.problems import Problem
from playground.resources import catalogue, hub, tuned
from playground.resources.gguf.files import is_gguf, on_this_computer
from playground.runtime.loader import Loading, in_background
from playground.runtime.memory import expire_regularly
from playground.runtime.store import Store
from playground.tokens.formats.files import repository
from playground.tokens.loading import download_tokenizer, is_downloaded
from playground.tokens.tokenizer import Tokenizer
from playground.ui.host import limits
from playground.ui.host.loaders import model_loader, tokenizer_loader
from playground.ui.host.settings import Settings

_on_this_computer = ttl_cache(ttl=2)(on_this_computer)  # Each request asks, and it reads every manifest.


class Host:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(
            budget=limits.STORED_BYTES_IN_ALL,
            quota=limits.STORED_BYTES_PER_VISITOR,
            most_items=limits.STORED_ITEMS_PER_VISITOR,
            seconds=limits.STORED_SECONDS,
        )
        self.tunnel: str | None = None
        """The public address that `--share` was given, once the server is up."""
        self.passed_over: dict[str, BaseException] = {}
        """The models that could not be the default, and why."""
        self._candidates = settings.models[:1] or [e.name for e in catalogue.MODELS.values() if e.start]
        self.opened: dict[str, None] = {}
        """The models that the host has loaded from the page, by name or from the list, in order."""
        self._models = model_loader(settings)
        self._tokenizers = tokenizer_loader()
        expire_regularly(self)

    def expire(self) -> None:
        self._tokenizers.unload_unused(limits.STORED_SECONDS)
        for model in self._models.loaded():
            model.predictor.release_caches(limits.IDLE_SECONDS)

    def warm_up(self) -> None:
        """Load the default model, and fetch what visitors will not be allowed to make the server fetch."""

        def load_default() -> None:
            while True:
                loading = self.model("", trusted=True)
                if (error := loading.result.exception()) is None:
                    loading.result.result().start(" ".join("0123456789")).distribution()  # Compiles kernels.
                    print(f"Model ready: {loading.name}", file=sys.stderr)
                    break
                print(f"Model not available: {error}", file=sys.stderr)
                if not self._gives_way(loading.name, error):
                    break
            for problem in self.download().values() if self.settings.public else ():
                print(f"Not offered: {problem}", file=sys.stderr)

        in_background(load_default)
        if not self.settings.public:  # Else they are among what `download` fetches.
            in_background(fetch_lineup)

    def download(self) -> dict[str, Problem]:
        """Fetch the named models, or else the default and its instruct model, and a class's tokenizers.

        Returns the failures.
        """
        failures: dict[str, Problem] = {}

        def fetch(name: str, how: Callable[[str], object]) -> bool:
            try:
                if not (name.startswith(catalogue.BUILT_IN) or registered(name)):
                    how(name)
            except Problem as problem:
                failures[name] = problem
                return False
            return True

        def fetch_model(name: str) -> None:
            download_tokenizer(name)
            if not is_gguf(name):  # Its tokenizer and its weights are one file.
                tuned.fetch_weights(repository(name))

        while not fetch(name := self.default_model, fetch_model) and self._gives_way(name, failures[name]):
            self.passed_over[name] = failures[name]
        twins = [entry.name for entry in catalogue.MODELS.values() if entry.base == name]
        for name in self.settings.models[1:] if self.settings.models else twins:  # The lessons chat too.
            fetch(name, fetch_model)
        for name in (*(e.name for e in catalogue.TOKENIZERS.values() if e.start), *self.settings.tokenizers):
            fetch(name, download_tokenizer)
        for name in self.tokenizers(trusted=False):  # What was stored earlier is checked too.
            if name not in failures:
                fetch(name, fetch_model if name in self.models(trusted=False) else download_tokenizer)
        return failures

    @property
    def default_model(self) -> str:
        """The first candidate that has not failed."""
        return next((name for name in self._candidates if name not in self.passed_over), self._candidates[-1])

    def models(self, *, trusted: bool) -> list[str]:
        """`trusted` is the host at their own machine. Others are offered nothing that needs a download."""
        listed = [name for name in catalogue.MODELS if self._offers_model(name, trusted)]
        own = [*_with_bases([*self.opened] if trusted else []), *self.own_models(trusted)]
        return list(dict.fromkeys([*_with_bases(self.settings.models), *listed, *own]))

    def own_models(self, trusted: bool) -> dict[str, int]:
        """What Ollama and LM Studio have, with their bytes. Only the host may know of them."""
        return _on_this_computer() if trusted and not self.settings.models else {}

    def tokenizers(self, *, trusted: bool) -> list[str]:
        models = [name for name in self.models(trusted=trusted) if not registered(name)]
        names = dict.fromkeys([*models, *self.settings.tokenizers, *catalogue.TOKENIZERS])
        return [name for name in names if self._offers_tokenizer(name, trusted)]

    def model(self, name: str, *, trusted: bool) -> Loading[Model]:
        """An empty name is the default, which moves on to the next candidate when one fails.

        The host may name any model.
        """
        if not name:
            self._retry_passed_over()
        while not name:
            loading = self._models.get(self.default_model)
            error = loading.result.exception() if loading.result.done() else None
            if error is None or not self._gives_way(loading.name, error):
                return loading
            self.passed_over[loading.name] = error
        if not (trusted or self._offers_model(name, trusted)):
            raise not_offered(name)
        return self._models.get(name)

    def tokenizer(self, name: str, *, trusted: bool) -> Loading[Tokenizer]:
        if not self._offers_tokenizer(name, trusted):
            raise not_offered(name)
        return self._tokenizers.get(name)

    def _gives_way(self, name: str, error: BaseException) -> bool:
        """Whether the next candidate stands in. Damage is the host's to mend, so it is not hidden."""
        return name != self._candidates[-1] and not hub.is_damage(error)

    def _retry_passed_over(self) -> None:
        """A model that only the network held back loads in the background, and is then the default again."""
        for name, error in list(self.passed_over.items()):
            if isinstance(error, Problem) and error.code in hub.TEMPORARY and self._models.get(name).ready:
                self.passed_over.pop(name, None)

    def _offers_model(self, name: str, trusted: bool) -> bool:
        if (
            name == self.default_model
            or name in self.settings.models
            or name in _with_bases(self.settings.models)
        ):
            return True
        if name not in catalogue.MODELS:
            return False
        return bool(registered(name)) or (not self.settings.models and (trusted or hub.has_weights(name)))

    def _offers_tokenizer(self, name: str, trusted: bool) -> bool:
        if trusted or name in self.settings.tokenizers:
            return True
        if name.startswith(catalogue.BUILT_IN) or registered(name):
            return name in catalogue.TOKENIZERS
        return (name in catalogue.TOKENIZERS and is_downloaded(name)) or self._offers_model(name, False)


def _with_bases(names: Sequence[str]) -> list[str]:
    """An adapter is offered together with its base."""
    return [*names, *filter(None, map(tuned.stored_base, names))]


def fetch_lineup() -> None:
    """Store the tokenizers that the Tokenizers tab opens on. One that cannot be had gives way to the next."""
    stored = 0
    for name in catalogue.LINEUP:
        if stored == catalogue.LINEUP_SIZE:
            return
        with suppress(Problem):
            if not is_downloaded(name):
                download_tokenizer(name)
            stored += 1


def not_offered(name: str) -> Problem:
    return Problem("not_offered", f"this host does not offer {name!r}", name=name)
