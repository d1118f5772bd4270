"""Compare a training run with a parsed log, and find the first difference."""

from dataclasses import replace

from ..._history import Replay, TrainingRun
from ..._result.message import format_status
from ..._training import train_network
from ..._utils.formatting import ROUND_TRIP_DIGITS
from .. import MAX_COMPARISON_STEPS
from ..r_numbers import R_OUTPUT_DIGITS, ParsedMatrix, is_equal_at_15_digits
from ..report import format_named_matrix
from .result import Comparison, build_mismatch, format_verbose_record
from .verbose_parser import ParsedLog, VerboseRecord


def compare_run(run: TrainingRun, log: ParsedLog, digits: int) -> Comparison:
    """Return the `Comparison` of `run` with `log`, without diagnosing the cause of a mismatch.

    `digits` is the value of R's `digits` option when the matrices in `log` were printed. Raise
    ValueError if `log` is internally inconsistent.
    """
    comparison = _compare_verbose_lines(run, log) if log.records else Comparison("", 0, True)
    if not comparison:
        return comparison
    if log.weight_pairs:
        comparison = _describe_final_weights(comparison, log, digits)
    if (log.is_converged or log.weight_pairs) and run.stop_reason:
        status = format_status(run)
        return build_mismatch(comparison, run.iterations + 1, "converged", "Finished.", status)
    return _compare_final_weights(run, log, digits, comparison)


def _compare_verbose_lines(run: TrainingRun, log: ParsedLog) -> Comparison:
    """Return the comparison of the steps of `run` with the verbose lines of `log`."""
    problem, first_step, last_step = run.problem, log.first_step, log.last_step
    if last_step > max(MAX_COMPARISON_STEPS, run.iterations):
        raise ValueError(
            f"log must end by step {MAX_COMPARISON_STEPS:,}; got a line for step {last_step:,}."
        )
    if last_step > run.iterations and run.stop_reason:
        run = train_network(problem, last_step)  # continue past the stopping criteria

    omissions = ["lacks its first lines"] if first_step > 1 else []
    if not log.is_converged:
        omissions.append("is cut short")
    extent = f"; the log {' and '.join(omissions)}" if omissions else ", the whole run"
    description = f"steps {first_step:,} to {last_step:,}{extent}"
    comparison = Comparison(description, len(log.records), not omissions)

    for steps, (W, b, _), correct_count in Replay(run).iter_spans(first_step, last_step):
        actual = VerboseRecord(
            correct_count, len(problem.p), W.ravel("F").tolist(), b.ravel().tolist()
        )
        checked_record = None
        for k in steps:
            index, sample_number = k - first_step, problem.get_sample_index(k) + 1
            expected = log.records[index]
            field = None
            if log.step_numbers[index] != k:
                field = "step"
            elif log.sample_numbers[index] != sample_number:
                field = "sample"
            elif expected is not checked_record:
                field, checked_record = _find_differing_field(actual, expected), expected
            if not field and k > run.iterations:
                field = "iterations"
            if field:
                expected_text = format_verbose_record(
                    log.step_numbers[index], log.sample_numbers[index], expected
                )
                actual_text = format_verbose_record(k, sample_number, actual)
                if k > run.iterations:
                    actual_text = f"ended at step {run.iterations}"
                comparison = replace(comparison, steps_compared=index + 1)
                return build_mismatch(comparison, k, field, expected_text, actual_text)
    return comparison


def _find_differing_field(actual: VerboseRecord, expected: VerboseRecord) -> str | None:
    """Return the name of the first field in which `actual` differs from `expected`, or None."""
    if not is_equal_at_15_digits(actual.W, expected.W):
        return "W"
    if not is_equal_at_15_digits(actual.b, expected.b):
        return "b"
    if actual.Q != expected.Q:
        return "Q"
    return "correct" if actual.correct_count != expected.correct_count else None


def _describe_final_weights(comparison: Comparison, log: ParsedLog, digits: int) -> Comparison:
    """Return `comparison` with a description of the final W and b of `log` added to `compared`.

    Return `comparison` unchanged if W is a printed matrix and `log` has the verbose line of
    convergence, because that line has the same weights with more digits. `digits` is the value of
    R's `digits` option.
    """
    W, b = log.weight_pairs[0]
    if W.is_printed and log.is_converged:
        return comparison
    precision = min(W.get_precision(digits), b.get_precision(digits))
    steps_text = f"and {comparison.compared}" if comparison.compared else "with no steps"
    return replace(comparison, compared=f"the final W and b to {precision} digits, {steps_text}")


def _compare_final_weights(
    run: TrainingRun, log: ParsedLog, digits: int, comparison: Comparison
) -> Comparison:
    """Return `comparison` if the final W and b of `run` match `log`, or else a mismatch.

    `digits` is the value of R's `digits` option. Raise ValueError if a matrix in `log` differs from
    `run` although the verbose lines or another copy of that matrix match, because `log` then
    contains several runs.
    """
    actual_by_name = run.weights._asdict()

    def is_matching_matrix(matrix: ParsedMatrix) -> bool:
        """Return whether `matrix` equals the matrix of the same name in `run`."""
        return matrix.is_representation_of(actual_by_name[matrix.name], digits)

    mismatches = [matrix for matrix in log.matrices if not is_matching_matrix(matrix)]
    if not mismatches:
        return comparison
    expected = mismatches[0]
    if log.weight_pairs:
        expected = next(
            (matrix for matrix in log.weight_pairs[0] if matrix in mismatches), expected
        )
    name, actual = expected.name, actual_by_name[expected.name]
    # Verbose lines have 15 digits, so a dput with more digits may differ even if the lines match.
    is_rounding_difference = not expected.is_printed and is_equal_at_15_digits(
        actual.ravel().tolist(), expected.values.ravel().tolist()
    )
    is_inconsistent = log.is_converged or any(
        is_matching_matrix(matrix) for matrix in log.matrices if matrix.name == name
    )
    if not log.weight_pairs or (is_inconsistent and not is_rounding_difference):
        raise ValueError(
            f"log must contain one run; got a matrix {name} with first element "
            f"{expected.cells[0]}, which is inconsistent with the verbose lines or with another "
            f"{name} in log. This suggests several runs. Remove the output of all other runs, and "
            "the W and b of all other objects. If you changed R's digits option, pass its value "
            "as digits=."
        )
    display_digits = ROUND_TRIP_DIGITS if is_rounding_difference else R_OUTPUT_DIGITS
    expected_text = format_named_matrix(name, expected.values, display_digits)
    actual_text = format_named_matrix(name, actual, display_digits)
    return build_mismatch(comparison, run.iterations, name, expected_text, actual_text)
