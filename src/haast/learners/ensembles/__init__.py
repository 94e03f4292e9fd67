"""Ensembles over any base learner."""
