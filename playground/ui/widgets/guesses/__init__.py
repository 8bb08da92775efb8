"""Guessing the next word, alone or as a class: when two guesses are one, and what the model gives one."""
