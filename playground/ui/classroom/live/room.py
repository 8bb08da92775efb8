"""The classes that are open: what each teacher shows, who is there, and the guesses of the open round.

They are held in memory only. Only the server's event loop touches them, so they need no lock.
"""

import asyncio
import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from playground.problems import Problem, check_text
from playground.runtime.waiting import Signal
from playground.ui.classroom.game import tally
from playground.ui.classroom.game.scene import GameScene
from playground.ui.classroom.game.tally import Entry
from playground.ui.framework.scene import Name, Prompt, Scene
from playground.ui.host import limits
from playground.ui.lessons.format import TAB_NAMED
from playground.ui.lessons.panel import LessonScene
from playground.ui.widgets.guesses import wording

_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
"""Without 0, 1, I, L and O, which are mistaken for each other."""
_CODE_LENGTH = 6
_ABSENT_SECONDS = 2 * limits.WATCH_SECONDS
"""A page that is awake asks again well within this."""
_AWAY_SECONDS = 5
"""The teacher's page reloads within this."""


def code_of(key: str) -> str:
    """A class's code comes from its teacher's key, so a server that has forgotten the class can check it."""
    digest = hashlib.sha256(key.encode()).digest()
    return "".join(_CODE_LETTERS[byte % len(_CODE_LETTERS)] for byte in digest[:_CODE_LENGTH])


class View(NamedTuple):
    tab: str
    scene: Scene
    lesson: LessonScene | None


class Shown(Scene):
    """What is on the teacher's page."""

    tab: Name = "game"
    scene: dict[str, Any] | None = None
    lesson: LessonScene | None = None
    game: GameScene = GameScene.checked({})
    covered: Prompt | None = None
    """The sentence, while Guess first covers its prediction."""

    @property
    def question(self) -> int | None:
        return self.game.question if self.game.phase == "asking" else None

    def for_students(self) -> View:
        """While a question is open they get nothing else, wherever the teacher looks."""
        if self.tab == "game" or self.question is not None:
            return View("game", self.game, None)
        if self.covered is not None:
            sentence = GameScene.checked(
                {"phase": "covered", "opening": self.covered, "sentence": self.covered}
            )
            return View("game", sentence, self.lesson)
        if self.tab not in TAB_NAMED:
            raise Problem("bad_value", "there is no such tab", name="tab", value=self.tab)
        return View(self.tab, TAB_NAMED[self.tab].scene.checked(self.scene or {}), self.lesson)


