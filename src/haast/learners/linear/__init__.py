"""Linear models, and the parts that they share."""
