"""Checks of data frames' labels. Rows and columns are read by position, so labels must agree."""

import re
import reprlib
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np

from .containers import get_library_name, get_struct_fields, unwrap_narwhals

type ColumnNames = tuple[str, ...] | None

# pandas names the unnamed first column of a CSV file "Unnamed: 0", with a suffix such as ".1" if
# the file has that name already. pyarrow names the index in a Parquet file "__index_level_0__".
INDEX_COLUMN_PATTERN = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__")


def get_column_labels(p: Any) -> list[Any] | None:
    """Return the column labels of `p`, or None if it has none.

    `p` may be a pandas or polars frame, an Arrow table, or a column of structs.
    """
    if isinstance(p, (np.ndarray, list)):  # fast path for the common case
        return None
    if hasattr(type(p), "column_names"):
        return list(p.column_names)
    return list(p.columns) if hasattr(type(p), "columns") else get_struct_fields(p)


def get_frame_columns(p: Any) -> ColumnNames:
    """Return the column labels of `p` converted to strings, or None if `p` has no column labels.

    Unlike `get_input_names`, this includes integer labels.
    """
    labels = get_column_labels(p)
    return None if labels is None else tuple(map(str, labels))


def get_input_names(p: Any) -> ColumnNames:
    """Return the column names of the frame or named series `p`, or None if it has none.

    Integer labels do not count as names.
    """
    p = unwrap_narwhals(p)
    names = get_column_labels(p)
    if names is None and hasattr(p, "name") and not hasattr(next(iter(p)), "__len__"):
        names = [p.name or None]  # a series of vectors has no name for each input
    if names is None or all(isinstance(name, int | None) for name in names):
        return None
    return tuple(map(str, names))


def validate_columns(name: str, value: Any) -> ColumnNames:
    """Return the column names of `value`, a frame or a list of rows, or None if it has none.

    Raise ValueError if the rows have different column names. `name` is the name of the argument in
    the error message.
    """
    if not (rows := _find_pandas_rows(value)):
        return get_frame_columns(value)
    first_labels, last_labels = rows[min(rows)].index, rows[max(rows)].index
    if not isinstance(first_labels[0], str) and set(first_labels) != set(last_labels):
        return None  # slices of one series, such as s[0:3] and s[1:4], have no column names
    check_columns(name, value, (), tuple(map(str, first_labels)), "the first row")
    return tuple(map(str, first_labels))


def _find_pandas_rows(value: Any) -> dict[int, Any]:
    """Return a dict from position to series, for each pandas object in the list or column `value`.

    A data frame in `value` is represented by its first column.
    """
    value = unwrap_narwhals(value)
    is_list = isinstance(value, (list, tuple)) or getattr(value, "ndim", 0) == 1
    if not (is_list and hasattr(next(iter(value)), "__len__")):
        return {}
    if not any(map(get_library_name, set(map(type, value)))):  # fast path for the common case
        return {}
    native_rows = map(unwrap_narwhals, value)
    rows = {index: row for index, row in enumerate(native_rows) if hasattr(row, "iloc")}
    return {index: row.iloc[:, 0] if row.ndim == 2 else row for index, row in rows.items()}


def check_no_index_column(name: str, columns: ColumnNames) -> None:
    """Raise ValueError if one of `columns` has the name that a file reader gives to a saved index.

    polars and pyarrow give the first column of such a CSV file an empty name. `name` is the name of
    the argument in the error message.
    """
    for position, column in enumerate(columns or ()):
        is_unnamed_first_column = position == 0 and column == ""
        if is_unnamed_first_column or INDEX_COLUMN_PATTERN.fullmatch(column):
            raise ValueError(
                f"{name} must contain only inputs; got the column {column!r}, which is how a file "
                "reader names saved row numbers (an index). Drop that column, or rename it if it "
                "really is an input."
            )


def check_columns(
    name: str,
    p: Any,
    shape: tuple[int, ...],
    expected: ColumnNames,
    expected_source: str = "the model's inputs",
) -> None:
    """Raise ValueError if `p` has column names that differ from the names in `expected`.

    `p` is a frame, a series or a list of them, and `shape` is its shape as an array. If `expected`
    is None, any names are valid. In the error message, `name` is the name of the argument, and
    `expected_source` identifies the origin of `expected`.
    """
    if not expected:
        return
    p = unwrap_narwhals(p)
    for index, row in _find_pandas_rows(p).items():
        check_columns(f"{name}[{index}]", row, row.shape, expected, expected_source)
    actual = get_frame_columns(p)
    if actual is None and len(shape) == 1 and hasattr(p, "name"):
        actual = _infer_series_columns(p, expected)
    if actual and actual != expected:
        is_permutation = sorted(actual) == sorted(expected)
        raise ValueError(
            f"{name} must have the columns of {expected_source}, {reprlib.repr(list(expected))}; "
            f"got {reprlib.repr(list(actual))}. "
            + (
                "Put the columns in the same order."
                if is_permutation
                else "Select or rename the columns to match."
            )
        )


