"""What reaches across the tabs in a class: share links."""
