"""What is read from outside: the hub, the catalogue, the built-in texts and users' files."""
