"""Compare tokenizers on a corpus, as a job that can be stopped and carried on."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from playground.analysis.comparison import Comparing, Comparison
from playground.problems import Problem, check_whole
from playground.resources.catalogue import BUILT_IN
from playground.resources.documents.reading import Documents
from playground.resources.files import ENCODINGS
from playground.runtime import work
from playground.runtime.cache import MB
from playground.runtime.lines import Line
from playground.tokens.built_in.plain import Bytes, Characters
from playground.tokens.tokenizer import Tokenizer
from playground.ui.framework import jobs
from playground.ui.framework.jobs import Job
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.tokenizers import corpus_results
from playground.ui.tabs.tokenizers.corpus_files import CorpusFile, FileReport, files_of, preview
from playground.ui.tabs.tokenizers.lineup import as_loaded, facts_at
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_SMALL_BYTES = MB
"""A corpus up to this size is compared without being asked for, and waits for no turn."""
_BYTES_PER_TOKENIZER = 5 * MB
"""Its counts by id and by code point."""
_BAD_ROWS = (
    "bad_json",
    "bad_quotes",
    "too_many_cells",
    "row_without_text",
    "row_with_surrogate",
    "document_too_long",
)
_LINE = Line(limits.CORPORA_AT_ONCE)


@dataclass(frozen=True)
class Progress:
    comparison: Comparison | None
    """Of the documents so far."""
    reports: tuple[FileReport, ...]
    bytes_read: int
    rest: tuple[Comparing, Documents] | None
    """What goes on from here. None once all is read, or a problem has ended the reading."""
    problem: Problem | None = None


class _CorpusTask:
    """The scene's files through those of its tokenizers that load."""

    def __init__(self, page: Page, scene: TokenizersScene) -> None:
        self.files = files_of(page, scene)
        self.size = sum(file.upload.nbytes for file in self.files)
        self.titles: list[str] = []
        self.failures: list[tuple[str, Problem]] = []
        self.places: list[int] = []
        """In the scene's lineup, of those that loaded."""
        self._tokenizers: list[Tokenizer] = []
        outcomes = {}
        for place, outcome in as_loaded(page, scene.tokenizers):
            outcomes[place] = outcome
            if outcome is None:
                page.progress(page.t("page.loading", name=page.library.title(scene.tokenizers[place])))
        page.progress("")
        for place, outcome in sorted(outcomes.items()):
            title = page.library.title(scene.tokenizers[place])
            if isinstance(outcome, Tokenizer):
                self.places.append(place)
                self.titles.append(title)
                self._tokenizers.append(outcome)
            elif outcome:
                self.failures.append((title, outcome))
        self.job = Job(page, "corpus", _compare, self._tokenizers, self.files)

    @property
    def is_small(self) -> bool:
        return self.size <= _SMALL_BYTES

    @property
    def any_learned_from_the_example(self) -> bool:
        return any(
            tokenizer.name.startswith(BUILT_IN) and not isinstance(tokenizer, Bytes | Characters)
            for tokenizer in self._tokenizers
        )

    @property
    def is_unfinished(self) -> bool:
        return bool(self._tokenizers) and (self.job.state is None or self.job.state.rest is not None)

    @property
    def result(self) -> Comparison | None:
        return None if self.is_unfinished or self.job.state is None else self.job.state.comparison

    def ask(self) -> None:
        if self.is_unfinished:
            self.job.ask(self.size + _BYTES_PER_TOKENIZER * len(self._tokenizers))


def start(page: Page, scene: TokenizersScene, _: Any) -> TokenizersScene:
    _CorpusTask(page, scene).ask()
    return scene


def stop(page: Page, scene: TokenizersScene, _: Any) -> TokenizersScene:
    _CorpusTask(page, scene).job.drop()
    return scene


def open_document(page: Page, scene: TokenizersScene, rank: Any) -> TokenizersScene:
    """In the lanes: one of those on which the chosen two differ most."""
    comparison = _finished(_CorpusTask(page, scene))
    differences = corpus_results.differences(comparison, scene.pair)
    text = differences[check_whole("document", rank, 0, len(differences) - 1)].document.text
    return scene.edited({"view": "compare", "text": text[: limits.TEXT_CHARACTERS], "file": "", "page": 1})


