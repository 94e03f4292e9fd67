"""The learning algorithms, a folder or file per family."""
