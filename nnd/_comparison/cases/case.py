"""Replay a case recorded from R, and report the differences between nnd's result and R's."""

import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._history import Replay
from ..._perceptron import perceptron
from ..._pickles import register_stored_class
from ..._result import PerceptronResult, get_training_run
from ..._training.reporting import iter_verbose_text
from ..._utils.formatting import ROUND_TRIP_DIGITS, format_r_double
from ..._validation import scalars
from ..._variants.batch import BatchResult, batch_perceptron
from ..._variants.threshold import ThresholdPerceptron
from ...examples._iris import IRIS_SAMPLE_COUNT, build_batch_problem
from .. import MAX_COMPARISON_STEPS
from ..r_numbers import R_OUTPUT_DIGITS, is_equal_at_15_digits
from ..report import format_difference, format_named_matrix
from .schema import BATCH_SCHEMA, TEXTBOOK_SCHEMA, THRESHOLD_SCHEMA, detect_schema

VARIANT_TOLERANCE = 1e-9  # cases of the threshold and batch rules are recorded to 15 digits


@register_stored_class
class Case:
    """A training problem and R's result for it, as returned by `load_cases`.

    Attributes
    ----------
    name : str
    fields : dict
        The JSON object of this case.
    file, line
        The path and the line number of that object.
    trace : pathlib.Path or None
        `traces/NAME.txt` in the directory of `file`, if it exists.
    """

    def __init__(self, fields: dict[str, Any], file: Path, line: int, trace: Path | None) -> None:
        self.name, self.fields = str(fields["name"]), fields
        self.file, self.line, self.trace = file, line, trace
        self.__name__ = self.name  # pytest uses this as the ID of a parametrized test

    def __repr__(self) -> str:
        return f"<Case {self.name!r} at {self.file}:{self.line}>"

    @property
    def own_fields(self) -> list[str]:
        """Return the names of the user-defined fields, which `check` ignores."""
        known_fields = detect_schema(self.fields).known_fields
        return [key for key in self.fields if key not in known_fields]

    def solve(self) -> PerceptronResult | Any:
        """Train on the problem of this case and return the result, without a convergence warning.

        The result is a `PerceptronResult` for the textbook rule, a `ThresholdPerceptron` for the
        threshold rule, and a `BatchResult` for the batch rule.
        """
        with self._add_error_location():
            return TRAINERS_BY_SCHEMA[detect_schema(self.fields)](self.fields)

    def check(self) -> None:
        """Raise AssertionError, showing both results, unless nnd's result equals R's.

        Raise ValueError if a field has an invalid value.
        """
        __tracebackhide__ = True  # pytest omits this frame from tracebacks
        result = self.solve()
        with self._add_error_location():
            actual, tolerance = _extract_result_fields(result, self.fields)
            expected = {key: _validate_numeric_field(key, self.fields[key]) for key in actual}
            keys = [
                key
                for key in actual
                if not _is_equal_within_tolerance(actual[key], expected[key], tolerance)
            ]
            differences = keys or _find_verbose_differences(result, self.fields, self.trace)
        if differences:
            lines = [f"{self.file}:{self.line}: {self.name!r} differs in {', '.join(differences)}."]
            lines += [_format_field_difference(key, expected[key], actual[key]) for key in keys]
            if blas := self.fields.get("blas"):
                lines.append(
                    f"  R's BLAS was {blas}. Only the reference BLAS, on x86-64, is guaranteed to "
                    "round as nnd does."
                )
            raise AssertionError("\n".join(lines))

    @contextmanager
    def _add_error_location(self) -> Iterator[None]:
        """Re-raise validation errors as ValueError, prefixed with `self.file` and `self.line`.

        The context also suppresses every UserWarning, because R accepted the inputs of this case.
        """
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            try:
                yield
            except (ValueError, TypeError, OverflowError) as error:
                raise ValueError(f"{self.file}:{self.line}: {error}") from None


def _extract_result_fields(
    result: Any, case: dict[str, Any]
) -> tuple[dict[str, NDArray[Any]], float]:
    """Return `(values, tolerance)` for comparing `result` with the recorded `case`.

    `values` maps each result field of `case` to its value in `result`. `tolerance` is the maximum
    absolute difference from R's value that counts as equal.
    """
    if isinstance(result, PerceptronResult):
        values = {"W": result.W, "b": result.b[:, 0]}
        values |= {key: np.array(getattr(result, key)) for key in ("iterations", "converged")}
        return values, 0.0
    if isinstance(result, ThresholdPerceptron):
        return {"w": result.w, "predictions": result.predict(case["X"])}, VARIANT_TOLERANCE
    values = {key: np.array(getattr(result, key)) for key in BATCH_SCHEMA.result_fields}
    return values, VARIANT_TOLERANCE


def _validate_numeric_field(key: str, value: Any) -> NDArray[Any]:
    """Return `value`, the field `key` of a case, as a bool or float array.

    Raise ValueError if `value` is empty or not numeric.
    """
    array = np.asarray(value)
    if not array.size or (
        array.dtype.kind not in "biuf" and {*map(type, array.flat)} - {int, float}
    ):
        raise ValueError(f"{key} must contain numbers; got {value!r:.60}.")
    return array if array.dtype == bool else array.astype(float)


