"""The names that `import playground` gives. Importing them loads neither torch nor Gradio."""

from typing import Literal

from playground.analysis.comparison import Comparing, Comparison, compare_tokenizers
from playground.analysis.influence import Influence
from playground.analysis.scoring import Score
from playground.api import Model, load_model, train_neural, train_ngram
from playground.generation.continuation import Continuation, variety
from playground.generation.decoding import BeamSearch, Sample, decode
from playground.generation.formats import Format
from playground.generation.run import Run
from playground.models.kinds import register_model
from playground.models.predictor import Predictor, TokenScores
from playground.problems import Problem
from playground.resources.documents.reading import Document, read_documents
from playground.resources.files import read_text
from playground.sampling.distribution import Distribution
from playground.sampling.sampler import Sampler
from playground.sampling.typed import read_distribution
from playground.tokens.loading import load_tokenizer
from playground.tokens.tokenizer import Tokenizer
from playground.tokens.tokens import Token, Tokens
from playground.tokens.training import train_tokenizer
from playground.tokens.training.extending import extend_tokenizer

__all__ = [
    "BeamSearch",
    "Comparing",
    "Comparison",
    "Continuation",
    "Distribution",
    "Document",
    "Format",
    "Model",
    "Predictor",
    "Problem",
    "Run",
    "Sample",
    "Sampler",
    "Score",
    "Token",
    "TokenScores",
    "Tokenizer",
    "Tokens",
    "compare_tokenizers",
    "decode",
    "extend_tokenizer",
    "load_model",
    "load_tokenizer",
    "read_distribution",
    "read_documents",
    "read_text",
    "register_model",
    "show",
    "train_neural",
    "train_ngram",
    "train_tokenizer",
    "variety",
]


def show(
    subject: Tokens | Run | Distribution | Score | Influence,
    *,
    before: Run | None = None,
    tokenizer: Tokenizer | None = None,
    language: str = "en",
    view: Literal["tokens", "layers", "attention"] | None = None,
) -> object:
    """What the page would draw, for a notebook to display.

    A `tokenizer` names a distribution's bars and an influence's token. `view` is for a run.
    With `before`, a run's next tokens are charted beside that run's. A run with a format or of a taught model
    is charted beside itself without them, unless it has ended or a `view` is named.
    """
    from playground.ui.notebook import render

    return render(subject, before, tokenizer, language, view)
