"""Scale an exact problem to integers, so that the learning rule runs without rounding error.

Write x = [w; b] and z = [p; 1], so that an update adds e α z to x. Let c be the common denominator
of p, and d the common denominator of the initial weights and of α / c. Training with the inputs c
z, the initial weights d x and the learning rate d α / c preserves the sign of every net input n.
The scaled run therefore makes the same updates, and its weights are d times the unscaled weights. A
constant bias is multiplied by c d, the same factor as n.
"""

from math import sqrt

import numpy as np

from .._numerics.rationals import MAX_SUM, compute_numerators, find_common_denominator
from .._numerics.weights import Weights
from .._problem import TrainingProblem
from .._utils.arrays import FloatArray, augment_inputs, map_chunks, split_into_chunks

# Up to this value, `compute_numerators` exactly inverts the division by d.
MAX_WEIGHT_NUMERATOR = 2**50


class ExactRangeError(ValueError):
    """The sums of an exact run could exceed the integers that float64 represents."""


def scale_to_integers(problem: TrainingProblem) -> TrainingProblem:
    """Return a problem with integer values that makes the same updates as the exact `problem`.

    Its learned weights are those of `problem` multiplied by their common denominator d.
    """
    c, d = find_common_denominator(problem.p), problem.initial_weights.denominator
    x = problem.initial_weights.to_numerators()
    options = problem.options._replace(alpha=round(problem.options.alpha * d / c))
    if c == 1:
        return TrainingProblem(problem.p, problem.t, Weights.from_augmented(x), options)
    if options.learns_bias:  # the bias input is scaled to c, so b becomes a column of W
        z, weights = augment_inputs(problem.p), Weights(x, np.zeros((len(x), 1)))
    else:
        z, weights = problem.p.copy(), Weights(x[:, :-1], c * x[:, -1:])
    for rows in split_into_chunks(*z.shape):
        z[rows] = compute_numerators(z[rows], c)
    return TrainingProblem(z, problem.t, weights, options._replace(learns_bias=False))


def restore_exact_weights(problem: TrainingProblem, x: FloatArray) -> Weights:
    """Return the weights of the exact `problem` that correspond to the integer weights `x`.

    `x` is the matrix [W, b] from training on `scale_to_integers(problem)`.
    """
    weights = Weights.from_augmented(x, problem.initial_weights.denominator)
    return weights if problem.options.learns_bias else weights._replace(b=problem.initial_weights.b)


def compute_update_growth_bounds(problem: TrainingProblem) -> tuple[float, float]:
    """Return `(z_norm, max_growth)`, two upper bounds for the updates of `problem`.

    `z_norm` bounds ‖z‖ for every sample z = [p; 1]. `max_growth` bounds the increase in ‖x‖² from
    one update of x = [w; b].

    As in the book's proof, an update adds s z to x for a scalar s with s n <= 0, so it adds at most
    ‖s z‖² to ‖x‖². A constant bias is a term of n but is not updated, which adds up to 2 |s b|
    more.
    """
    p = problem.p
    step_size = problem.options.step_size
    squares = map_chunks(lambda rows: float(np.vecdot(p[rows], p[rows]).max()), *p.shape)
    z_norm = sqrt(max(squares) + 1)
    bias_term = 2 * step_size * _get_max_fixed_bias(problem)
    return z_norm, (step_size * z_norm) ** 2 + bias_term


def _get_max_fixed_bias(problem: TrainingProblem) -> float:
    """Return the largest |b| of `problem` if its biases are constant, and otherwise 0."""
    return 0.0 if problem.options.learns_bias else float(abs(problem.initial_weights.b).max())


class ExactRange:
    """The range of weights for which float64 computes every sum of `integer_problem` exactly."""

    def __init__(self, integer_problem: TrainingProblem) -> None:
        z_norm, self._max_growth = compute_update_growth_bounds(integer_problem)
        max_product = max(MAX_SUM - _get_max_fixed_bias(integer_problem), 0)
        self._max_x_norm = min(max_product / z_norm, MAX_WEIGHT_NUMERATOR)  # as |x·z| <= ‖x‖ ‖z‖
        self._learned_count = integer_problem.p.shape[1] + integer_problem.options.learns_bias

    def count_safe_updates(self, x: FloatArray) -> int:
        """Return a lower bound on the number of updates before any row of `x` leaves this range.

        `x` has the current integer weights [w; b] of each neuron.
        """
        x = x[:, : self._learned_count]
        return int((self._max_x_norm**2 - float(np.vecdot(x, x).max())) // self._max_growth)


def count_safe_updates(problem: TrainingProblem) -> int:
    """Return a lower bound on the number of updates that `problem` can make without rounding.

    `problem` must be exact, and the count starts at its initial weights.
    """
    integer_problem = scale_to_integers(problem)
    x = integer_problem.initial_weights.to_augmented()
    return ExactRange(integer_problem).count_safe_updates(x)