@dataclass
class Room:
    key: str
    teacher: str
    """The visitor whose uploads and trained models the class is shown."""
    shown: Shown = field(default_factory=Shown)
    view: View = field(default_factory=Shown().for_students)
    guesses: dict[str, str] = field(default_factory=dict)
    """By visitor. They stay until the next question, so that a student can be told of a hidden one."""
    hidden: set[str] = field(default_factory=set)
    """Keys of guesses. They stay hidden in later rounds."""
    is_closed: bool = False
    """The open round takes no more guesses."""
    has_ended: bool = False
    is_teacher_away: bool = False
    teacher_requests: int = 0
    """Those that are waiting for news."""
    away_timer: asyncio.TimerHandle | None = None
    students: dict[str, float] = field(default_factory=dict)
    """When each visitor was last heard from."""
    renderings: dict[Any, Any] = field(default_factory=dict)
    """Of what is shown, one for each language and kind of display."""
    for_students: Signal = field(default_factory=Signal)
    for_teacher: Signal = field(default_factory=Signal)

    def show(self, shown: Shown) -> None:
        self.view = shown.for_students()  # Here, so that the teacher alone is told of a faulty scene.
        if shown.question not in (None, self.shown.question):
            self.guesses, self.is_closed = {}, False
        self.shown, self.renderings = shown, {}
        self.for_students.send()
        self.for_teacher.send()

    @contextmanager
    def attended_by_teacher(self) -> Iterator[None]:
        """An open page always has a request waiting, but for a moment between two."""
        if self.away_timer:
            self.away_timer.cancel()
        self._set_away(False)
        self.teacher_requests += 1
        try:
            yield
        finally:
            self.teacher_requests -= 1
            if not self.teacher_requests:
                loop = asyncio.get_running_loop()
                self.away_timer = loop.call_later(_AWAY_SECONDS, self._set_away, True)

    def _set_away(self, is_away: bool) -> None:
        if is_away != self.is_teacher_away:
            self.is_teacher_away = is_away
            self.for_students.send()

    def attend(self, visitor: str) -> None:
        if visitor not in self.students:
            if self.present() >= limits.CLASS_STUDENTS:
                raise _full()
            self.for_teacher.send()
        self.students[visitor] = time.monotonic()

    def leave(self, visitor: str) -> None:
        self.students.pop(visitor, None)
        self.for_teacher.send()

    def present(self) -> int:
        since = time.monotonic() - _ABSENT_SECONDS
        self.students = {visitor: heard for visitor, heard in self.students.items() if heard > since}
        return len(self.students)

    def guess(self, visitor: str, question: int, text: str) -> str:
        """Replaces the visitor's earlier guess. Returns it as it is counted."""
        if question != self.shown.question or self.is_closed:
            raise Problem("round_over", "this round takes no more guesses")
        check_text(text)
        guess = wording.tidy(text)
        if not wording.key_of(guess) or len(guess) > limits.GUESS_CHARACTERS:
            raise Problem("bad_guess", "the guess is empty or too long", limit=limits.GUESS_CHARACTERS)
        if visitor not in self.guesses and len(self.guesses) >= limits.CLASS_STUDENTS:
            raise _full()
        self.attend(visitor)
        self.guesses[visitor] = guess
        self.for_teacher.send()
        return guess

    def hide(self, guess: str, is_hidden: bool) -> None:
        if not is_hidden:
            self.hidden.discard(wording.key_of(guess))
        elif len(self.hidden) < limits.HIDDEN_GUESSES:
            self.hidden.add(wording.key_of(guess))
        else:
            raise Problem("too_many_hidden", "too many guesses are hidden", limit=limits.HIDDEN_GUESSES)
        self.for_students.send()
        self.for_teacher.send()

    def is_hidden(self, guess: str) -> bool:
        return wording.key_of(guess) in self.hidden

    def is_left_out(self, visitor: str) -> bool:
        """Of the tally on show. A student who was told before the reveal could try another spelling."""
        is_revealed = self.shown.game.phase == "revealed"
        return is_revealed and visitor in self.guesses and self.is_hidden(self.guesses[visitor])

    def close_round(self) -> list[Entry]:
        """The tally that the room may see."""
        self.is_closed = True
        return tally.count(guess for guess in self.guesses.values() if not self.is_hidden(guess))

    def end(self) -> None:
        self.has_ended, self.guesses, self.hidden = True, {}, set()
        self.show(Shown())


class Rooms:
    def __init__(self) -> None:
        self._rooms: dict[str, Room] = {}
        self._timers: dict[str, asyncio.TimerHandle] = {}
        """Each ends a class whose teacher has gone."""

    def __contains__(self, code: str) -> bool:
        return code in self._rooms

    def find(self, code: str) -> Room:
        if code not in self._rooms:
            raise Problem("class_unknown", "no class has this code", code=code)
        return self._rooms[code]

    def steer(self, code: str, key: str) -> Room:
        """The class, for its teacher alone."""
        room = self.find(code)
        if not secrets.compare_digest(key, room.key):
            raise _not_teacher()
        if timer := self._timers.get(code):
            timer.cancel()
        self._timers[code] = asyncio.get_running_loop().call_later(limits.CLASS_IDLE_SECONDS, self.end, code)
        return room

    def open(self, code: str, key: str, teacher: str) -> Room:
        if code_of(key) != code:
            raise _not_teacher()
        own = sum(room.teacher == teacher for room in self._rooms.values())
        if len(self._rooms) >= limits.CLASSES or own >= limits.CLASSES_PER_VISITOR:
            raise Problem(
                "too_many_classes", "too many classes", limit=limits.CLASSES, own=limits.CLASSES_PER_VISITOR
            )
        self._rooms[code] = Room(key, teacher)
        return self.steer(code, key)

    def end(self, code: str) -> None:
        self._timers.pop(code).cancel()
        self._rooms.pop(code).end()


def _full() -> Problem:
    return Problem("class_full", "the class is full", limit=limits.CLASS_STUDENTS)


def _not_teacher() -> Problem:
    return Problem("not_teacher", "only the teacher's browser may do this")
