"""A run as a sequence of steps."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from .._history import Replay, UpdateHistory
from .._numerics.weights import Weights
from .._pickles import register_stored_class
from .._problem import TrainingProblem
from .._utils.arrays import FloatArray, IntArray, make_read_only_view, split_into_chunks
from .._validation import scalars


@register_stored_class
class Step(NamedTuple):
    """One presentation of one sample.

    Attributes
    ----------
    k, sample : int
        The numbers of the step and of the sample, both from 1, as R prints them.
    n, a, e : ndarray, shape (S,)
        The net inputs, outputs and errors, before the update.
    W, b : ndarray, shapes (S, R) and (S, 1)
        The weights and biases after the update.
    correct : int
        The number of correctly classified samples after the update.
    """

    k: int
    sample: int
    n: FloatArray
    a: FloatArray
    e: FloatArray
    W: FloatArray
    b: FloatArray
    correct: int

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Step) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in self._fields
        )

    def __ne__(self, other: object) -> bool:
        return not self == other


def _iter_forward_passes(
    history: UpdateHistory, steps: range
) -> Iterator[tuple[IntArray, IntArray, FloatArray, FloatArray, Weights]]:
    """Yield `(k, q, n, a, stack)` for each chunk of the ascending `steps` of `history`.

    `k` and `q` contain the step numbers and the sample indices of the chunk. `n` and `a` have a row
    for each step, with the net inputs and outputs before the update. `stack` contains the weights
    after each step.
    """
    problem = history.problem
    for k, before, after in Replay(history).iter_step_chunks(steps):
        q = problem.get_sample_index(k)
        with np.errstate(under="ignore"):
            n = before.compute_sums(problem.p[q])
        a = problem.options.activation.compute_outputs(n).astype(float)
        yield k, q, n, a, after


def _count_correct_by_step(problem: TrainingProblem, stack: Weights) -> IntArray:
    """Return the number of correctly classified samples of `problem` for each step of `stack`.

    The count is computed only once for consecutive steps with equal weights.
    """
    W, b, _ = stack
    is_changed = np.append(True, ((W[1:] != W[:-1]) | (b[1:] != b[:-1])).any(axis=(1, 2)))
    counts = problem.count_correct(stack.select_rows(is_changed))
    return np.asarray(np.take(counts, is_changed.cumsum() - 1))


def _iter_steps(history: UpdateHistory, steps: range) -> Iterator[Step]:
    """Yield a `Step` for each of the ascending `steps` of `history`."""
    problem = history.problem
    for k, q, n, a, stack in _iter_forward_passes(history, steps):
        W, b = make_read_only_view(stack.W), make_read_only_view(stack.b)
        correct = _count_correct_by_step(problem, stack).tolist()
        fields = k.tolist(), (q + 1).tolist(), n, a, problem.t[q] - a, W, b, correct
        yield from map(Step, *fields, strict=True)


@register_stored_class
class Steps(Sequence[Step]):
    """The steps of a run. They are computed on demand, and not stored.

    Examples
    --------
    >>> from nnd import perceptron
    >>> steps = perceptron([[2, 2], [1, -2], [-2, 2], [-1, 1]], [0, 1, 0, 1]).steps
    >>> len(steps), steps[3].k, steps[3].e, steps[3].W
    (6, 4, array([1.]), array([[-3., -1.]]))
    """

    def __init__(self, history: UpdateHistory, steps: range) -> None:
        self._history, self._steps = history, steps

    def __len__(self) -> int:
        return len(self._steps)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Steps: ...
    def __getitem__(self, index: int | slice) -> Step | Steps:
        if isinstance(index, slice):
            return Steps(self._history, self._steps[index])
        if not -len(self) <= index < len(self):
            raise IndexError(
                f"The step index must be from {-len(self)} to {len(self) - 1}; got index {index}."
            )
        k = self._steps[index]
        return next(_iter_steps(self._history, range(k, k + 1)))

    def __iter__(self) -> Iterator[Step]:
        if self._steps.step > 0:
            yield from _iter_steps(self._history, self._steps)
        else:  # a replay needs ascending steps
            for chunk_slice in split_into_chunks(
                len(self), self._history.problem.initial_weights.W.size
            ):
                yield from reversed(
                    list(_iter_steps(self._history, self._steps[chunk_slice][::-1]))
                )

    def __reversed__(self) -> Iterator[Step]:
        return iter(self[::-1])

    def columns(self, *, correct: bool = True) -> dict[str, NDArray[Any]]:
        """Return a dict from column name to a 1-D array with an element for each step.

        The dict can be passed to `pandas.DataFrame`. The names number neurons and inputs from 1, as
        in `n1`, `W1_2` and `b1`. If `correct` is true, the last column is the number of correctly
        classified samples after each step. That column classifies every sample after each update,
        so its cost for one pass is quadratic in the number of samples.
        """
        correct = scalars.validate_bool("correct", correct)
        if self._steps.step < 0:
            ascending = self[::-1].columns(correct=correct)
            return {name: column[::-1] for name, column in ascending.items()}
        problem, offset = self._history.problem, 0
        S, R = problem.initial_weights.W.shape
        neurons = range(1, S + 1)
        names = [f"{letter}{i}" for letter in "nate" for i in neurons]
        names += [f"W{i}_{j + 1}" for i in neurons for j in range(R)] + [f"b{i}" for i in neurons]
        counts, values = np.empty((4, len(self)), np.int64), np.empty((len(names), len(self)))
        for k, q, n, a, stack in _iter_forward_passes(self._history, self._steps):
            rows, offset = slice(offset, offset + len(k)), offset + len(k)
            t, W, b = problem.t[q], stack.W.reshape(len(k), -1), stack.b[..., 0]
            counts[:3, rows] = k, problem.get_pass_number(k), q + 1
            values[:, rows] = np.hstack([n, a, t, t - a, W, b]).T
            if correct:
                counts[3, rows] = _count_correct_by_step(problem, stack)
        columns: dict[str, NDArray[Any]] = dict(zip(("k", "pass", "sample"), counts, strict=False))
        columns.update(zip(names, values, strict=True))
        return columns | {"correct": counts[3]} if correct else columns

    def __repr__(self) -> str:
        return f"<Steps: {len(self):,}>"
