"""The numba backend, which compiles the learning rule and caches its machine code."""
