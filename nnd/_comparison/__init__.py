"""Comparison with R, from saved console output (`logs`) or from recorded `cases`."""

MAX_COMPARISON_STEPS = 10_000_000  # limits the training that a log or a recorded case can request
