"""Search for a boundary or a certificate: compute a candidate, verify it, and refine on failure."""

import reprlib
from typing import NamedTuple

import numpy as np

from .._numerics.activation import HARDLIM
from .._numerics.estimates import compute_outputs
from .._numerics.weights import Weights
from .._utils.arrays import BoolArray, FloatArray, IntArray
from .boundary import (
    Boundary,
    find_nearest_sample,
    fit_bias,
    is_robust_to_rounding,
    search_perturbed_weights,
)
from .candidates import (
    MIN_RELATIVE_MARGIN,
    Preconditioner,
    compute_margin_upper_bound,
    solve_max_margin,
)
from .certificate import verify_certificate

MAX_REFINEMENTS = 8  # for each of two preconditioners; one can enlarge the margin 10^7 times
MAX_MARGIN_REFINEMENTS = 3


class FeasibleSolution(NamedTuple):
    """A boundary that classifies every sample correctly."""

    boundary: Boundary
    margin_upper_bound: float = np.inf  # over all boundaries


type InfeasibilityCertificate = dict[int, int]  # maps a sample's index to its coefficient


def solve_feasibility(
    p: FloatArray, is_positive: BoolArray, bias: bool
) -> FeasibleSolution | InfeasibilityCertificate:
    """Return a boundary that separates the rows of `p`, or a certificate that none exists.

    `is_positive` marks the rows whose target is 1. If `bias` is false, b is 0. Few samples
    determine the result, so this is an active-set method: solve for a subset, add the samples that
    violate the solution most, and repeat.
    """
    if bias and is_positive.min() == is_positive.max():  # with one class, the margin is unbounded
        return FeasibleSolution(Boundary(np.zeros(p.shape[1]), 1.0 if is_positive[0] else -1.0))
    batch_size = 3 * (p.shape[1] + 1)  # a small multiple of the number of support vectors
    rows = np.concatenate(
        [np.flatnonzero(is_positive)[:batch_size], np.flatnonzero(~is_positive)[:batch_size]]
    )
    while True:
        is_varying = (p[rows] != p[rows[0]] * bias).any(axis=0)  # a constant input needs no weight
        is_varying[0] |= not is_varying.any()
        solution = _solve_subset(p[np.ix_(rows, is_varying)], is_positive[rows], bias, rows)
        if not isinstance(solution, FeasibleSolution):
            return solution
        w, b = np.zeros(p.shape[1]), solution.boundary.b
        w[is_varying] = solution.boundary.w
        boundary = Boundary(w, b)
        if len(rows) == len(p) or not len(
            violations := _find_violations(boundary, p, is_positive, rows, batch_size)
        ):
            return FeasibleSolution(boundary, solution.margin_upper_bound)
        rows = np.append(rows, violations)


def _find_violations(
    boundary: Boundary, p: FloatArray, is_positive: BoolArray, active_rows: IntArray, max_count: int
) -> IntArray:
    """Return the indices of up to `max_count` rows of `p` that violate the margin of `boundary`.

    A row violates the margin if its output differs from its element of `is_positive`, or if it is
    nearer to `boundary` than every row at the indices `active_rows`.
    """
    w, b = boundary
    n = p @ w + b
    margins = np.where(np.isfinite(n), np.where(is_positive, n, -n), -np.inf)
    min_margin = margins[active_rows].min()
    is_violation = (
        margins < min_margin * (1 - MIN_RELATIVE_MARGIN) if min_margin > 0 else np.isinf(margins)
    )
    is_violation[active_rows] = False
    if not is_violation.any():  # `@` rounds differently from the forward pass, which is definitive
        outputs = compute_outputs(Weights(w[None], np.array([[b]])), p, HARDLIM)[:, 0]
        is_violation = outputs != is_positive
    indices = np.flatnonzero(is_violation)
    if len(indices) > max_count:
        return indices[np.argpartition(margins[indices], max_count)[:max_count]]
    return indices


