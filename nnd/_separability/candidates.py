"""Solvers that compute candidate solutions in float64. The caller must verify each candidate."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import qr
from scipy.optimize import nnls

from .._utils.arrays import BoolArray, FloatArray, IntArray, augment_inputs
from .precision import EPSILON, compute_exponent, compute_precise_product

BIAS_INPUT_SCALE = 100.0  # with a constant input this large, b contributes little to ‖x‖
MIN_RELATIVE_MARGIN = 1e-7  # the solver cannot resolve a smaller margin, relative to ‖g‖
TIE_TOLERANCE = 1e-11  # how far rounding may make g·x negative for a sample on the boundary
COEFFICIENT_TOLERANCE = 1e-13  # relative to the largest; a smaller one is rounding residue of 0
WEIGHT_PRECISION_BITS = 47  # of 53, so that a weight of 2 is not returned as 1.9999999999999998


class Candidate(NamedTuple):
    """The unverified result of a solver.

    `w` contains separating weights, or is None if the solver found none. `coefficients` defines the
    convex combination of the signed samples g = ±[p; 1] that is nearest to zero.
    """

    w: FloatArray | None
    coefficients: FloatArray  # of that combination, one for each sample; most are 0


def solve_max_margin(
    p: FloatArray,
    is_positive: BoolArray,
    bias: bool,
    nearest_sample: tuple[int, float] | None = None,
) -> Candidate:
    """Return a `Candidate` for the maximum-margin boundary between the classes of the rows of `p`.

    `is_positive` marks the rows whose target is 1. If `bias` is false, the boundary passes through
    the origin. `nearest_sample` is the `(index, distance)` of the sample nearest to a previous
    boundary, and is used to improve the conditioning.
    """
    exponent = compute_exponent(abs(p).max())  # one scale for all inputs preserves the geometry
    p = np.ldexp(p, -exponent)
    if bias:
        p = p - (p[nearest_sample[0]] if nearest_sample else _compute_upper_median(p))
    typical_distance = (
        np.ldexp(nearest_sample[1], -exponent)
        if nearest_sample
        else _compute_upper_median(abs(p).max(axis=1))
    )
    scale = max(float(typical_distance), 1e-100)  # avoids division by 0
    sign = np.where(is_positive, 1.0, -1.0)
    g = sign[:, None] * augment_inputs(p / scale, BIAS_INPUT_SCALE * bias)
    norms = np.maximum(abs(g).max(axis=1), 1)  # normalized, so that outliers do not dominate
    coefficients = _solve_least_distance(g / norms[:, None], 1 / norms) / norms

    # The samples with a positive coefficient are the support vectors, where n = ±1.
    support_vectors, n = p[coefficients > 0], sign[coefficients > 0]
    if not len(n):
        return Candidate(None, coefficients)
    center, n_center = (support_vectors[0], n[0]) if bias else (0.0, 0.0)
    w = np.linalg.lstsq(support_vectors - center, n - n_center, rcond=None)[0]
    if not (sign * ((p - center) @ w + n_center) > 0.5).all():  # at least 1 in exact arithmetic
        return Candidate(None, coefficients)
    shift = WEIGHT_PRECISION_BITS - compute_exponent(abs(w).max())
    return Candidate(_unscale_weights(np.rint(np.ldexp(w, shift)), shift + exponent), coefficients)


def compute_margin_upper_bound(
    p: FloatArray, is_positive: BoolArray, bias: bool, coefficients: FloatArray
) -> float:
    """Return an upper bound on the margin of any boundary between the classes of the rows of `p`.

    `is_positive` marks the rows whose target is 1, and `coefficients` has a nonnegative weight for
    each row. If `bias` is true, the bound is half the distance between the weighted means of the
    two classes. Otherwise it is the norm of the weighted mean of the signed rows ±p. Both bounds
    are valid for any nonnegative `coefficients`.
    """
    is_support = coefficients > 0
    p, is_positive, coefficients = p[is_support], is_positive[is_support], coefficients[is_support]
    if not (len(p) and np.isfinite(coefficients.sum())):
        return np.inf
    if bias and is_positive.min() == is_positive.max():
        return np.inf
    exponent = compute_exponent(abs(p).max())
    p = np.ldexp(p, -exponent)
    if bias:
        p = p - p[coefficients.argmax()]
        class_sums = np.where(is_positive, coefficients @ is_positive, coefficients @ ~is_positive)
        coefficients = coefficients / class_sums / 2
    else:
        coefficients = coefficients / coefficients.sum()
    error_bound = (len(p) + 2) * EPSILON * (coefficients @ abs(p)) + 1e-300  # rounding, underflow
    signed_coefficients = np.where(is_positive, coefficients, -coefficients)
    norm = np.hypot.reduce(abs(signed_coefficients @ p) + error_bound)
    return float(np.nextafter(np.ldexp(norm, exponent), np.inf))


class Preconditioner:
    """A linear transformation of the samples that enlarges a small margin.

    Multiplying every g by one matrix, or one g by a positive number, changes distances but not
    separability. This removes the effect of offsets, units and outliers.

    The solver receives `g @ matrix`. If x solves that problem, `matrix @ x` solves the original.
    If the margin is too small for the solver, `refine_candidate` updates `matrix` to enlarge it.
    """

    def __init__(
        self, p: FloatArray, is_positive: BoolArray, bias: bool, scale_by_range: bool
    ) -> None:
        """Build the signed samples g = ±[`p`; `bias`], and a matrix that standardizes each input.

        `is_positive` marks the rows whose sign is positive. If `bias` is true, each input is
        centered on its median. Each input is then divided by its median absolute deviation, which
        is robust to outliers. If `scale_by_range` is true, it is divided by its maximum absolute
        deviation instead, which is better for clustered samples.
        """
        self.exponents = _compute_median_exponents(p)  # these scale each input to about 1, exactly
        p = np.ldexp(p, -self.exponents)
        self.g, self.row_scales = _normalize_rows(augment_inputs(p, bias))
        self.g[~is_positive] *= -1

        center = _compute_upper_median(p) * bias
        deviations = abs(p - center).max(axis=0, keepdims=True) if scale_by_range else p - center
        scales = np.ldexp(1.0, _compute_median_exponents(deviations))
        Q, dimension = self.g.shape
        if dimension <= Q:
            self.matrix: FloatArray = np.eye(dimension)
        else:  # Q samples span at most Q dimensions
            self.matrix = np.linalg.qr(augment_inputs((p - center) / scales, bias).T)[0]
        self.matrix[:-1] /= scales[:, None]
        self.matrix[-1] -= center @ self.matrix[:-1]  # the constant input subtracts the center
        self.correction = np.zeros_like(self.matrix)  # the bits of `matrix` beyond float64

    def refine_candidate(self, is_tie: BoolArray) -> Candidate:
        """Solve the transformed problem and return its `Candidate`.

        This also updates `matrix`, to enlarge the margin for the next call. `is_tie` is a mask of
        the samples that are allowed to lie on the boundary.
        """
        transformed = compute_precise_product(self.g, self.matrix)[0] + self.g @ self.correction
        g, row_scales = _normalize_rows(transformed)
        lower_bounds = np.where(is_tie, -TIE_TOLERANCE, 1.0)  # on g·x
        coefficients = _solve_least_distance(g, lower_bounds)
        is_support = coefficients > 0
        x = np.linalg.lstsq(g[is_support], lower_bounds[is_support], rcond=None)[0]
        # A tolerance of 0.5 suffices, since the caller verifies w. The margin is 1 / ‖x‖.
        is_feasible = (g @ x > lower_bounds - 0.5).all()
        is_solved = is_feasible and np.linalg.norm(x) < 1 / MIN_RELATIVE_MARGIN
        w = _unscale_weights(self.matrix[:-1] @ x, self.exponents) if is_solved else None

        # The support vectors are almost coplanar, and their convex combination has norm `margin`.
        # Scale each direction within that plane down to `margin`, and preserve the normal.
        terms = coefficients[is_support, None] * g[is_support] / coefficients.sum()
        margin = max(float(np.linalg.norm(terms.sum(axis=0))), MIN_RELATIVE_MARGIN)
        _, singular_values, singular_vectors = np.linalg.svd(terms)
        scale_factors = np.ones(len(singular_vectors))
        scale_factors[: len(singular_values)] = margin / np.hypot(margin, singular_values)
        update_matrix = singular_vectors.T * (scale_factors / scale_factors.max())
        self.matrix, correction = compute_precise_product(self.matrix, update_matrix)
        self.correction = self.correction @ update_matrix + correction
        # Convert the coefficients back to those of the unnormalized rows.
        return Candidate(w, coefficients / (row_scales / row_scales.max()) / self.row_scales)


def _solve_least_distance(g: FloatArray, lower_bounds: FloatArray) -> FloatArray:
    """Return the dual coefficients for minimizing ‖x‖ subject to `g @ x >= lower_bounds`.

    The coefficient of a row of `g` is positive if that row determines x or makes the problem
    infeasible. This is Lawson and Hanson's least-distance programming. If `nnls` reaches its
    iteration limit, every coefficient is 0, which yields neither a boundary nor a certificate.
    """
    target = np.append(np.zeros(g.shape[1]), 1.0)
    A = np.column_stack([g, lower_bounds]).T
    if len(A) > 2 * len(g):  # reduce to an equivalent problem with fewer rows
        r_factor = qr(np.column_stack([A, target]), mode="raw")[1]
        A, target = r_factor[:, :-1], r_factor[:, -1]
    try:
        coefficients = nnls(A, target, maxiter=10 * len(g))[0]
    except RuntimeError:
        return np.zeros(len(g))
    return np.where(coefficients > COEFFICIENT_TOLERANCE * coefficients.max(), coefficients, 0.0)


def _unscale_weights(w: FloatArray, exponents: IntArray) -> FloatArray:
    """Return the weights `w` divided by `2**exponents`.

    If that would overflow or underflow, the whole vector is also multiplied by a power of 2.
    """
    result_exponents = (compute_exponent(w) - exponents)[w != 0]
    # float64's exponents run from -1022 to 1023. Keep headroom for the low bits, and for a sum.
    min_exponent, max_exponent = result_exponents.min(initial=0), result_exponents.max(initial=0)
    shift = min(max(0, -960 - min_exponent), 1000 - max_exponent)
    return np.ldexp(w, shift - exponents)


def _normalize_rows(g: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return `(normalized_g, row_scales)`, where `normalized_g = g / row_scales[:, None]`.

    `row_scales` contains the power of 2 for each row of `g` that scales its largest magnitude into
    the interval [0.5, 1).
    """
    row_scales = np.ldexp(1.0, compute_exponent(abs(g).max(axis=1)))
    return g / row_scales[:, None], row_scales


def _compute_upper_median(values: FloatArray) -> FloatArray:
    """Return the upper median of each column of `values`, which is always one of its elements."""
    median: FloatArray = np.sort(values, axis=0)[len(values) // 2]
    return median


def _compute_median_exponents(values: FloatArray) -> IntArray:
    """Return the binary exponent of the median nonzero magnitude in each column of `values`."""
    magnitudes = np.sort(abs(values), axis=0)
    zero_counts = (magnitudes == 0).sum(axis=0)
    medians = magnitudes[(zero_counts + len(magnitudes) - 1) // 2, np.arange(len(zero_counts))]
    # The lower limit keeps the largest value from overflowing when it is scaled.
    return compute_exponent(np.maximum(medians, magnitudes[-1] * 1e-290))
