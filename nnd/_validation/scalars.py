"""Validation of scalar arguments. Each `validate_` function raises ValueError on invalid input."""

import reprlib
import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from .._numerics.activation import NEGATIVE_OUTPUTS

type Seed = int | np.random.Generator | None


def _make_value_error(name: str, expected: str, value: Any, hint: str = "") -> ValueError:
    """Return the ValueError for the argument `name`, which has the invalid `value`.

    `expected` describes the valid values, and `hint` is appended to the message.
    """
    return ValueError(f"{name} must be {expected}; got {reprlib.repr(value)}. {hint}".rstrip())


def _is_finite_real(value: Any) -> bool:
    """Return whether `value` is a real number, other than a bool, within float64's range."""
    if isinstance(value, np.generic):
        value = value.item()
    if type(value) is Decimal:
        value = float(value)
    is_real: bool = type(value) is not bool and isinstance(value, (float, int, Real))
    return is_real and bool(abs(value) <= sys.float_info.max)


def validate_bool(name: str, value: Any, hint: str = "", allow_integers: bool = True) -> bool:
    """Return `value` as a bool, or raise ValueError if it is not True or False.

    `name` is the name of the argument in the error message, and `hint` is appended to that message.
    The integers 1 and 0 are also accepted if `allow_integers` is true. Pass False for an option
    that the caller could mistake for a numeric parameter.
    """
    allowed_types = (int, np.bool_, np.integer) if allow_integers else (bool, np.bool_)
    if not isinstance(value, allowed_types) or value not in (0, 1):
        raise _make_value_error(name, "True or False", value, hint)
    return bool(value)


def validate_optional_bool(name: str, value: Any) -> bool | None:
    """Return `value` as a bool or None, or raise ValueError that names the argument `name`."""
    return None if value is None else validate_bool(name, value)


def validate_binary_value(name: str, value: Any) -> float:
    """Return `value` as 0.0 or 1.0, or raise ValueError that names the argument `name`."""
    if not isinstance(value, Real | np.bool_) or value not in (0, 1):
        raise _make_value_error(name, "0 or 1", value)
    return float(value)


def validate_float(name: str, value: Any, require_positive: bool = False) -> float:
    """Return `value` as a finite float, or raise ValueError that names the argument `name`.

    If `require_positive` is true, `value` must also be greater than 0.
    """
    if not _is_finite_real(value) or (require_positive and float(value) <= 0):
        raise _make_value_error(
            name, "a finite number above 0" if require_positive else "a finite number", value
        )
    return float(value)


def validate_integer(
    name: str, value: Any, min_value: int = 1, max_value: int | None = None
) -> int:
    """Return `value` as an int, or raise ValueError that names the argument `name`.

    `value` must be at least `min_value`, and at most `max_value` unless that is None. An integral
    float such as 1e6 is accepted.
    """
    if (
        not _is_finite_real(value)
        or value % 1
        or value < min_value
        or (max_value is not None and value > max_value)
    ):
        range_text = (
            f"of at least {min_value}" if max_value is None else f"from {min_value} to {max_value}"
        )
        raise _make_value_error(name, f"an integer {range_text}", value)
    return int(value)


def validate_optional_integer(name: str, value: Any, min_value: int = 1) -> int | None:
    """Return None if `value` is None, and otherwise `validate_integer(name, value, min_value)`."""
    return None if value is None else validate_integer(name, value, min_value)


def validate_transfer(transfer: Any) -> float:
    """Return the negative output of the transfer function named `transfer`.

    This is 0 for "hardlim" and -1 for "hardlims". Raise ValueError for any other `transfer`.
    """
    if not isinstance(transfer, str) or transfer not in NEGATIVE_OUTPUTS:
        raise _make_value_error(
            "transfer",
            'the name "hardlim" or "hardlims"',
            transfer,
            'output_at_zero sets the output at n = 0: the sign function is transfer="hardlims" '
            "with output_at_zero=0.",
        )
    return NEGATIVE_OUTPUTS[transfer]


def validate_rng(rng: Any) -> np.random.Generator:
    """Return `rng` if it is a numpy Generator, or else a new Generator with the seed `rng`.

    numpy's global random state is never used. Raise ValueError if `rng` is not a valid seed.
    """
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise _make_value_error(
            "rng", "None, a seed of 0 or more, or a numpy Generator", rng
        ) from None
