"""A table of formatted cells and notes, with its export methods."""

from .._pickles import register_stored_class
from .latex import render_latex
from .markdown import render_markdown
from .rendering import Cell, Header, render_html, render_text

MAX_ROWS_HINT = "; max_rows=None shows all"


@register_stored_class
class Table:
    """A table that prints as text, renders in a notebook, and exports to LaTeX and Markdown.

    The table from `PerceptronResult.table` has a row for the initial weights and a row for each
    step. With `final_check=True`, it also has a row for each sample. The columns n, a and e of a
    step are computed from the weights before that step, and determine its new W and b.
    """

    def __init__(self, header: Header, rows: list[list[Cell]], notes: list[str]) -> None:
        self._header, self._rows, self._notes = header, rows, notes

    def to_latex(self) -> str:
        """Return this table as a LaTeX `tabular`.

        The document must load amsmath and graphicx. A vector is typeset as a column, except that p
        is a row if there are more inputs than neurons. A long table becomes several tabulars.
        """
        return render_latex(self._header, self._rows, self._get_export_notes())

    def to_markdown(self) -> str:
        """Return a Markdown table. Semicolons separate the rows of W, and Δ is TeX math."""
        return render_markdown(self._header, self._rows, self._get_export_notes())

    def _get_export_notes(self) -> list[str]:
        """Return the notes without `MAX_ROWS_HINT`, which is irrelevant in an exported document."""
        return [note.replace(MAX_ROWS_HINT, "") for note in self._notes]

    def __repr__(self) -> str:
        return render_text(self._header, self._rows, self._notes)

    def _repr_html_(self) -> str:
        return render_html(self._header, self._rows, self._notes)

    _repr_latex_ = to_latex
    _repr_markdown_ = to_markdown
