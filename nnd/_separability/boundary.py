"""Verify candidate weights with the forward pass, and compute the margin of their boundary."""

from fractions import Fraction
from math import lcm
from typing import NamedTuple

import numpy as np
from scipy.linalg import qr

from .._numerics.arithmetic import compute_dots
from .._utils.arrays import BoolArray, FloatArray, augment_inputs, map_chunks
from .precision import EPSILON, compute_exponent, compute_ulp, convert_to_integers

PERTURBATION_COUNT = 307  # a prime, so that the scale factors have long binary expansions
RANK_TOLERANCE = 1e-14  # the rounding residue of 0, in rows whose largest element is near 1
MAX_RECOMPUTED_VALUES = 10**6  # elements of p; exact arithmetic on more would be slow


class Boundary(NamedTuple):
    """A decision boundary: one row `w` of W, and its bias `b`."""

    w: FloatArray
    b: float


def fit_bias(w: FloatArray, p: FloatArray, is_positive: BoolArray, bias: bool) -> Boundary | None:
    """Return a boundary with the weights `w` that separates the rows of `p`, or else None.

    `is_positive` marks the rows that must have n >= 0. If `bias` is true, b is chosen to maximize
    the margin, and otherwise b is 0.
    """
    sums = compute_dots(w, p)
    min_positive = sums[is_positive].min(initial=np.inf)
    max_negative = sums[~is_positive].max(initial=-np.inf)
    threshold = min_positive / 2 + max_negative / 2 if bias else 0.0
    if bias and threshold == max_negative:  # the two sums are adjacent float64 values
        threshold = min_positive
    if max_negative < threshold <= min_positive and np.isfinite(sums - threshold).all():
        return Boundary(w + 0.0, float(0.0 - threshold))  # normalizes negative zeros
    return None


def is_robust_to_rounding(boundary: Boundary, p: FloatArray) -> bool:
    """Return whether no output of `boundary` for the rows of `p` could be changed by rounding.

    This is true if each |n| exceeds a bound on the rounding error of the inputs and of the sum.
    """
    w, b = boundary
    ulps = compute_ulp(p) * (abs(p) > 1e-308)  # subnormal inputs are treated as exact
    return bool((abs(compute_dots(w, p) + b) > (2 * len(w) + 2) * (ulps @ abs(w))).all())


def search_perturbed_weights(
    w: FloatArray, p: FloatArray, is_positive: BoolArray, bias: bool, is_tie: BoolArray
) -> Boundary | None:
    """Return a verified boundary whose weights are almost parallel to `w`, or None.

    This succeeds if `w` fails only because of rounding: integer weights may need no rounding, and a
    multiple of `w` rounds differently. To keep the rows `p[is_tie]` on the boundary, only the free
    weights are varied, and the dependent ones are computed from them. `is_positive` and `bias` are
    passed to `fit_bias`.
    """
    is_free, basis = _find_free_weights(p[is_tie])
    # If the free weights are multiples of `denominator`, the dependent ones are integers too. Above
    # 10^6, a denominator would model the rounding in `basis`; above 2^53, it is inexact in float64.
    fractions = (Fraction(value).limit_denominator(10**6) for value in np.unique(basis))
    denominator = min(lcm(*(fraction.denominator for fraction in fractions)), 2**53)
    for attempt in range(1, PERTURBATION_COUNT):
        w_integer = np.rint(w[is_free] / abs(w[is_free]).max(initial=0) * attempt) * denominator
        # The factor stays below 2, since 2w rounds exactly as w does.
        w_scaled = w[is_free] * (1 + (attempt - 1) / PERTURBATION_COUNT)
        perturbation = 1 + (attempt % 5 - 2) * EPSILON  # -2 to 2 ULPs, since `basis` is rounded
        for w_free, w_dependent in (
            (w_integer, np.rint(basis @ w_integer)),
            (w_scaled, basis @ w_scaled * perturbation),
        ):
            weights = np.zeros(len(w))
            weights[is_free], weights[~is_free] = w_free, w_dependent
            if boundary := fit_bias(weights, p, is_positive, bias):
                return boundary
    return None


def _find_free_weights(tied_inputs: FloatArray) -> tuple[BoolArray, FloatArray]:
    """Return `(is_free, basis)`, which parametrize the weight vectors w with `tied_inputs @ w = 0`.

    `is_free` is a mask of the weights that can take any value. `basis` is the matrix that computes
    the remaining weights from them: `w[~is_free] = basis @ w[is_free]`.
    """
    is_free = np.ones(tied_inputs.shape[1], bool)
    if not tied_inputs.any():
        return is_free, np.zeros((0, len(is_free)))
    scale = np.ldexp(0.5, compute_exponent(abs(tied_inputs).max(axis=0)))
    rows = tied_inputs / scale
    rows /= np.maximum(abs(rows).max(axis=1, keepdims=True), 1e-300)
    r_factor, pivot_order = qr(rows, mode="r", pivoting=True)
    rank = np.count_nonzero(abs(r_factor.diagonal()) > RANK_TOLERANCE)
    is_free[pivot_order[:rank]] = False
    basis = np.linalg.lstsq(rows[:, ~is_free], -rows[:, is_free], rcond=None)[0]
    basis[abs(basis) < RANK_TOLERANCE] = 0
    return is_free, np.nan_to_num(basis * scale[is_free] / scale[~is_free, None])


def find_nearest_sample(boundary: Boundary, p: FloatArray) -> tuple[int, float]:
    """Return `(index, distance)` for the row of `p` that is nearest to `boundary`.

    `index` is the row index, and `distance` is the approximate Euclidean distance to `boundary`.
    """
    w, b = boundary
    n = abs(p @ w + b)
    return int(n.argmin()), float(n.min() / np.hypot.reduce(w, initial=0))


def compute_functional_margin(
    boundary: Boundary, p: FloatArray, is_positive: BoolArray
) -> tuple[float, float]:
    """Return `(delta, lower_bound)` for the functional margin of `boundary` on the rows of `p`.

    `delta` is the minimum signed net input, clipped at 0. The sign is positive for the rows that
    `is_positive` marks, and negative for the others. `lower_bound` is a lower bound on the exact
    minimum, which allows for rounding error.
    """
    w, b = boundary
    sign = np.where(is_positive, 1, -1)
    n = sign * (p @ w + b)
    term_sums = np.concatenate(map_chunks(lambda rows: abs(p[rows]) @ abs(w), *p.shape))
    error_bound = (len(w) + 1) * EPSILON * (term_sums + abs(b))

    # With large offsets, rounding error reaches the first 9 digits of n. Recompute n exactly for
    # the samples that may be nearest.
    may_be_nearest = n - error_bound <= (n + error_bound).min()
    rows = np.flatnonzero(may_be_nearest & (error_bound > 1e-9 * n))
    if len(rows):
        rows = rows[np.argsort(n[rows])[: MAX_RECOMPUTED_VALUES // len(w) + 1]]
        x, x_exponent = convert_to_integers(np.append(w, b))
        z, z_exponent = convert_to_integers(augment_inputs(p[rows]))
        exact_n = z @ x * Fraction(2) ** (x_exponent + z_exponent)
        n[rows], error_bound[rows] = sign[rows] * exact_n.astype(float), 0
    return max(0.0, float(n.min())), float((n - error_bound).min())
