"""The result class of `compare`, and its report text."""

from dataclasses import dataclass, replace

import numpy as np

from ..._pickles import register_stored_class
from ..report import format_difference, format_named_matrix
from .verbose_parser import VerboseRecord


@register_stored_class
@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. It is truthy only on a match, and prints as a report.

    Attributes
    ----------
    compared : str
        A description of the part of R's run that the log contains.
    steps_compared : int
        The number of verbose lines compared, up to and including the first difference.
    complete : bool
        False if the log lacks its first or last steps.
    first_difference : int or None
        The step number. If the log has only final weights, it is the result's last step.
    field, cause : str or None
        The name of the value that differs at `first_difference`, and the verified cause, if any.
    """

    compared: str
    steps_compared: int
    complete: bool
    first_difference: int | None = None
    field: str | None = None
    cause: str | None = None
    _difference_text: str = ""

    def __bool__(self) -> bool:
        return self.first_difference is None

    def __repr__(self) -> str:
        if self:
            return f"Match: {self.compared}."
        return (
            f"Mismatch at step {self.first_difference}, in {self.field}.\n{self._difference_text}\n"
            + (f"Likely cause: {self.cause}.\n" if self.cause else "")
            + f"The log contains {self.compared}."
        )


def build_mismatch(
    comparison: Comparison, k: int, field: str, expected: str, actual: str
) -> Comparison:
    """Return a copy of `comparison` that records a difference in `field` at step `k`.

    `expected` is the text of R's value, and `actual` is the text of nnd's value.
    """
    text = format_difference(expected, actual)
    return replace(comparison, first_difference=k, field=field, _difference_text=text)


def format_verbose_record(k: float, sample_number: float, record: VerboseRecord) -> str:
    """Return the report text of the verbose line `record`, with W formatted as a matrix.

    `k` is the step number of the line, and `sample_number` is its 1-based sample number.
    """
    S = len(record.b) if len(record.W) % len(record.b) == 0 else 1
    W_text = format_named_matrix("W", np.reshape(record.W, (S, -1), order="F"))
    b_text = format_named_matrix("b", np.array([record.b]))
    return (
        f"step {k:.15g}, sample {sample_number:.15g}: "
        f"{record.correct_count:.15g} of {record.Q:.15g} correct\n{W_text}\n{b_text}"
    )