def check_label_order(name: str, value: Any, *expected_orders: ColumnNames) -> None:
    """Raise ValueError if `value` has the expected labels in an unexpected order.

    The labels checked are the column names and the index of `value`. They are invalid if they are a
    permutation of one of `expected_orders` but equal none of them. `name` is the name of the
    argument in the error message.
    """
    value = unwrap_narwhals(value)
    labels = [validate_columns(name, value)]
    if hasattr(value, "iloc") and any(len(value) == len(order or ()) for order in expected_orders):
        labels.append(tuple(map(str, value.index)))
    for actual, expected in product(labels, expected_orders):
        if (
            actual
            and expected
            and actual not in expected_orders
            and sorted(actual) == sorted(expected)
        ):
            raise ValueError(
                f"{name} is read by position, so its labels must have the order "
                f"{reprlib.repr(list(expected))}; got {reprlib.repr(list(actual))}. "
                "Put the labels in the same order."
            )


def _infer_series_columns(series: Any, expected: tuple[str, ...]) -> ColumnNames:
    """Return the column names that `series` implies, or None if it implies none.

    `series` may be one row, whose index has the column names, or one column, whose name is the
    column name. The `expected` column names determine which interpretation applies.
    """
    index: tuple[str, ...] = ()
    if hasattr(series, "iloc") and len(series) == len(expected):
        index = tuple(map(str, series.index))
    if sorted(index) == sorted(expected):
        return index
    if len(expected) == 1:
        is_row = index and isinstance(series.index[0], str) and not isinstance(series.name, str)
        return index if is_row else get_input_names(series)
    if str(series.name) in expected:
        return (str(series.name),)
    return None if _is_default_index(index) else index


def check_index_order(p: Any, t: Any, names: tuple[str, str]) -> None:
    """Raise ValueError if `p` and `t` have the same pandas index labels in different orders.

    `names` are the names of the two arguments in the message.
    """
    p_argument, t_argument = p, t
    p, t = unwrap_narwhals(p), unwrap_narwhals(t)
    if not (hasattr(p, "iloc") and hasattr(t, "iloc")):
        return
    with suppress(TypeError):  # pandas cannot always compare pd.NA
        if p.index.equals(t.index):
            return
    # Compare integer codes: two missing labels are unequal, but their codes are equal.
    p_index, t_index = (
        index.get_level_values(0) if index.nlevels == 1 else index for index in (p.index, t.index)
    )
    p_codes, t_codes = p_index.append(t_index).factorize()[0].reshape(2, -1)
    if (p_codes == t_codes).all() or not (
        np.isin(p_codes, t_codes).all() and np.isin(t_codes, p_codes).all()
    ):
        return
    p_name, t_name = names
    position_hint = f"To pair their rows by position, pass {t_name}.to_numpy()."
    p_expression = p_name if p is p_argument else f"{p_name}.to_native()"
    t_expression = t_name if t is t_argument else f"{t_name}.to_native()"
    index_hint = f"To pair them by index, pass {t_expression}.loc[{p_expression}.index]."
    if not t.index.is_unique:
        index_hint = "To pair them by index, first make the index labels unique."
    reset_names = [
        name for name, value in ((p_name, p), (t_name, t)) if _is_default_index(value.index)
    ]
    raise ValueError(
        f"{p_name} and {t_name} must list their index labels in the same order; got "
        f"{reprlib.repr(p.index.tolist())} and {reprlib.repr(t.index.tolist())}, which are the "
        "same labels in different orders. "
        + "".join(
            f"The index of {name} is 0, 1, 2, ..., so it may have been reset. "
            for name in reset_names
        )
        + f"{position_hint} {index_hint}"
    )


def _is_default_index(index: Any) -> bool:
    """Return whether the labels of `index` are 0, 1, 2, ..., as integers or strings."""
    return list(map(str, index)) == list(map(str, range(len(index))))
