"""Which tokens a model takes to be alike: the cosine between rows of its embedding table."""

import numpy as np
from numpy.typing import NDArray

from playground.models.predictor import Predictor
from playground.problems import Problem


def similarities(predictor: Predictor, token_id: int) -> NDArray[np.float32]:
    """Each token's cosine with `token_id`, by id. NaN where a token has no embedding of its own."""
    token_id = predictor.tokenizer.vocabulary.check_id(token_id)
    table = predictor.embeddings()
    if table is None:
        raise Problem("no_embeddings", f"{predictor.name} only counts, and has no embeddings")
    if token_id >= len(table) or not table[token_id].any():
        raise Problem("no_embedding", f"token {token_id} has no embedding of its own", value=token_id)
    # einsum needs no copy of the table, and starts no threads to compete with the engine's.
    lengths = np.sqrt(np.einsum("ij,ij->i", table, table))
    with np.errstate(invalid="ignore"):
        cosines: NDArray[np.float32] = (
            np.einsum("ij,j->i", table, table[token_id]) / lengths / lengths[token_id]
        )
    cosines[[not piece for piece in predictor.tokenizer.vocabulary.pieces[: len(table)]]] = np.nan
    return cosines


def nearest(cosines: NDArray[np.float32], token_id: int, count: int) -> list[int]:
    """The most similar other tokens, best first."""
    ranked = np.argsort(-cosines, kind="stable")[: count + 1].tolist()  # NaN sorts last.
    return [other for other in ranked if other != token_id and not np.isnan(cosines[other])][:count]


def next_door(cosines: NDArray[np.float32], token_id: int, count: int) -> list[int]:
    """The other tokens whose ids are closest, in the order of their ids."""
    others = np.flatnonzero(~np.isnan(cosines))
    closest = others[np.argsort(np.abs(others - token_id), kind="stable")[1 : count + 1]]
    return sorted(closest.tolist())