def _is_equal_within_tolerance(
    actual: NDArray[Any], expected: NDArray[Any], tolerance: float
) -> bool:
    """Return whether the arrays `actual` and `expected` are equal in shape and in value.

    Each pair of elements may differ by at most the absolute `tolerance`.
    """
    if actual.shape != expected.shape:
        return False
    return bool((abs(1.0 * actual - expected) <= tolerance).all())


def _format_field_difference(key: str, expected: NDArray[Any], actual: NDArray[Any]) -> str:
    """Return the report text for R's value `expected` and nnd's value `actual` of the field `key`.

    Array elements have 15 significant digits, or 17 if the two arrays are equal at 15.
    """
    is_close = is_equal_at_15_digits(actual.ravel().tolist(), expected.ravel().tolist())
    digits = ROUND_TRIP_DIGITS if is_close else R_OUTPUT_DIGITS

    def format_field(value: NDArray[Any]) -> str:
        """Return the text "`key` = `value`", where `value` is a scalar or an array."""
        if value.ndim:
            return format_named_matrix(key, value.reshape(-1, value.shape[-1]), digits)
        return f"{key} = {value}".removesuffix(".0")

    return format_difference(format_field(expected), format_field(actual))


def _find_verbose_differences(ans: Any, case: dict[str, Any], trace: Path | None) -> list[str]:
    """Return the names of R's recorded outputs that differ from the verbose text of `ans`.

    The outputs compared are the hash `case["verbose_sha256"]` and the file `trace`. Each is skipped
    if it is None.
    """
    if not isinstance(ans, PerceptronResult):  # the other rules have no verbose text
        return []
    # `misrounded` lists each value whose 15th digit R printed off by one. The hash must use R's
    # text for these values.
    misrounded_texts = {
        value: text
        for value, text in case.get("misrounded", [])
        if is_equal_at_15_digits([value], [float(text)])
    }

    def format_as_recorded(value: float) -> str:
        """Return the text that R printed for `value`."""
        return str(misrounded_texts.get(value) or format_r_double(value))

    digest, differences = hashlib.sha256(), []
    replay = Replay(get_training_run(ans, "Case.check"))
    for text in iter_verbose_text(replay, 1, ans.iterations, format_as_recorded):
        digest.update(text.encode())
    if case["verbose_sha256"] not in (None, digest.hexdigest()):
        differences.append("the verbose text")
    if trace and hashlib.sha256(trace.read_text("utf-8-sig").encode()).digest() != digest.digest():
        differences.append(f"the trace {trace}")
    return differences


def _train_textbook_rule(case: dict[str, Any]) -> PerceptronResult:
    """Return the result of `perceptron` on the problem fields of `case`."""
    b_0, t = case["b_0"], case["t"]
    if isinstance(b_0, list) and isinstance(t, list) and t and 0 < len(b_0) < np.size(t[0]):
        b_0 = [b_0[i % len(b_0)] for i in range(len(t[0]))]  # R recycles a short vector
    scalars.validate_integer("iterations", case["iterations"], 1, MAX_COMPARISON_STEPS)
    max_iter = min(scalars.validate_integer("max_iter", case["max_iter"]), MAX_COMPARISON_STEPS)
    return perceptron(case["p"], t, False, case["W_0"], b_0, max_iter=max_iter)


def _train_threshold_rule(case: dict[str, Any]) -> ThresholdPerceptron:
    """Return a `ThresholdPerceptron` trained on the problem fields of `case`."""
    hyperparameters = {key: case[key] for key in ("threshold", "learning_rate", "n_iter")}
    scalars.validate_integer(
        "n_iter", case["n_iter"], 1, MAX_COMPARISON_STEPS // max(len(case["X"]), 1)
    )
    model = ThresholdPerceptron(
        **hyperparameters, dim=len(case["w_start"]) - 1, w_0=case["w_start"]
    )
    return model.train(case["X"], case["t"])


def _train_batch_rule(case: dict[str, Any]) -> BatchResult:
    """Return the result of `batch_perceptron` on the iris rows and columns that `case` selects."""
    first_row, last_row = (
        scalars.validate_integer("iris_rows", row, 1, IRIS_SAMPLE_COUNT)
        for row in case["iris_rows"]
    )
    scalars.validate_integer("the second element of iris_rows", last_row, first_row + 1)
    columns = [
        scalars.validate_integer("iris_columns", column, 1, 4) - 1
        for column in case["iris_columns"]
    ]
    return batch_perceptron(
        *build_batch_problem(slice(first_row - 1, last_row), columns),
        alpha=case["alpha"],
        epochs=scalars.validate_integer(
            "epochs", case["epochs"], 1, MAX_COMPARISON_STEPS // IRIS_SAMPLE_COUNT
        ),
        w_0=case["w_start"],
        b_0=case["b_start"],
    )


TRAINERS_BY_SCHEMA = {
    TEXTBOOK_SCHEMA: _train_textbook_rule,
    THRESHOLD_SCHEMA: _train_threshold_rule,
    BATCH_SCHEMA: _train_batch_rule,
}
