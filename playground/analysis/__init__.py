"""Measuring models and tokenizers: scores, influence, sparsity, and cost on a corpus."""
