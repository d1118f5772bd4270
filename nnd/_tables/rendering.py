"""The cells of a table, and their rendering as text, HTML and Markdown."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from .._pickles import register_stored_class
from .._utils.formatting import join_entries


@register_stored_class
class MatrixCell(NamedTuple):
    """A table cell that contains the formatted entries of a matrix or a vector.

    If `is_column` is true, `rows` has a single row, which represents a column vector.
    """

    rows: list[list[str]]
    is_column: bool = False


type Cell = str | MatrixCell
type Header = tuple[str, ...]
type Rows = Sequence[Sequence[Cell]]


def _format_cell(cell: Cell) -> str:
    """Return `cell` as one line of text."""
    return cell if isinstance(cell, str) else join_entries(cell.rows)


def _align_columns(header: Header, rows: Rows) -> list[list[str]]:
    """Return the cells of `header` and `rows` as strings, padded to right-align each column."""
    cells = [header, *([_format_cell(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [list(map(str.rjust, row, widths, strict=True)) for row in cells]


def render_text(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return `header` and `rows` as a plain-text table, followed by `notes`."""
    return "\n".join(["  ".join(row).rstrip() for row in _align_columns(header, rows)] + notes)


def render_markdown(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return `header` and `rows` as a Markdown table, with a paragraph for each of `notes`."""
    names, *body = _align_columns(header, rows)
    lines = [f"| {' | '.join(row)} |" for row in (names, *body)]
    lines.insert(1, "|" + "".join(f"{'-' * (len(name) + 1)}:|" for name in names))
    return "\n\n".join(["\n".join(lines), *notes]).replace("*", r"\*")


def render_html(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return `header` and `rows` as an HTML table, with a paragraph for each of `notes`."""
    head = _render_html_row("th", header)
    body = "\n".join(_render_html_row("td", row) for row in rows)
    paragraphs = "".join(f"<p>{escape(note)}</p>" for note in notes)
    return f"<table><thead>{head}</thead><tbody>\n{body}\n</tbody></table>{paragraphs}"


def _render_html_row(tag: str, row: Sequence[Cell]) -> str:
    """Return a `<tr>` element with each cell of `row` in an element of type `tag`."""
    style = "text-align: right; white-space: nowrap"
    cells = "".join(f"<{tag} style={style!r}>{_format_cell(cell)}</{tag}>" for cell in row)
    return f"<tr>{cells}</tr>"
