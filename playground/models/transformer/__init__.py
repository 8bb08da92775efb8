"""A Hugging Face causal language model as a predictor."""
