"""Public: the built-in texts to train on."""

from playground.resources.corpus import corpus

__all__ = ["corpus"]
