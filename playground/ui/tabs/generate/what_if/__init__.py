"""What if: one change to what the model reads, knows or may write, beside the model as it was."""
