"""Nearest-neighbour classifiers, and the store of rows that they share."""
