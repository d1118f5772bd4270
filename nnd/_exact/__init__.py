"""Selection of exact arithmetic for a training problem, and exact training and replay.

`rationalization` converts a problem to rational numbers, `integer_scaling` scales it to integers
for the backends, and `replay` recomputes a floating-point run in exact arithmetic. All three
modules depend on `_numerics/rationals.py`.
"""
