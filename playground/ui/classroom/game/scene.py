"""The game's scene.

The teacher's browser holds this scene, as it holds any tab's, so a game outlives the server.
Only the guesses of the round that is open are on the server, in `live/room.py`.
"""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from playground.generation.run import Run
from playground.ui.classroom.game import tally
from playground.ui.classroom.game.tally import Entry
from playground.ui.framework.library import Library
from playground.ui.framework.scene import ModelScene, Name, Prompt, Seed, Work, text_of
from playground.ui.host import limits
from playground.ui.widgets.guesses import wording

Guess = Annotated[str, Field(min_length=1), text_of(limits.GUESS_CHARACTERS)]
Students = Annotated[int, Field(ge=1, le=limits.CLASS_STUDENTS)]


class Round(NamedTuple):
    after: Annotated[int, Field(ge=0)]
    """How many characters of the sentence the class had seen."""
    counts: Annotated[tuple[tuple[Guess, Students], ...], Field(max_length=limits.CLASS_STUDENTS)]
    actual: Prompt
    """The word that came next in the teacher's text, if there is one."""

    @property
    def tally(self) -> list[Entry]:
        entries = [Entry(*pair) for pair in self.counts]
        return tally.credit(entries, self.actual) if self.actual else entries


Rounds = Annotated[tuple[Round, ...], Field(max_length=limits.GAME_ROUNDS)]


class Game(NamedTuple):
    """What the tally needs of a game."""

    model: Name
    sentence: Prompt
    rounds: Rounds


class GameScene(ModelScene):
    phase: Literal["preparing", "asking", "revealed", "finished", "covered"] = "preparing"
    """`covered` is no part of a game: it is what students see while Guess first covers a prediction."""
    opening: Prompt = ""
    secret: Annotated[str, text_of(limits.SMALL_TEXT_CHARACTERS)] = ""
    """How the teacher's text goes on. Without one, the class writes its own."""
    choices: Annotated[str, text_of(limits.NAME_CHARACTERS)] = ""
    """Words to tap, separated by spaces or commas."""
    sentence: Prompt = ""
    """The opening, and all that the rounds have added."""
    rounds: Annotated[Rounds, Work.GAME] = ()
    """Those that have been revealed."""
    earlier: tuple[Game, ...] = Field((), max_length=limits.CLASS_GAMES)
    """The class's games before this one."""
    question: Annotated[Seed, Work.GAME] = 0
    """Names the round, so that a late guess cannot land in the next. It seeds the draw. 0 between games."""

    @property
    def uses_model(self) -> bool:
        return self.phase not in ("asking", "covered")

    @property
    def has_run(self) -> bool:
        return self.phase != "preparing"

    @property
    def revealed(self) -> Round | None:
        """The round on show. One with no guess and no word of the text's is not among `rounds`."""
        if self.phase != "revealed":
            return None
        is_kept = self.rounds and self.rounds[-1].after == len(self.sentence)
        return self.rounds[-1] if is_kept else Round(len(self.sentence), (), "")

    @property
    def games(self) -> tuple[Game, ...]:
        """All that have a revealed round."""
        return (*self.earlier, Game(self.model, self.sentence, self.rounds)) if self.rounds else self.earlier

    @property
    def words_to_tap(self) -> list[str]:
        words = dict.fromkeys(map(wording.tidy, re.split(r"[\s,、，]+", self.choices)))
        return [word for word in words if 0 < len(word) <= limits.GUESS_CHARACTERS]

    @property
    def coming(self) -> wording.Piece:
        """The first piece of the secret that has not been revealed."""
        pieces = wording.cut(self.secret, self.opening)
        return pieces[min(len(self.rounds), len(pieces) - 1)]

    def shown_fields(self) -> set[str]:
        """To students. The teacher's own page also shows a question while it is prepared."""
        if self.phase == "preparing":
            return set()
        asked = {"choices"} if self.phase == "asking" else set()
        return super().shown_fields() | {"phase", "opening", "sentence", "rounds"} | asked


def run_after(library: Library, game: GameScene | Game, characters: int | None = None) -> Run:
    """A space at the end belongs to the next token, so the model is not given it."""
    return library.start(game.model, game.sentence[:characters].rstrip(" "), 0)
