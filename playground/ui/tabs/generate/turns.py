"""Work that takes dozens of passes waits its turn. Side by side, forty would all finish last."""

from playground.runtime.lines import Line
from playground.ui.host import limits

LINE = Line(limits.LOOKAHEADS_AT_ONCE)
