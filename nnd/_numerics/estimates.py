"""Compute outputs from fast BLAS estimates of the net inputs, in up to three stages.

An output depends only on the sign of n, and an estimate has the correct sign if its magnitude
exceeds its error bound. Stage 1 uses loose bounds that are fast to compute. Stage 2 recomputes the
samples with an uncertain sign in float64, with a separate bound for each net input; on small
integers it is exact. Stage 3 computes the reference sum, `compute_net_inputs`, for the samples that
are still uncertain. An estimate therefore never changes an output.
"""

import math
from collections.abc import Iterator

import numpy as np

from .._utils.arrays import (
    CHUNK_SIZE,
    FloatArray,
    IntArray,
    OutputArray,
    is_all_true,
    split_into_chunks,
)
from .activation import Activation
from .error_bounds import FLOAT32_PRECISION, FLOAT64_PRECISION, compute_error_bound
from .weights import Weights, compute_net_inputs

# A chunk of p has this many times CHUNK_SIZE elements, so that BLAS uses threads.
INPUT_CHUNK_FACTOR = 6
MIN_ESTIMATED_PRODUCTS = 2_000  # with fewer products, the ordered sum is faster than an estimate
# Limits the rows per chunk, and therefore the rows that share an error bound with an outlier.
MIN_ROW_SIZE = 4
NO_INDICES = np.empty(0, np.intp)
# float32 is faster if p needs no narrowing cast or there are many neurons, provided that there are
# enough products to amortize its setup.
FLOAT32_MIN_NEURONS, FLOAT32_MIN_PRODUCTS = 24, 2_000_000
# With at least this many inputs, one float32 bound for a whole chunk is too loose.
ROW_BOUND_MIN_INPUTS = 48
MAX_SERIAL_DOT_LENGTH = 10_000  # OpenBLAS uses threads on longer vectors
TRANSPOSE_MIN_INPUTS_PER_NEURON = 8  # at or above this ratio, sgemm is faster on p Wᵀ than on W pᵀ


