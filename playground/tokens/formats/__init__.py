"""Each kind of tokenizer file, and the settings that lie beside it."""
