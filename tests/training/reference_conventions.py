"""Every supported convention, and a plain loop that is the oracle for them."""

from itertools import product

import numpy as np
import pytest

RULES = [
    {"transfer": transfer, "output_at_zero": output_at_zero, "update": update}
    for transfer, output_at_zero, update in [
        ("hardlim", 1, "error"),
        ("hardlim", 0, "error"),
        *product(["hardlims"], [1, -1], ["error", "target"]),
        ("hardlims", 0, "target"),
    ]
]
CONVENTIONS = [rule | {"bias": bias} for rule in RULES for bias in (True, False, "fixed")]
for_each_convention = pytest.mark.parametrize(
    "options", CONVENTIONS, ids=lambda options: "-".join(map(str, options.values()))
)


def compute_reference_outputs(n, options):
    """Return the outputs for the array of net inputs `n`.

    `options` contains the arguments `transfer` and `output_at_zero` of `perceptron`.
    """
    negative_output = -1 if options["transfer"] == "hardlims" else 0
    return np.where(n > 0, 1, np.where(n < 0, negative_output, options["output_at_zero"]))


def iter_reference_steps(z, t, x, rate, options):
    """Yield `(n, a, x)` for each training step, without end.

    `n` and `a` are the net inputs and outputs before the update, and the yielded `x` is [W, b]
    after the update. `z` has a row [p; 1] for each sample, `t` has the targets, the argument `x` is
    the initial [W, b], and `rate` is the learning rate. `options` contains the arguments
    `transfer`, `output_at_zero`, `update` and `bias` of `perceptron`.
    """
    is_learned = np.array([1] * (z.shape[1] - 1) + [int(options["bias"] is True)], z.dtype)
    while True:
        for z_q, t_q in zip(z, t, strict=True):
            n = x @ z_q
            a = compute_reference_outputs(n, options)
            factors = (t_q != a) * (t_q if options["update"] == "target" else t_q - a)
            if factors.any():
                x = x + rate * np.outer(factors.astype(z.dtype), z_q * is_learned)
            yield n, a, x
