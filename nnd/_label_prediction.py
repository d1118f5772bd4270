"""Prediction of each sample's class from the net inputs of a layer."""

import numpy as np

from ._numerics.activation import Activation
from ._numerics.estimates import NO_INDICES, compute_outputs, estimate_net_inputs, refine_estimates
from ._numerics.weights import Weights, compute_net_inputs
from ._utils.arrays import FloatArray, IntArray
from ._utils.formatting import format_count
from ._validation.labels import LabelEncoding
from ._validation.model_targets import ModelTargets


@np.errstate(all="ignore")  # a non-finite estimate is ambiguous, and the reference sum then raises
def select_classes(
    encoding: LabelEncoding, weights: Weights, activation: Activation, p: FloatArray
) -> IntArray:
    """Return the index of the predicted class for each row of `p`.

    `encoding` defines the classes, and `weights` and `activation` define the layer. The result
    equals that of `_select_classes_exactly`, but is faster, because estimated net inputs select the
    class wherever one score exceeds all others by more than the error bound. This is valid because
    a target that equals the output has a 1 wherever n > 0 and no 1 where n < 0, so no other target
    has a higher score.
    """
    indicators = (encoding.target_matrix == 1) * 1.0
    (K, S), selected = indicators.shape, np.empty(len(p), np.intp)
    if K == 1:  # with one class no row is ambiguous, but a missing input must still raise an error
        return _select_classes_exactly(indicators, weights, activation, p)
    if S == 1:  # every output equals one of the two targets
        is_positive = compute_outputs(weights, p, activation, np.int8)[:, 0] == 1
        selected[:] = is_positive == bool(indicators[1, 0])
        return selected
    index_type = np.min_scalar_type(K)
    class_indices = np.arange(K, dtype=index_type)[:, None]
    is_one_hot = _is_one_hot(indicators)
    # Two scores are compared. Each has the errors of S estimates and the rounding of S additions
    # or, if one-hot, of one estimate. The safety factor in the bound covers the subtraction below.
    bound_factor = 2 if is_one_hot else 4 * S * S

    def select_classes_by_estimate(
        n: FloatArray, bound: FloatArray | float
    ) -> tuple[IntArray, IntArray]:
        """Return `(selected, ambiguous)` for the estimated net inputs `n`, one column per sample.

        `bound` is the error bound of `n`. `selected` has a class index for each sample. `ambiguous`
        has the indices of the samples for which more than one class could have the highest score.
        Their elements of `selected` must be recomputed.
        """
        scores = n if is_one_hot else indicators.astype(n.dtype) @ n
        is_candidate = scores < scores.max(axis=0) - bound_factor * bound
        np.logical_not(is_candidate, out=is_candidate)  # so that NaN is a candidate
        flags, ambiguous = is_candidate.view(np.uint8), NO_INDICES
        if np.count_nonzero(is_candidate) > n.shape[1]:
            ambiguous = np.flatnonzero(flags.sum(axis=0, dtype=index_type) > 1)
        return (flags * class_indices).max(axis=0), ambiguous

    ambiguous_rows = []
    for rows, n, error_bound in estimate_net_inputs(weights, p):
        selected[rows], ambiguous = select_classes_by_estimate(n, error_bound)
        ambiguous_rows.append(rows.start + ambiguous)
    for q, n, error_bounds in refine_estimates(weights, p, ambiguous_rows):
        if is_one_hot and error_bounds.max() < 0:  # n is exact, so the first of tied classes wins
            selected[q] = n.argmax(axis=0)
            continue
        selected[q], ambiguous = select_classes_by_estimate(n, abs(error_bounds).max(axis=0))
        if len(q := q[ambiguous]):
            selected[q] = _select_classes_exactly(indicators, weights, activation, p[q])
    return selected


def _select_classes_exactly(
    indicators: FloatArray, weights: Weights, activation: Activation, p: FloatArray
) -> IntArray:
    """Return the index of the predicted class for each row of `p`, without using estimates.

    `indicators` is K×S, with 1 where the target of a class is 1, and 0 elsewhere. The predicted
    class is the one whose target equals the output of `weights` and `activation`, where any output
    other than 1 counts as negative. If no target matches, it is the class with the highest score,
    which is the sum of n over the neurons where its target is 1.
    """
    n = compute_net_inputs(weights, p)
    if _is_one_hot(indicators):  # a matching class also has the largest n
        return np.asarray(n.argmax(axis=1))
    # A target equals the output if it has a 1 wherever the output has, and no other 1.
    is_positive = activation.compute_outputs(n) == 1
    is_match = is_positive @ (2 * indicators.T - 1) == indicators.sum(axis=1)
    if weights.is_exact:  # scores that are equal in exact arithmetic must remain equal
        x = indicators @ weights.to_numerators()
        scores = compute_net_inputs(Weights.from_augmented(x, weights.denominator), p)
    else:  # the order of a BLAS sum, and so its rounding, would depend on the other rows
        scores = compute_net_inputs(Weights(indicators, np.zeros((len(indicators), 1))), n)
    return np.where(is_match.any(axis=1), is_match.argmax(axis=1), scores.argmax(axis=1))


def _is_one_hot(indicators: FloatArray) -> bool:
    """Return whether `indicators` is an identity matrix, so that each class has its own neuron."""
    K, S = indicators.shape
    return bool(K == S == np.count_nonzero(indicators) == indicators.trace())


def format_error_counts(
    encoding: LabelEncoding,
    weights: Weights,
    activation: Activation,
    p: FloatArray,
    t: FloatArray,
    error_count: int,
    noun: str,
) -> str:
    """Return a sentence with `error_count` and the number of incorrectly predicted labels.

    `encoding` defines the classes, `weights` and `activation` define the layer, and `p` and `t` are
    its inputs and targets. `error_count` is the number of samples for which the output of any
    neuron differs from its target. `noun` is the singular noun for a sample in the sentence.
    """
    predicted = select_classes(encoding, weights, activation, p)
    label_error_count = len(p) - ModelTargets(t).match_classes(encoding, predicted).sum()
    return (
        f"Some neuron is incorrect on {error_count:,} of {format_count(len(p), noun)}, "
        f"and the predicted label on {label_error_count:,}"
    )
