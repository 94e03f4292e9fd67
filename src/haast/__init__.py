"""Machine learning on endless, changing data streams."""
