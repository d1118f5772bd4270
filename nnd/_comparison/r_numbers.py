"""Parse numbers in R's output, and compare them with floats at the printed precision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import FloatArray
from .._utils.formatting import ROUND_TRIP_DIGITS

R_OUTPUT_DIGITS = 15  # in verbose lines and dput, even where trailing zeros are dropped
R_DECIMAL_PATTERN = r"[-+]?(?:\d+(?:[.,]\d+)?(?:[eE][-+]?\d{1,4})?|Inf|NaN)"
R_HEX_PATTERN = r"-?0x[01](?:\.[0-9a-f]+)?p(?:-\d{1,4}|\+(?:10[01]\d|102[0-3]|\d{1,3}))"


@dataclass(frozen=True)
class ParsedMatrix:
    """R's final W or b, with the text of each element."""

    name: str
    rows: list[list[str]]
    is_printed: bool  # False for the output of dput

    @property
    def values(self) -> FloatArray:
        """Return the elements as a float matrix."""
        return np.array([[parse_r_number(cell) for cell in row] for row in self.rows])

    @property
    def cells(self) -> list[str]:
        """Return the text of each element, in row-major order."""
        return [cell for row in self.rows for cell in row]

    def get_precision(self, digits: int) -> int:
        """Return the number of significant digits at which to compare this matrix.

        `digits` is the value of R's `digits` option, which applies only to a printed matrix.
        """
        if self.is_printed:
            return min(digits, R_OUTPUT_DIGITS)
        return ROUND_TRIP_DIGITS if all(map(_has_full_precision, self.cells)) else R_OUTPUT_DIGITS

    def is_representation_of(self, actual: FloatArray, digits: int) -> bool:
        """Return whether this matrix is a valid R output for the array `actual`.

        `digits` is the value of R's `digits` option, which applies only to a printed matrix.
        """
        if actual.shape != (len(self.rows), len(self.rows[0])):
            return False
        pairs = zip(actual.ravel().tolist(), self.cells, strict=True)
        if self.is_printed:
            precision = self.get_precision(digits)
            return all(_is_equal_after_rounding(value, cell, precision) for value, cell in pairs)
        return all(
            value == parse_r_number(cell)
            if _has_full_precision(cell)
            else is_equal_at_15_digits([value], [parse_r_number(cell)])
            for value, cell in pairs
        )


def parse_r_number(text: str) -> float:
    """Return the value of `text`, which matches R_DECIMAL_PATTERN or R_HEX_PATTERN."""
    return float.fromhex(text) if "x" in text else float(text.replace(",", "."))


def is_equal_at_15_digits(actual: Sequence[float], expected: Sequence[float]) -> bool:
    """Return whether `actual`, rounded to 15 significant digits, equals R's values `expected`.

    The 15th digit may differ by 1, because R sometimes rounds it incorrectly.
    """
    if len(actual) != len(expected):
        return False
    for value, expected_value in zip(actual, expected, strict=True):
        if value != expected_value:
            rounded = float(f"{value:.{R_OUTPUT_DIGITS}g}")
            if rounded == expected_value:
                continue
            tolerance = 1.5 * _compute_decimal_ulp(value, R_OUTPUT_DIGITS)
            if not abs(rounded - expected_value) <= tolerance:
                return False
    return True


def _compute_decimal_ulp(value: float, digits: int) -> float:
    """Return the unit in the last place of `value` at `digits` significant decimal digits."""
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return float(f"1e{exponent - digits + 1}") if value else 0.0


def _is_equal_after_rounding(value: float, text: str, digits: int) -> bool:
    """Return whether the printed number `text` equals `value` at `digits` significant digits.

    If `text` has more significant digits than `digits`, all of them are compared.
    """
    mantissa, _, exponent = text.lower().replace(",", ".").partition("e")
    text_ulp = float(f"1e{int(exponent or 0) - len(mantissa.partition('.')[2])}")
    ulp = min(_compute_decimal_ulp(value, digits), text_ulp)
    tolerance = ulp / 2 + 2 * _compute_decimal_ulp(value, R_OUTPUT_DIGITS)
    return abs(value - parse_r_number(text)) <= tolerance


def _has_full_precision(text: str) -> bool:
    """Return whether the number `text` is hexadecimal, or a decimal with more than 15 digits.

    `dput` omits trailing zeros, so a shorter decimal does not reveal its precision.
    """
    mantissa = text.lower().partition("e")[0]
    significant_digits = mantissa.replace(".", "").lstrip("-+0")
    return "x" in text or ("." in mantissa and len(significant_digits) > R_OUTPUT_DIGITS)
