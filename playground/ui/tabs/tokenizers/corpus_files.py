"""The files of a corpus: adding and removing them, and how each is read."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import Any, NamedTuple

from playground.corpus import corpus
from playground.problems import Problem, check_whole
from playground.resources.documents.reading import Format, Options, Source
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene
from playground.ui.host import limits
from playground.ui.host.store import Item
from playground.ui.tabs.tokenizers.scene import TokenizersScene
from playground.ui.widgets.text_file import aozora_work, decoded

_EXCERPT = 80


class _Chosen(NamedTuple):
    """A file as the scene holds it. An empty field or encoding is guessed."""

    name: str
    field: str = ""
    encoding: str = ""


class _Choice(Scene):
    """What a click in a file's menu sends."""

    file: int
    value: Name


@dataclass(frozen=True)
class CorpusFile:
    title: str
    upload: Item
    options: Options
    strip_aozora: bool = False

    def aozora_work(self) -> str | None:
        """If it is a plain text from Aozora Bunko. A file too long to open as one text is no single work."""
        with suppress(Problem):
            return aozora_work(decoded(self.upload, limits.TEXT_CHARACTERS, self.options.encoding or "").text)
        return None

    def source(self) -> Source:
        if self.strip_aozora and (work := self.aozora_work()):
            return Source((self.title, work.encode()), replace(self.options, format="text", encoding="utf-8"))
        return Source((self.title, self.upload.value), self.options)


@dataclass(frozen=True)
class FileReport:
    """How a file was read, as far as it was."""

    format: Format
    encoding: str
    field: str | None
    fields: tuple[str, ...]
    documents: int
    skipped: int
    bad_rows: tuple[Problem, ...]
    excerpt: str = ""
    """The start of its first document."""
    is_aozora: bool = False

    @classmethod
    def of(cls, source: Source) -> "FileReport":
        fields, bad_rows = tuple(source.fields), tuple(source.bad_rows)
        return cls(
            source.format, source.encoding, source.field, fields, source.documents, source.skipped, bad_rows
        )


@cached(lambda report: 20_000)
def preview(file: CorpusFile) -> FileReport:
    """From the start of the file alone. What is wrong with it is said when all of it is read."""
    lenient = replace(file, options=replace(file.options, skip_bad_rows=True))
    source, excerpt = lenient.source(), ""
    with suppress(Problem):
        excerpt = next(iter(source)).text[:_EXCERPT]
    if file.strip_aozora:  # The format and the encoding are still those of the upload.
        return replace(preview(replace(file, strip_aozora=False)), excerpt=excerpt)
    is_aozora = source.format == "text" and file.aozora_work() is not None
    return replace(FileReport.of(source), skipped=0, bad_rows=(), excerpt=excerpt, is_aozora=is_aozora)


def files_of(page: Page, scene: TokenizersScene) -> list[CorpusFile]:
    """The visitor's, or else the built-in text in the page's language."""
    if scene.corpus:
        return [_file(page, scene, chosen) for chosen in _chosen(scene)]
    title, data = page.t("corpus.example"), corpus(page.t.language).encode()
    return [
        CorpusFile(title, Item("", "file", title, data, len(data), f"corpus.{page.t.language}"), Options())
    ]


def take_uploads(page: Page, scene: TokenizersScene) -> TokenizersScene:
    """A file of records that was opened as one text comes here too: its keys and escapes are not text."""
    added = [_Chosen(name) for name in scene.corpus_upload]
    if scene.file and _has_records(page, scene, opened := _Chosen(scene.file, encoding=scene.encoding)):
        added.append(opened)
        scene = scene.edited({"file": "", "view": "corpus"})
    if not added:
        return scene
    scene = scene.but(corpus_upload=())
    files, most = [*_chosen(scene), *added], limits.FILES_AT_ONCE
    if len(files) > most:
        page.problem(Problem("too_many_files", "the corpus has too many files", limit=most))
        return scene
    return _with(scene, files)


def remove(page: Page, scene: TokenizersScene, index: Any) -> TokenizersScene:
    files = _chosen(scene)
    del files[check_whole("file", index, 0, len(files) - 1)]
    return _with(scene, files)


def choose_field(page: Page, scene: TokenizersScene, value: Any) -> TokenizersScene:
    """In every file that has it, so that one click serves all the parts of a data set."""
    field = _Choice.checked(value).value
    return _with(
        scene,
        [
            chosen._replace(field=field) if field in preview(_file(page, scene, chosen)).fields else chosen
            for chosen in _chosen(scene)
        ],
    )


def choose_encoding(page: Page, scene: TokenizersScene, value: Any) -> TokenizersScene:
    choice, files = _Choice.checked(value), _chosen(scene)
    index = check_whole("file", choice.file, 0, len(files) - 1)
    files[index] = files[index]._replace(encoding=choice.value, field="")  # Its name may now read otherwise.
    _file(page, scene, files[index])  # It refuses an unknown encoding.
    return _with(scene, files)


def _has_records(page: Page, scene: TokenizersScene, chosen: _Chosen) -> bool:
    try:
        return preview(_file(page, scene, chosen)).format != "text"
    except Problem:  # Such as an expired upload, which the lanes will report.
        return False


def _file(page: Page, scene: TokenizersScene, chosen: _Chosen) -> CorpusFile:
    upload = page.library.own(chosen.name, "file")
    options = Options(
        field=chosen.field or None,
        encoding=chosen.encoding or None,
        unit=scene.unit,
        header=scene.header,
        skip_bad_rows=scene.skip_bad_rows,
    )
    file = CorpusFile(upload.title, upload, options)
    return replace(file, strip_aozora=scene.strip_aozora and preview(file).is_aozora)


def _chosen(scene: TokenizersScene) -> list[_Chosen]:
    fields, encodings = (chain(given, repeat("")) for given in (scene.corpus_fields, scene.corpus_encodings))
    return list(map(_Chosen, scene.corpus, fields, encodings))


def _with(scene: TokenizersScene, files: list[_Chosen]) -> TokenizersScene:
    return scene.but(
        corpus=[file.name for file in files],
        corpus_fields=[file.field for file in files],
        corpus_encodings=[file.encoding for file in files],
    )
