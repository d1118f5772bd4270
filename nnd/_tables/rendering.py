"""The cells of a table, and their rendering as text and HTML."""

from collections.abc import Callable, Sequence
from html import escape
from itertools import pairwise
from typing import NamedTuple

from .._pickles import register_stored_class
from .._utils.formatting import ELLIPSIS, join_entries

# pdflatex rejects these signs in text, and the default font of xelatex omits them.
MATH_SIGNS = {"≤": r"$\leq$", "≥": r"$\geq$", "\N{MINUS SIGN}": "$-$"}
HTML_CELL_STYLE = "text-align: right; white-space: nowrap; padding: 0.3em 0.5em"
HTML_RULE_STYLE = "border-top: 1px solid"
# Without these classes, a notebook would typeset the text between two dollar signs.
HTML_TABLE_TAG = "<table class='tex2jax_ignore mathjax_ignore' style='border-collapse: collapse'>"


@register_stored_class
class MatrixCell(NamedTuple):
    """A table cell that contains the formatted entries of a matrix or a vector.

    If `is_column` is true, `rows` has a single row, which represents a column vector.
    """

    rows: list[list[str]]
    is_column: bool = False


type Cell = str | MatrixCell  # a string is plain text, which each renderer must escape
type Header = tuple[str, ...]
type Rows = Sequence[Sequence[Cell]]


def find_epoch_boundaries(header: Header, rows: Rows) -> set[int]:
    """Return the indices of the `rows` that start a further epoch, or the final check.

    The result is empty unless `header` is that of a table by epoch.
    """
    if header[0] != "epoch":
        return set()
    epochs = [
        (index, row[0]) for index, row in enumerate(rows) if row[0] not in ("start", ELLIPSIS)
    ]
    return {index for (_, previous), (index, epoch) in pairwise(epochs) if epoch != previous}


def format_cell(cell: Cell, escape_text: Callable[[str], str] = str) -> str:
    """Return `cell` on one line. If it is text, apply the function `escape_text` to it."""
    return escape_text(cell) if isinstance(cell, str) else join_entries(cell.rows)


def render_text(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return `header` and `rows` as a plain-text table, followed by `notes`."""
    cells = [header, *([format_cell(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths, strict=True)).rstrip() for row in cells]
    return "\n".join(lines + notes)


def render_html(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return `header` and `rows` as an HTML table, with a paragraph for each of `notes`."""
    head = _render_html_row("th", header, has_rule=False)
    boundaries = find_epoch_boundaries(header, rows)
    body = "\n".join(
        _render_html_row("td", row, index in boundaries) for index, row in enumerate(rows)
    )
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"{HTML_TABLE_TAG}<thead>{head}</thead><tbody>\n{body}\n</tbody></table>{paragraphs}"


def _render_html_row(tag: str, row: Sequence[Cell], has_rule: bool) -> str:
    """Return a `<tr>` element with each cell of `row` in an element of type `tag`.

    If `has_rule` is true, the row has a line above it.
    """
    style = f"{HTML_CELL_STYLE}; {HTML_RULE_STYLE}" if has_rule else HTML_CELL_STYLE
    cells = "".join(f"<{tag} style={style!r}>{format_cell(cell, escape)}</{tag}>" for cell in row)
    return f"<tr>{cells}</tr>"
