"""Factorization of a column of labels from numpy, pandas, polars or pyarrow."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import IntArray, split_into_chunks
from .array_conversion import PYTHON_OBJECT_SIZE, format_conversion_hint, has_masked_elements
from .containers import convert_containers, is_arrow_scalar

# By dtype kind: up to this many labels, one comparison for each label is faster than a dict.
MAX_COMPARED_LABELS = {"b": 2, "i": 100, "u": 100, "f": 100, "U": 12}
LABEL_COUNT_SAMPLE_SIZE = 128  # the elements from which the number of labels is estimated


def factorize_labels(labels: Any, max_count: int) -> tuple[list[Any], IntArray]:
    """Return `(distinct_labels, label_indices)` for the column `labels`.

    `distinct_labels` lists the distinct values, and `label_indices` has each sample's index into
    that list. If there are more than `max_count` distinct values, the list may be truncated to
    `max_count` + 1 elements. Raise ValueError unless each sample has one hashable label.
    """
    if hasattr(labels, "iloc") and hasattr(labels, "columns") and labels.shape[1] == 1:
        labels = labels.iloc[:, 0]
    try:
        is_arrow_backed = hasattr(getattr(labels, "dtype", None), "pyarrow_dtype")
        if hasattr(labels, "factorize") and len(labels) and not is_arrow_backed:
            label_indices, uniques = labels.factorize(use_na_sentinel=False)  # faster than numpy
            distinct_labels = uniques.tolist()
        else:
            distinct_labels, label_indices = _factorize_array(
                _validate_label_column(labels), max_count
            )
        if any(map(is_arrow_scalar, distinct_labels)):  # the elements of an object array
            distinct_labels, merged_indices = _factorize_array(
                _validate_label_column(distinct_labels), max_count
            )
            label_indices = merged_indices[label_indices]
        return distinct_labels, label_indices
    except TypeError:  # an unhashable label, such as a list
        raise ValueError(
            "With classes, t must have one label for each sample, such as a string or a number, "
            f"and no nested or ragged list; got {reprlib.repr(labels)}."
        ) from None


def _validate_label_column(labels: Any) -> NDArray[Any]:
    """Return `labels` as a 1-D array. Raise ValueError unless it has one label per sample."""
    labels = convert_containers(labels)
    if has_masked_elements(labels):
        labels = labels.tolist()  # masked elements become None
    column = np.asarray(labels, object if isinstance(labels, list | tuple) else None)
    if column.ndim == 0 or column.size != len(column) or not column.size:
        hint = (
            format_conversion_hint(labels)
            or "Pass a flat list, or omit classes if t already contains the targets."
        )
        raise ValueError(
            f"With classes, t must have one label for each sample; got shape {column.shape}. {hint}"
        )
    return column.ravel()


def _convert_to_python_scalar(label: Any) -> Any:
    """Return `label` as a Python scalar if it is a numpy scalar, and otherwise unchanged.

    A datetime64 or timedelta64 is also returned unchanged, because `item` would convert a value in
    nanoseconds to an integer.
    """
    return label.item() if isinstance(label, np.generic) and label.dtype.kind not in "mM" else label


def _factorize_array(column: NDArray[Any], max_count: int) -> tuple[list[Any], IntArray]:
    """Return `(distinct_labels, label_indices)` for the 1-D array `column`.

    `distinct_labels` lists the distinct values in order of first occurrence, and `label_indices`
    has each element's index into that list. The list may be truncated to `max_count` + 1 elements.
    """
    max_compared_count = MAX_COMPARED_LABELS.get(column.dtype.kind)
    sample = column[:: len(column) // LABEL_COUNT_SAMPLE_SIZE + 1]
    has_few_labels = max_compared_count and len(set(sample.tolist())) <= max_compared_count
    if not has_few_labels:
        values: Iterable[Any] = column
        if max_compared_count:  # Python's scalars are faster to create and to hash than numpy's
            chunks = split_into_chunks(len(column), PYTHON_OBJECT_SIZE)
            values = chain.from_iterable(column[rows].tolist() for rows in chunks)
        index_by_label: dict[Any, int] = defaultdict(count().__next__)
        label_indices = np.fromiter(map(index_by_label.__getitem__, values), np.intp, len(column))
        labels = islice(index_by_label, max_count + 1 if max_compared_count else None)
        return list(map(_convert_to_python_scalar, labels)), label_indices
    distinct_labels: list[Any] = []
    label_indices = np.zeros(len(column), np.min_scalar_type(max_count + 1))
    is_unassigned = np.ones(len(column), bool)
    while (
        is_unassigned[first_index := is_unassigned.argmax()] and len(distinct_labels) <= max_count
    ):
        distinct_labels.append(column[first_index].item())
        is_unassigned &= column != column[first_index]
        is_unassigned[first_index] = False  # NaN differs from itself
        label_indices += is_unassigned
    return distinct_labels, label_indices
