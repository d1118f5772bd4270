"""Recompute a run in exact arithmetic, and pair its weights with those that training computed."""

from collections.abc import Iterator
from dataclasses import replace
from math import sqrt

import numpy as np

from .._history import Replay, TrainingRun, UpdateHistory
from .._problem import TrainingProblem
from .._utils.arrays import IntArray
from .integer_scaling import MAX_WEIGHT_NUMERATOR, compute_update_growth_bounds
from .rationalization import find_problem_denominator, is_small_problem, rationalize_problem
from .weight_pair import MAX_LISTED_TIES, WeightPair

MAX_SEARCHED_STEPS = 100_000  # limits the search for ties, so that the repr of a long run is fast


class ExactReplay:
    """A recomputation of the updates of `run`, at the same steps, in exact arithmetic.

    `initial_pair` is the `WeightPair` before the first step.
    """

    def __init__(self, run: TrainingRun) -> None:
        problem = rationalize_problem(run.problem)
        if not (run.problem.is_exact or _can_replay_exactly(problem, max(map(len, run.updates)))):
            problem = run.problem
        self._run = run
        self._exact_history = UpdateHistory(problem, run.updates)
        is_small = problem.is_exact and is_small_problem(problem)
        self.initial_pair = WeightPair(
            computed=run.problem.initial_weights,
            exact=problem.initial_weights,
            activation=problem.options.activation,
            display_denominator=find_problem_denominator(problem) if is_small else 0,
            exact_problem=problem,
        )

    def compute_final_pair(self) -> WeightPair:
        """Return the pair of weights after the last update."""
        exact = self._run.weights
        if self.initial_pair.may_have_ties:
            [exact] = Replay(self._exact_history).compute_weights([self._run.get_last_update()])
        return replace(self.initial_pair, computed=self._run.weights, exact=exact)

    def iter_step_chunks(
        self, steps: range | IntArray
    ) -> Iterator[tuple[IntArray, WeightPair, WeightPair]]:
        """Yield `(k, before, after)` as `Replay.iter_step_chunks(steps)` does, but with pairs."""
        pair = self.initial_pair
        exact_chunks = Replay(self._exact_history).iter_step_chunks(steps)
        for k, before, after in Replay(self._run).iter_step_chunks(steps):
            exact_before, exact_after = before, after
            if pair.may_have_ties:
                _, exact_before, exact_after = next(exact_chunks)
            yield (
                k,
                replace(pair, computed=before, exact=exact_before),
                replace(pair, computed=after, exact=exact_after),
            )

    def describe_ties(self) -> list[str]:
        """Return a note on the steps that have a tie, and one on such samples of the final check.

        The search covers at most `MAX_SEARCHED_STEPS` steps.
        """
        problem = self._run.problem
        tied_steps: list[int] = []
        steps = range(1, min(self._run.iterations, MAX_SEARCHED_STEPS) + 1)
        for k, before, _ in self.iter_step_chunks(steps):
            forward_pass = before.compute_forward_pass(problem.p[problem.get_sample_index(k)])
            tied_steps += k[forward_pass.is_tie.any(axis=1)].tolist()
            if len(tied_steps) > MAX_LISTED_TIES:
                break
        pair = self.compute_final_pair()
        return pair.describe_ties("Step", tied_steps) + pair.describe_final_ties(problem.p)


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
