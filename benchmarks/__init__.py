"""Haast, MOA and River side by side on the same rows. Run `python -m benchmarks --help` from the checkout."""
