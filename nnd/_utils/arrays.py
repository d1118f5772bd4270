"""Array types, and helpers that process a large array in cache-sized chunks."""

import math
from collections.abc import Callable, Iterable
from itertools import batched, chain
from typing import Any, SupportsFloat, cast

import numpy as np
from numpy import typing as npt
from numpy.typing import NDArray

from .threads import map_in_threads

# numpy's own ArrayLike omits Fraction, pandas' arrays, and lists such as [[0, 1], [0.5, 1]].
type ArrayLike = npt.ArrayLike | SupportsFloat | Iterable[Any]
type FloatArray = NDArray[np.floating[Any]]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]
type OutputArray = NDArray[Any]  # numbers, or class labels of any dtype

CACHE_LINE_BYTES = 64
CHUNK_SIZE = 2**17  # array elements
MIN_CHUNKS_PER_THREAD = 6


def make_read_only_view(array: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view of `array`."""
    view = array.view()
    view.flags.writeable = False
    return view


def allocate_aligned_array(shape: tuple[int, ...]) -> FloatArray:
    """Return an uninitialized array of `shape`, aligned to a cache line for SIMD instructions."""
    byte_count = math.prod(shape) * np.dtype(float).itemsize
    memory = np.empty(byte_count + CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, float, memory, -memory.ctypes.data % CACHE_LINE_BYTES)


def get_memoryview[AnyArray: NDArray[Any]](vector: AnyArray) -> AnyArray:
    """Return a memoryview of the 1-D array `vector`.

    Indexing a memoryview returns a Python scalar, and is faster than indexing the array.
    """
    return cast(AnyArray, vector.data)


def is_all_true(mask: BoolArray) -> bool:
    """Return whether every element of `mask` is True.

    On a small array, this takes a third of the time of `mask.all()`.
    """
    return int(np.count_nonzero(mask)) == mask.size


def is_integral(array: NDArray[Any]) -> bool:
    """Return whether every element of the non-empty `array` is an integer or is infinite."""
    if array.dtype.kind != "f":
        return True
    chunks = (array[rows] for rows in split_into_chunks(len(array), array[0].size))
    return all(is_all_true(np.rint(chunk) == chunk) for chunk in chunks)


def augment_inputs(p: FloatArray, constant: float = 1.0) -> FloatArray:
    """Return a float64 copy of the matrix `p` with an additional last column equal to `constant`.

    That column is the input of the bias, so by default each row is z = [p; 1].
    """
    z = np.empty((len(p), p.shape[1] + 1))
    z[:, :-1], z[:, -1] = p, constant
    return z


def split_into_chunks(row_count: int, row_size: int) -> list[slice]:
    """Return slices that split `row_count` rows of `row_size` elements into chunks."""
    rows_per_chunk = CHUNK_SIZE // row_size + 1
    return [slice(start, start + rows_per_chunk) for start in range(0, row_count, rows_per_chunk)]


def map_chunks[T](function: Callable[[slice], T], row_count: int, row_size: int) -> list[T]:
    """Call `function` with each slice from `split_into_chunks`, and return the list of results.

    The slices cover `row_count` rows of `row_size` elements. If there are at least 2 *
    `MIN_CHUNKS_PER_THREAD` slices, the calls are distributed among threads. numpy's floating-point
    warnings are disabled, so `function` must check for non-finite results itself.
    """
    chunks = split_into_chunks(row_count, row_size)
    if len(chunks) < 2 * MIN_CHUNKS_PER_THREAD:
        return map_in_threads(function, chunks, 1)
    # Threads that work on adjacent chunks would contend for the same memory pages.
    groups = list(batched(chunks, MIN_CHUNKS_PER_THREAD, strict=False))
    results = map_in_threads(lambda group: list(map(function, group)), groups, len(groups))
    return list(chain.from_iterable(results))
