"""The paths tried from one prompt, as a tree."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from markupsafe import Markup

from playground.generation.run import Run
from playground.runtime import work
from playground.tokens.display.labels import Span, label_bytes
from playground.ui.framework.canvas import Canvas, part
from playground.ui.framework.formats import probability_of_bits
from playground.ui.tabs.generate.probabilities import probabilities_of
from playground.ui.tabs.generate.scene import cut_to
from playground.ui.widgets.strip import label_html

Path = tuple[int, ...]


@dataclass(frozen=True)
class Node:
    """A stretch of tokens with no fork in it."""

    label: Markup
    path: Path
    probability: str
    is_current: bool
    children: list["Node"]


@part
def render_tree(canvas: Canvas, run: Run, branches: tuple[Path, ...]) -> None:
    with work.urgency(work.Urgency.BULK):  # From a link, every branch has to be read.
        nodes = list(_nodes(run, [*branches, run.chosen], 0))
    canvas.render("tree", "details.tree", nodes=nodes)


def _nodes(run: Run, paths: list[Path], depth: int) -> Iterator[Node]:
    vocabulary = run.prompt.vocabulary
    for first in sorted({path[depth] for path in paths if len(path) > depth}):
        alike = [path for path in paths if path[depth : depth + 1] == (first,)]
        shared = tuple(ids[0] for ids in takewhile(lambda ids: len(set(ids)) == 1, zip(*alike, strict=False)))
        there = replace(run, chosen=()).choose(*shared)
        label = label_bytes(cut_to(there, depth).pending + vocabulary.join(shared[depth:], at_start=False))
        if shared[-1] in vocabulary.special:
            label = (*label, Span("special", vocabulary.pieces[shared[-1]]))
        bits = sum(-math.log2(p) if p else math.inf for p in probabilities_of(there))
        children = list(_nodes(run, alike, len(shared)))
        yield Node(label_html(label), shared, probability_of_bits(bits), shared == run.chosen, children)
