"""Format an infeasibility certificate as an equation that a reader can verify."""

from fractions import Fraction

import numpy as np

from .._utils.arrays import BoolArray, FloatArray
from .._utils.formatting import format_number, is_terminating_decimal, join_entries

MAX_CERTIFICATE_DISPLAY_INPUTS = 4
MAX_DISPLAY_DENOMINATOR = 100  # above this, a decimal is more readable than a fraction
FRACTION_DISPLAY_TOLERANCE = 1e-12  # rounding error, relative to the terms of a sum


def format_certificate(
    p: FloatArray, is_positive: BoolArray, bias: bool, coefficients: FloatArray, indices: list[int]
) -> str:
    """Return an equation that shows a point common to the convex hulls of both classes.

    `p`, `is_positive` and `coefficients` contain the inputs, classes and certificate coefficients
    of the samples at `indices`. As in the book, the sample at index 0 is written p1. If `bias` is
    false, the equation shows a common direction instead of a point. Return an empty string if `p`
    has more than `MAX_CERTIFICATE_DISPLAY_INPUTS` columns.
    """
    if p.shape[1] > MAX_CERTIFICATE_DISPLAY_INPUTS:
        return ""
    negative_coefficients, negative_p = coefficients[~is_positive], p[~is_positive]
    coordinates = _format_sums(
        negative_coefficients @ negative_p, negative_coefficients @ abs(negative_p)
    )
    point = join_entries([coordinates])
    pairs = zip(_format_sums(coefficients, coefficients), indices, strict=True)
    terms = np.array([f"{coefficient} p{q + 1}".removeprefix("1 ") for coefficient, q in pairs])
    negative_sum, positive_sum = " + ".join(terms[~is_positive]), " + ".join(terms[is_positive])
    if not positive_sum:
        prefix = "without a bias the origin outputs 1, but the other class has it:"
        return f"{prefix} {point} = {negative_sum}"
    prefix = "the classes share the point" if bias else "the classes share the direction"
    return f"{prefix} {point} = {negative_sum} = {positive_sum}"


def _format_sums(sums: FloatArray, magnitudes: FloatArray) -> list[str]:
    """Return each of `sums` as text.

    If all of `sums` are fractions with denominators up to `MAX_DISPLAY_DENOMINATOR`, they are
    written exactly, such as 1/3 or 0.5. Otherwise they have 7 significant digits. `magnitudes`
    contains the sum of the absolute terms of each sum, which determines the rounding tolerance.
    """
    fractions = [Fraction(value).limit_denominator(MAX_DISPLAY_DENOMINATOR) for value in sums]
    tolerances = FRACTION_DISPLAY_TOLERANCE * np.minimum(magnitudes, MAX_DISPLAY_DENOMINATOR)
    if (abs(np.array(fractions, float) - sums) > tolerances).any():
        return list(map(format_number, sums))
    return [
        format_number(float(fraction), 15) if is_terminating_decimal(fraction) else str(fraction)
        for fraction in fractions
    ]
