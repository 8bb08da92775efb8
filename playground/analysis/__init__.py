"""Measuring a model: scores, embeddings and the sparsity of n-grams."""
