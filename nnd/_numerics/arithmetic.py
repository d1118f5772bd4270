"""The net input and the update in floating point. The summation order is part of the result."""

from collections.abc import Sequence
from math import isfinite

import numpy as np

from .._utils.arrays import FloatArray

type Vector = Sequence[float] | FloatArray

OVERFLOW_MESSAGE = (
    "The net input W p + b must be finite; got a value that overflowed float64, whose maximum is "
    "about 1.8e308. Scale down the inputs, the weights or the learning rate."
)
MIN_ACCUMULATE_LENGTH = 7  # a Python loop is faster than numpy on shorter vectors
_accumulate_sum = np.add.accumulate


def compute_net_input(w: FloatArray, b: float, p: FloatArray) -> float:
    """Return the net input `w`·`p` + `b` of one neuron for one sample, with `b` added last as in R.

    Raise OverflowError if the result is not finite.
    """
    n = compute_dot(w, p) + b
    if not isfinite(n):
        raise OverflowError(OVERFLOW_MESSAGE)
    return n


def compute_ordered_dot(w: Vector, p: Vector) -> float:
    """Return the dot product of `w` and `p`, with its terms added from left to right as in R.

    `@`, `np.sum` and `sum` add in other orders or with other rounding, which would change the sign
    of some net inputs near zero.
    """
    total: float = w[0] * p[0]
    for j in range(1, len(w)):
        total += w[j] * p[j]
    return total


def compute_dot(w: FloatArray, p: FloatArray) -> float:
    """Return the dot product of `w` and `p`, bitwise equal to `compute_ordered_dot(w, p)`.

    Vectors of at least `MIN_ACCUMULATE_LENGTH` elements use a cumulative sum, which is faster.
    """
    if len(w) < MIN_ACCUMULATE_LENGTH:
        return compute_ordered_dot(w.tolist(), p.tolist())
    total: float = _accumulate_sum(w * p).item(-1)
    return total


def compute_dots(w: FloatArray, p: FloatArray) -> FloatArray:
    """Return the left-to-right dot products along the last axis of the broadcast `w` and `p`.

    Each is bitwise equal to the result of `compute_dot`. The terms are negated and subtracted,
    because numpy may reorder additions but never subtractions, and x - (-y) is bitwise equal to x +
    y.
    """
    negated = -w
    negated[..., 0] = w[..., 0]
    totals: FloatArray = np.subtract.reduce(np.multiply(negated, p, order="F"), axis=-1)
    return totals


def add_scaled_vector(w: FloatArray, scale: float, p: FloatArray) -> None:
    """Add `scale` times `p` to `w` in place, without multiplying if `scale` is ±1."""
    if scale == 1.0:
        w += p
    elif scale == -1.0:
        w -= p
    else:
        w += scale * p
