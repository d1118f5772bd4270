"""The numpy backend, which skips the steps at which BLAS proves that a neuron is correct.

A sample's margin is its net input with the sign of its target. A filter estimates the margins of a
window of samples, and yields each sample whose margin does not exceed the error bound. The rule may
then update the weights x = [w; b], so the estimates are recomputed.
"""

from collections.abc import Callable, Iterable, Iterator
from math import inf, sqrt

import numpy as np

from .._numerics.error_bounds import FLOAT32_PRECISION, compute_error_bound
from .._numerics.estimates import compute_outputs
from .._numerics.weights import Weights
from .._rule import Neuron, train_neuron
from .._utils.arrays import FloatArray, IntArray, augment_inputs, get_memoryview
from .passes import StepBlock, run_passes
from .workspace import Workspace

# Elements per BLAS call. With more, BLAS would use threads, which stall when a core is busy.
MAX_FLOAT64_BATCH_SIZE, MAX_WINDOW_SIZE = 8_000, 400_000
MAX_UNFILTERED_STEPS = 50  # in a block that is too short to amortize a filter
ROW_MAJOR_MIN_INPUT_COUNT = 96  # on fewer inputs, BLAS is faster in column-major order
# An error bound must allow for the weights' growth while it is in use, so it is renewed this often.
PASSES_PER_BOUND, UPDATES_PER_BOUND = 32, 32
MAX_UNCERTAIN_MARGINS = 8  # in a window; with more, one vectorized check is faster

# Measured costs. The unit is the time that BLAS takes to multiply one element.
BLAS_ROW_OVERHEAD, PYTHON_ROW_OVERHEAD = 4, 20
FLOAT64_WINDOW_OVERHEAD, FLOAT32_WINDOW_OVERHEAD = 15_000, 60_000
FLOAT64_MAX_INTERVAL_COST = 2_000  # of the rows from one update to the next

# Maps `start` and `stop` to the sample indices in that range that the rule must process.
type SampleFilter = Callable[[int, int], Iterable[int]]


def train_block_with_numpy(workspace: Workspace, i: int, x: FloatArray, block: StepBlock) -> int:
    """Train neuron `i` of `workspace` for the steps of `block`, and return the number of updates.

    `x` contains the neuron's weights [w; b], and is updated in place.
    """
    problem, R = workspace.problem, workspace.R
    b, t = get_memoryview(x[R:]), get_memoryview(problem.t[:, i])
    neuron = Neuron(x[:R], b, problem.p, t, problem.options)
    block = block._replace(update_steps=get_memoryview(block.update_steps))
    sample_filter: SampleFilter = range  # every sample
    if block.last_step - block.previous_step > MAX_UNFILTERED_STEPS:
        candidates = CandidateFilter(workspace, i, x)
        interval_cost = workspace.update_intervals[i] * (len(x) + PYTHON_ROW_OVERHEAD)
        is_frequent = interval_cost < FLOAT64_MAX_INTERVAL_COST
        sample_filter = (
            candidates.iter_float64_candidates
            if is_frequent
            else candidates.iter_float32_candidates
        )
    return run_passes(neuron, x, _present_samples, sample_filter, block)


def _present_samples(
    neuron: Neuron, sample_filter: SampleFilter, start: int, stop: int, misclassified: IntArray
) -> int:
    """Train `neuron` on the indices `sample_filter(start, stop)`, and return the update count.

    The index of each sample that causes an update is written to the buffer `misclassified`.
    """
    return train_neuron(neuron, sample_filter(start, stop), misclassified)


