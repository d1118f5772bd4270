"""The layout of the caller's data, which results reproduce."""

from dataclasses import dataclass

from .._pickles import register_stored_class
from .labels import LabelEncoding


@register_stored_class
@dataclass(frozen=True)
class DataLayout:
    """The shapes, column names and class labels of the inputs and targets as they were passed."""

    p: tuple[int, ...]  # the shape of one input: (), (R,) or (R, 1)
    t: tuple[int, ...]  # the shape of one target: (), (S,) or (S, 1)
    input_names: tuple[str, ...] | None = None  # the axis labels of a plot
    columns: tuple[str, ...] | None = None  # a data frame's column labels, even integer ones
    label_encoding: LabelEncoding | None = None  # set if `t` contained class labels
    weight_labels: tuple[str, ...] | None = None  # the column labels of a `Network`'s W
    target_columns: tuple[str, ...] | None = None  # the column labels of a data frame `t`

    @property
    def expected_columns(self) -> tuple[str, ...] | None:
        """Return the column names that new inputs must have if they are labelled, or None."""
        return self.columns or self.input_names
