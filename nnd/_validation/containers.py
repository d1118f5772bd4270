"""Convert pandas, polars and pyarrow objects to numpy without losing information.

`np.asarray` casts a frame to a common dtype, which can turn a missing value or a date into a
number, and a Decimal into a float. So each column's type is checked first, and only numeric columns
are cast. Every other value stays an object, for the caller to accept or reject.

A narwhals object is replaced by the object that it wraps. None of these libraries is imported here.
"""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

LIBRARIES = "pandas", "polars", "pyarrow", "narwhals"
REAL_KINDS = "biuf"  # numpy's dtype kinds: bool, signed, unsigned and float
MAX_LIST_DEPTH = 3  # samples, column vectors and their elements
# polars has a numpy dtype for any mixture of these. With UInt64 it may choose Int128.
POLARS_REAL_TYPES = frozenset(
    {"Boolean", "Float32", "Float64", "Int8", "Int16", "Int32", "Int64"}
    | {"UInt8", "UInt16", "UInt32"}
)


@lru_cache(maxsize=256)
def get_library_name(value_type: type) -> str | None:
    """Return the name of the library in `LIBRARIES` that defines `value_type` or a base class.

    Return None if there is no such library.
    """
    packages = (base.__module__.partition(".")[0] for base in value_type.__mro__)
    return next((package for package in packages if package in LIBRARIES), None)


def unwrap_narwhals(value: Any) -> Any:
    """Return the object that `value` wraps if it is a narwhals object, and otherwise `value`."""
    if get_library_name(value.__class__) == "narwhals" and hasattr(value, "to_native"):
        return value.to_native()
    return value


def is_arrow_scalar(value: Any) -> bool:
    """Return whether `value` is a pyarrow scalar."""
    return hasattr(type(value), "as_py")


def get_struct_fields(value: Any) -> list[str] | None:
    """Return the field names of `value` if it is a column of structs, and otherwise None."""
    library = get_library_name(value.__class__)
    dtype: Any = getattr(value, "type" if library == "pyarrow" else "dtype", None)
    if library == "pandas":
        dtype = getattr(dtype, "pyarrow_dtype", None)
    if type(dtype).__name__ not in ("Struct", "StructType"):
        return None
    return [field.name for field in dtype.fields]


def is_numeric_frame(value: Any) -> bool:
    """Return whether `value` is a pandas or polars frame whose columns all have numpy real dtypes.

    Such a frame can be cast to an array in one operation.
    """
    library = get_library_name(value.__class__)
    if library == "pandas" and hasattr(type(value), "columns"):
        dtypes = set(value.dtypes.tolist())
        return all(isinstance(dtype, np.dtype) and dtype.kind in REAL_KINDS for dtype in dtypes)
    if library == "polars" and hasattr(type(value), "get_columns"):
        return POLARS_REAL_TYPES.issuperset(type(dtype).__name__ for dtype in value.dtypes)
    return False


def convert_containers(value: Any, depth: int = 0) -> Any:
    """Return `value` with its pandas, polars and pyarrow objects converted to arrays or scalars.

    `value` may be a nested list, and `depth` is its nesting level within the original argument. A
    frame or a column of structs becomes a 2-D array. A value of any other type is returned
    unchanged.
    """
    if isinstance(value, list | tuple):
        if depth == MAX_LIST_DEPTH or not any(map(_is_container_type, set(map(type, value)))):
            return value
        return [convert_containers(item, depth + 1) for item in value]
    value = unwrap_narwhals(value)
    if is_arrow_scalar(value):
        return value.as_py()
    if is_numeric_frame(value):
        return value.to_numpy()
    if get_library_name(value.__class__) and hasattr(type(value), "__array__"):
        columns = _split_columns(value)
        value = _convert_column(value) if columns is None else _stack_columns(columns, len(value))
    if depth and isinstance(value, np.ndarray) and value.dtype.kind in "mM":
        return _convert_to_objects(value)  # stacked with other rows, it would become integers
    return value


def _is_container_type(item_type: Any) -> bool:
    """Return whether `item_type` is a sequence, an array or a type from `LIBRARIES`."""
    return issubclass(item_type, list | tuple | np.ndarray) or bool(get_library_name(item_type))


