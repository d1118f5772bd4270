"""Conversion of arguments to arrays of finite real numbers, with errors for invalid elements."""

import re
import reprlib
import struct
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from math import isfinite
from numbers import Complex, Number, Real
from operator import countOf, iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import (
    CHUNK_SIZE,
    FloatArray,
    allocate_aligned_array,
    is_all_true,
    map_chunks,
    split_into_chunks,
)
from .argument import Argument
from .containers import REAL_KINDS, convert_containers
from .rational_values import PLAIN_TYPES, find_rationals

NUMERIC_STRING_PATTERN = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*")
SEQUENCE_TYPES = frozenset({list, tuple})
PLAIN_ITEM_TYPES = PLAIN_TYPES | SEQUENCE_TYPES | {np.ndarray}
MIN_PACKED_ROWS = 100
PYTHON_OBJECT_SIZE = 16  # array elements per Python object in a chunk, so that it stays cached


def is_missing_value(value: Any) -> bool:
    """Return whether `value` is a blank string, None, NaN, or pandas' NA or NaT."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, Decimal):
        return value.is_nan()
    return str(value) in ("None", "nan", "NaN", "<NA>", "NaT")


def convert_to_real_array(argument: Argument) -> NDArray[Any]:
    """Return `argument.value` as a non-empty array of a real dtype.

    The array may share memory with `argument.value`. Raise ValueError if the value is empty, ragged
    or non-numeric.
    """
    name, value = argument.name, argument.value
    if type(value) is np.ndarray and value.dtype != object:  # fast path for the common case
        array = value
    elif isinstance(value, list | tuple) and (stacked := _stack_numeric_list(value)) is not None:
        array = stacked
    else:
        array = _convert_argument_to_array(argument)
    if array.size == 0:
        raise ValueError(f"{name} is empty: expected at least one number; got shape {array.shape}.")
    return array if array.dtype.kind in REAL_KINDS else _convert_object_array(argument, array)


def format_conversion_hint(value: Any) -> str:
    """Return a hint that names the method that evaluates `value`, if it is sparse or lazy.

    Otherwise return an empty string.
    """
    methods = [name for name in ("toarray", "collect") if hasattr(type(value), name)]
    return f"Call its .{methods[0]}()." if methods else ""


def _stack_numeric_list(items: Any) -> NDArray[Any] | None:
    """Return the nested list `items` as an array if it contains only built-in or numpy numbers.

    Otherwise return None.
    """
    item_types = set(map(type, items))
    is_long_table = len(items) >= MIN_PACKED_ROWS and item_types <= SEQUENCE_TYPES
    if is_long_table and (packed := _pack_float_rows(items)) is not None:
        return packed
    if item_types <= PLAIN_ITEM_TYPES:
        with suppress(ValueError):
            array = np.array(items)
            # numpy reads a pyarrow string as a vector of bytes, which adds a third dimension.
            if array.dtype.kind in REAL_KINDS and (array.ndim <= 2 or array.itemsize > 1):
                return array
    return None


def _pack_float_rows(rows: Sequence[Sequence[Any]]) -> FloatArray | None:
    """Return `rows` as an array if they have equal lengths and contain only floats, else None.

    `struct` converts floats up to twice as fast as numpy's search for the shape and the dtype.
    """
    if not rows[0] or len(set(map(len, rows))) > 1:
        return None
    array = np.empty((len(rows), len(rows[0])))
    for row_slice in split_into_chunks(len(rows), PYTHON_OBJECT_SIZE * len(rows[0])):
        values: list[Any] = reduce(iadd, rows[row_slice], [])
        if countOf(map(type, values), float) < len(values):
            return None
        struct.pack_into(f"{len(values)}d", array[row_slice].data, 0, *values)
    return array


def _convert_argument_to_array(argument: Argument) -> NDArray[Any]:
    """Return `argument.value` as an array in which each non-numeric element keeps its type.

    Raise ValueError if the value is not array-like, is ragged, or has a masked element.
    """
    value = convert_containers(argument.value)
    if not isinstance(value, list | tuple):
        array = np.asarray(value)
        if array.ndim == 0 and not isinstance(value, Number | np.generic | np.ndarray):
            hint = format_conversion_hint(argument.value) or "Pass a list or array."
            raise ValueError(
                f"{argument.name} must contain numbers; got {reprlib.repr(value)}. {hint}"
            )
        if has_masked_elements(value):
            row = int(np.argwhere(np.atleast_1d(value.mask))[0, 0])
            raise _make_element_error(argument, np.ma.masked, row)
        if array.dtype != object or array.ndim != 1:
            return array
        value = convert_containers(list(array))  # possibly a column whose cells are vectors
    array = _stack_items(argument, value)
    if array.dtype.kind in REAL_KINDS + "O":
        return array
    # In a list, one text or complex value makes numpy convert all the others to its type.
    cells = np.array(value, dtype=object)
    return cells if cells.shape == array.shape else array


def copy_finite_array(argument: Argument, array: NDArray[Any]) -> FloatArray:
    """Return a float64 copy of `array`, the result of `convert_to_real_array(argument)`.

    Raise ValueError if it contains NaN or infinity.
    """
    if array.size < CHUNK_SIZE and array.itemsize <= 8:  # one chunk; the cast cannot overflow
        copy = array.astype(float, order="C")
        is_finite = array.dtype.kind != "f" or is_all_true(np.isfinite(copy))
    else:
        source, copy = np.atleast_1d(array), allocate_aligned_array(array.shape or (1,))

        def copy_rows(rows: slice) -> bool:
            """Copy the slice `rows` of `source` to `copy`, and return whether it is all finite."""
            copy[rows] = source[rows]
            return is_all_true(np.isfinite(copy[rows]))

        is_finite = all(map_chunks(copy_rows, len(copy), copy.size // len(copy)))
    if not is_finite:
        rows = _reshape_to_rows(copy)
        row, column = divmod(int(np.isfinite(rows).argmin()), rows.shape[1])
        raise _make_element_error(argument, float(rows[row, column]), row, column)
    return copy


def _reshape_to_rows(array: NDArray[Any]) -> NDArray[Any]:
    """Return `array` as 2-D, with one row for each item along its first axis."""
    return array.reshape(len(array) if array.ndim else 1, -1)


def has_masked_elements(value: Any) -> bool:
    """Return whether `value` is a masked array with at least one masked element."""
    return type(value) is not np.ndarray and hasattr(value, "filled") and np.ma.is_masked(value)


def _stack_items(argument: Argument, items: Any) -> NDArray[Any]:
    """Return the list `items`, the elements of `argument`, stacked into one array.

    `items` may mix scalars, 1-D vectors and column vectors of equal size. Raise ValueError if an
    item is masked, is ragged, or differs in size from the first item.
    """
    if not any(hasattr(item_type, "filled") for item_type in set(map(type, items))):
        with suppress(ValueError):
            return np.array(items)
    vectors, noun = [], argument.item_noun
    for row, item in enumerate(items):
        if has_masked_elements(item):
            raise _make_element_error(argument, np.ma.masked, row)
        try:
            vector = np.asarray(item)
        except ValueError:
            raise ValueError(
                f"{argument.format_location(row)} is ragged: expected a flat list of numbers; "
                f"got {reprlib.repr(item)}."
            ) from None
        vectors.append(vector)
        if vector.size != vectors[0].size:
            raise ValueError(
                f"{argument.name} is ragged: {argument.format_location(row)} has length "
                f"{vector.size}, but {noun} 1 has length {vectors[0].size}. Every {noun} must "
                "have the same length."
            )
    if len({vector.shape for vector in vectors}) > 1:
        vectors = [vector.ravel() for vector in vectors]
    return np.array(vectors)


def _is_real_type(value_type: type) -> bool:
    """Return whether `value_type` is a type of real number, including bool and Decimal."""
    is_decimal = issubclass(value_type, Number) and not issubclass(value_type, Complex)
    return (
        issubclass(value_type, Real | np.bool_) or is_decimal
    ) and value_type is not np.timedelta64


def _convert_object_array(argument: Argument, cells: NDArray[Any]) -> FloatArray:
    """Return `cells`, the elements of `argument`, as float64.

    Raise ValueError unless each is a real number that is finite in float64.
    """
    rows = _reshape_to_rows(cells)
    cell_types = set(map(type, cells.flat))
    if invalid_types := {cell_type for cell_type in cell_types if not _is_real_type(cell_type)}:
        first_index = next(
            index for index, cell in enumerate(rows.flat) if type(cell) in invalid_types
        )
        column = first_index % rows.shape[1]
        invalid_rows = [
            row for row, cell in enumerate(rows[:, column]) if type(cell) in invalid_types
        ]
        # One non-numeric string makes a CSV reader load its whole column as text. Report that one.
        row = next(
            (row for row in invalid_rows if not _is_numeric_string(rows[row, column])),
            invalid_rows[0],
        )
        raise _make_element_error(argument, rows[row, column], row, column)
    if argument.rationals is not None and not cell_types <= PLAIN_TYPES:
        argument.rationals.extend(find_rationals(cells))
    with suppress(OverflowError, ValueError):  # ValueError is for Decimal("sNaN")
        if np.isfinite(array := cells.astype(float)).all():
            return array
    index = next(index for index, cell in enumerate(rows.flat) if not _is_finite_as_float(cell))
    row, column = divmod(index, rows.shape[1])
    cell = rows[row, column]
    if isinstance(cell, float | np.floating):
        raise _make_element_error(argument, float(cell), row, column)
    if isinstance(cell, Decimal) and not cell.is_finite():
        raise _make_element_error(argument, cell, row, column)
    raise ValueError(
        f"{argument.name} contains a number too large for float64: "
        f"{argument.format_location(row, column)} has {reprlib.repr(cell)}, but the maximum is "
        "about 1.8e308. Rescale the data."
    )


def _is_finite_as_float(number: Any) -> bool:
    """Return whether `number` converts to a finite float."""
    try:
        return isfinite(number)
    except OverflowError, ValueError:
        return False


def _is_numeric_string(cell: Any) -> bool:
    """Return whether `cell` is a string that contains only a decimal number."""
    return isinstance(cell, str) and bool(NUMERIC_STRING_PATTERN.fullmatch(cell))


def _make_element_error(
    argument: Argument, value: Any, row: int, column: int | None = None
) -> ValueError:
    """Return the error for the invalid element `value` at `row` and `column` of `argument`."""
    value_text = reprlib.repr(
        value.item() if isinstance(value, np.str_ | np.complexfloating) else value
    )
    missing_value_hint = f"Supply a value or drop the {argument.item_noun}."
    if value is np.ma.masked:
        description, hint = "a masked value", missing_value_hint
    elif is_missing_value(value):
        description, hint = f"a missing value ({value_text})", missing_value_hint
    elif isinstance(value, str | bytes):
        description, hint = f"text ({value_text})", argument.invalid_value_hint
    elif isinstance(value, complex | np.complexfloating):
        description, hint = (
            f"a complex value ({value_text})",
            "Pass the real and imaginary parts separately.",
        )
    elif isinstance(value, float | Decimal):
        description, hint = (
            f"an infinite value ({value_text})",
            f"Replace it or drop the {argument.item_noun}.",
        )
    else:
        description, hint = f"a {type(value).__name__} ({value_text})", argument.invalid_value_hint
    return ValueError(
        f"{argument.name} must contain finite real numbers, but "
        f"{argument.format_location(row, column)} has {description}. {hint}"
    )
