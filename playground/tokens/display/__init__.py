"""Tokens as people can read them: labels, and groups that tear no character."""
