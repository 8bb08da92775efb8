"""Merges one at a time: the words as they are split now, the pairs' counts, and each criterion's pick."""

from markupsafe import Markup

from playground.problems import check_whole
from playground.tokens.labels import Label, Span, label_text, plain
from playground.tokens.merges import Criterion, Merging, Piece, runs
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.page import Page
from playground.ui.host import limits
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.strip import label_html

_PAIRS_SHOWN = 8


def step(page: Page, scene: TrainScene, by: object) -> TrainScene:
    """A scene may name more merges than its text allows, so this counts from those that were made."""
    by, state = check_whole("merges", by, -1, limits.MERGES), _state(scene, scene.merges)
    wanted = min(max(0, len(state.merges) + by), limits.MERGES)
    return scene.but(merges=len(_state(scene, wanted).merges))


def draw(page: Page, scene: TrainScene) -> None:
    _draw(page, scene.small_text, scene.criterion, scene.merges)


@part
def _draw(canvas: Canvas, text: str, criterion: Criterion, merges: int) -> None:
    state = _merged(text, criterion, merges)
    by_count, by_score = state.ranked("bpe"), state.ranked("wordpiece")
    own, other = (by_count, by_score) if criterion == "bpe" else (by_score, by_count)
    following = own[0] if own else None
    words = [(list(runs(word, following)), times) for word, times in state.words.items()]
    canvas.render("words", "building.words", words=words, state=state, label=_html)

    shown = list(dict.fromkeys([*own[: _PAIRS_SHOWN - 1], *other[:1], *own[:_PAIRS_SHOWN]]))[:_PAIRS_SHOWN]
    picks = {"bpe": by_count[0], "wordpiece": by_score[0]} if own else {}
    why = (
        _why(canvas, state) if own else canvas.t("train.merges.done" if state.words else "train.merges.empty")
    )
    canvas.render("pairs", "building.pairs", pairs=shown, picks=picks, state=state, label=_html, why=why)
    canvas.render("merged", "building.merged", state=state)
    canvas.flags(can_merge=bool(own) and len(state.merges) < limits.MERGES, merged=bool(state.merges))
    canvas.facts(
        merges=str(len(state.merges)),
        small_vocabulary=str(state.vocab_size),
        small_tokens=str(state.token_count),
        next_pair=f"{_text(following.left)} + {_text(following.right)}" if following else "–",
        next_pair_count=str(following.together) if following else "0",
    )


def _why(canvas: Canvas, state: Merging) -> str:
    frequent, loyal = state.ranked("bpe")[0], state.ranked("wordpiece")[0]
    first, second = (
        {"a": _text(p.left), "b": _text(p.right), "n": p.together, "na": p.left_count, "nb": p.right_count}
        for p in (frequent, loyal)
    )
    if frequent == loyal:
        return canvas.t("train.merges.agree", **first)
    tied = frequent.score == loyal.score or frequent.together == loyal.together
    parts = [canvas.t("train.merges.bpe_takes", **first), canvas.t("train.merges.wordpiece_takes", **second)]
    return canvas.t.sentences([*parts, canvas.t("train.merges.tie" if tied else "train.merges.differ")])


def _state(scene: TrainScene, merges: int) -> Merging:
    return _merged(scene.small_text, scene.criterion, merges)


def _merged(text: str, criterion: Criterion, merges: int) -> Merging:
    state = Merging.start(text, criterion)
    for _ in range(merges):
        state = state.step()
    return state


def _label(piece: Piece) -> Label:
    return (Span("mark", "##"),) * piece.continues + label_text(piece.text)


def _html(piece: Piece) -> Markup:
    return label_html(_label(piece))


def _text(piece: Piece) -> str:
    return plain(_label(piece))
