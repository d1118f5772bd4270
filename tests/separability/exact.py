"""A separability oracle in rational arithmetic, independent of the code under test."""

from fractions import Fraction

import numpy as np

convert_to_fractions = np.vectorize(Fraction, otypes=[object])


def has_nonnegative_solution(equations):
    """Return whether the linear system A u = c has a solution u >= 0.

    Each of `equations` is a row of A followed by its element of c, which must be nonnegative. This
    is phase one of the simplex method, with Bland's rule.
    """
    tableau = np.array([[Fraction(value) for value in row] for row in equations])
    basis = [tableau.shape[1] + i for i in range(len(tableau))]
    cost = tableau.sum(axis=0)
    while cost[-1] and (cost[:-1] > 0).any():
        j = (cost > 0).argmax()
        *_, i = min((row[-1] / row[j], basis[i], i) for i, row in enumerate(tableau) if row[j] > 0)
        pivot_row = tableau[i] / tableau[i, j]
        tableau, cost = tableau - np.outer(tableau[:, j], pivot_row), cost - cost[j] * pivot_row
        tableau[i], basis[i] = pivot_row, j
    return cost[-1] == 0


def is_separable(p, t, bias=True, allow_rounding=False):
    """Return whether the rows of `p` are linearly separable into the 0/1 classes in `t`.

    A separating neuron has n >= 0 where `t` is 1, and n < 0 where `t` is 0.

    No such neuron exists if a nonnegative combination of the signed rows ±[p; `bias`] is zero, and
    has a positive coefficient for a row whose target is 0. If `allow_rounding` is true, the
    combination need only be zero to within half a ULP of each input.
    """
    p, t = np.array(p, float).reshape(len(t), -1), np.array(t, int)
    sign = 2 * t - 1
    g = convert_to_fractions(p * sign[:, None]).T
    if allow_rounding:
        tolerance = convert_to_fractions(np.spacing(abs(p)) * (p != 0)).T / 2
        g = np.vstack([g - tolerance, -g - tolerance])
    slack_rows = np.eye(len(g) + 2, len(g) * allow_rounding, dtype=int).tolist()  # turn <= into =
    rows = [*g.tolist(), (sign * bias).tolist(), (1 - t).tolist()]
    constants = [0] * (len(rows) - 1) + [1]
    equations = zip(rows, slack_rows, constants, strict=True)
    return not has_nonnegative_solution(
        [[*row, *slack, constant] for row, slack, constant in equations]
    )
