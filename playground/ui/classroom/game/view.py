"""Render the game, alike for the projector and the phones. The model is not asked until the reveal."""

from typing import Any, NamedTuple

from markupsafe import Markup

from playground.generation.run import Run
from playground.runtime import work
from playground.ui.classroom.game import tally
from playground.ui.classroom.game.scene import Game, GameScene, Round, run_after
from playground.ui.classroom.game.tally import Entry
from playground.ui.framework.formats import decimals, percent
from playground.ui.framework.page import Page
from playground.ui.widgets.candidates import describe_in_words, find_completions_of, known_completions
from playground.ui.widgets.explanations import spoken
from playground.ui.widgets.export import csv_bytes
from playground.ui.widgets.guesses.weighing import Weighed, weigh, weigh_as_read
from playground.ui.widgets.guesses.wording import key_of
from playground.ui.widgets.pickers import model_picker

_ROWS = 7
_SHOWN_CHARACTERS = 160
"""Of the end of the sentence."""
_COLUMNS = (
    *("game", "round", "text_before", "guess", "students", "class_share"),
    *("model_spelling", "model_tokens", "model_probability", "actual_word"),
)


class Row(NamedTuple):
    entry: Entry
    share: float
    model: Weighed
    is_actual: bool

    @property
    def word(self) -> str:
        """As the model would write it. A guess in kana stays, with the word that it counts for."""
        guess, spelling = self.entry.guess, self.model.spelling.strip()
        return spelling if self.is_actual or key_of(guess) == key_of(spelling) else f"{guess}（{spelling}）"


class Surprise(NamedTuple):
    word: str
    class_bits: float
    model_bits: float


def render(page: Page, scene: GameScene) -> None:
    last = scene.rounds[-1] if scene.rounds else None
    revealed = scene.revealed
    model_picker(page, "models", scene.model)
    page.flags(has_rounds=bool(scene.games))
    _render_sentence(page, scene, revealed)
    page.render("choices", "game.choices", words=scene.words_to_tap if scene.phase == "asking" else [])
    page.render("go_on", "game.go_on", played=revealed)
    page.html("reveal", _reveal(page, scene, revealed) if revealed else Markup())
    is_scored = last and last.actual and scene.phase in ("revealed", "finished")
    page.html("surprise", _surprise(page, scene) if is_scored else Markup())
    if revealed and last:
        with page.spare_time():  # While the class talks, so that the download has nothing left to compute.
            _lines(page, scene.games[-1])


def download(page: Page, scene: GameScene, _: Any) -> GameScene:
    with work.urgency(work.Urgency.BULK):
        lines = [(number, *line) for number, game in enumerate(scene.games, 1) for line in _lines(page, game)]
    page.download("guesses.csv", csv_bytes(_COLUMNS, lines))
    return scene


def _lines(page: Page, game: Game) -> list[tuple[Any, ...]]:
    lines = []
    for number, played in enumerate(game.rounds, 1):
        run = run_after(page.library, game, played.after)
        for entry, share, model, _is_actual in _rows(run, played, len(played.counts)):
            figures = (share, model.spelling, model.tokens, model.probability)
            lines.append((number, run.text[-_SHOWN_CHARACTERS:], *entry, *figures, played.actual))
    return lines


def _render_sentence(page: Page, scene: GameScene, revealed: Round | None) -> None:
    first = max(0, len(scene.sentence) - _SHOWN_CHARACTERS)
    added = max(first, len(scene.opening))
    previous = scene.rounds[-1] if scene.phase == "asking" and scene.rounds else None
    drawn = scene.sentence[previous.after :].strip() if previous and not previous.actual else ""
    page.render(
        "sentence",
        "game.sentence",
        opening=("…" if first else "") + scene.sentence[first:added],
        added=scene.sentence[added:],
        actual=revealed.actual if revealed else "",
        is_finished=scene.phase == "finished",
        drawn=previous and drawn and Entry(drawn, tally.students_for(previous.tally, drawn)),
        answers=tally.total(previous.tally) if previous else 0,
    )


def _rows(run: Run, played: Round, most: int) -> list[Row]:
    """The commonest guesses, and the text's own word even if nobody chose it."""
    counted = played.tally
    entries, answers = counted[:most], tally.total(counted)
    right = tally.right_for(counted, played.actual) or [Entry(played.actual, 0)]
    if played.actual and right[0] not in entries:
        entries.append(right[0])
    is_actual = [entry in right for entry in entries]
    others = iter(weigh_as_read(run, [entry.guess for entry in entries if entry not in right]))
    weighed = [weigh(run, [played.actual])[0] if is_it else next(others) for is_it in is_actual]
    shares = [entry.students / answers if answers else 0 for entry in entries]
    return list(map(Row, entries, shares, weighed, is_actual))


def _reveal(page: Page, scene: GameScene, played: Round) -> Markup:
    run = run_after(page.library, scene, played.after)
    rows, d = _rows(run, played, _ROWS), run.distribution()
    first = int(d.order[0])
    find_completions_of(run, [first])
    answers = tally.total(played.tally)
    others = answers - tally.total([row.entry for row in rows])
    shares = [others / max(answers, 1), *(max(row.share, row.model.probability) for row in rows)]
    return page.t.render(
        "game.reveal",
        rows=rows,
        longest=max(shares) or 1,
        answers=answers,
        favourites=[row for row in rows if row.entry.students == rows[0].entry.students > 0],
        others=others,
        model=page.library.title(scene.model),
        first=spoken(page.t, describe_in_words(page.t, run, known_completions(run))(first)),
        first_probability=percent(float(d.probs[first])),
    )


def _surprise(page: Page, scene: GameScene) -> Markup:
    words = [
        Surprise(
            played.actual,
            tally.surprise_bits(played.tally, played.actual),
            weigh(run_after(page.library, scene, played.after), [played.actual])[0].bits,
        )
        for played in scene.rounds
    ]
    return page.t.render("game.surprise", words=words, possible=tally.POSSIBLE_WORDS, decimals=decimals)
