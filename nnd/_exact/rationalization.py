"""Convert a problem or weights to rational numbers, or create the error for a failed conversion."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from math import lcm

import numpy as np

from .._numerics.rationals import (
    MAX_NUMERATOR,
    find_common_denominator,
    find_denominators,
    recover_fractions,
)
from .._numerics.weights import Weights
from .._problem import TrainingProblem
from .._utils.arrays import FloatArray, split_into_chunks
from .._utils.formatting import is_terminating_decimal
from .._validation.rational_values import Rationals

MAX_SMALL_PROBLEM_SIZE = 2_000  # total elements of p, W and b
MAX_MESSAGE_BITS = 200  # of a numerator or denominator that an error message shows in full


def is_small_problem(problem: TrainingProblem) -> bool:
    """Return whether p, W and b of `problem` total at most `MAX_SMALL_PROBLEM_SIZE` elements.

    Only such a problem can use exact arithmetic by default.
    """
    return (
        problem.p.size + problem.initial_weights.W.size + problem.initial_weights.b.size
        <= MAX_SMALL_PROBLEM_SIZE
    )


def list_problem_arrays(problem: TrainingProblem) -> list[FloatArray]:
    """Return the inputs, the initial [W, b] and the learning rate of `problem` as 2-D arrays."""
    return [problem.p, problem.initial_weights.to_augmented(), np.array([[problem.options.alpha]])]


def find_problem_denominator(problem: TrainingProblem) -> int:
    """Return the least common denominator of the numbers of `problem`.

    Return 0 if `find_common_denominator` finds none for one of its arrays.
    """
    return lcm(*map(find_common_denominator, list_problem_arrays(problem)))


def rationalize_problem(problem: TrainingProblem) -> TrainingProblem:
    """Return a copy of `problem` whose initial weights use exact arithmetic.

    Return `problem` unchanged if it is already exact, or if its inputs, initial weights and
    learning rate cannot be written as numerators and a common denominator of at most
    `MAX_NUMERATOR`.
    """
    p, x, alpha = list_problem_arrays(problem)
    if problem.is_exact or not (p_denominator := find_common_denominator(p)):
        return problem
    alpha_denominator = find_common_denominator(alpha)
    rate = Fraction(round(problem.options.alpha * alpha_denominator), alpha_denominator or 1)
    d = alpha_denominator and lcm(find_common_denominator(x), (rate / p_denominator).denominator)
    max_update = problem.options.alpha * max(-float(p.min()), float(p.max()), 1)
    if not d or max(float(abs(x).max()), max_update, 1) > MAX_NUMERATOR / d:
        return problem
    return replace(problem, initial_weights=problem.initial_weights.round_to_denominator(d))


def select_weight_arithmetic(weights: Weights, rationals: Rationals, exact: bool | None) -> Weights:
    """Return the `weights` of a `Network` in either exact or floating-point arithmetic.

    `exact` is the argument of `Network`, and `rationals` are the Fractions and Decimals in W and b.
    If `exact` is None, nonempty `rationals` require exact arithmetic, and otherwise
    `Weights.rationalize_if_short` decides. Raise ValueError if exact arithmetic is required but
    cannot represent `weights`.
    """
    if exact is False:
        return weights
    if not (exact or rationals):
        return weights.rationalize_if_short()
    x = weights.to_augmented()
    if not (denominator := find_common_denominator(x)) or find_rounded_rational(rationals):
        raise make_precision_error([x], rationals)
    return weights.round_to_denominator(denominator)


def find_rounded_rational(rationals: Rationals) -> Fraction | Decimal | None:
    """Return the first of `rationals` that does not round-trip through float64, or None."""
    if not rationals:
        return None
    distinct = list(dict.fromkeys(rationals))
    recovered = recover_fractions(np.array(distinct, float))
    return next((a for a, b in zip(distinct, recovered, strict=True) if a != b), None)


def make_precision_error(
    arrays: Sequence[FloatArray], rationals: Rationals, hint: str = "pass exact=False"
) -> ValueError:
    """Return the ValueError for values that have too many digits for exact arithmetic.

    `arrays` contain the values as floats, and `rationals` are those that were passed as a Fraction
    or a Decimal. The message quotes one offending value, and suggests `hint` as an alternative to
    rounding.
    """
    longest = find_rounded_rational(rationals) or _find_highest_precision_value(arrays)
    if isinstance(longest, Fraction):
        bit_count = max(longest.numerator.bit_length(), longest.denominator.bit_length())
        text = (
            str(longest) if bit_count <= MAX_MESSAGE_BITS else f"a Fraction near {float(longest)}"
        )
    else:
        text = f"{longest!s:.60}"
    subject = "Exact arithmetic for a Fraction or Decimal argument" if rationals else "exact=True"
    return ValueError(
        f"{subject} requires values whose scaled integer sums fit in float64; got numbers such as "
        f"{text}, whose sums would need too many digits. Round the numbers, or {hint}."
    )


def _find_highest_precision_value(arrays: Sequence[FloatArray]) -> Fraction | float:
    """Return the value in `arrays` that needs the most precision in exact arithmetic.

    This is the first value for which `find_denominators` finds no denominator or, if there is no
    such value, the one with the largest numerator or denominator. It is returned as a float unless
    it is a fraction with a non-terminating decimal expansion.
    """
    max_term, longest = -1.0, 0.0
    for array in arrays:
        for rows in split_into_chunks(*array.shape):
            values = array[rows].ravel()
            denominators = find_denominators(values)
            if not denominators.all():
                return float(values[denominators.argmin()])
            terms = denominators * np.maximum(abs(values), 1)
            if terms.max() > max_term:
                max_term, longest = float(terms.max()), float(values[terms.argmax()])
    [fraction] = recover_fractions(np.array([longest]))
    return longest if is_terminating_decimal(fraction) else Fraction(fraction)
