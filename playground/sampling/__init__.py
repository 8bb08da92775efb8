"""From logits to a distribution to a draw, in NumPy alone."""
