"""Merges one at a time: the words as they are split now, and the pairs that could be merged next."""

from markupsafe import Markup

from playground.problems import check_whole
from playground.tokens.display.labels import Label, Span, label_text, plain
from playground.tokens.training.merges import Criterion, Merging, Pair, Piece, runs
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.page import Page
from playground.ui.framework.texts import Texts
from playground.ui.host import limits
from playground.ui.tabs.train.scene import TrainScene
from playground.ui.widgets.strip import label_html

_PAIRS_SHOWN = 8


def step(page: Page, scene: TrainScene, by: object) -> TrainScene:
    """A scene may name more merges than its text allows, so this counts from those that were made."""
    made = len(_merged(scene.small_text, scene.criterion, scene.merges).merges)
    wanted = min(max(0, made + check_whole("merges", by, -1, limits.MERGES)), limits.MERGES)
    return scene.but(merges=len(_merged(scene.small_text, scene.criterion, wanted).merges))


def render(page: Page, scene: TrainScene) -> None:
    _render(page, scene.small_text, scene.criterion, scene.merges)


@part
def _render(canvas: Canvas, text: str, criterion: Criterion, merges: int) -> None:
    state = _merged(text, criterion, merges)
    ranked = state.ranked
    following = ranked[0] if ranked else None
    words = [(list(runs(word, following)), times) for word, times in state.words.items()]
    canvas.text("next-merge", _verdict(canvas.t, state, following))
    canvas.render("words", "train_tokenizers.words", words=words, state=state, label=_html)
    scores = [pair.together if criterion == "bpe" else pair.score for pair in ranked[:2]]
    canvas.render(
        "pairs",
        "train_tokenizers.pairs",
        pairs=ranked[:_PAIRS_SHOWN],
        criterion=criterion,
        label=_html,
        is_tied=len(scores) == 2 and scores[0] == scores[1],
    )
    canvas.flags(can_merge=bool(ranked) and len(state.merges) < limits.MERGES, merged=bool(state.merges))
    canvas.facts(
        merges=str(len(state.merges)),
        small_vocabulary=str(state.vocab_size),
        small_tokens=str(state.token_count),
        next_pair=f"{_text(following.left)} + {_text(following.right)}" if following else "–",
        next_pair_count=str(following.together) if following else "0",
    )


def _verdict(t: Texts, state: Merging, pair: Pair | None) -> str:
    if pair is None:
        return t("train.merges.done" if state.words else "train.merges.empty")
    return t(
        f"train.merges.{state.criterion}_takes", a=_text(pair.left), b=_text(pair.right), n=pair.together
    )


def _merged(text: str, criterion: Criterion, merges: int) -> Merging:
    state = Merging.start(text, criterion)
    for _ in range(merges):
        state = state.step()
    return state


def _label(piece: Piece) -> Label:
    label = label_text(piece.text)
    return (Span("mark", "##"), *label) if piece.continues else label


def _html(piece: Piece) -> Markup:
    return label_html(_label(piece))


def _text(piece: Piece) -> str:
    return plain(_label(piece))
