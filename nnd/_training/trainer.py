"""The training loop: each neuron takes a block of steps, then the stopping criteria are checked."""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from .._exact.integer_scaling import (
    ExactRange,
    ExactRangeError,
    restore_exact_weights,
    scale_to_integers,
)
from .._history import StopReason, TrainingRun, UpdateHistory
from .._numerics.weights import Weights
from .._problem import TrainingProblem
from .._utils.arrays import FloatArray
from .._utils.threads import map_in_threads
from . import backend_selection
from .numpy_backend import train_block_with_numpy
from .passes import StepBlock
from .reporting import Reporter
from .stopping_criteria import StoppingCriteria
from .workspace import Workspace

MIN_BLOCK_STEPS = 48  # short, so that a cycle or a change in the update rate is detected early
BLOCK_GROWTH_FACTOR = 3  # a block is this many times as long as all previous ones together
MAX_BLOCK_STEPS = 2**16  # Ctrl-C and the progress line wait for the end of a block
# Costs are in multiplications, and a step costs STEP_OVERHEAD more than its number of weights.
STEP_OVERHEAD = 32
MIN_THREADED_NEURON_COST = 100_000  # below this, threads would mostly wait for the GIL
MIN_COST_PER_THREAD = 1_000_000  # amortizes the cost of starting a thread
# This many elements of p remain in the L3 cache from one neuron to the next.
MAX_BLOCK_ELEMENTS = 2**21


def train_network(
    problem: TrainingProblem,
    max_iter: int | None = None,
    max_passes: int | None = None,
    reporters: Sequence[Reporter] = (),
) -> TrainingRun:
    """Train on `problem`, and return the finished `TrainingRun`.

    `max_iter` limits the steps, and `max_passes` limits the passes. If both are None, the default
    stopping criteria apply. After each block of steps, each of `reporters` receives the history and
    the number of steps taken, and at the end the run. Raise ExactRangeError before an exact run
    takes a step whose sums could be rounded.
    """
    criteria = StoppingCriteria(len(problem.p), max_iter, max_passes)
    trainer = _Trainer(problem, criteria)
    history = trainer.history
    with np.errstate(all="ignore"):  # the rule itself raises on overflow
        while not (trainer.has_converged or trainer.stop_reason):
            trainer.run_block()
            for reporter in reporters:
                reporter.report_progress(history, trainer.k)
    x, k, stop_reason = trainer.x[:, : problem.p.shape[1] + 1], trainer.k, trainer.stop_reason
    weights = (
        restore_exact_weights(problem, x) if problem.is_exact else Weights.from_augmented(x.copy())
    )
    del trainer  # frees the float32 copy of the samples

    # R checks every sample after every step. Q steps without an update are equivalent, but a run
    # may have been stopped partway through them.
    if stop_reason and (error_mask := problem.compute_error_mask(weights)).any():
        error_count = int(error_mask.any(axis=1).sum())
        neurons = tuple((np.flatnonzero(error_mask.any(axis=0)) + 1).tolist())
        has_cycle = criteria.has_cycle or stop_reason == "repeat"
        run = TrainingRun(
            problem, history.updates, weights, k, stop_reason, error_count, neurons, has_cycle
        )
    else:
        run = TrainingRun(problem, history.updates, weights, max(history.get_last_update(), 1))
    for reporter in reporters:
        reporter.report_end(run)
    return run


