"""Turns kernels into machine code with Numba. It is imported only when the cache lacks something."""
