"""Public: a token's neighbours in a model's embedding table."""

from playground.analysis.embeddings import nearest, similarities

__all__ = ["nearest", "similarities"]
