"""A layer's weights, and their net inputs for many samples in either arithmetic."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._pickles import register_stored_class
from .._utils.arrays import FloatArray, is_all_true, is_integral, map_chunks, split_into_chunks
from .arithmetic import OVERFLOW_MESSAGE, compute_dots
from .error_bounds import FLOAT64_PRECISION, UNDERFLOW_ALLOWANCE, compute_error_bound
from .rationals import (
    are_sums_in_range,
    compute_exact_sums,
    compute_numerators,
    find_common_denominator,
    find_short_rational_rows,
)

MIN_INTEGER_PRODUCTS = 10_000  # with fewer, the ordered sum is faster than the test for integers


@register_stored_class
class Weights(NamedTuple):
    """The weights and biases of a layer.

    A *stack* is a `Weights` whose arrays have an additional first axis, with an element per step.
    """

    W: FloatArray  # S×R
    b: FloatArray  # S×1
    denominator: int = 0  # the common denominator of exact weights; 0 in floating point

    @property
    def is_exact(self) -> bool:
        """Whether these weights represent rational numbers, and use exact arithmetic."""
        return self.denominator != 0

    def to_augmented(self) -> FloatArray:
        """Return x = [W, b], which treats a bias as the weight of an input that is always 1."""
        return np.concatenate((self.W, self.b), axis=-1)

    def to_numerators(self) -> FloatArray:
        """Return the numerators of [W, b] over `denominator`, or [W, b] itself if not exact."""
        return compute_numerators(self.to_augmented(), self.denominator)

    @staticmethod
    def from_augmented(x: FloatArray, denominator: int = 0) -> Weights:
        """Return the weights whose [W, b] is `x`, divided by `denominator` unless that is 0."""
        if denominator:
            x = x / denominator
        return Weights(x[..., :-1], x[..., -1:], denominator)

    def round_to_denominator(self, denominator: int) -> Weights:
        """Return an exact copy of these weights, rounded to multiples of 1/`denominator`."""
        numerators = compute_numerators(self.to_augmented(), denominator)
        return Weights.from_augmented(numerators, denominator)

    def rationalize_if_short(self) -> Weights:
        """Return these weights marked as exact if that changes no value, or else unchanged.

        No value changes if each is the float nearest to a multiple of 1/d, where d is the result of
        `find_common_denominator`. This rule selects the default arithmetic of a `Network`.
        """
        x = self.to_augmented()
        d = find_common_denominator(x)
        is_precise = d and is_all_true(compute_numerators(x, d) / d == x)
        return self._replace(denominator=d) if is_precise else self

    def select_rows(self, index: Any) -> Weights:
        """Return the weights at `index` along the first axis.

        That axis indexes the neurons of a single layer, or the steps of a stack.
        """
        return Weights(self.W[index], self.b[index], self.denominator)

    def has_integer_sums(self, p: FloatArray) -> bool:
        """Return whether `p @ W.T + b.T` has only integer terms, and equals the reference sum.

        The result is False if the matrices are too small for `@` to save time.
        """
        if p.size * len(self.W) < MIN_INTEGER_PRODUCTS:
            return False
        x = self.to_augmented()
        if not is_integral(x):
            return False
        has_negative_zero = np.signbit(self.b[self.b == 0]).any()  # n could then be -0
        return not has_negative_zero and is_integral(p) and are_sums_in_range(x, p)

    def compute_error_bounds(self, p: FloatArray) -> FloatArray:
        """Return S×Q bounds on the float64 rounding error of the net inputs for the rows of `p`.

        Each bound depends only on the terms of its own sum. It is negative if all terms are zero,
        so that a sum of 0 exceeds the bound and counts as certain. It is infinite if the sum may
        overflow.
        """
        with np.errstate(all="ignore"):
            magnitudes = abs(p)
            if self.is_exact:  # a product that underflows to 0 still has a sign
                np.maximum(magnitudes, UNDERFLOW_ALLOWANCE, out=magnitudes, where=magnitudes > 0)
            term_sums = abs(self.W) @ magnitudes.T + abs(self.b)
            unit_bound = compute_error_bound(p.shape[1] + 1, 1.0, 1.0)
            bounds: FloatArray = unit_bound * (term_sums + UNDERFLOW_ALLOWANCE)
        bounds[term_sums == 0] = -math.ulp(0)
        bounds[term_sums >= FLOAT64_PRECISION[1]] = np.inf
        return bounds

    def compute_sums(self, p: FloatArray) -> FloatArray:
        """Return the Q×S net inputs W p + b for the rows of `p`, without splitting `p` into chunks.

        For a stack, each row of `p` uses the weights at the same index. Unlike
        `compute_net_inputs`, this method does not check for overflow.
        """
        if self.is_exact:
            x = self.to_numerators()
            is_used = x.reshape(-1, x.shape[-1]).any(axis=0)  # an unused input may have many digits
            is_used[-1] = True  # b
            if not is_used[:-1].any():
                is_used[0] = True  # `compute_exact_sums` needs at least one input
            x = x[..., is_used]
            p = p[:, is_used[:-1]]
            return compute_exact_sums(x, self.denominator, p, find_common_denominator(p))
        return compute_dots(self.W, p[:, None]) + self.b[..., 0]


def compute_net_inputs(weights: Weights, p: FloatArray) -> FloatArray:
    """Return the Q×S net inputs of the neurons of `weights` for the rows of `p`.

    Raise OverflowError if a net input is not finite.
    """
    n = np.empty((len(p), len(weights.W)))
    has_integer_sums = weights.has_integer_sums(p)
    if has_integer_sums or weights.is_exact:
        for rows in split_into_chunks(len(p), sum(weights.W.shape)):
            chunk = p[rows].astype(float, copy=False)
            if has_integer_sums:
                n[rows] = chunk @ weights.W.T + weights.b.T
            else:
                n[rows] = _compute_exact_net_inputs(weights, chunk)
        return n

    def fill_rows(rows: slice) -> bool:
        """Write the net inputs of `p[rows]` to `n`, and return whether they are all finite."""
        n[rows] = weights.compute_sums(p[rows].astype(float, copy=False))
        return is_all_true(np.isfinite(n[rows]))

    if not all(map_chunks(fill_rows, len(p), 2 * weights.W.size)):  # twice, for the products
        raise OverflowError(OVERFLOW_MESSAGE)
    return n


def _compute_exact_net_inputs(weights: Weights, p: FloatArray) -> FloatArray:
    """Return the Q×S net inputs of the exact `weights` for the rows of `p`.

    The result for a row is independent of the other rows. If `find_short_rational_rows` selects
    a row, its net inputs are the floats nearest to the exact sums.
    Any other row gets the floating-point sums, unless rounding error could change a sign, in which
    case it also gets the exact sums.
    """
    W, b, denominator = weights
    if p_denominator := find_common_denominator(p):
        return compute_exact_sums(weights.to_numerators(), denominator, p, p_denominator)
    n, is_short = compute_net_inputs(Weights(W, b), p), find_short_rational_rows(p)
    is_sign_uncertain = ~(abs(n.T) > weights.compute_error_bounds(p)).all(axis=0)
    for row_mask in is_short, is_sign_uncertain & ~is_short:
        if row_mask.any():
            n[row_mask] = weights.compute_sums(p[row_mask])
    return n
