"""Find the `Fraction` and `Decimal` values that conversion to float64 would round."""

from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from .containers import convert_containers

type Rationals = list[Fraction | Decimal]

PLAIN_TYPES = frozenset({float, int, bool, str, type(None), np.float64, np.float32, np.int64})


def find_rationals(value: Any) -> Rationals:
    """Return the Fractions and Decimals in `value`, a validated argument or a list of arguments.

    A Decimal is not converted to a Fraction, because `Fraction(Decimal("1e-99999999"))` takes
    minutes. Searching a list requires one iteration over its elements, which a caller can avoid by
    collecting the values in `Argument.rationals` instead.
    """
    if isinstance(value, Fraction | Decimal):
        return [value]
    if not isinstance(value, list | tuple):
        array = np.asarray(convert_containers(value))
        if array.dtype != object or (array.ndim == 0 and array.item() is value):
            return []
        value = array.ravel().tolist()
    if PLAIN_TYPES.issuperset(map(type, value)):  # faster than the search below
        return []
    return [
        rational
        for item in value
        if type(item) not in PLAIN_TYPES
        for rational in find_rationals(item)
    ]
