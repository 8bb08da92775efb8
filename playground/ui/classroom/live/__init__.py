"""A live class: its room on the server, and the pages that steer and follow it."""