def _solve_subset(
    p: FloatArray, is_positive: BoolArray, bias: bool, indices: IntArray
) -> FeasibleSolution | InfeasibilityCertificate:
    """Return a boundary that separates the sample subset `p`, or an infeasibility certificate.

    `is_positive` marks the rows of `p` whose target is 1. If `bias` is false, b is 0. `indices`
    contains the index of each row in the full data, and provides the keys of the certificate. Raise
    ArithmeticError if neither a boundary nor a certificate can be verified.
    """
    # Without a bias, some samples of target 1 can be correct only with n = 0. These are the ties.
    is_tie = is_positive & ~p.any(axis=1) & (not bias)
    candidate, refinement_count = solve_max_margin(p, is_positive, bias), 0
    while refinement_count < 2 * MAX_REFINEMENTS:
        boundary = None if candidate.w is None else fit_bias(candidate.w, p, is_positive, bias)
        if boundary and is_robust_to_rounding(boundary, p):
            return _refine_margin(boundary, candidate.coefficients, p, is_positive, bias)

        # A certificate takes precedence over a boundary that may be correct only through rounding.
        coefficients = verify_certificate(p, is_positive, bias, candidate.coefficients)
        is_support = coefficients > 0
        if (is_support & ~is_positive).any():
            return dict(zip(indices[is_support].tolist(), coefficients[is_support], strict=True))
        if (is_support & ~is_tie).any():  # their n average to 0, and none may be negative
            is_tie |= is_support
            refinement_count = 0
        elif candidate.w is not None and (
            boundary := boundary
            or search_perturbed_weights(candidate.w, p, is_positive, bias, is_tie)
        ):
            return _refine_margin(boundary, candidate.coefficients, p, is_positive, bias)
        if is_tie.all():
            return FeasibleSolution(Boundary(np.zeros(p.shape[1]), 0.0))

        if refinement_count % MAX_REFINEMENTS == 0:
            scale_by_range = refinement_count > 0
            preconditioner = Preconditioner(p, is_positive, bias, scale_by_range)
        candidate = preconditioner.refine_candidate(is_tie)
        refinement_count += 1

    # If the solver failed, every coefficient is 0, and any sample may be a support vector.
    may_be_support = is_tie | (candidate.coefficients > 0) | ~candidate.coefficients.any()
    sample_numbers = np.sort(indices[may_be_support]) + 1
    raise ArithmeticError(
        "p must have a margin or a class overlap larger than float64's rounding error; got samples "
        f"{reprlib.repr(sample_numbers.tolist())} (counting from 1), for which neither separating "
        "weights nor a proof of inseparability was found. Round p to its significant digits, or "
        "scale it to small integers."
    )


def _refine_margin(
    boundary: Boundary, coefficients: FloatArray, p: FloatArray, is_positive: BoolArray, bias: bool
) -> FeasibleSolution:
    """Return a solution with `boundary`, or with a boundary that has a larger margin on `p`.

    `is_positive` and `bias` are as for `solve_feasibility`. The problem is solved again, centered
    on the nearest sample, while the margin increases and is below its upper bound. The initial
    upper bound is computed from the dual `coefficients`.
    """
    upper_bound = compute_margin_upper_bound(p, is_positive, bias, coefficients)
    for _ in range(MAX_MARGIN_REFINEMENTS):
        sample_index, margin = find_nearest_sample(boundary, p)
        if margin >= upper_bound * (1 - 1e-6):  # `Verdict.widest` needs only 1e-4
            break
        w, coefficients = solve_max_margin(p, is_positive, bias, (sample_index, margin))
        new_upper_bound = compute_margin_upper_bound(p, is_positive, bias, coefficients)
        upper_bound = min(upper_bound, new_upper_bound)
        new_boundary = None if w is None else fit_bias(w, p, is_positive, bias)
        if new_boundary is None or find_nearest_sample(new_boundary, p)[1] <= margin:
            break
        boundary = new_boundary
    return FeasibleSolution(boundary, upper_bound)
