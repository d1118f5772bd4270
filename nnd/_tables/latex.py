"""Render a table as an ordinary LaTeX `tabular`, with one step on each line."""

import re
from collections.abc import Sequence
from math import ceil

import numpy as np

from .._utils.formatting import ELLIPSIS
from .rendering import Cell, Header, MatrixCell, Rows

# A tabular cannot break across pages, and this many lines fit on one page, even at 12 pt.
MAX_LINE_COUNT = 30
MAX_MATRIX_COLUMNS = 10  # amsmath's limit
FRACTION_HEIGHT, ROW_SPACING = 1.3, 0.25  # in lines of text

# TeX measures the tabular in box 0, so graphicx is needed only for one that is too large. pandoc
# would drop a tabular inside \resizebox, and would print a 0 that has no \number before it.
TABULAR_TEMPLATE = r"""\begin{lrbox}{\number0}
\begin{tabular}[b]{%s}
\hline
\rule{0pt}{1.1em}%s \\
\hline\noalign{\smallskip}
%s\hline
%s\end{tabular}
\end{lrbox}
\ifdim\ht0>0.85\textheight \sbox{0}{\resizebox{!}{0.85\textheight}{\usebox{0}}}\fi
\noindent\ifdim\wd0>\linewidth \resizebox{\linewidth}{!}{\usebox{0}}\else\usebox{0}\fi
\par\medskip
"""


def render_latex(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return the table with `header` and `rows` as LaTeX source.

    A table taller than `MAX_LINE_COUNT` lines is split into tabulars of nearly equal length.
    `notes` become rows of the last tabular, so that no page break separates them from it.
    """
    lines = [" & ".join(map(_render_cell, row)) + " \\smallskip \\\\\n" for row in rows]
    sentences = [sentence for note in notes for sentence in re.split(r"(?<=\.) ", note)]
    footer = "".join(f"\\multicolumn{{{len(header)}}}{{l}}{{{text}}} \\\\\n" for text in sentences)
    footer = footer.replace("{l}{", r"{l}{\rule{0pt}{1.3em}", 1)  # padding below the rule
    max_height, heights = MAX_LINE_COUNT - len(sentences), list(map(_estimate_row_height, rows))
    tabular_count = 1
    if sum(heights) > max_height:
        tabular_count = ceil(len(rows) / (max_height // max(heights)))
    alignments = "".join("r" if name in ("step", "sample") else "c" for name in header)
    headings = " & ".join(re.sub(r"\b\w$", r"$\\mathbf{\g<0>}$", name) for name in header)
    text = "\\leavevmode\\par\\nopagebreak\n"  # the label of a proof or an item keeps its own line
    for number, body in enumerate(np.array_split(lines, tabular_count), 1):
        own_footer = footer if number == tabular_count else ""
        text += TABULAR_TEMPLATE % (alignments, headings, "".join(body), own_footer)
    return text


def _estimate_row_height(row: Sequence[Cell]) -> float:
    """Return the approximate height of `row` in lines of text, including the spacing below it."""
    matrices = [_arrange_entries(cell) for cell in row if isinstance(cell, MatrixCell)]
    heights = [len(rows) * (FRACTION_HEIGHT if _has_fraction(rows) else 1) for rows in matrices]
    return max(heights, default=1) + ROW_SPACING


def _arrange_entries(cell: MatrixCell) -> list[list[str]]:
    """Return the entries of `cell` as a list of rows, with one row per element for a vector."""
    return [[entry] for entry in cell.rows[0]] if cell.is_column else cell.rows


def _has_fraction(rows: list[list[str]]) -> bool:
    """Return whether any entry in `rows` is a fraction."""
    return any("/" in entry for row in rows for entry in row)


def _render_cell(cell: Cell) -> str:
    """Return `cell` as LaTeX, with numbers in math mode."""
    if isinstance(cell, str):
        return r"$\vdots$" if cell == ELLIPSIS else cell
    rows = _arrange_entries(cell)
    row_separator = r" \\[0.3em] " if _has_fraction(rows) else r" \\ "
    body = row_separator.join(" & ".join(map(_render_entry, row)) for row in rows)
    if len(rows[0]) > MAX_MATRIX_COLUMNS:
        return rf"$\left[\begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}}\right]$"
    if len(rows) == len(rows[0]) == 1:
        return f"${body}$"
    return rf"$\begin{{bmatrix}} {body} \end{{bmatrix}}$"


def _render_entry(entry: str) -> str:
    """Return the formatted number `entry`, such as "-5/3" or "1e-09", in LaTeX math notation."""
    if "/" in entry:
        numerator, denominator = entry.removeprefix("-").split("/")
        return rf"{'-' if entry[0] == '-' else ''}\frac{{{numerator}}}{{{denominator}}}"
    if "e" in entry:
        mantissa, exponent = entry.split("e")
        return rf"{mantissa} \times 10^{{{int(exponent)}}}"
    return entry.replace(ELLIPSIS, r"\cdots").replace("*", "^*")
