"""The files of a corpus: adding and removing them, and how each is read."""

import io
import re
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, cast

from playground.corpus import passages
from playground.problems import Problem, check_whole
from playground.resources.documents.reading import (
    FIRST_DOCUMENTS,
    Document,
    Format,
    Options,
    Source,
    format_by_name,
)
from playground.resources.files import is_gzip, readings, too_large, unpacked
from playground.runtime.cache import MB
from playground.runtime.store import Item
from playground.ui.framework.cache import cached
from playground.ui.framework.page import Page
from playground.ui.framework.scene import Name, Scene
from playground.ui.host import limits
from playground.ui.tabs.tokenizers.scene import TokenizersScene

_PREVIEW_BYTES = 2 * MB


class _Chosen(NamedTuple):
    """A file as the scene holds it. An empty field or encoding is guessed, and a format goes by the name."""

    name: str
    field: str = ""
    encoding: str = ""
    format: str = ""


class _Choice(Scene):
    """What a click in a file's menu sends."""

    file: int
    value: Name


@dataclass(frozen=True)
class CorpusFile:
    title: str
    upload: Item
    options: Options

    def source(self, most_bytes: int | None = None) -> Source:
        return Source((self.title, self.upload.value[:most_bytes]), self.options)


@dataclass(frozen=True)
class FileReport:
    """How a file was read, as far as it was."""

    format: Format
    encoding: str
    field: str | None
    fields: tuple[str, ...]
    first: tuple[Document, ...]
    documents: int
    skipped: int
    bad_rows: tuple[Problem, ...]
    is_aozora: bool
    is_in_doubt: bool
    readings: dict[str, str]

    @classmethod
    def of(cls, file: CorpusFile, source: Source, problem: Problem | None = None) -> "FileReport":
        """`problem` ended the reading, in this file or another."""
        own = [problem] if problem and problem.values.get("file") == source.name else []
        # Below a title, the first row that is too wide may be the header.
        below = [cast(list[str], each.values.get("names", [])) for each in [*source.bad_rows, *own]]
        return cls(
            source.format,
            source.encoding,
            source.field,
            tuple(dict.fromkeys([*source.fields, *(below[0] if below and len(source.fields) < 2 else ())])),
            tuple(source.first),
            source.documents,
            source.skipped,
            tuple(source.bad_rows),
            source.is_aozora,
            any(each.code == "doubtful_encoding" for each in own),
            readings(file.upload.value),
        )


@cached(lambda report: 100_000)
def preview(file: CorpusFile) -> FileReport:
    """From the start of the file alone. What is wrong with it is said when all of it is read."""
    source = file.source(_PREVIEW_BYTES)
    try:
        list(islice(source, FIRST_DOCUMENTS))
    except Problem as problem:
        return FileReport.of(file, source, problem)
    return FileReport.of(file, source)


def files_of(page: Page, scene: TokenizersScene) -> list[CorpusFile]:
    """The visitor's, or else a passage that no built-in tokenizer has learned from, a sentence a line."""
    if scene.corpus:
        return [_file(page, scene, chosen) for chosen in _chosen(scene)]
    title, language = page.t("corpus.example"), page.t.language
    data = re.sub("([.。]) ?", r"\1\n", passages()[language].text).encode()
    return [CorpusFile(title, Item("", "file", title, data, len(data), f"passage.{language}"), Options())]


def take_uploads(page: Page, scene: TokenizersScene) -> TokenizersScene:
    """A file of records that was opened as one text comes here too: its keys and escapes are not text."""
    added = [_Chosen(name) for name in scene.corpus_upload]
    if scene.file and format_by_name(page.library.title(scene.file)) not in (None, "text"):
        added.append(_Chosen(scene.file, encoding=scene.encoding))
        scene = scene.edited({"file": "", "view": "corpus"})
    if not added:
        return scene
    scene = scene.but(corpus_upload=())
    try:
        if len(scene.corpus) + len(added) > (most := limits.FILES_AT_ONCE):
            raise Problem("too_many_files", "the corpus has too many files", limit=most)
        added = [chosen._replace(name=_without_gzip(page, chosen.name)) for chosen in added]
    except Problem as problem:
        page.problem(problem)
        return scene
    return _with(scene, [*_chosen(scene), *added])


def remove(page: Page, scene: TokenizersScene, index: Any) -> TokenizersScene:
    files = _chosen(scene)
    del files[check_whole("file", index, 0, len(files) - 1)]
    return _with(scene, files)


def choose_field(page: Page, scene: TokenizersScene, value: Any) -> TokenizersScene:
    """Also in every other file that has it, so that one click serves all the parts of a data set."""
    choice, files = _Choice.checked(value), _chosen(scene)
    for index, chosen in enumerate(files):
        if index == choice.file or choice.value in preview(_file(page, scene, chosen)).fields:
            files[index] = chosen._replace(field=choice.value)
    return _with(scene, files)


def choose(what: str, page: Page, scene: TokenizersScene, value: Any) -> TokenizersScene:
    """A file's encoding or format. Its fields may then have other names."""
    choice, files = _Choice.checked(value), _chosen(scene)
    index = check_whole("file", choice.file, 0, len(files) - 1)
    files[index] = files[index]._replace(**{what: choice.value, "field": ""})
    _file(page, scene, files[index])  # It refuses an unknown one.
    return _with(scene, files)


def _without_gzip(page: Page, name: str) -> str:
    """Unpacked at once, a file is held to the limits of one that was never packed."""
    upload = page.library.own(name, "file")
    if not is_gzip(upload.title):
        return name
    with unpacked(io.BytesIO(upload.value), upload.title) as file:
        data = file.read(limits.FILE_BYTES + 1)
    if len(data) > limits.FILE_BYTES:
        raise too_large(upload.title[:-3], limits.FILE_BYTES)
    return page.library.keep("file", upload.title[:-3], data, len(data), f"{upload.identity} unpacked")


def _file(page: Page, scene: TokenizersScene, chosen: _Chosen) -> CorpusFile:
    upload = page.library.own(chosen.name, "file")
    options = Options(
        field=chosen.field or None,
        format=cast(Format, chosen.format) or None,
        encoding=chosen.encoding or None,
        unit=scene.unit,
        header=scene.header,
        skip_bad_rows=scene.skip_bad_rows,
        strip_aozora=scene.strip_aozora,
        all_fields=True,
    )
    return CorpusFile(upload.title, upload, options)


def _chosen(scene: TokenizersScene) -> list[_Chosen]:
    choices = scene.corpus_fields, scene.corpus_encodings, scene.corpus_formats
    return list(map(_Chosen, scene.corpus, *(chain(given, repeat("")) for given in choices)))


def _with(scene: TokenizersScene, files: list[_Chosen]) -> TokenizersScene:
    return scene.but(
        corpus=[file.name for file in files],
        corpus_fields=[file.field for file in files],
        corpus_encodings=[file.encoding for file in files],
        corpus_formats=[file.format for file in files],
    )
