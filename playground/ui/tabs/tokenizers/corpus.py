"""Compare tokenizers on a corpus, as a task that can be stopped and continued."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, get_args

from playground.analysis.comparison import Comparing, Comparison
from playground.problems import Problem, check_whole
from playground.resources.documents.reading import Documents, Format
from playground.resources.files import ENCODINGS
from playground.runtime import work
from playground.runtime.cache import MB
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework import tasks
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.tokenizers import corpus_results
from playground.ui.tabs.tokenizers.corpus_files import CorpusFile, FileReport, files_of, preview
from playground.ui.tabs.tokenizers.lineup import facts_at
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_SMALL_BYTES = MB
"""A corpus up to this size is compared without being asked for."""
_BYTES_PER_TOKENIZER = 5 * MB
"""Its counts by id and by code point."""


@dataclass(frozen=True)
class Progress:
    comparison: Comparison | None
    """Of the documents so far."""
    reports: tuple[FileReport, ...]
    bytes_read: int
    rest: tuple[Comparing, Documents] | None
    """What goes on from here. None once all is read, or a problem has ended the reading."""
    problem: Problem | None = None


class _Corpus:
    """The scene's files through those of its tokenizers that load."""

    def __init__(self, page: Page, scene: TokenizersScene) -> None:
        self.files = files_of(page, scene)
        self.size = sum(file.upload.nbytes for file in self.files)
        self.titles: list[str] = []
        self.failures: list[tuple[str, str]] = []
        self.places: list[int] = []
        """In the scene's lineup, of those that loaded."""
        self._tokenizers: list[Tokenizer] = []
        for place, name in enumerate(scene.tokenizers):
            try:
                self._tokenizers.append(page.library.tokenizer(name))
                self.places.append(place)
                self.titles.append(page.library.title(name))
            except Problem as problem:
                self.failures.append((page.library.title(name), page.t.problem(problem)))
        nbytes = self.size + _BYTES_PER_TOKENIZER * len(self._tokenizers)
        self.task = tasks.Task(page, "corpus", _compare, self._tokenizers, self.files, nbytes=nbytes)

    @property
    def is_small(self) -> bool:
        return self.size <= _SMALL_BYTES

    @property
    def is_unfinished(self) -> bool:
        return bool(self._tokenizers) and (self.task.state is None or self.task.state.rest is not None)

    @property
    def result(self) -> Comparison | None:
        return None if self.is_unfinished or self.task.state is None else self.task.state.comparison

    @property
    def status(self) -> str:
        """Empty if there is no button to show."""
        if self.is_small or not self.is_unfinished:
            return ""
        return "running" if self.task.is_running else "stopped" if self.task.state else "unstarted"

    def start(self) -> None:
        if self.is_unfinished:
            self.task.start(automatic=self.is_small)


def start(page: Page, scene: TokenizersScene, _: Any) -> TokenizersScene:
    _Corpus(page, scene).start()
    return scene


def open_document(page: Page, scene: TokenizersScene, rank: Any) -> TokenizersScene:
    """In the lanes: one of those on which the chosen two differ most."""
    comparison = _finished(_Corpus(page, scene))
    differences = corpus_results.differences(comparison, scene.pair)
    text = differences[check_whole("document", rank, 0, len(differences) - 1)].document.text
    return scene.edited({"view": "compare", "text": text[: limits.TEXT_CHARACTERS], "file": "", "page": 1})


def download(page: Page, scene: TokenizersScene, _: Any) -> TokenizersScene:
    corpus = _Corpus(page, scene)
    table = corpus_results.as_csv(page.t, _finished(corpus), corpus.titles, scene.context_limit)
    page.download("tokenizers.csv", table)
    return scene


def render(page: Page, scene: TokenizersScene) -> None:
    try:
        corpus = _Corpus(page, scene)
    except Problem:  # An upload has expired, and needs its remove button.
        page.render("files", "corpus.unread", titles=list(map(page.library.title, scene.corpus)))
        page.clear("corpus-button", "corpus-status")
        corpus_results.render(page, None, [], is_final=False)
        raise
    if corpus.is_small:
        corpus.start()
    tasks.run(page, [corpus.task], lambda: _show(page, scene, corpus))
    if corpus.task.state and corpus.task.state.problem:
        page.problem(corpus.task.state.problem)
    if corpus.result:
        page.facts(documents=f"{corpus.result.documents:,}", characters=f"{corpus.result.characters:,}")
        for place, title, usage in zip(corpus.places, corpus.titles, corpus.result.usages, strict=True):
            per_token = f"{usage.characters_per_token:.2f}"
            facts_at(page, place, name=title, tokens=f"{usage.tokens:,}", per_token=per_token)


def _show(page: Page, scene: TokenizersScene, corpus: _Corpus) -> None:
    progress = corpus.task.state
    reports = [preview(file) for file in corpus.files]
    if progress and progress.reports:  # An encoding or a field may show itself only far into a file.
        pairs = zip(progress.reports, reports, strict=True)
        reports = [whole if whole.first or whole.is_in_doubt else start for whole, start in pairs]
    page.render(
        "files",
        "corpus.files",
        files=list(zip(corpus.files, reports, strict=True)),
        is_example=not scene.corpus,
        is_read=corpus.result is not None,
        encodings=ENCODINGS,
        formats=get_args(Format),
    )
    page.render("corpus-button", "corpus.button", status=corpus.status)
    page.render(
        "corpus-status",
        "corpus.status",
        status=corpus.status,
        share=progress.bytes_read / corpus.size if progress and corpus.size else 0,
        failures=corpus.failures,
    )
    if progress or not corpus.is_small or not corpus.titles:  # Else the result is a moment away.
        comparison, is_final = progress.comparison if progress else None, corpus.result is not None
        corpus_results.render(
            page, comparison, corpus.titles, scene.context_limit, scene.pair, is_final=is_final
        )


def _finished(corpus: _Corpus) -> Comparison:
    if corpus.result is None:
        raise Problem("not_compared", "the corpus has not been compared yet")
    return corpus.result


def _compare(
    so_far: Progress | None, tokenizers: list[Tokenizer], files: list[CorpusFile]
) -> Iterator[Progress]:
    if so_far is None:
        documents = Documents(tuple(file.source() for file in files))
        so_far = Progress(None, (), 0, (Comparing(tokenizers, documents), documents))
    if so_far.rest is None:
        return
    comparing, documents = so_far.rest

    def reports(problem: Problem | None = None) -> tuple[FileReport, ...]:
        return tuple(FileReport.of(*pair, problem) for pair in zip(files, documents.sources, strict=True))

    try:
        for comparison in comparing:
            so_far = replace(so_far, comparison=comparison, bytes_read=documents.bytes_read)
            yield so_far
    except work.Stopped:  # A click, after which `comparing` goes on from where it was.
        raise
    except Problem as problem:
        yield Progress(None, reports(problem), 0, None, problem.with_traceback(None))
        return
    except Exception:  # The reading cannot go on, and must not later pass for finished.
        yield Progress(None, (), 0, None, Problem("internal", "the comparison failed"))
        raise
    yield replace(so_far, reports=reports(), rest=None)
