"""The Generate tab's scene, and the run that it stands for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from playground.generation.run import Run, prefetch_logits
from playground.runtime import work
from playground.ui.framework.library import Library
from playground.ui.framework.scene import Chosen, Name, Prompt, SamplerScene, text_of
from playground.ui.tabs.generate.presets import PRESETS

_BRANCHES = 12
_AT_ONCE = 32


class GenerateScene(SamplerScene):
    prompt: Prompt = ""
    chosen: Chosen = ()
    branches: tuple[Chosen, ...] = Field((), max_length=_BRANCHES)
    """Other paths tried from this prompt, oldest first."""
    seed_fixed: bool = False
    preset: Name = ""
    view: Literal["token", "character"] = "token"
    word: Annotated[str, text_of(100)] = ""
    """To look up."""
    tree_open: bool = False
    trace_open: bool = False
    guess_first: bool = False

    def follows(self, changed: Mapping[str, Any]) -> dict[str, Any]:
        follows: dict[str, Any] = {}
        if changed.keys() & {"prompt", "model"}:  # Ids mean nothing after another prompt or to another model.
            follows |= {"chosen": (), "branches": ()}
        if "seed" in changed:
            follows["seed_fixed"] = True
        if changed.keys() & {"temperature", "top_k", "top_p"}:
            follows["preset"] = ""
        if preset := PRESETS.get(str(changed.get("preset"))):
            follows |= preset.values
        return follows

    @property
    def has_run(self) -> bool:
        return bool(self.chosen or self.branches)

    @property
    def has_work(self) -> bool:
        return self.has_run

    def at(self, chosen: tuple[int, ...]) -> Self:
        """Move to `chosen`, keeping the path that is left as a branch."""
        paths = dict.fromkeys([*self.branches, self.chosen, chosen])
        ends = [p for p in paths if not any(len(other) > len(p) and other[: len(p)] == p for other in paths)]
        return self.but(chosen=chosen, branches=[path for path in ends if path != chosen][-_BRANCHES:])


def run_of(library: Library, scene: GenerateScene) -> Run:
    return library.start(scene.model, scene.prompt, scene.seed).choose(*scene.chosen)


def cut_to(run: Run, length: int) -> Run:
    """The run as it was after `length` generated tokens."""
    return replace(run, chosen=run.chosen[:length])


def choices(run: Run, first: int) -> Iterator[tuple[Run, int]]:
    """Each generated token from the `first` on, with the run that it was chosen in.

    A batch at a time and as bulk work: hundreds of logits would fill memory, and push other visitors' out.
    """
    for start in range(first, len(run.chosen), _AT_ONCE):
        ids = run.chosen[start : start + _AT_ONCE]
        runs = [cut_to(run, start + n) for n in range(len(ids))]
        with work.urgency(work.Urgency.BULK):
            prefetch_logits(runs)
        for choice in zip(runs, ids, strict=True):
            work.checkpoint()
            yield choice
