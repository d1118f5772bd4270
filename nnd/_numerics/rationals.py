"""Recover the rational number that a float was rounded from: 1/10 from 0.1, and 5/3 from 5 / 3.

`find_denominators` defines the rational number for each float, independently of any other value. A
float is a *short rational* if it has one of these forms, in order of precedence:

1. precisely the float nearest to an integer up to MAX_NUMERATOR, or to a decimal of at most
   MAX_DECIMAL_DIGITS significant digits;
2. a fraction k/d with |k| d <= MAX_FRACTION_SIZE, to within RELATIVE_TOLERANCE. Two such fractions
   differ by at least one part in MAX_FRACTION_SIZE, so at most one matches.

Any other float, such as a typical measurement, has the exact value of the decimal in its `repr`.
"""

from decimal import Decimal
from fractions import Fraction
from math import lcm, ulp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import (
    BoolArray,
    FloatArray,
    IntArray,
    is_all_true,
    is_integral,
    split_into_chunks,
)

MAX_FRACTION_SIZE = 10**12  # about 1 random float in 4,000 matches a fraction of this size
RELATIVE_TOLERANCE = 2.0**-51  # 5 * (1 / 3) is this near to 5 / 3
MAX_DECIMAL_DIGITS = 12  # accumulated rounding error, as in 99.9999999999986, needs more
# This also limits denominators. Up to this value, the rounding in `compute_numerators` removes an
# error of RELATIVE_TOLERANCE.
MAX_NUMERATOR = 10**14
POWERS_OF_TEN = np.array([10**exponent for exponent in range(15)], float)  # to MAX_NUMERATOR
# float64 represents every integer up to 2^53. The difference from 2^53 covers the rounding of a
# bound.
MAX_SUM = 9e15
# A fraction k/d and another decimal of MAX_DECIMAL_DIGITS digits differ by at least one part in
# d × 10^MAX_DECIMAL_DIGITS. So up to this d, they never round to the same float.
MAX_UNAMBIGUOUS_DENOMINATOR = 2**52 // 10**MAX_DECIMAL_DIGITS
TEMPORARY_ARRAY_COUNT = 8  # arrays that must fit in the CPU cache together
# A few values usually determine the common denominator, or show that there is none.
FIRST_BATCH_SIZE = 16

_to_python_integers: Any = np.frompyfunc(int, 1, 1)


def find_denominators(values: FloatArray) -> IntArray:
    """Return the denominator, in lowest terms, of the rational number for each of `values`.

    The denominator is 0 for a value that is not a short rational, as the module docstring defines
    it.
    """
    flat = values.ravel()
    denominators = np.empty(len(flat), np.int64)
    with np.errstate(all="ignore"):  # NaN and infinity fail every comparison, so they give 0
        for chunk_slice in split_into_chunks(len(flat), TEMPORARY_ARRAY_COUNT):
            magnitudes = abs(flat[chunk_slice].astype(float))
            found = _match_decimals(magnitudes)
            if not is_all_true(is_decimal := found > 0):
                found[~is_decimal] = _match_fractions(magnitudes[~is_decimal])
            denominators[chunk_slice] = found
    return denominators.reshape(values.shape)


def _match_fractions(magnitudes: FloatArray) -> FloatArray:
    """Return the denominator d of the fraction k/d that matches each of `magnitudes`, or 0 if none.

    A fraction matches if k d <= MAX_FRACTION_SIZE and it is within RELATIVE_TOLERANCE of the value.
    Such a fraction is a convergent of the value's nearest-integer continued fraction. It is the
    last convergent within MAX_FRACTION_SIZE, because the next has a much larger denominator.
    """
    # As k is about `magnitudes` × d, this bounds d. The final test is the precise one.
    max_denominators = 1.01 * np.fmin(np.sqrt(MAX_FRACTION_SIZE / magnitudes), MAX_FRACTION_SIZE)
    previous, current = np.zeros(len(magnitudes)), np.ones(len(magnitudes))  # denominators, signed
    d, remainders = current.copy(), magnitudes - np.rint(magnitudes)
    while True:
        np.divide(1, remainders, out=remainders)
        quotients = np.rint(remainders)
        remainders -= quotients
        quotients *= current
        previous += quotients
        previous, current = current, previous
        candidates = np.abs(current, out=quotients)
        is_in_range = candidates <= max_denominators
        if not is_in_range.any():
            break
        candidates *= is_in_range
        np.fmax(d, candidates, out=d)
    k = np.rint(magnitudes * d)
    is_match = abs(k / d - magnitudes) <= RELATIVE_TOLERANCE * magnitudes
    return np.where(is_match & (k * d <= MAX_FRACTION_SIZE), d, 0.0)


def _match_decimals(magnitudes: FloatArray) -> IntArray:
    """Return the denominator of the decimal that rounds to each of `magnitudes`, or 0 if none.

    The decimal must be an integer up to MAX_NUMERATOR, or have at most MAX_DECIMAL_DIGITS
    significant digits. Each denominator is in lowest terms.
    """
    decimal_counts = MAX_DECIMAL_DIGITS - 1 - np.floor(np.log10(magnitudes))
    scales = POWERS_OF_TEN.take(decimal_counts.astype(int), mode="clip")
    k = np.rint(magnitudes * scales)
    is_match = (k / scales == magnitudes) & (k <= MAX_NUMERATOR)
    k, d = k[is_match].astype(np.int64), scales[is_match].astype(np.int64)
    found = np.zeros(len(magnitudes), np.int64)
    found[is_match] = d // np.gcd(k, d)
    return found


