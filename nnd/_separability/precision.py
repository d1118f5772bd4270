"""The precision of the inputs, and arithmetic with more precision than float64."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import FloatArray, IntArray

EPSILON = 2.0**-52


def compute_exponent(values: FloatArray | np.floating[Any]) -> IntArray:
    """Return the binary exponent e of each of `values`, such that 2^(e-1) <= |value| < 2^e."""
    return np.frexp(values)[1]


def compute_ulp(p: FloatArray) -> FloatArray:
    """Return the float64 spacing (ULP) at each element of `p`.

    The rounding error of an element is at most half its ULP. An integer that float64 represents
    exactly was not rounded, so its ULP is capped at 2^-12.
    """
    magnitude = abs(p)
    ulp = magnitude - np.nextafter(magnitude, 0)
    return np.where((ulp <= 1) & (p == np.rint(p)), np.minimum(ulp, 2.0**-12), ulp)


def convert_to_integers(values: FloatArray) -> tuple[NDArray[Any], int]:
    """Return `(integers, exponent)` such that `values` equals `integers * 2**exponent` exactly.

    `integers` is an object array of Python integers, and `exponent` is one int for all elements.
    """
    mantissas, exponents = np.frexp(values)
    integers = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    return integers << (exponents - exponents.min()).astype(object), int(exponents.min()) - 53


def compute_precise_product(A: FloatArray, B: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return `(product, correction)`, whose sum is `A @ B` in extended precision.

    `product` is the float64 result, and `correction` approximates its rounding error, which adds
    about 20 bits. `A` and `B` are each split into a high-order part and a remainder. The high-order
    parts have so few bits that their product is exact.
    """
    bit_count = (53 - len(B).bit_length()) // 2

    def extract_high_bits(matrix: FloatArray, axis: int) -> FloatArray:
        """Return `matrix` rounded to `bit_count` bits of its largest element along `axis`."""
        shift = bit_count - compute_exponent(abs(matrix).max(axis=axis, keepdims=True))
        return np.ldexp(np.rint(np.ldexp(matrix, shift)), -shift)

    A_high, B_high = extract_high_bits(A, axis=1), extract_high_bits(B, axis=0)
    high_product, remainder = A_high @ B_high, A_high @ (B - B_high) + (A - A_high) @ B
    product = high_product + remainder
    return product, (high_product - product) + remainder
