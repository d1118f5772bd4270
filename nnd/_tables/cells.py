"""Format samples and weights as the cells of a table, with exact values where possible."""

import numpy as np

from .._exact.weight_pair import ForwardPass, WeightPair
from .._numerics.activation import Activation
from .._numerics.weights import Weights
from .._utils.arrays import FloatArray, IntArray
from .._utils.formatting import ELLIPSIS, format_entries
from .rendering import Cell, Header, MatrixCell
from .table import MAX_ROWS_HINT

type Record = dict[str, Cell]  # the cells of one row, by column name


def select_head_and_tail(items: range | IntArray, max_count: int | None) -> IntArray:
    """Return at most `max_count` of `items`: half from the start, and half from the end.

    Return all of `items` if `max_count` is None or is at least `len(items)`.
    """
    if max_count is None or len(items) <= max_count:
        return np.array(items, np.int64)
    return np.append(items[: (max_count + 1) // 2], items[-(max_count // 2) :])


def arrange_rows(
    header: Header, records: list[Record], total_count: int, noun: str
) -> tuple[list[list[Cell]], list[str]]:
    """Return `(rows, notes)`, with the cells of each of `records` in the columns of `header`.

    A missing cell is empty. If `records` are fewer than `total_count`, the middle row has
    ellipses, and a note counts the omitted rows. `noun` is its plural noun for them.
    """
    rows = [[record.get(name, "") for name in header] for record in records]
    omitted_count = total_count - len(rows)
    if not omitted_count:
        return rows, []
    rows.insert((len(rows) + 1) // 2, [ELLIPSIS] * len(header))
    return rows, [f"{omitted_count:,} of {total_count:,} {noun} are left out{MAX_ROWS_HINT}."]


def describe_activation(activation: Activation) -> list[str]:
    """Return a list with one note on `activation.output_at_zero`, or [] if it is the default, 1."""
    output = activation.output_at_zero
    return [] if output == 1 else [f"Where n = 0, the output is a = {output:g}."]


def format_weight_cells(pair: WeightPair, weights: Weights, prefix: str) -> Record:
    """Return the cells for W and b of `weights`, in the columns whose names start with `prefix`.

    `pair` determines whether the values are written as decimals or fractions.
    """
    W, b = map(pair.convert_for_display, (weights.W, weights.b))
    return {f"{prefix}W": MatrixCell(format_entries(W)), f"{prefix}b": _format_vector(b)}


def format_sample_cells(
    pair: WeightPair,
    q: IntArray,
    p: FloatArray,
    t: FloatArray,
    forward_pass: ForwardPass,
) -> list[Record]:
    """Return the cells sample, p, n, a, t and e for each of the sample indices `q`.

    `p`, `t` and `forward_pass` have a row for each of them, and `pair` selects decimals or
    fractions. An asterisk marks each element of n whose output was changed by rounding error.
    LaTeX typesets p as a row if there are more inputs than neurons, because a column would then
    make each row of the table taller. Otherwise p is a column, as in the book.
    """
    is_p_column = p.shape[1] <= t.shape[1]
    p, n = map(pair.convert_for_display, (p.astype(float), forward_pass.n))
    records: list[Record] = []
    for row, a in enumerate(forward_pass.a.astype(float)):
        flagged_texts = zip(format_entries(n[row, None])[0], forward_pass.is_tie[row], strict=False)
        n_texts = [f"{text}*" if is_tie else text for text, is_tie in flagged_texts]
        records.append(
            {
                "sample": str(q[row] + 1),
                "p": MatrixCell(format_entries(p[row, None]), is_p_column),
                "n": MatrixCell([n_texts], is_column=True),
                "a": _format_vector(a),
                "t": _format_vector(t[row]),
                "e": _format_vector(t[row] - a),
            }
        )
    return records


def _format_vector(values: FloatArray) -> MatrixCell:
    """Return the cell for `values` as a column vector."""
    return MatrixCell(format_entries(values.reshape(1, -1)), is_column=True)
