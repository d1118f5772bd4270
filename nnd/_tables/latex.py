"""Render a table as an ordinary LaTeX `tabular`, with one step on each line."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise
from math import ceil

import numpy as np

from .._utils.formatting import ELLIPSIS, join_entries
from .rendering import MATH_SIGNS, Cell, Header, MatrixCell, Rows, find_epoch_boundaries

# A tabular cannot break across pages, and this many lines fit on one page, even at 12 pt.
MAX_LINE_COUNT = 31
MAX_UNSPLIT_ROWS = 10  # a slide can show only one tabular, so a short table is scaled down instead
MAX_MATRIX_COLUMNS = 10  # amsmath's limit
MAX_NOTE_LINE_LENGTH = 75  # in characters; a longer line would widen the table
FRACTION_HEIGHT = 1.3  # in lines of text
ROW_SPACING = 0.25  # in lines of text, below each row and below the rule between two epochs
EPOCH_RULE = "\\hline\\noalign{\\smallskip}\n"
# In LaTeX's default font encoding, <, >, | and " print as other characters, and -- and !` are
# ligatures. pandoc would drop \textbar and \textasciigrave.
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": "$|$"}
    | {'"': r'\texttt{"{}}', "`": r"\`{}", "-": "-{}"}
    | MATH_SIGNS
)

# TeX measures the tabular in box 0, so graphicx is needed only for one that is too large. pandoc
# would drop a tabular inside \resizebox, and would print a 0 that has no \number before it.
# The height limit leaves 60 pt for the title of a slide, whatever the slide's aspect ratio.
TABULAR_TEMPLATE = r"""\begin{lrbox}{\number0}
\setlength{\tabcolsep}{0.5em}\begin{tabular}[b]{%s}
\hline
\rule{0pt}{1.1em}%s \\
\hline\noalign{\smallskip}
%s\hline
%s\end{tabular}
\end{lrbox}
\ifdim\ht0>\dimexpr\textheight-60pt\relax
\sbox{0}{\resizebox{!}{\dimexpr\textheight-60pt\relax}{\usebox{0}}}\fi
\noindent\ifdim\wd0>\linewidth \resizebox{\linewidth}{!}{\usebox{0}}\else\usebox{0}\fi
\par\medskip
"""


def render_latex(header: Header, rows: Rows, notes: list[str]) -> str:
    """Return the table with `header` and `rows` as LaTeX source.

    A long table is split into several tabulars. `notes` become rows of the last one, so that no
    page break separates them from it.
    """
    epoch_boundaries = sorted(find_epoch_boundaries(header, rows))
    lines = list(map(_render_row, rows))
    for index in epoch_boundaries:
        lines[index] = EPOCH_RULE + lines[index]
    note_lines = _wrap_notes(notes)
    alignments = "".join("r" if name in ("step", "epoch", "sample") else "c" for name in header)
    has_p_rows = any(_is_row_vector(row[header.index("p")]) for row in rows)
    headings = " & ".join(_render_heading(name, has_p_rows) for name in header)

    text = "\\leavevmode\\par\\nopagebreak\n"  # the label of a proof or an item keeps its own line
    tabular_starts = _find_tabular_starts(rows, epoch_boundaries, len(note_lines))
    for start, stop in pairwise([*tabular_starts, len(rows)]):
        body = "".join(lines[start:stop]).removeprefix(EPOCH_RULE)
        footer = _render_footer(note_lines, len(header)) if stop == len(rows) else ""
        text += TABULAR_TEMPLATE % (alignments, headings, body, footer)
    return text


def _find_tabular_starts(
    rows: Rows, epoch_boundaries: list[int], note_line_count: int
) -> list[int]:
    """Return the index in `rows` of the first row of each tabular.

    `epoch_boundaries` are the ascending indices at which a further epoch starts. A tabular takes as
    many whole epochs as fit in `MAX_LINE_COUNT` lines, and the last one also has `note_line_count`
    lines of notes. An epoch that does not fit by itself is split into parts of nearly equal length.
    A table without epochs is split like a single epoch.
    """
    if len(rows) <= MAX_UNSPLIT_ROWS:
        return [0]
    row_heights = np.array(list(map(_estimate_row_height, rows)))
    starts: list[int] = []
    used_height = float("inf")  # of the current tabular
    for epoch in np.split(np.arange(len(rows)), epoch_boundaries):
        is_last_epoch = epoch[-1] == len(rows) - 1
        max_height = MAX_LINE_COUNT - (note_line_count if is_last_epoch else 0)
        part_count = 1
        if row_heights[epoch].sum() > max_height:
            max_row_count = max(max_height // row_heights[epoch].max(), 1)
            part_count = ceil(len(epoch) / max_row_count)
        for part in np.array_split(epoch, part_count):
            part_height = row_heights[part].sum()
            used_height += ROW_SPACING + part_height
            if used_height > max_height:
                starts.append(int(part[0]))
                used_height = part_height
    return starts


def _wrap_notes(notes: list[str]) -> list[str]:
    """Return `notes` as lines of limited length, with each sentence starting a new line."""
    sentences = [sentence for note in notes for sentence in re.split(r"(?<=\.) ", note)]
    return [
        line for sentence in sentences for line in textwrap.wrap(sentence, MAX_NOTE_LINE_LENGTH)
    ]


def _render_footer(note_lines: list[str], column_count: int) -> str:
    """Return a row for each of `note_lines`, which spans all `column_count` columns."""
    footer = ""
    for index, line in enumerate(note_lines):
        padding = r"\rule{0pt}{1.3em}" if index == 0 else ""  # below the rule
        footer += f"\\multicolumn{{{column_count}}}{{l}}{{{padding}{line}}} \\\\\n"
    return footer


def _render_heading(name: str, has_p_rows: bool) -> str:
    """Return the column `name` with its symbol in bold. p is transposed if `has_p_rows` is true."""
    if name == "p" and has_p_rows:
        return r"$\mathbf{p}^T$"
    heading = re.sub(r"(?<![a-z])[A-Za-z]$", r"$\\mathbf{\g<0>}$", name)
    return heading.replace("Δ$", r"$\Delta")


def _is_row_vector(cell: Cell) -> bool:
    """Return whether `cell` contains several numbers that are typeset side by side."""
    return isinstance(cell, MatrixCell) and not cell.is_column and len(cell.rows[0]) > 1


def _render_row(row: Sequence[Cell]) -> str:
    """Return `row` as one line of a `tabular`."""
    cells = [r"$\vdots$"] * len(row) if row[0] == ELLIPSIS else map(_render_cell, row)
    return " & ".join(cells) + " \\smallskip \\\\\n"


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
        return cell.translate(LATEX_ESCAPES)
    rows = _arrange_entries(cell)
    if len(rows) == 1:  # commas need less width than the column gaps of a matrix
        return f"${join_entries([list(map(_render_entry, rows[0]))])}$"
    row_separator = r" \\[0.3em] " if _has_fraction(rows) else r" \\ "
    body = row_separator.join(" & ".join(map(_render_entry, row)) for row in rows)
    if len(rows[0]) > MAX_MATRIX_COLUMNS:
        return rf"$\left[\begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}}\right]$"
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
