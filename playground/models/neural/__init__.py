"""A small neural language model, and its training."""
