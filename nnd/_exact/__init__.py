"""Selection of exact arithmetic for a training problem, and exact training and replay.

`rationalization` converts a problem to rational numbers, `integer_scaling` scales it to integers
for the backends, and `replay` recomputes a floating-point run in exact arithmetic. Tables, plots
and the repr receive both versions of the weights in a `weight_pair`. All four modules depend on
`_numerics/rationals.py`.
"""
