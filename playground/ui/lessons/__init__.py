"""Lessons are data: the course's TOML files, the host's, or a teacher's own. See `docs/teaching.md`."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

from playground.problems import Problem
from playground.resources.files import read_text
from playground.ui.framework.library import Library
from playground.ui.framework.texts import texts_in
from playground.ui.host.host import Host
from playground.ui.host.settings import Settings
from playground.ui.lessons.faults import faults_of
from playground.ui.lessons.format import Lesson, worded

__all__ = ["COURSE", "Lesson", "built_in", "check_hosted", "offered", "worded"]

COURSE = {
    "start": ("start",),
    "route": ("writing", "changes"),
    "questions": ("chat", "why", "making-up", "strawberry"),
    "course": ("ids", "japanese", "vocabulary", "prediction", "temperature", "cuts", "ngrams", "perplexity"),
}
"""The menu's groups, in order. Links name these lessons, so a name stays."""


@cache
def built_in() -> dict[str, Lesson]:
    """By name, in the order of the course."""
    folder = files(__name__) / "course"
    names = (name for group in COURSE.values() for name in group)
    return {name: Lesson.parse((folder / f"{name}.toml").read_text("utf-8")) for name in names}


@cache
def _hosted(path: str) -> Lesson:
    """A file that the host gave with `--lesson`. It is read once."""
    return Lesson.parse(read_text(path))


def offered(settings: Settings) -> dict[str, dict[str, Lesson]]:
    """The menu: each group's lessons, by name."""
    hosts = {_host_name(path): _hosted(path) for path in settings.lessons}
    course = {group: {name: built_in()[name] for name in names} for group, names in COURSE.items()}
    return {"host": hosts, **course} if hosts else course


def check_hosted(host: Host) -> Iterator[str]:
    """The faults of the host's lessons, as a student would meet them. Raises if one cannot be opened."""
    paths, t = host.settings.lessons, texts_in("en")
    library = Library(host, t, visitor="", trusted=not host.settings.public)
    for place, path in enumerate(paths):
        try:
            if _host_name(path) in map(_host_name, paths[:place]):
                raise Problem("bad_value", "another lesson file has this name", name="--lesson", value=path)
            lesson = _hosted(path)
        except (Problem, OSError) as cause:
            raise Problem("bad_value", f"--lesson {path}: {cause}", name="--lesson", value=path) from None
        yield from (f"--lesson {path}: {t.problem(fault)}" for fault in faults_of(library, lesson))


def _host_name(path: str) -> str:
    return f"host/{Path(path).stem}"
