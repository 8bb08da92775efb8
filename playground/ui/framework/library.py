"""The models, tokenizers and files that one visitor may use: the host's, and their own."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from cachetools.func import ttl_cache

from playground.api import Model
from playground.generation.run import Run
from playground.problems import Problem
from playground.resources import catalogue, hub
from playground.runtime import work
from playground.runtime.loader import Loading, wait_for_any
from playground.runtime.store import OWN, Item, Kind
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Tokens
from playground.ui.framework.cache import cached
from playground.ui.framework.texts import Texts
from playground.ui.host.host import Host, not_offered

T = TypeVar("T")


class Offer(NamedTuple):
    name: str
    title: str
    needs_download: bool = False
    nbytes: int = 0
    """Of a model that Ollama or LM Studio has."""


@dataclass
class Library:
    host: Host
    t: Texts
    visitor: str
    trusted: bool = False
    """The visitor is the host, at their own machine."""
    waiting: Callable[[Loading[Any] | None], None] = lambda loading: work.checkpoint()
    """Called now and then while something loads, and with None afterwards."""
    only: Collection[str] | None = None
    """When rendering for other people: the only ones of the visitor's own items that may be listed."""

    @property
    def is_host(self) -> bool:
        """What is rendered is for the host's eyes alone, so it may list their own models."""
        return self.trusted and self.only is None

    def model(self, name: str) -> Model:
        """Waits for it to load. An empty name is the host's default. What the host loads joins their list."""
        if name.startswith(OWN):
            model: Model = self.own(name, "model").value
            return model
        model = self._wait(lambda: self.host.model(name, trusted=self.trusted))
        if self.trusted and name:
            self.host.opened[name] = None
        return model

    def offered_model(self, name: str) -> Model:
        """`model`, but not even the host may name one that is not on offer."""
        if name and not name.startswith(OWN) and name not in (offer.name for offer in self.models()):
            raise not_offered(name)
        return self.model(name)

    def has_model(self, name: str) -> bool:
        """Whether `model` would return at once. If it is not loaded, this starts loading it."""
        try:
            if name.startswith(OWN):
                return bool(self.own(name, "model"))
            return self.host.model(name, trusted=self.trusted).ready
        except Problem:
            return False

    def start(self, model: str, prompt: str, seed: int) -> Run:
        predictor = self.model(model).predictor
        return Run(predictor, tokens_of(predictor.tokenizer, prompt), seed)

    def tokenizer(self, name: str) -> Tokenizer:
        if name.startswith(OWN):
            tokenizer: Tokenizer = self.own(name, "tokenizer").value
            return tokenizer
        return self._wait(lambda: self.host.tokenizer(name, trusted=self.trusted))

    def models(self, *chosen: str) -> list[Offer]:
        """Those that this visitor may choose, or has chosen."""
        offered = _offered_models(self.host, self.is_host, len(self.host.opened))
        sizes = self.host.own_models(self.is_host)
        return [
            offer._replace(needs_download=offered.get(offer.name, False), nbytes=sizes.get(offer.name, 0))
            for offer in self._offers(offered, "model", chosen)
        ]

    def tokenizers(self, *chosen: str) -> list[Offer]:
        return self._offers(_offered_tokenizers(self.host, self.is_host), "tokenizer", chosen)

    def title(self, name: str) -> str:
        """What to call a model, tokenizer or upload."""
        if name.startswith(OWN):
            return next((item.title for item in self.owned() if item.name == name), self.t("page.expired"))
        name = name or self.host.default_model
        return self.t.texts.get(f"title.{name}") or catalogue.title(name)

    def keep(self, kind: Kind, title: str, value: object, nbytes: int, identity: str = "") -> str:
        """Hold something for this visitor alone. Returns the name that a scene can refer to it by."""
        return self.host.store.keep(self.visitor, kind, title, value, nbytes, identity).name

    def own(self, name: str, kind: Kind) -> Item:
        return self.host.store.get(self.visitor, name, kind)

    def owned(self, kind: Kind | None = None) -> list[Item]:
        items = self.host.store.of(self.visitor, kind)
        return [item for item in items if self.only is None or item.name in self.only]

    def _offers(self, offered: Iterable[str], kind: Kind, chosen: Iterable[str]) -> list[Offer]:
        own = sorted(item.name for item in self.owned(kind))
        return [Offer(name, self.title(name)) for name in dict.fromkeys([*offered, *own, *chosen])]

    def _wait(self, start: Callable[[], Loading[T]]) -> T:
        waited = False
        try:
            while True:
                loading = start()
                if not (loading.ready or wait_for_any([loading], 0.25 if waited else 0.05)):
                    waited = True
                    self.waiting(loading)
                elif loading.ready or start() is loading:  # A default that failed gives way to the next.
                    return loading.result.result()
        finally:
            if waited:
                self.waiting(None)


@cached(lambda tokens: tokens.nbytes)
def tokens_of(tokenizer: Tokenizer, text: str) -> Tokens:
    return tokenizer.tokenize(text).compact()


# These two look at the disk, which is too slow to do at every move of a slider.
@ttl_cache(ttl=2)
def _offered_models(host: Host, trusted: bool, opened: int) -> dict[str, bool]:
    """Each with whether it has yet to be downloaded. `opened` renews the cache when the host adds one."""
    return {
        name: bool((entry := catalogue.MODELS.get(name)) and entry.megabytes and not hub.has_weights(name))
        for name in host.models(trusted=trusted)
    }


@ttl_cache(ttl=2)
def _offered_tokenizers(host: Host, trusted: bool) -> list[str]:
    return host.tokenizers(trusted=trusted)
