"""Endless synthetic streams."""
