"""The perceptron learning rule (Hagan et al., chapter 4).

    a = hardlim(W p + b)        e = t - a        W = W + e pᵀ        b = b + e

Row i of W depends only on element i of t, so each neuron learns independently. `perceptron` trains
by this loop alone. The backends compile it, or skip the steps proven to make no update.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ._numerics.activation import apply_hard_limit
from ._numerics.arithmetic import add_scaled_vector, compute_net_input
from ._rule_options import RuleOptions
from ._utils.arrays import FloatArray, IntArray


class Neuron(NamedTuple):
    """One neuron's weights, training data and options."""

    w: FloatArray  # its row of W
    b: FloatArray  # its element of b, in an array of length 1 so that it is mutable
    p: FloatArray  # the inputs, a row per sample
    t: FloatArray  # its target for each sample
    options: RuleOptions


def train_neuron(neuron: Neuron, sample_indices: Iterable[int], misclassified: IntArray) -> int:
    """Present the samples at `sample_indices` to `neuron`, and return the number of updates.

    The index of each sample that causes an update is written to the buffer `misclassified`.

    >>> import numpy as np
    >>> from nnd._rule_options import R_OPTIONS
    >>> p, t = np.array([[2, 2], [1, -2], [-2, 2], [-1, 1]]), np.array([0, 1, 0, 1])
    >>> neuron, misclassified = Neuron(np.zeros(2), np.zeros(1), p, t, R_OPTIONS), np.zeros(8, int)
    >>> count = train_neuron(neuron, [0, 1, 2, 3, 0, 1, 2, 3], misclassified)  # P4.4, two passes
    >>> neuron.w, neuron.b, misclassified[:count]
    (array([-2., -3.]), array([1.]), array([0, 3, 1]))
    """
    w, b, p, t, options = neuron
    update_count = 0
    for q in sample_indices:
        p_q = p[q]
        n = compute_net_input(w, b[0], p_q)  # n = w p + b
        a = apply_hard_limit(n, options.negative_output, options.output_at_zero)  # a = hardlim(n)
        e = t[q] - a
        if e:
            if options.adds_target:
                e = t[q]
            add_scaled_vector(w, options.alpha * e, p_q)  # w = w + α e p
            if options.learns_bias:
                b[0] += options.alpha * e  # b = b + α e
            misclassified[update_count] = q
            update_count += 1
    return update_count