class CandidateFilter:
    """A filter for the samples of `workspace` that neuron `i` may misclassify.

    `x` contains the neuron's weights [w; b], which the learning rule updates in place.
    """

    def __init__(self, workspace: Workspace, i: int, x: FloatArray) -> None:
        self.workspace, self.i, self.x = workspace, i, x
        self.batch_length = 0
        self.remaining_uses = 0  # passes for which the prepared batch's error bound is valid

    def iter_float64_candidates(self, start: int, stop: int) -> Iterator[int]:
        """Yield each sample index in `range(start, stop)` that an estimate cannot prove correct.

        The estimates are float64 and cover short windows of samples, which is faster if updates are
        frequent.
        """
        x = self.x
        while start < stop:
            if not (self.remaining_uses and stop - start == self.batch_length):
                self._prepare_batch(start, min(start + MAX_FLOAT64_BATCH_SIZE // len(x) + 1, stop))
            start, error_bound = start + self.batch_length, self.error_bound
            self.remaining_uses -= 1
            for offset, multiply, margins, scalar_margins in self.windows:
                multiply(x, margins)
                for q, margin in enumerate(scalar_margins, offset):
                    if not margin > error_bound:
                        yield q
                        multiply(x, margins)

    def _prepare_batch(self, start: int, stop: int) -> None:
        """Prepare the windows and the error bound for the samples in `range(start, stop)`.

        Each sample z = [p; 1] is multiplied by ±½ for hardlim or ±1 for hardlims, with a positive
        sign if its target is 1. Its dot product with x is then positive if it is strictly on the
        correct side of the boundary.
        """
        problem, R, D = self.workspace.problem, self.workspace.R, len(self.x)
        signs = problem.t[start:stop, self.i] - (1 + problem.options.negative_output) / 2
        batch, margins = np.zeros((len(signs), D)), np.empty(len(signs))
        np.multiply(augment_inputs(problem.p[start:stop]), signs[:, None], out=batch[:, : R + 1])
        update_interval = self.workspace.update_intervals[self.i]
        length = _compute_window_length(update_interval, D, FLOAT64_WINDOW_OVERHEAD)
        self.windows = [
            (start + j, batch[j : j + length].dot, out := margins[j : j + length], out.data)
            for j in range(0, len(batch), length)
        ]
        self.batch_length = len(batch)
        self.remaining_uses = PASSES_PER_BOUND if len(batch) == len(problem.p) else 1
        z_norm = 2 * _compute_norm(batch.ravel())  # bounds every row, even if it was halved
        max_growth = self.remaining_uses * len(batch) * problem.options.step_size * z_norm
        x_norm = _compute_norm(self.x) + max_growth
        self.error_bound = z_norm * compute_error_bound(D, x_norm, z_norm)

    def iter_float32_candidates(self, start: int, stop: int) -> Iterator[int]:
        """Yield each sample index in `range(start, stop)` that an estimate cannot prove correct.

        The estimates are float32 and cover long windows of samples, which is faster if updates are
        infrequent.
        """
        workspace, q = self.workspace, start
        is_row_major = workspace.R >= ROW_MAJOR_MIN_INPUT_COUNT
        z, all_scales, z_norm = (
            workspace.row_major_samples if is_row_major else workspace.column_major_samples
        )
        # `dot` has less call overhead, but would copy a column-major window.
        multiply = np.ndarray.dot if is_row_major else np.matmul
        D, scales, interval = z.shape[1], all_scales[self.i], workspace.update_intervals[self.i]
        x = self.x[:D]  # without the padding, if z has none
        x_float32, remaining_updates = x.astype(np.float32), 0
        length = _compute_window_length(interval, D, FLOAT32_WINDOW_OVERHEAD)
        max_growth = UPDATES_PER_BOUND * workspace.problem.options.step_size * z_norm
        while q < stop:
            if not remaining_updates:
                x_norm = _compute_norm(x) + max_growth
                bound = compute_error_bound(D, x_norm, z_norm, FLOAT32_PRECISION)
                bound_float32, remaining_updates = np.array(bound, np.float32), UPDATES_PER_BOUND
                if bound == inf:  # beyond the range of float32
                    yield from CandidateFilter(workspace, self.i, self.x).iter_float64_candidates(
                        q, stop
                    )
                    return
            rows = slice(q, q + length if q + length < stop else stop)
            margins = multiply(z[rows], x_float32)
            margins *= scales[rows]
            j = (margins > bound_float32).tobytes().find(False)  # the first candidate, or -1
            is_near_zero = j >= 0 and margins.item(j) > -bound
            if is_near_zero and np.count_nonzero(abs(margins) < bound) > MAX_UNCERTAIN_MARGINS:
                j = self._find_first_error(rows)

            # `interval` is an exponential moving average of the steps per update, with weight ¼.
            if j < 0:
                q, interval = rows.stop, interval + len(margins) / 4
                length = _compute_window_length(interval, D, FLOAT32_WINDOW_OVERHEAD)
            else:
                yield q + j
                x_float32[:] = x  # the rule may have updated it
                q, interval = q + j + 1, 0.75 * interval + j / 4
                remaining_updates -= 1

    def _find_first_error(self, rows: slice) -> int:
        """Return the index within `rows` of the first misclassified sample, or -1."""
        problem = self.workspace.problem
        weights = Weights.from_augmented(self.x[None, : self.workspace.R + 1])
        a = compute_outputs(weights, problem.p[rows], problem.options.activation)[:, 0]
        return int((a == problem.t[rows, self.i]).tobytes().find(False))


def _compute_window_length(update_interval: float, D: int, overhead: int) -> int:
    """Return the number of samples per window that minimizes the estimated cost.

    `D` is the length of a sample, `overhead` is the fixed cost of a window, and `update_interval`
    is the mean number of steps per update. An update invalidates the remaining estimates in a
    window, so the result grows with the square root of `update_interval`.
    """
    length = int(sqrt(overhead * update_interval / (D + BLAS_ROW_OVERHEAD)))
    return 1 + min(length, MAX_WINDOW_SIZE // D)


def _compute_norm(vector: FloatArray) -> float:
    """Return the Euclidean norm of `vector`, with less overhead than `np.linalg.norm`."""
    return sqrt(vector.dot(vector))
