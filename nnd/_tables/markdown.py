"""Render a table as Markdown for GitHub, Jupyter, pandoc and R Markdown."""

import re

from .rendering import MATH_SIGNS, Header, Rows, format_cell

# The characters with a meaning in a table cell, in any of these dialects.
MARKDOWN_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "_|~^@:'\""}
    | {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    # In R Markdown, \[ starts a formula, and knitr evaluates `r ...` even after a backslash.
    | {"[": "&#91;", "]": "&#93;", "`": "&#96;"}
    # Jupyter searches the rendered text for formulas, but never across the boundary of an element.
    | {"$": "<span>&#36;</span>", "\\": "<span>&#92;</span>"}
    # For pandoc, a dollar sign that is followed by a digit does not end a formula.
    | {sign: f"<span>{formula}</span>" for sign, formula in MATH_SIGNS.items()}
)
# pandoc converts -- to a dash and ... to an ellipsis. Only the mark of omitted rows may become one.
MARKDOWN_LIGATURE_PATTERN = re.compile(r"-(?=-)|(?!^\.{3}$)\.(?=\.\.)")


def render_markdown(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return `header` and `rows` as a Markdown table, with a paragraph for each of `notes`.

    The cells are not padded, because pandoc wraps the cells of a table whose source is wider than
    72 characters.
    """
    # pandoc makes a PDF with pdflatex, which accepts Δ only in a formula.
    headings = [re.sub(r"Δ(\w)", r"$\\Delta \1$", name) for name in header]
    columns = zip(header, *rows, strict=True)
    delimiters = [_render_delimiter(list(map(format_cell, column))) for column in columns]
    body = [[format_cell(cell, _escape_markdown) for cell in row] for row in rows]
    table = "\n".join(f"|{'|'.join(cells)}|" for cells in (headings, delimiters, *body))
    return "\n\n".join([table, *notes]).replace("*", r"\*")


def _render_delimiter(texts: list[str]) -> str:
    """Return the delimiter, such as "---:", for a right-aligned column that displays `texts`.

    If pandoc wraps a table, it divides the page in proportion to the delimiters. A vector may wrap
    but a number must not, so the delimiter is as long as the longest word.
    """
    max_word_length = max(map(len, " ".join(texts).split()))
    return "-:".rjust(max_word_length, "-")


def _escape_markdown(text: str) -> str:
    """Return the Markdown that displays `text` literally in a table cell.

    Asterisks are not escaped, because `render_markdown` escapes them in all cells and notes.
    """
    return MARKDOWN_LIGATURE_PATTERN.sub(r"\\\g<0>", text.translate(MARKDOWN_ESCAPES))
