"""From text to tokens and back. Ids and bytes are the truth; strings are for display."""
