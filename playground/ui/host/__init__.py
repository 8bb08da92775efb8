"""What this server offers, its limits, and what it holds for visitors."""
