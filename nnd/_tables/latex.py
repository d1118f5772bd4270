"""Render a table as an ordinary LaTeX `tabular`, with one step on each line."""

import re
from collections.abc import Sequence
from math import ceil

import numpy as np

from .._utils.formatting import ELLIPSIS, join_entries
from .rendering import Cell, Header, MatrixCell, Rows, find_epoch_boundaries

# A tabular cannot break across pages, and this many lines fit on one page, even at 12 pt.
MAX_LINE_COUNT = 30
MAX_UNSPLIT_ROWS = 10  # a slide can show only one tabular, so a short table is scaled down instead
MAX_MATRIX_COLUMNS = 10  # amsmath's limit
FRACTION_HEIGHT, ROW_SPACING = 1.3, 0.25  # in lines of text
# A narrower column gap offsets this many characters that p gains as a row. A longer p gets a
# smaller font, since a wider table could need graphicx where one with p as a column does not.
MAX_EXTRA_CHARACTERS = 14
SMALLER_FONT = r"\fontsize{0.8em}{0.8\baselineskip}\selectfont"
EPOCH_RULE = "\\hline\\noalign{\\smallskip}\n"
# In LaTeX's default font encoding, <, >, | and " print as other characters, and -- and !` are
# ligatures. pandoc would drop \textbar and \textasciigrave.
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": "$|$"}
    | {'"': r'\texttt{"{}}', "`": r"\`{}", "-": "-{}"}
)

# TeX measures the tabular in box 0, so graphicx is needed only for one that is too large. pandoc
# would drop a tabular inside \resizebox, and would print a 0 that has no \number before it.
TABULAR_TEMPLATE = r"""\begin{lrbox}{\number0}
%s\begin{tabular}[b]{%s}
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

    A table of over `MAX_UNSPLIT_ROWS` rows and `MAX_LINE_COUNT` lines is split into tabulars of
    nearly equal length. `notes` become rows of the last tabular, so that no page break separates
    them from it.
    """
    lines = list(map(_render_row, rows))
    for index in find_epoch_boundaries(header, rows):
        lines[index] = EPOCH_RULE + lines[index]
    sentences = [sentence for note in notes for sentence in re.split(r"(?<=\.) ", note)]
    footer = "".join(f"\\multicolumn{{{len(header)}}}{{l}}{{{text}}} \\\\\n" for text in sentences)
    footer = footer.replace("{l}{", r"{l}{\rule{0pt}{1.3em}", 1)  # padding below the rule
    max_height, heights = MAX_LINE_COUNT - len(sentences), list(map(_estimate_row_height, rows))
    tabular_count = 1
    if sum(heights) > max_height and len(rows) > MAX_UNSPLIT_ROWS:
        tabular_count = ceil(len(rows) / (max_height // max(heights)))
    alignments = "".join("r" if name in ("step", "epoch", "sample") else "c" for name in header)
    extra_length = max((_count_extra_characters(row[header.index("p")]) for row in rows), default=0)
    font = SMALLER_FONT if extra_length > MAX_EXTRA_CHARACTERS else ""
    gap = r"\setlength{\tabcolsep}{0.3em}" if extra_length or "epoch" in header else ""
    headings = " & ".join(_render_heading(name, has_p_rows=extra_length > 0) for name in header)
    text = "\\leavevmode\\par\\nopagebreak\n"  # the label of a proof or an item keeps its own line
    for number, body in enumerate(np.array_split(lines, tabular_count), 1):
        own_footer = footer if number == tabular_count else ""
        body_text = "".join(body).removeprefix(EPOCH_RULE)
        text += TABULAR_TEMPLATE % (font + gap, alignments, headings, body_text, own_footer)
    return text


def _render_heading(name: str, has_p_rows: bool) -> str:
    """Return the column `name` with its symbol in bold. p is transposed if `has_p_rows` is true."""
    if name == "p" and has_p_rows:
        return r"$\mathbf{p}^T$"
    heading = re.sub(r"(?<![a-z])[A-Za-z]$", r"$\\mathbf{\g<0>}$", name)
    return heading.replace("Δ$", r"$\Delta")


def _count_extra_characters(p_cell: Cell) -> int:
    """Return the length of the entries of `p_cell` after the first, or 0 unless it is a row."""
    if isinstance(p_cell, str) or p_cell.is_column:
        return 0
    return len(",".join(p_cell.rows[0][1:]))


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