def _split_columns(value: Any) -> list[Any] | None:
    """Return the columns of `value` if it is a frame or a column of structs, else None."""
    library = get_library_name(value.__class__)
    if get_struct_fields(value) is not None:
        if library == "polars":
            return list(value.struct.unnest().get_columns())
        return list((_get_arrow_array(value) if library == "pandas" else value).flatten())
    if not hasattr(type(value), "columns"):
        return None
    if library == "pandas":
        return [column for _, column in value.items()]
    return list(value.get_columns() if library == "polars" else value.columns)


def _stack_columns(columns: list[Any], row_count: int) -> NDArray[Any]:
    """Return the list `columns` as a 2-D array with `row_count` rows.

    If there are several columns and any is not numeric, the array has dtype object.
    """
    arrays = list(map(_convert_column, columns))
    if len(arrays) == 1:
        return arrays[0][:, None]
    if arrays and all(array.dtype.kind in REAL_KINDS and array.ndim == 1 for array in arrays):
        return np.column_stack(arrays)
    cells = np.empty((row_count, len(arrays)), object)
    for index, array in enumerate(arrays):
        cells[:, index] = np.fromiter(array, object, row_count)
    return cells


def _convert_to_objects(array: NDArray[Any]) -> NDArray[Any]:
    """Return a copy of `array` with dtype object, whose elements are numpy scalars.

    `astype(object)` would convert datetime64 and timedelta64 values in nanoseconds to integers.
    """
    return np.fromiter(array.flat, object, array.size).reshape(array.shape)


def _convert_column(column: Any) -> NDArray[Any]:
    """Return `column` as an array that has None or NaN at the index of each missing value."""
    match get_library_name(column.__class__):
        case "pandas":
            return _convert_pandas_column(column)
        case "polars":
            return _convert_polars_column(column)
        case _:
            return _convert_arrow_column(column)


def _get_arrow_array(column: Any) -> Any:
    """Return the pyarrow array that backs the pandas `column`."""
    return getattr(column, "array", column).__arrow_array__()


def _convert_pandas_column(column: Any) -> NDArray[Any]:
    """Return the pandas `column` as an array, preserving its missing values."""
    if isinstance(column.dtype, np.dtype):
        return np.asarray(column)
    if hasattr(column.dtype, "pyarrow_dtype"):
        return _convert_arrow_column(_get_arrow_array(column))
    array = getattr(column, "array", column)
    is_present = ~np.asarray(array.isna(), bool)
    if is_present.all():
        return np.asarray(array)
    cells = np.full(len(array), None)
    cells[is_present] = _convert_to_objects(np.asarray(array[is_present]))
    return cells


def _convert_polars_column(column: Any) -> NDArray[Any]:
    """Return the polars `column` as an array, with dtype object if a cast would be lossy."""
    dtype = column.dtype
    if dtype.is_nested():
        is_castable = type(getattr(dtype, "inner", None)).__name__ in POLARS_REAL_TYPES
    else:
        is_castable = type(dtype).__name__ not in ("Int128", "UInt128")
    if is_castable and not column.null_count():
        return np.asarray(column)
    return np.fromiter(column.to_list(), object, len(column))


def _convert_arrow_column(column: Any) -> NDArray[Any]:
    """Return the pyarrow `column` as an array, with dtype object if a cast would be lossy."""
    dtype = column.type
    if type(dtype).__name__ == "DictionaryType" and len(column) and not column.null_count:
        # null_count omits the dictionary's nulls, and pyarrow cannot decode a dictionary of views.
        chunks = getattr(column, "chunks", [column])
        return np.concatenate(
            [_convert_arrow_column(chunk.dictionary)[np.asarray(chunk.indices)] for chunk in chunks]
        )
    extension_name = getattr(dtype, "extension_name", "")
    if extension_name.startswith("pandas."):  # a period is stored as an integer
        return _convert_pandas_column(column.to_pandas())
    is_castable = not dtype.num_fields or (
        type(dtype).__name__ in ("ListType", "LargeListType", "FixedSizeListType")
        and str(dtype.value_type).startswith(("int", "uint", "float", "double"))
    )
    if is_castable and not extension_name and not column.null_count:
        return np.asarray(column)
    return np.fromiter(column.to_pylist(), object, len(column))
