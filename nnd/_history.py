"""The history of a run, stored as the steps of its updates, and the replay of its weights."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ._numerics.rationals import compute_numerators
from ._numerics.weights import Weights
from ._pickles import register_stored_class
from ._problem import TrainingProblem
from ._utils.arrays import CHUNK_SIZE, MIN_CHUNKS_PER_THREAD, IntArray, split_into_chunks
from ._utils.threads import map_in_threads

ARRAYS_PER_STEP = 8  # weight-sized temporary arrays that the replay of a step needs

# Pickles store these values.
type StopReason = Literal["max_iter", "max_passes", "default steps", "default updates", "repeat"]


@register_stored_class
@dataclass(frozen=True)
class UpdateHistory:
    """A training problem and, for each neuron, the ascending step numbers of its updates."""

    problem: TrainingProblem
    updates: Sequence[Sequence[int]]

    def get_last_update(self) -> int:
        """Return the step of the latest update, or 0 if there is none."""
        return max(steps[-1] if steps else 0 for steps in self.updates)

    def get_neuron_updates(self, i: int, after_step: int, last_step: int) -> IntArray:
        """Return the steps in (`after_step`, `last_step`] at which neuron `i` was updated."""
        steps = self.updates[i]
        selected = steps[bisect_right(steps, after_step) : bisect_right(steps, last_step)]
        return np.array(selected, np.int64)

    def get_update_steps(self, after_step: int, last_step: int) -> IntArray:
        """Return the steps in (`after_step`, `last_step`] at which any neuron was updated."""
        neurons = range(len(self.updates))
        steps_by_neuron = [self.get_neuron_updates(i, after_step, last_step) for i in neurons]
        k = np.sort(np.concatenate(steps_by_neuron))
        return k[np.diff(k, prepend=0) > 0]

    @cached_property
    def update_steps(self) -> IntArray:
        """The ascending steps at which any neuron was updated.

        The value is cached, so read it only after training has ended.
        """
        return self.get_update_steps(0, self.get_last_update())


@register_stored_class
@dataclass(frozen=True)
class TrainingRun(UpdateHistory):
    """The history of a finished run, with its final state."""

    weights: Weights
    iterations: int
    stop_reason: StopReason | None = None  # None if it converged
    misclassified_count: int = 0
    # 1-based numbers of the neurons that misclassify a sample.
    failing_neurons: tuple[int, ...] = ()
    has_cycle: bool = False  # whether the weights are known to repeat, whatever stopped the run


class Replay:
    """Recomputes the weights of `history` in step order, by the same additions as training."""

    def __init__(self, history: UpdateHistory) -> None:
        self.history = history
        self._k = 0  # `_x` contains the weights after this step
        self._denominator = history.problem.initial_weights.denominator
        self._x = history.problem.initial_weights.to_numerators()

    def compute_weight_stack(self, steps: IntArray | Sequence[int]) -> Weights:
        """Return the weights after each of `steps`, stacked along a new first axis.

        `steps` must be ascending, and must not precede the last step of the previous call.
        """
        problem, last_step = self.history.problem, int(steps[-1])
        stack = np.tile(self._x, (len(steps), 1, 1))
        neurons = range(len(self._x))
        update_steps = [self.history.get_neuron_updates(i, self._k, last_step) for i in neurons]

        def replay_neuron(i: int) -> None:
            """Apply the updates of neuron `i` up to `last_step`, and write its rows of `stack`."""
            x, k = self._x[i], update_steps[i]
            for chunk_slice in split_into_chunks(len(k), 2 * len(x)):
                increments = problem.compute_increments(problem.get_sample_index(k[chunk_slice]), i)
                terms = compute_numerators(increments, self._denominator)
                terms[0] += x
                update_counts = np.searchsorted(k[chunk_slice], steps, side="right")
                is_after = update_counts > 0
                if (update_counts[is_after] == len(terms)).all():  # only the total is needed
                    terms[0] *= -1  # numpy may reorder additions, but never subtractions
                    stack[is_after, i] = x[:] = 0.0 - np.subtract.reduce(terms)
                else:
                    trajectory = np.add.accumulate(terms)
                    stack[is_after, i], x[:] = (
                        trajectory[update_counts[is_after] - 1],
                        trajectory[-1],
                    )

        term_count = sum(map(len, update_steps)) * self._x.shape[1]
        map_in_threads(replay_neuron, neurons, term_count // (MIN_CHUNKS_PER_THREAD * CHUNK_SIZE))
        self._k = last_step
        return Weights.from_augmented(stack, self._denominator)

    def compute_weights(self, steps: Sequence[int]) -> list[Weights]:
        """Return `compute_weight_stack(steps)` as a list with the weights after each step."""
        return list(map(self.compute_weight_stack(steps).select_rows, range(len(steps))))

    def iter_step_chunks(
        self, steps: range | IntArray
    ) -> Iterator[tuple[IntArray, Weights, Weights]]:
        """Yield `(k, before, after)` for each chunk of the ascending `steps`.

        `k` contains the step numbers of the chunk. `before` and `after` are the stacks of the
        weights before and after each step. For step 0, both have the initial weights.
        """
        for chunk_slice in split_into_chunks(len(steps), ARRAYS_PER_STEP * self._x.size):
            k: IntArray = np.asarray(steps[chunk_slice], np.int64)
            previous_k = np.maximum(k - 1, 0)
            interleaved_steps = np.column_stack([previous_k, k]).ravel()
            stack = self.compute_weight_stack(interleaved_steps)
            yield k, stack.select_rows(np.s_[0::2]), stack.select_rows(np.s_[1::2])

    def iter_states(self, steps: IntArray) -> Iterator[tuple[Weights, int]]:
        """Yield `(weights, correct_count)` for each of the ascending `steps`.

        `weights` are the weights after that step, and `correct_count` is the number of samples that
        they classify correctly.
        """
        for chunk_slice in split_into_chunks(len(steps), self._x.size):
            stack = self.compute_weight_stack(steps[chunk_slice])
            for index, correct_count in enumerate(self.history.problem.count_correct(stack)):
                yield stack.select_rows(index), correct_count

    def iter_spans(self, first_step: int, last_step: int) -> Iterator[tuple[range, Weights, int]]:
        """Yield `(steps, weights, correct_count)` for each range of steps with constant weights.

        The ranges `steps` together cover `first_step` to `last_step`, inclusive. `weights` are the
        weights after every step in the range, and `correct_count` is the number of samples that
        they classify correctly.
        """
        starts = np.append(first_step, self.history.get_update_steps(first_step, last_step))
        stops = np.append(starts[1:], last_step + 1)
        for start, stop, state in zip(starts, stops, self.iter_states(starts), strict=True):
            yield range(start, stop), *state
