"""Measuring models and tokenizers: scores, influence, embeddings, sparsity, and cost on a corpus."""
