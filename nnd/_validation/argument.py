"""A caller's argument, and the formatting of references to it in error messages."""

from typing import Any, NamedTuple

from .containers import get_struct_fields
from .dataframes import get_column_labels
from .rational_values import Rationals


class Argument(NamedTuple):
    """The `name` and unconverted `value` of an argument, with context for error messages."""

    name: str
    value: Any
    item_noun: str = "sample"  # the noun for one item along its first axis
    invalid_value_hint: str = "Convert it to a number, or remove that column."
    rationals: Rationals | None = None  # `convert_to_real_array` appends Fractions and Decimals

    def format_location(self, row: int, column: int | None = None) -> str:
        """Return text that identifies the element at the zero-based `row` and `column`.

        The text contains the 1-based row number that R and the book use, and a Python expression
        for the element, as in "sample 3 of p (p[2])".
        """
        column_labels = get_column_labels(self.value)
        column_label = repr(column_labels[column or 0]) if column_labels else None
        field_subscript = ""
        if column_label and get_struct_fields(self.value):  # a struct is indexed by row first
            field_subscript, column_label = f"[{column_label}]", None
        if hasattr(self.value, "iloc"):
            index_label = repr(self.value.index[[row]].tolist()[0])
            subscript = (
                f".loc[{index_label}, {column_label}]" if column_label else f".loc[{index_label}]"
            )
        else:
            subscript = f"[{column_label}][{row}]" if column_label else f"[{row}]"
        return (
            f"{self.item_noun} {row + 1} of {self.name} ({self.name}{subscript}{field_subscript})"
        )

    def format_transpose(self) -> str:
        """Return the Python expression that transposes this argument, such as `p.T`."""
        return f"{self.name}.T" if hasattr(self.value, "T") else f"np.transpose({self.name})"