def find_short_rational_rows(p: FloatArray) -> BoolArray:
    """Return a mask of the rows of `p` whose values have a common denominator that fits in int64.

    The cost of an exact sum grows with the length of that denominator.
    """
    # A column of measured values excludes nearly every row, so test such a column first.
    column_index = find_denominators(p[0]).argmin()
    is_short = find_denominators(p[:, column_index]) > 0
    d = find_denominators(p[is_short])
    # If this overflows, it is not a positive multiple of every denominator. If a `d` is 0, it is 0.
    common = np.lcm.reduce(d, axis=1, keepdims=True)
    is_short[is_short] = ((common > 0) & (common % np.maximum(d, 1) == 0)).all(axis=1)
    return is_short


def find_common_denominator(values: FloatArray) -> int:
    """Return the least common denominator of `values`, such as 10 for [0.2, 0.5].

    Return 0 if `find_denominators` finds no denominator for one of `values`, or if the common
    denominator or a numerator would exceed MAX_NUMERATOR.
    """
    d, max_magnitude = 1, 1.0
    for chunk_slice in split_into_chunks(len(values), values.size // len(values)):
        pending = values[chunk_slice]
        max_magnitude = max(max_magnitude, -float(pending.min()), float(pending.max()))
        if d == 1 and is_integral(pending):
            continue
        pending, batch_size = pending.astype(float, copy=False).ravel("K"), FIRST_BATCH_SIZE
        while len(pending := _drop_multiples(pending, d)):
            for denominator in set(find_denominators(pending[:batch_size]).tolist()):
                if not 0 < (d := lcm(d, denominator)) <= MAX_NUMERATOR:
                    return 0
            pending, batch_size = pending[batch_size:], 8 * batch_size
    return d if max_magnitude * d <= MAX_NUMERATOR else 0


def _drop_multiples(values: FloatArray, d: int) -> FloatArray:
    """Return the elements of `values` that are not provably integer multiples of 1/`d`.

    For every removed element, `find_denominators` would find a denominator that divides `d`, if it
    finds any.
    """
    with np.errstate(all="ignore"):
        k = np.rint(values * d)
        is_other: BoolArray = (k / d != values) | (abs(k) > _compute_max_proven_numerator(d))
    return values[is_other]


def _compute_max_proven_numerator(d: int) -> int:
    """Return the largest k up to which `find_denominators` reads the float k / `d` as k/`d`."""
    max_numerator = MAX_FRACTION_SIZE // d if d <= MAX_UNAMBIGUOUS_DENOMINATOR else 0
    if MAX_NUMERATOR % d == 0:  # every k/d is a decimal, with the significand k × scale / d
        scale = next(int(power) for power in POWERS_OF_TEN.tolist() if power % d == 0)
        max_numerator = max(max_numerator, (10**MAX_DECIMAL_DIGITS - 1) // (scale // d))
    return max_numerator


def compute_numerators(values: FloatArray, denominator: int) -> FloatArray:
    """Return `values` multiplied by `denominator` and rounded to the nearest integers.

    For example, [0.2, -0.3] and 10 give [2, -3]. If `denominator` is 0, return `values` unchanged.
    """
    return np.rint(values * denominator) if denominator else values


def recover_ratios(values: FloatArray) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return `(numerators, denominators)` of the rational numbers for the finite floats `values`.

    Both are object arrays of Python integers, with the shape of `values`.
    """
    found = find_denominators(values)
    k, d = _to_python_integers(np.rint(values * found)), found.astype(object)
    if (is_long := found == 0).any():
        distinct, indices = np.unique(values[is_long], return_inverse=True)
        ratios = np.array([Decimal(repr(v)).as_integer_ratio() for v in distinct.tolist()], object)
        k[is_long], d[is_long] = ratios[indices].T
    return k, d


def recover_fractions(values: FloatArray) -> NDArray[Any]:
    """Return an object array with the `Fraction` for each of the finite floats `values`."""
    return np.asarray(np.frompyfunc(Fraction, 2, 1)(*recover_ratios(values)))


def are_sums_in_range(x: FloatArray, k: FloatArray, bias_input: int = 1) -> bool:
    """Return whether float64 computes x·[k; `bias_input`] exactly, with its terms in any order.

    The rows of `x` and of `k` must contain integers.
    """
    max_input = max(-float(k.min()), float(k.max()), bias_input)
    return max_input * float(abs(x).sum(axis=-1).max()) <= MAX_SUM


def compute_exact_sums(
    x: FloatArray, denominator: int, p: FloatArray, p_denominator: int
) -> FloatArray:
    """Return the Q×S net inputs x·[p; 1], computed exactly and then rounded to float64.

    `p` has a row for each sample. `x` contains the numerators of [W, b] over `denominator`, and has
    shape S×(R+1), or Q×S×(R+1) for separate weights per sample. `p_denominator` is
    `find_common_denominator(p)`, which may be 0. A nonzero sum is never rounded to 0.
    """
    row_denominators: Any = p_denominator
    if p_denominator:
        k = p if p_denominator == 1 else compute_numerators(p, p_denominator)
        if not are_sums_in_range(x, k, p_denominator) or denominator * p_denominator > MAX_SUM:
            x, k = _to_python_integers(x), _to_python_integers(k)
    else:
        k, d = recover_ratios(p)
        row_denominators = np.lcm.reduce(d, axis=1, keepdims=True)
        x, k = _to_python_integers(x), k * (row_denominators // d)
    products = k @ x[:, :-1].T if x.ndim == 2 else np.matvec(x[..., :-1], k)
    numerators = products + x[..., -1] * row_denominators
    sums = np.asarray(numerators / (denominator * row_denominators), float)
    if not p_denominator:  # a sum may have underflowed
        sums = np.where(sums == 0, np.sign(numerators).astype(float) * ulp(0), sums)
    return sums + 0.0  # no negative zero
