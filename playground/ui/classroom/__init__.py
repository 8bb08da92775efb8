"""What reaches across the tabs in a class: share links, the live class and its game."""
