"""The status of a finished run and, if it did not converge, hints for the user."""

import reprlib

import numpy as np

from .._history import TrainingRun
from .._label_prediction import format_error_counts
from .._numerics.estimates import NO_INDICES
from .._problem import TrainingProblem
from .._utils.arrays import IntArray
from .._utils.formatting import format_count, format_proportion
from .._validation.labels import LabelEncoding

CYCLE_TEXT = "the weights repeat, so this run can never finish"
STOP_REASON_TEXTS = {
    "max_iter": "the step limit was reached",
    "max_passes": "the pass limit was reached",
    "default steps": "the default step limit was reached",
    "default updates": "a neuron reached the default update limit",
    "repeat": CYCLE_TEXT,
}
MAX_HINT_COUNT = 2
# Samples count as grouped if, after shuffling, the target would change this many times as often.
CLASS_GROUPING_RATIO = 4
SCALE_CHECK_SAMPLE_COUNT = 500
MAX_RANGE_RATIO = 50  # between two inputs, or between an input and a standardised one
MAX_OFFSET_RATIO = 10  # of offset × max(offset, 1) / range, where offset is the distance from zero
STANDARDISED_RANGE = 4  # approximately


def format_status(run: TrainingRun, encoding: LabelEncoding | None = None) -> str:
    """Return the text that reports the last step of `run` and the reason that it ended.

    `encoding` is the encoding of the class labels, or None if `run` was trained without labels.
    """
    if not run.stop_reason:
        updates = format_count(len(run.update_steps), "update")
        return f"Converged at step {run.iterations:,}, after {updates}."
    p, t, error_count = run.problem.p, run.problem.t, run.misclassified_count
    if encoding and t.shape[1] > 1:
        errors = format_error_counts(
            encoding, run.weights, run.problem.options.activation, p, t, error_count, "sample"
        )
    else:
        noun = "neurons" if len(run.failing_neurons) > 1 else "neuron"
        numbers = reprlib.repr(list(run.failing_neurons))[1:-1]
        errors = f"{format_proportion(error_count, len(p), 'misclassified')}, in {noun} {numbers}"
    reason = STOP_REASON_TEXTS[run.stop_reason]
    if run.has_cycle and run.stop_reason != "repeat":
        reason += f", and {CYCLE_TEXT}"
    return f"Stopped at step {run.iterations:,}: {reason}. {errors}."


def format_hints(run: TrainingRun, encoding: LabelEncoding | None) -> str:
    """Return up to `MAX_HINT_COUNT` hints, as one string, for a `run` that did not converge.

    `encoding` is the encoding of the class labels, or None if `run` was trained without labels.
    """
    problem = run.problem
    zero_samples = _find_zero_samples(problem)
    if contradiction_hint := _format_contradiction_hint(problem, zero_samples):
        return contradiction_hint
    arguments = ["p", "t"]
    if encoding:
        arguments.append('classes="auto"' if encoding.is_automatic else "classes=ans.classes")
    if not problem.options.learns_bias:
        arguments.append("bias=False")
    call = f"nnd.separability({', '.join(arguments)})"
    # `separability` assumes a learned bias, which makes the output at n = 0 irrelevant, or else no
    # bias and an output of 1 at n = 0.
    can_test_separability = problem.options.learns_bias or (
        not problem.initial_weights.b.any() and problem.options.output_at_zero == 1
    )
    zero_sample_hint = _format_zero_sample_hint(problem, zero_samples)

    if run.has_cycle or zero_sample_hint:  # no limit is high enough
        hints = [zero_sample_hint or _format_cycle_hint(run, len(zero_samples) > 0)]
        if can_test_separability:
            hints.append(f"{call} tests whether a solution exists.")
    else:
        hints = [format_shuffling_hint(problem), _format_scaling_hint(problem)]
        has_user_limit = run.stop_reason in ("max_iter", "max_passes")
        if run.iterations < len(problem.p):
            hints.insert(
                0, "max_iter counts single samples, so no pass was finished: use max_passes."
            )
        elif run.iterations == len(problem.p) and has_user_limit:
            hints.append("These are the weights after the one pass that was requested.")
        else:
            action = f"raise {run.stop_reason}"
            if not has_user_limit:
                action = f"set max_passes above {problem.get_pass_number(run.iterations):,}"
            # Without a bias, data can be separable with a margin of 0, and still cause a cycle.
            outcome = "is true" if problem.options.learns_bias else "finds a margin above 0"
            condition = f"If {call} {outcome}" if can_test_separability else "To train for longer"
            hints.append(f"{condition}, {action}.")
    return " ".join([hint for hint in hints if hint][:MAX_HINT_COUNT])


def _find_zero_samples(problem: TrainingProblem) -> IntArray:
    """Return the indices of the samples of `problem` whose output no update can change.

    These are the samples that are all zeros, unless the bias is learned.
    """
    if problem.options.learns_bias:
        return NO_INDICES
    indices = np.flatnonzero(np.einsum("qr,qr->q", problem.p, problem.p) == 0)  # faster than `any`
    return indices[~problem.p[indices].any(axis=1)]  # a square may have underflowed


