"""Recompute a run in exact arithmetic, to display its values and to find its ties.

A tie is a net input that is 0 in exact arithmetic, but whose rounded value gives another output.
"""

from fractions import Fraction
from math import sqrt

import numpy as np

from .._history import ARRAYS_PER_STEP, Replay, UpdateHistory
from .._numerics.estimates import compute_outputs
from .._numerics.rationals import recover_fractions
from .._numerics.weights import Weights, compute_net_inputs
from .._problem import TrainingProblem
from .._utils.arrays import BoolArray, FloatArray, split_into_chunks
from .._utils.formatting import is_terminating_decimal
from .integer_scaling import MAX_WEIGHT_NUMERATOR, compute_update_growth_bounds, count_safe_updates
from .rationalization import (
    MAX_SMALL_PROBLEM_SIZE,
    find_problem_denominator,
    is_small_problem,
    rationalize_problem,
)

MAX_LISTED_TIES = 4
# A note suggests `exact=True` only if this many updates are exact. The value exceeds the default
# update limit.
MIN_SAFE_UPDATES = 2_000_000
MAX_SEARCHED_STEPS = 100_000  # limits the search for ties, so that the repr of a long run is fast


class ExactReplay:
    """A recomputation of the updates of `run`, at the same steps, in exact arithmetic.

    The attribute `history` contains the result. If the values of the problem have too many digits
    for exact arithmetic, as measured data usually does, `history` has the problem and updates of
    `run` unchanged. `displayed_inputs` are additional inputs that also determine whether
    `convert_for_display` returns decimals or fractions.
    """

    def __init__(self, run: UpdateHistory, displayed_inputs: FloatArray | None = None) -> None:
        problem = rationalize_problem(run.problem)
        if not (run.problem.is_exact or _can_replay_exactly(problem, max(map(len, run.updates)))):
            problem = run.problem
        self._run, self.history = run, UpdateHistory(problem, run.updates)
        self._displays_fractions = False
        if problem.is_exact and is_small_problem(problem):
            other_arrays = []
            if displayed_inputs is not None and displayed_inputs.size <= MAX_SMALL_PROBLEM_SIZE:
                other_arrays.append(displayed_inputs)
            denominator = find_problem_denominator(problem, *other_arrays)
            self._displays_fractions = not is_terminating_decimal(Fraction(1, denominator or 1))

    @property
    def differs_from_run(self) -> bool:
        """Whether `history` uses exact arithmetic and the original run used floating point."""
        return self.history.problem is not self._run.problem

    def compute_final_weights(self, run_weights: Weights) -> Weights:
        """Return the exact values of `run_weights`, the weights after the last update."""
        if not self.differs_from_run:
            return run_weights
        return Replay(self.history).compute_weights([self.history.get_last_update()])[0]

    def convert_for_display(self, values: FloatArray) -> FloatArray:
        """Return the array `values` as Fractions if the problem needs them, or else unchanged.

        A problem needs Fractions if it is exact, satisfies `is_small_problem`, and contains a value
        with a non-terminating decimal expansion, such as 5/3.
        """
        return recover_fractions(values) if self._displays_fractions else values

    def find_ties(self, n: FloatArray, exact_n: FloatArray) -> BoolArray:
        """Return a mask of the net inputs whose output was changed by rounding error at zero.

        An element is True if its exact value in `exact_n` is 0, and its floating-point value in `n`
        gives an output other than `output_at_zero`.
        """
        activation = self.history.problem.activation
        is_tie: BoolArray = (exact_n == 0) & (
            activation.compute_outputs(n) != activation.output_at_zero
        )
        return is_tie

    def find_tied_steps(self, step_count: int) -> list[int]:
        """Return the first step numbers, up to `step_count`, at which `find_ties` finds a tie.

        The search covers at most `MAX_SEARCHED_STEPS` steps, and stops once it has found more than
        `MAX_LISTED_TIES`.
        """
        problem, tied_steps = self.history.problem, list[int]()
        replays = Replay(self._run), Replay(self.history)
        steps = np.arange(1, min(step_count, MAX_SEARCHED_STEPS) + 1)
        step_size = ARRAYS_PER_STEP * problem.initial_weights.to_augmented().size
        for chunk_slice in split_into_chunks(len(steps), step_size):
            k = steps[chunk_slice]
            p = problem.p[problem.get_sample_index(k)]
            n, exact_n = (replay.compute_weight_stack(k - 1).compute_sums(p) for replay in replays)
            tied_steps += k[self.find_ties(n, exact_n).any(axis=1)].tolist()
            if len(tied_steps) > MAX_LISTED_TIES:
                break
        return tied_steps

    def describe_sample_ties(
        self, noun: str, p: FloatArray, weights: Weights, exact_weights: Weights
    ) -> list[str]:
        """Return a list with one note on the rows of `p` that have a tie, or [] if no row has one.

        A row has a tie if its net input under `exact_weights` is 0, and the floating-point
        `weights` give it a different output. `noun` names a row in the note, such as "Sample".
        """
        if not self.differs_from_run:
            return []
        activation = self.history.problem.activation
        a, exact_a = (
            compute_outputs(each, p, activation, np.int8) for each in (weights, exact_weights)
        )
        rows = np.flatnonzero((a != exact_a).any(axis=1))
        is_tie = (a != exact_a)[rows] & (compute_net_inputs(exact_weights, p[rows]) == 0)
        tied_rows = rows[is_tie.any(axis=1)]
        return [self.format_tie_note(noun, (tied_rows + 1).tolist())] if len(tied_rows) else []

    def format_tie_note(self, noun: str, numbers: list[int]) -> str:
        """Return a note such as "Step 3: rounding decided a tie", with an explanation.

        `noun` names the kind of item, such as "Step", and `numbers` are the 1-based numbers of the
        items that have a tie.
        """
        listed = ", ".join(f"{number:,}" for number in numbers[:MAX_LISTED_TIES])
        suffix = " and more" if len(numbers) > MAX_LISTED_TIES else ""
        negative_output, output_at_zero = self.history.problem.activation
        side = {1: "below", negative_output: "above"}.get(output_at_zero, "above or below")
        can_be_exact = count_safe_updates(self.history.problem) >= MIN_SAFE_UPDATES
        return (
            f"{noun}{'s' if len(numbers) > 1 else ''} {listed}{suffix}: rounding decided a tie. "
            f"By hand n = 0, so a = {output_at_zero:g}, but the computed n is just {side} 0."
            + (" exact=True gives the hand answer." if can_be_exact else "")
        )


def _can_replay_exactly(problem: TrainingProblem, update_count: int) -> bool:
    """Return whether `problem` is exact, and its weights remain exact for `update_count` updates.

    Only the limit of `ExactRange` on the weights applies. Its limit on sums does not, because a
    replay computes large sums with Python integers.
    """
    if not problem.is_exact:
        return False
    x = problem.initial_weights.to_augmented()
    _, max_growth = compute_update_growth_bounds(problem)
    x_norm = sqrt(np.vecdot(x, x).max() + update_count * max_growth)
    return problem.initial_weights.denominator * x_norm <= MAX_WEIGHT_NUMERATOR
