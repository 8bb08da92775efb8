"""What more than one tab renders."""