def _format_contradiction_hint(problem: TrainingProblem, zero_samples: IntArray) -> str:
    """Return a hint if two samples of `problem` at the indices `zero_samples` differ in target.

    No option can classify both correctly. Otherwise return an empty string.
    """
    targets = problem.t[zero_samples]
    contradicting_samples = zero_samples[(targets != targets[:1]).any(axis=1)]
    if not len(contradicting_samples):
        return ""
    return (
        f"Samples {zero_samples[0] + 1:,} and {contradicting_samples[0] + 1:,} are both all zeros "
        "but have different targets, so no solution exists."
    )


def _format_zero_sample_hint(problem: TrainingProblem, zero_samples: IntArray) -> str:
    """Return a hint on `b_0` if it misclassifies a sample of `problem` in `zero_samples`.

    `zero_samples` is the result of `_find_zero_samples`. Otherwise return an empty string.
    """
    outputs = problem.options.activation.compute_outputs(problem.initial_weights.b.T)
    is_error = outputs != problem.t[zero_samples]
    if not is_error.any():
        return ""
    row, i = np.argwhere(is_error)[0]
    q = zero_samples[row]
    sign = "positive" if problem.t[q, i] == 1 else "negative"
    return (
        f"Sample {q + 1:,} is all zeros, so b alone misclassifies it. Neuron {i + 1} "
        f'needs bias=True, or bias="fixed" with a {sign} b_0. A threshold θ is b_0=-θ.'
    )


def _format_cycle_hint(run: TrainingRun, is_bias_sign_proven: bool) -> str:
    """Return the hint for the cycle in `run`, or an empty string if none applies.

    `is_bias_sign_proven` is whether a correctly classified sample of zeros confirms the sign of b.
    """
    if run.problem.options.learns_bias:
        return format_shuffling_hint(run.problem)
    explanation = "Without a learned bias, even separable data can cause a cycle"
    failing_indices = np.subtract(run.failing_neurons, 1)
    has_threshold = run.problem.initial_weights.b[failing_indices].any()
    if not has_threshold:  # a smaller learning rate is then equivalent to larger initial weights
        return f"{explanation}: try bias=True."
    if is_bias_sign_proven:
        return f"{explanation}: try a smaller learning_rate, or bias=True."
    return (
        "First check the sign of b_0: a threshold θ is b_0=-θ. If the sign is correct, try a "
        "smaller learning_rate, or bias=True."
    )


def format_shuffling_hint(problem: TrainingProblem) -> str:
    """Return a hint to shuffle the samples of `problem` if they are grouped by class.

    Otherwise return an empty string.
    """
    t, negative_output = problem.t, problem.options.negative_output
    positive_rates = (np.einsum("qi->i", t) / len(t) - negative_output) / (1 - negative_output)
    expected_change_count = len(t) * (2 * positive_rates * (1 - positive_rates)).sum()
    if CLASS_GROUPING_RATIO * np.count_nonzero(t[1:] != t[:-1]) < expected_change_count:
        return "Shuffle the samples: they are grouped by class."
    return ""


def _format_scaling_hint(problem: TrainingProblem) -> str:
    """Return a hint to rescale the inputs of `problem` if their scale may slow convergence.

    The hint applies if the ranges of the inputs differ widely or, with a learned bias, if the
    inputs have a large offset or a range far from 1. Otherwise return an empty string.
    """
    subsample = problem.p[:: len(problem.p) // SCALE_CHECK_SAMPLE_COUNT + 1]
    with np.errstate(all="ignore"):
        minima, maxima = subsample.min(axis=0), subsample.max(axis=0)
        is_varying = maxima > minima
        if not is_varying.any():
            return ""
        ranges, offsets = (maxima - minima)[is_varying], np.maximum(minima, -maxima)[is_varying]
        # The offset counts twice: it lengthens the inputs, and the bias must grow to cancel it.
        has_large_offset = (offsets * np.maximum(offsets, 1) >= MAX_OFFSET_RATIO * ranges).any()
        has_unit_scale = 1 / MAX_RANGE_RATIO < ranges.max() < STANDARDISED_RANGE * MAX_RANGE_RATIO
        if ranges.max() >= MAX_RANGE_RATIO * ranges.min():
            cause = "they differ widely in scale"
        elif problem.options.learns_bias and has_large_offset:
            cause = "they have a large offset"
        elif problem.options.learns_bias and not has_unit_scale:
            cause = "they have a scale far from 1"
        else:
            return ""
    if problem.options.learns_bias:
        return f"Standardise the inputs: {cause}."
    # Without a bias, subtracting the mean would change which boundaries are possible.
    return f"Divide each input by its standard deviation: {cause}."
