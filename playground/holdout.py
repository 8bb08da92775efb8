"""Public: keep a tenth of a text out of training."""

from playground.resources.holdout import hold_out

__all__ = ["hold_out"]
