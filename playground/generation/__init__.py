"""Writing text: a run, whole continuations, and looking ahead through byte tokens."""