class _Trainer:
    """The mutable state of a run of `problem` under `criteria`."""

    def __init__(self, problem: TrainingProblem, criteria: StoppingCriteria) -> None:
        self.criteria, self.Q = criteria, len(problem.p)
        self.workspace = Workspace(scale_to_integers(problem) if problem.is_exact else problem)
        self.exact_range = ExactRange(self.workspace.problem) if problem.is_exact else None
        self.x = self.workspace.copy_initial_weights()  # a row [w; b] for each neuron
        typecode = "I" if criteria.max_steps < 2**32 else "q"
        self.updates = [array(typecode) for _ in range(len(self.x))]
        self.history = UpdateHistory(problem, self.updates)
        self.max_block_length = _compute_max_block_length(self.Q, *self.x.shape)
        self.k = 0  # the number of steps taken
        self.has_converged = False  # whether the last Q steps made no update
        self.stop_reason: StopReason | None = None
        if not criteria.uses_defaults:  # a cycle may return to the initial weights
            criteria.record_weights(self.x[None])

    def run_block(self) -> None:
        """Train every neuron for one block of steps, then set `has_converged` and `stop_reason`."""
        previous_step, (S, D) = self.k, self.x.shape
        self.k = self._compute_block_last_step()
        pass_count = self.criteria.count_searched_passes(previous_step, self.k)
        pass_end_weights = np.zeros((S, pass_count, D))
        step_count = self.k - previous_step
        last_updates = [steps[-1] if steps else 0 for steps in self.updates]
        active_neurons = [i for i in range(S) if previous_step - last_updates[i] < self.Q]

        def train_one_neuron(i: int) -> None:
            """Train neuron `i` for the current block, and record its update steps.

            Neurons share no weights or output buffers, so calls may run concurrently.
            """
            buffer, steps = np.empty(step_count, np.int64), self.updates[i]
            block = StepBlock(previous_step, self.k, last_updates[i], buffer, pass_end_weights[i])
            backend, start_time = backend_selection.select_backend(), perf_counter()
            update_count = backend(self.workspace, i, self.x[i], block)
            backend_selection.total_training_seconds += perf_counter() - start_time
            steps.frombytes(buffer[:update_count].astype(steps.typecode).tobytes())
            # Adding 0.5 keeps the interval finite if there was no update.
            self.workspace.update_intervals[i] = step_count / (update_count + 0.5)

        max_threads = _compute_max_threads(len(active_neurons), step_count, D)
        map_in_threads(train_one_neuron, active_neurons, max_threads)

        self.has_converged = self.k - self.history.get_last_update() >= self.Q
        if not self.has_converged:
            self.stop_reason = self.criteria.check_limits(self.k, max(map(len, self.updates)))
            if pass_end_weights.size:
                self._search_for_cycle(pass_end_weights, previous_step // self.Q + 1)

    def _compute_block_last_step(self) -> int:
        """Return the last step of the next block."""
        length = max(MIN_BLOCK_STEPS, BLOCK_GROWTH_FACTOR * self.k)
        step_limit = self.criteria.compute_step_limit(self.k, max(map(len, self.updates)))
        length = min(length, self.max_block_length, step_limit - self.k)
        if self.exact_range:
            safe_length = self.exact_range.count_safe_updates(self.x)
            if safe_length < min(length, MIN_BLOCK_STEPS):
                raise ExactRangeError(
                    f"problem must stay exact for {min(length, MIN_BLOCK_STEPS)} steps after step "
                    f"{self.k}; got weights that are proven exact for only {max(safe_length, 0)}."
                )
            length = min(length, safe_length)
        return self.k + length

    def _search_for_cycle(self, pass_end_weights: FloatArray, first_pass: int) -> None:
        """Search the last block for a cycle and, if that stops the run, revert to its pass.

        `pass_end_weights[i, j]` contains the weights of neuron i after pass number `first_pass` +
        j. Reverting restores `x` and `k`, discards the later updates, and sets `stop_reason` to
        "repeat".
        """
        for i, steps in enumerate(self.updates):  # a converged neuron left its later rows empty
            last_update_pass = self.history.problem.get_pass_number(steps[-1] if steps else 0)
            pass_end_weights[i, max(last_update_pass - first_pass, 0) :] = self.x[i]
        weights_by_pass = pass_end_weights.swapaxes(0, 1)
        if not self.criteria.uses_defaults:
            self.criteria.record_weights(weights_by_pass)
            return
        index = self.criteria.find_stopping_cycle(weights_by_pass, first_pass)
        if index is not None:
            self.x, self.k = pass_end_weights[:, index], (first_pass + index) * self.Q
            self.stop_reason = "repeat"
            for steps in self.updates:
                del steps[bisect_right(steps, self.k) :]


def _compute_max_threads(neuron_count: int, step_count: int, D: int) -> int:
    """Return the maximum number of threads that can speed up a block of `step_count` steps.

    The block trains `neuron_count` neurons with `D` weights each. The result is 1 for the numpy
    backend, because only the numba backend releases the GIL.
    """
    neuron_cost = step_count * (D + STEP_OVERHEAD)
    if (
        neuron_cost < MIN_THREADED_NEURON_COST
        or backend_selection.select_backend() is train_block_with_numpy
    ):
        return 1
    return min(neuron_count, neuron_count * neuron_cost // MIN_COST_PER_THREAD)


def _compute_max_block_length(Q: int, S: int, D: int) -> int:
    """Return the maximum steps per block, for `Q` samples and `S` neurons of `D` weights each.

    The limit keeps a block shorter than about a second, and bounds the size of its
    `pass_end_weights` buffer.
    """
    neuron_limit = max(4 * MAX_BLOCK_STEPS // S, MAX_BLOCK_STEPS // 32)  # falls from S = 4 to 128
    input_limit = 2**11 * MAX_BLOCK_STEPS // D + 1  # applies from 2,048 inputs
    if S > 1 and Q * D > MAX_BLOCK_ELEMENTS:
        input_limit = MAX_BLOCK_ELEMENTS // D + 1
    memory_limit = Q * (MAX_BLOCK_STEPS // (S * D) + 1)
    return min(MAX_BLOCK_STEPS, neuron_limit, input_limit, memory_limit)
