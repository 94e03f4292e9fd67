"""Decision trees, and the parts that they share."""
