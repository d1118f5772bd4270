"""Diagnose why R's run differs from nnd's. A cause is reported only after it is verified."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..._history import Replay, TrainingRun, UpdateHistory
from ..._numerics.weights import Weights, compute_net_inputs
from ..._problem import TrainingProblem
from ..._rule_options import R_OPTIONS
from ..._training import train_network
from ..._utils.arrays import BoolArray, FloatArray, is_integral
from ..r_numbers import is_equal_at_15_digits
from .matching import compare_run
from .result import Comparison
from .verbose_parser import ParsedLog, VerboseRecord

SHAPE_MISMATCH_CAUSE = "another problem: the numbers of samples, inputs or neurons differ"
INPUT_PRECISION_CAUSE = (
    "the weights differ only in their last digits. write.csv keeps only 15 digits of an input, so "
    "try a recorded case, which stores inputs at full precision: see `python -m nnd recorder`"
)
TIE_CAUSE = (
    "a tie: a net input is within rounding error of 0, and the opposite output reproduces R's "
    "line. R's BLAS or the last digit of an input can determine that output"
)
# Additional steps for a modified problem to converge, if R's last step is unknown.
EXTRA_DIAGNOSIS_STEPS = 10_000


def diagnose_mismatch(
    mismatch: Comparison, run: TrainingRun, log: ParsedLog, digits: int
) -> str | None:
    """Return the verified cause of `mismatch` between `run` and `log`, or None if none is found.

    `digits` is the value of R's `digits` option when the matrices in `log` were printed.
    """
    problem, k = run.problem, mismatch.first_difference or 0
    record = log.records[k - log.first_step] if log.first_step <= k <= log.last_step else None
    expected = _extract_weights(record, problem) if record else _extract_final_weights(log, problem)
    if expected is None:
        return SHAPE_MISMATCH_CAUSE

    def is_matching_run(candidate_run: TrainingRun) -> bool:
        """Return whether `candidate_run` reproduces `log`."""
        with suppress(ValueError):  # the run matches only some parts of the log
            return bool(compare_run(candidate_run, log, digits))
        return False

    max_iter = log.last_step
    if not log.is_converged:
        max_iter = max(log.last_step, run.iterations) + EXTRA_DIAGNOSIS_STEPS
    for cause, modified_problem in _iter_modified_problems(problem):
        with suppress(OverflowError, ValueError):  # the modified problem may overflow
            if is_matching_run(train_network(modified_problem, max_iter)):
                return cause
    if mismatch.field == "converged":
        if is_matching_run(train_network(problem, log.last_step if log.is_converged else None)):
            return "step limit: nnd reproduces the log with a higher max_iter or max_passes"
    elif record and mismatch.field in ("W", "b", "correct"):
        history = run if k <= run.iterations else train_network(problem, k)
        return _diagnose_rounding(history, k, expected, record.correct_count)
    elif mismatch.field in ("W", "b") and _are_weights_close(run.weights, expected):
        return INPUT_PRECISION_CAUSE
    return None


def _iter_modified_problems(problem: TrainingProblem) -> Iterator[tuple[str, TrainingProblem]]:
    """Yield `(cause, modified_problem)` for each common mistake in reproducing `problem` in R.

    `modified_problem` is `problem` with that mistake applied, and `cause` is the text to report if
    training on `modified_problem` reproduces the log.
    """
    W, b, _ = problem.initial_weights
    if problem.options != R_OPTIONS or problem.is_exact:
        default_problem = TrainingProblem(
            problem.p, (problem.t == 1) * 1.0, Weights(W, b), R_OPTIONS
        )
        cause = "options: nnd reproduces the log with exact=False, and without"
        yield f"{cause} the options that R lacks", default_problem

    seen_weights = [problem.initial_weights.to_augmented()]
    for cause, weights in _iter_modified_weights(problem.initial_weights):
        if not any(np.array_equal(weights.to_augmented(), x) for x in seen_weights):
            seen_weights.append(weights.to_augmented())
            yield cause, replace(problem, initial_weights=weights)

    swapped_problem = replace(problem, t=1 + problem.options.negative_output - problem.t)
    yield "swapped targets: nnd reproduces the log with every target reversed", swapped_problem


def _iter_modified_weights(weights: Weights) -> Iterator[tuple[str, Weights]]:
    """Yield `(cause, modified_weights)` for each common mistake in passing `weights` to R.

    `modified_weights` is `weights` with W, b or both set to zero, or with the elements of W in
    another order. `cause` is the text that describes the mistake. Duplicates are not removed.
    """
    W, b, _ = weights
    prefix = "another start: nnd reproduces the log without"
    yield f"{prefix} W_0", weights._replace(W=0 * W)
    yield f"{prefix} b_0", weights._replace(b=0 * b)
    yield f"{prefix} W_0 and b_0", weights._replace(W=0 * W, b=0 * b)
    for W_0 in W.ravel("C").reshape(W.shape, order="F"), W.ravel("F").reshape(W.shape, order="C"):
        cause = f"a transposed start: nnd reproduces the log with W_0={W_0.tolist()}"
        yield f"{cause}. R fills a matrix by columns", weights._replace(W=W_0)


def _extract_weights(record: VerboseRecord, problem: TrainingProblem) -> Weights | None:
    """Return the weights in `record`, or None if its dimensions differ from those of `problem`."""
    S, R = problem.initial_weights.W.shape
    if (record.Q, len(record.W), len(record.b)) != (len(problem.p), S * R, S):
        return None
    return Weights(np.reshape(record.W, (S, R), order="F"), np.reshape(record.b, (S, 1)))


def _extract_final_weights(log: ParsedLog, problem: TrainingProblem) -> Weights | None:
    """Return the last weights in `log`, or None if their shape differs from that of `problem`."""
    if not log.weight_pairs:
        return _extract_weights(log.records[-1], problem)
    W, b = (matrix.values for matrix in log.weight_pairs[0])
    W_0, b_0, _ = problem.initial_weights
    return Weights(W, b) if (W.shape, b.shape) == (W_0.shape, b_0.shape) else None


def _diagnose_rounding(
    history: UpdateHistory, k: int, expected: Weights, correct_count: float
) -> str | None:
    """Return a cause if rounding explains the mismatch at step `k` of `history`, or else None.

    `expected` contains R's weights after step `k`, and `correct_count` is R's number of correctly
    classified samples after that step.
    """
    problem, expected_rows = history.problem, expected.to_augmented().tolist()

    def compute_match_mask(x: FloatArray) -> BoolArray:
        """Return a mask of the neurons whose row of `x` = [W, b] equals their row of `expected`."""
        return np.array(list(map(is_equal_at_15_digits, x.tolist(), expected_rows, strict=True)))

    old_weights, new_weights = Replay(history).compute_weights([k - 1, k])
    is_equal = compute_match_mask(new_weights.to_augmented())
    if is_equal.all():  # only the count differs
        is_error = problem.compute_error_mask(new_weights)
        is_tie = _compute_tie_mask(new_weights, problem.p)
        min_count = (~(is_error | is_tie).any(axis=1)).sum()
        max_count = (~(is_error & ~is_tie).any(axis=1)).sum()
        return TIE_CAUSE if min_count <= correct_count <= max_count else None
    if _are_weights_close(new_weights, expected):
        return INPUT_PRECISION_CAUSE

    # With the opposite output at a tie, a neuron that updated at step k would not, and vice versa.
    q = problem.get_sample_index(k)
    x_old = old_weights.to_augmented()
    increments = [problem.compute_increments(np.array([q]), i) for i in range(len(x_old))]
    x_updated = x_old + np.vstack(increments)
    x_opposite = np.where(problem.compute_error_mask(old_weights)[q, :, None], x_old, x_updated)
    is_tie = _compute_tie_mask(old_weights, problem.p[q, None])[0]
    return TIE_CAUSE if (is_equal | (compute_match_mask(x_opposite) & is_tie)).all() else None


def _are_weights_close(actual: Weights, expected: Weights) -> bool:
    """Return whether `actual` and `expected` are equal to a relative tolerance of 1e-12."""
    with np.errstate(all="ignore"):  # the log may contain infinite or very large values
        return np.allclose(expected.to_augmented(), actual.to_augmented(), rtol=1e-12, atol=0)


def _compute_tie_mask(weights: Weights, p: FloatArray) -> BoolArray:
    """Return a Q×S mask of the net inputs that are within rounding error of zero.

    The net inputs are those of `weights` for the rows of `p`. If `weights` and `p` contain only
    integers, no rounding occurs and the mask is all False.
    """
    if is_integral(weights.to_augmented()) and is_integral(p):
        return np.zeros((len(p), len(weights.W)), bool)
    return abs(compute_net_inputs(weights, p)) <= weights.compute_error_bounds(p).T