def estimate_net_inputs(
    weights: Weights, p: FloatArray
) -> Iterator[tuple[slice, FloatArray, FloatArray | float]]:
    """Yield `(row_slice, n, error_bound)` for each chunk of rows of the inputs `p`.

    `row_slice` selects the chunk from `p`. `n` contains the estimated net inputs under `weights`,
    with a row per neuron and a column per sample, and the next iteration may overwrite it.
    `error_bound` bounds the absolute error of `n`, and is either a scalar or an array with an
    element per sample. It is infinite if an input is not finite or a sum may overflow.
    """
    (S, R), x = weights.W.shape, weights.to_augmented()
    row_size = max(R // INPUT_CHUNK_FACTOR + S, MIN_ROW_SIZE)
    is_float32 = p.size * S >= FLOAT32_MIN_PRODUCTS and (
        p.itemsize <= 4 or S >= FLOAT32_MIN_NEURONS
    )
    dtype, precision = np.dtype(float), FLOAT64_PRECISION
    if is_float32:
        dtype, precision = np.dtype(np.float32), FLOAT32_PRECISION
        row_size = max(row_size // 2, MIN_ROW_SIZE)
    x_norm = math.sqrt(np.vecdot(x, x).max())
    max_z_norm = precision[1] / 2 / (x_norm + 1)  # beyond it, a sum may overflow
    unit_bound = compute_error_bound(R + 1, x_norm, max(max_z_norm, 1), precision)

    W, b, buffer = weights.W.astype(dtype, copy=False), weights.b.astype(dtype, copy=False), None
    for rows in split_into_chunks(len(p), row_size):
        chunk = p[rows].astype(dtype, copy=False)
        buffer = buffer if buffer is not None and buffer.shape[1] == len(chunk) else None
        if is_float32 and R >= TRANSPOSE_MIN_INPUTS_PER_NEURON * S:
            n = buffer = np.add((chunk @ W.T).T, b, out=buffer, order="C")
        else:
            n = buffer = np.matmul(W, chunk.T, out=buffer)
            n += b
        if is_float32 and R >= ROW_BOUND_MIN_INPUTS:
            z_norms = _compute_z_norms(chunk)
            yield rows, n, np.where(z_norms < max_z_norm, unit_bound * z_norms, np.inf)
        else:
            z_norm = _compute_z_norm_bound(chunk)
            yield rows, n, unit_bound * z_norm if z_norm < max_z_norm else math.inf


def _compute_z_norms(p: FloatArray) -> FloatArray:
    """Return the Euclidean norm of z = [p; 1] for each row of `p`."""
    is_row_major = p.strides[1] == p.itemsize
    norms: FloatArray = np.sqrt(
        (np.vecdot(p, p) if is_row_major else np.einsum("ij,ij->i", p, p)) + 1
    )
    return norms


def _compute_z_norm_bound(p: FloatArray) -> float:
    """Return one upper bound on the norm of z = [p; 1] for all rows of `p`.

    The bound is computed from the Frobenius norm of `p`. Rounding is monotonic, so the computed sum
    of all squares is at least the computed sum of the squares of any one row, for any number of
    rows.
    """
    if p.flags.forc:
        vectors = p.reshape(1, -1, order="A")
    elif p.strides[0] == p.itemsize:  # a chunk of a pandas frame has contiguous columns
        vectors = p.T
    else:  # `reshape` would copy it
        return math.sqrt(np.einsum("ij,ij", p, p) + 1)
    # On a small chunk, BLAS threads gain little, and stall for milliseconds if a core is busy.
    length = MAX_SERIAL_DOT_LENGTH if p.size <= CHUNK_SIZE + p.shape[1] else p.size
    parts = (vectors[:, start : start + length] for start in range(0, vectors.shape[1], length))
    return math.sqrt(sum(sum(np.vecdot(part, part).tolist()) for part in parts) + 1)


def refine_estimates(
    weights: Weights, p: FloatArray, index_arrays: list[IntArray]
) -> Iterator[tuple[IntArray, FloatArray, FloatArray]]:
    """Yield `(q, n, error_bounds)` for each chunk of the rows of `p` that `index_arrays` select.

    `index_arrays` is a list of arrays of row indices into `p`, and `q` contains the row indices of
    one chunk. `n` contains the float64 estimates of the net inputs of `p[q]` under `weights`, and
    `error_bounds` bounds the absolute error of each estimate. Both have shape S×len(q). A bound is
    negative if its estimate is exact.
    """
    indices = np.concatenate([NO_INDICES, *index_arrays])
    for chunk_slice in split_into_chunks(len(indices), sum(weights.W.shape)):
        q = indices[chunk_slice]
        rows = _take_rows(p, q)
        chunk = rows.astype(float, copy=False)
        n = weights.W @ chunk.T + weights.b
        if weights.has_integer_sums(rows):
            yield q, n, np.full_like(n, -1)
        else:
            yield q, n, weights.compute_error_bounds(chunk)


def _take_rows(p: FloatArray, q: IntArray) -> FloatArray:
    """Return the rows of `p` at the indices `q`.

    `take` is much faster than `p[q]` for rows with few elements, but would copy all of a
    non-contiguous `p`.
    """
    if p.flags.c_contiguous:
        return p.take(q, axis=0)
    return p.T.take(q, axis=1).T if p.flags.f_contiguous else p[q]


@np.errstate(all="ignore")  # a non-finite estimate is uncertain, and the reference sum then raises
def compute_outputs(
    weights: Weights, p: FloatArray, activation: Activation, dtype: type = float
) -> OutputArray:
    """Return the Q×S outputs of the layer `weights` for the rows of `p`, as an array of `dtype`.

    The result equals `activation.compute_outputs(compute_net_inputs(weights, p))`, but is computed
    faster from estimates.
    """
    if p.size * len(weights.W) < MIN_ESTIMATED_PRODUCTS and not weights.is_exact:
        return activation.compute_outputs(compute_net_inputs(weights, p)).astype(dtype, order="C")
    a: OutputArray = np.empty((len(p), len(weights.W)), dtype)
    uncertain_rows = []
    for rows, n, error_bound in estimate_net_inputs(weights, p):
        a[rows] = activation.compute_outputs(n).T
        if not is_all_true(is_certain := abs(n) > error_bound):
            is_zero_neuron = ~weights.to_augmented().any(axis=1)
            is_certain[is_zero_neuron] = n[is_zero_neuron] == 0
            uncertain_rows.append(rows.start + np.flatnonzero(~is_certain.all(axis=0)))
    for q, n, error_bounds in refine_estimates(weights, p, uncertain_rows):
        if not is_all_true(is_certain := abs(n) > error_bounds):
            i, j = np.flatnonzero(~is_certain.all(axis=1)), np.flatnonzero(~is_certain.all(axis=0))
            n[i[:, None], j] = compute_net_inputs(weights.select_rows(i), p[q[j]]).T
        a[q] = activation.compute_outputs(n).T
    return a