def download(page: Page, scene: TokenizersScene, _: Any) -> TokenizersScene:
    task = _CorpusTask(page, scene)
    table = corpus_results.as_csv(page.t, _finished(task), task.titles, scene.context_limit)
    page.download("tokenizers.csv", table)
    return scene


def render(page: Page, scene: TokenizersScene) -> None:
    try:
        task = _CorpusTask(page, scene)
    except Problem:  # An upload has expired, and needs its remove button.
        page.render("files", "corpus.unread", titles=list(map(page.library.title, scene.corpus)))
        for slot in ("corpus-button", "corpus-status"):
            page.html(slot, Markup())
        page.flags(compared=False)
        corpus_results.render(page, None, [], is_final=False)
        raise
    if task.is_small:
        task.ask()
    _show(page, scene, task)
    jobs.run(page, [task.job], lambda: _show(page, scene, task), None if task.is_small else _LINE)
    _show(page, scene, task)
    if task.job.state and task.job.state.problem:
        page.problem(task.job.state.problem)
    if task.result:
        page.facts(documents=f"{task.result.documents:,}", characters=f"{task.result.characters:,}")
        for place, title, usage in zip(task.places, task.titles, task.result.usages, strict=True):
            per_token = f"{usage.characters_per_token:.2f}"
            facts_at(page, place, name=title, tokens=f"{usage.tokens:,}", per_token=per_token)


def _show(page: Page, scene: TokenizersScene, task: _CorpusTask) -> None:
    progress = task.job.state
    reports = [preview(file) for file in task.files]
    if progress and task.result:  # An encoding may show itself only far into a file.
        for n, (file, whole, start) in enumerate(zip(task.files, progress.reports, reports, strict=True)):
            encoding = start.encoding if file.strip_aozora else whole.encoding
            reports[n] = replace(whole, encoding=encoding, excerpt=start.excerpt, is_aozora=start.is_aozora)
    page.render(
        "files",
        "corpus.files",
        files=list(zip(task.files, reports, strict=True)),
        is_example=not scene.corpus,
        any_learned_from_it=task.any_learned_from_the_example,
        is_read=task.result is not None,
        has_bad_row=bool(progress and progress.problem and progress.problem.code in _BAD_ROWS),
        encodings=ENCODINGS,
    )
    page.render("corpus-button", "corpus.button", status=_status(task))
    page.render(
        "corpus-status",
        "corpus.status",
        status=_status(task),
        share=progress.bytes_read / task.size if progress and task.size else 0,
        failures=[(title, page.t.problem(problem)) for title, problem in task.failures],
    )
    if progress or not task.is_small or not task.titles:  # Else the result is a moment away.
        comparison = progress.comparison if progress else None
        is_final = task.result is not None
        page.flags(compared=is_final)
        corpus_results.render(
            page, comparison, task.titles, scene.context_limit, scene.pair, is_final=is_final
        )


def _status(task: _CorpusTask) -> str:
    if task.is_small or not task.is_unfinished:
        return ""
    if task.job.is_asked:
        return "running"
    return "stopped" if task.job.state else "unstarted"


def _finished(task: _CorpusTask) -> Comparison:
    if task.result is None:
        raise Problem("not_compared", "the corpus has not been compared yet")
    return task.result


def _compare(
    so_far: Progress | None, tokenizers: list[Tokenizer], files: list[CorpusFile]
) -> Iterator[Progress]:
    if so_far is None:
        documents = Documents(tuple(file.source() for file in files))
        so_far = Progress(None, (), 0, (Comparing(tokenizers, documents), documents))
    if so_far.rest is None:
        return
    comparing, documents = so_far.rest
    try:
        for comparison in comparing:
            so_far = replace(so_far, comparison=comparison, bytes_read=documents.bytes_read)
            yield so_far
    except work.Stopped:  # A click, after which `comparing` goes on from where it was.
        raise
    except Problem as problem:
        yield Progress(None, (), 0, None, problem.with_traceback(None))
        return
    except Exception:  # The reading cannot go on, and must not later pass for finished.
        yield Progress(None, (), 0, None, Problem("internal", "the comparison failed"))
        raise
    yield replace(so_far, reports=tuple(map(FileReport.of, documents.sources)), rest=None)
