"""Format R's result and nnd's for a mismatch report."""

from .._utils.arrays import FloatArray
from .r_numbers import R_OUTPUT_DIGITS


def format_difference(expected: str, actual: str) -> str:
    """Return two labeled blocks of text: R's value `expected`, then nnd's value `actual`.

    Each value may have several lines.
    """
    expected, actual = (text.replace("\n", "\n       ") for text in (expected, actual))
    return f"  R    {expected}\n  nnd  {actual}"


def format_named_matrix(name: str, matrix: FloatArray, digits: int = R_OUTPUT_DIGITS) -> str:
    """Return the text "`name` = `matrix`", with aligned rows and `digits` significant digits."""
    cells = [[f"{value + 0.0:.{digits}g}" for value in row] for row in matrix.tolist()]
    width = max(len(cell) for row in cells for cell in row)
    rows = [f"[{'  '.join(cell.rjust(width) for cell in row)}]" for row in cells]
    return f"{name} = " + ("\n" + " " * len(f"{name} = ")).join(rows)
