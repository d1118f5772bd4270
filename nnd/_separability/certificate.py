"""Exact verification of an infeasibility certificate.

A certificate is a convex combination of the signed samples g = ±[p; 1] that equals zero. The same
combination of the products g·x is then zero for any weights x, so no neuron has g·x > 0 for all of
those samples. With a bias, this means that a convex combination of one class equals a convex
combination of the other class.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import BoolArray, FloatArray, augment_inputs
from .precision import compute_exponent, compute_ulp, convert_to_integers

MAX_CORRECTION_ATTEMPTS = 16
MAX_ELIMINATION_SAMPLES = 70  # exact elimination would be slow for more
FIXED_POINT_SCALE = 2**120  # a correction factor is an integer over this denominator
REWEIGHT_RESIDUAL_RATIO = 4  # below this residual / tolerance, inputs are reweighted by residual


def verify_certificate(
    p: FloatArray, is_positive: BoolArray, bias: bool, coefficients: FloatArray
) -> NDArray[Any]:
    """Return an integer coefficient for each row of `p`, such that they form a certificate.

    The signed samples are g = ±[`p`; `bias`], with a positive sign where `is_positive` is True.
    Their linear combination with the returned coefficients is zero, to within the rounding error of
    `p`. `coefficients` is the initial floating-point estimate. Return all zeros if the estimate
    cannot be refined into a certificate.
    """
    certificate, rows = np.zeros(len(p), object), np.flatnonzero(coefficients > 0)
    if not (len(rows) and np.isfinite(coefficients).all()):
        return certificate
    is_positive = is_positive[rows]
    g = np.where(is_positive[:, None], p[rows], -p[rows])
    ulps = compute_ulp(g)

    # Python integers have arbitrary precision, so `residual` and `tolerance` below are exact.
    exact_g, exact_ulps = convert_to_integers(np.stack([g, ulps]))[0]
    exact_coefficients = convert_to_integers(coefficients[rows])[0]
    exponents = compute_exponent(abs(g).max(axis=0))
    g, ulps = np.ldexp(g, -exponents), np.ldexp(ulps, -exponents)
    input_weights, max_ratio = np.ones(g.shape[1]), np.inf
    for _ in range(MAX_CORRECTION_ATTEMPTS):
        balanced = exact_coefficients.copy()
        if bias:  # the coefficients of both classes must have the same sum
            balanced[is_positive] *= exact_coefficients[~is_positive].sum()
            balanced[~is_positive] *= exact_coefficients[is_positive].sum()
        if not balanced.any():
            break
        residual, tolerance = 2 * (balanced @ exact_g), np.maximum(balanced @ exact_ulps, 1)
        if (abs(residual) < tolerance).all():
            is_support = balanced > 0
            if _is_valid_for_integer_inputs(
                p[rows][is_support], is_positive[is_support], bias, balanced[is_support]
            ):
                certificate[rows] = balanced
            break

        # Correct the coefficients in float64, weighting the inputs with the largest residuals most.
        ratios = (residual / tolerance).astype(float)
        coefficients = (balanced / balanced.sum()).astype(float)
        previous_max_ratio, max_ratio = max_ratio, abs(ratios).max()
        if max_ratio < REWEIGHT_RESIDUAL_RATIO:
            input_weights *= np.maximum(abs(ratios), 0.1)  # keeps each weight positive
        elif max_ratio > previous_max_ratio / 2:  # the residual is large, and not converging
            break
        scales = np.maximum(coefficients @ ulps / 2 / input_weights, 1e-320)  # nonzero divisors
        corrections = _compute_corrections(
            g, is_positive, bias, coefficients, scales, ratios * input_weights
        )
        # Drop a coefficient if its correction factor is almost zero, negative or extremely large.
        factors = [
            FIXED_POINT_SCALE + int(change * FIXED_POINT_SCALE) if 1e-9 < 1 + change < 1e99 else 0
            for change in corrections
        ]
        exact_coefficients *= np.array(factors, object)
    return certificate


def _is_valid_for_integer_inputs(
    p: FloatArray, is_positive: BoolArray, bias: bool, coefficients: NDArray[Any]
) -> bool:
    """Return whether `coefficients` can be corrected to an exact certificate for the rows of `p`.

    The signed samples are ±[`p`; `bias`], with a positive sign where `is_positive` is True. Integer
    inputs were never rounded, so no tolerance applies to them. Return True without checking if `p`
    has a non-integer value or a magnitude above 2^53, or has more than MAX_ELIMINATION_SAMPLES
    rows.
    """
    if len(p) > MAX_ELIMINATION_SAMPLES or (p != np.rint(p)).any() or abs(p).max() > 2**53:
        return True
    order = np.argsort(-coefficients)
    z = augment_inputs(p, bias).astype(np.int64).astype(object)
    equations = (z.T * np.where(is_positive, 1, -1))[:, order]
    coefficients = coefficients[order] * Fraction(1)

    # Fraction-free Gauss-Jordan elimination (Bareiss). The coefficients of the non-pivot columns
    # keep their values, and determine those of the pivot columns.
    pivot_columns: list[int] = []
    previous_pivot = 1
    for j in range(len(p)):
        rank = len(pivot_columns)
        if len(nonzero_rows := np.flatnonzero(equations[rank:, j] != 0)):
            pivot_index = rank + nonzero_rows[0]
            equations[[rank, pivot_index]] = equations[[pivot_index, rank]]
            row = equations[rank].copy()
            equations = (row[j] * equations - np.outer(equations[:, j], row)) // previous_pivot
            equations[rank], previous_pivot = row, row[j]
            pivot_columns.append(j)
    coefficients[pivot_columns] = 0
    non_pivot_sums = equations[: len(pivot_columns)] @ coefficients
    coefficients[pivot_columns] = -non_pivot_sums / Fraction(previous_pivot)
    has_support = coefficients[~is_positive[order] | is_positive.all()].any()
    return bool((coefficients >= 0).all() and has_support)


def _compute_corrections(
    g: FloatArray,
    is_positive: BoolArray,
    bias: bool,
    coefficients: FloatArray,
    scales: FloatArray,
    residual: FloatArray,
) -> FloatArray:
    """Return the relative change in each of `coefficients` that cancels `residual`.

    `g` has a row for each signed sample, and `scales` has a divisor for each column. `residual` is
    the linear combination of the rows of `g / scales` with `coefficients`. The changes are a
    least-squares solution. If `bias` is true, they preserve the sum of the coefficients of each of
    the two classes in `is_positive`.
    """
    if bias:  # the largest coefficient of a class compensates for the changes in the others
        largest_indices = np.where(
            is_positive,
            (coefficients * is_positive).argmax(),
            (coefficients * ~is_positive).argmax(),
        )
        jacobian = coefficients[:, None] * (g - g[largest_indices])
    else:  # the largest coefficient is fixed, to exclude the all-zero solution
        jacobian = coefficients[:, None] * g
        jacobian[coefficients.argmax()] = 0
    corrections: FloatArray = np.linalg.lstsq((jacobian / scales).T, -residual, rcond=1e-16)[0]
    if bias:
        compensations = corrections * coefficients / coefficients[largest_indices]
        corrections -= np.bincount(largest_indices, compensations, len(g))
    return corrections
