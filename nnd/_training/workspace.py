"""The state that the backends share during a run, including a float32 copy of the samples."""

from functools import cached_property
from threading import Lock
from typing import Literal, NamedTuple

import numpy as np

from .._problem import TrainingProblem
from .._utils.arrays import FloatArray, allocate_aligned_array, map_chunks

# With at least this many inputs, a compiled estimate is much faster than the ordered sum.
FLOAT32_MIN_INPUT_COUNT = 24
# Rows with at least FLOAT32_MIN_INPUT_COUNT inputs are zero-padded to a multiple of this length.
SIMD_LANE_COUNT = 8
INITIAL_UPDATE_INTERVAL = 4.0  # steps


class Float32Samples(NamedTuple):
    """A float32 copy of the samples, for estimates of the net inputs.

    Neuron i, with the weights x, classifies a sample correctly if its element of
    `scales[i] * (z @ x)` is positive.
    """

    z: FloatArray  # a row [p; 1] for each sample
    scales: FloatArray  # a row for each neuron, containing 1/‖z‖ with the sign of the target
    max_z_norm: float


class Workspace:
    """The data of `problem` in the layouts that the backends need, each built on first use."""

    def __init__(self, problem: TrainingProblem) -> None:
        self.problem = problem
        self.R = R = problem.p.shape[1]
        is_padded = R >= FLOAT32_MIN_INPUT_COUNT
        self.D = R + SIMD_LANE_COUNT - R % SIMD_LANE_COUNT if is_padded else R + 1  # len(x), len(z)
        self.lock = Lock()  # held to read a cached property, so that only one thread builds it
        # For each neuron, the mean number of steps per update in its latest block.
        self.update_intervals = [INITIAL_UPDATE_INTERVAL] * problem.t.shape[1]

    def copy_initial_weights(self) -> FloatArray:
        """Return a copy of the initial weights: a row [w; b] per neuron, zero-padded to `D`."""
        initial_x = self.problem.initial_weights.to_augmented()
        if self.R < FLOAT32_MIN_INPUT_COUNT:
            return np.ascontiguousarray(initial_x)
        x = allocate_aligned_array((len(initial_x), self.D))
        x[:, : self.R + 1], x[:, self.R + 1 :] = initial_x, 0
        return x

    @cached_property
    def contiguous_samples(self) -> list[FloatArray]:
        """The list [p, t] for the numba kernel, as C-contiguous float64 arrays.

        The arrays are writable, because `ctypes` requires a writable buffer.
        """
        arrays = np.asarray(self.problem.p, float), np.asarray(self.problem.t, float)
        return [array if array.flags.carray else array.copy() for array in arrays]

    @cached_property
    def row_major_samples(self) -> Float32Samples:
        """The float32 samples in C order, with padding."""
        vars(self).pop("column_major_samples", None)  # after a change of backend, it is not needed
        return self._build_float32_samples(self.D, "C")

    @cached_property
    def column_major_samples(self) -> Float32Samples:
        """The float32 samples in Fortran order, without padding."""
        return self._build_float32_samples(self.R + 1, "F")

    def _build_float32_samples(self, D: int, order: Literal["C", "F"]) -> Float32Samples:
        """Return the `Float32Samples` of the problem, with each row zero-padded to length `D`.

        `order` is the memory layout of z: "C" for row-major, or "F" for column-major.
        """
        p, t, R = self.problem.p, self.problem.t, self.R
        z = np.empty((len(p), D), np.float32, order)
        scales = np.empty(t.T.shape, np.float32)

        def fill_rows(rows: slice) -> float:
            """Fill `z` and `scales` for the samples in `rows`, and return their largest ‖z‖."""
            z[rows, :R], z[rows, R], z[rows, R + 1 :] = p[rows], 1, 0
            norms = np.sqrt(np.einsum("ij,ij->i", z[rows], z[rows]))
            np.subtract(t[rows].T, 0.5, out=scales[:, rows])  # positive where the target is 1
            np.copysign(1 / norms, scales[:, rows], out=scales[:, rows])
            return float(norms.max())

        return Float32Samples(z, scales, max(map_chunks(fill_rows, len(p), R + t.shape[1])))
