"""Prediction by counting."""
