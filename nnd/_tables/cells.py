"""Format samples and weights as the cells of a table, with exact values where possible."""

import numpy as np

from .._exact.replay import ExactReplay
from .._numerics.activation import Activation
from .._numerics.weights import Weights
from .._utils.arrays import FloatArray, IntArray
from .._utils.formatting import ELLIPSIS, format_entries
from .rendering import Cell, MatrixCell
from .table import MAX_ROWS_HINT


def select_head_and_tail(items: range | IntArray, max_count: int | None) -> IntArray:
    """Return at most `max_count` of `items`: half from the start, and half from the end.

    Return all of `items` if `max_count` is None or is at least `len(items)`.
    """
    if max_count is None or len(items) <= max_count:
        return np.array(items, np.int64)
    return np.append(items[: (max_count + 1) // 2], items[-(max_count // 2) :])


def mark_omitted_rows(rows: list[list[Cell]], total_count: int, noun: str) -> list[str]:
    """Insert a row of ellipses into the middle of `rows` if `len(rows)` is below `total_count`.

    Return a list with one note on the number of omitted rows, or [] if no row is omitted. `noun` is
    the plural noun for the rows in that note.
    """
    if not (omitted_count := total_count - len(rows)):
        return []
    rows.insert((len(rows) + 1) // 2, [ELLIPSIS] * len(rows[0]))
    return [f"{omitted_count:,} of {total_count:,} {noun} are left out{MAX_ROWS_HINT}."]


def describe_activation(activation: Activation) -> list[str]:
    """Return a list with one note on `activation.output_at_zero`, or [] if it is the default, 1."""
    output = activation.output_at_zero
    return [] if output == 1 else [f"Where n = 0, the output is a = {output:g}."]


def format_weight_cells(replay: ExactReplay, weights: Weights) -> list[Cell]:
    """Return the two table cells [W, b] for `weights`.

    `replay` determines whether the values are written as decimals or fractions.
    """
    W, b = map(replay.convert_for_display, (weights.W, weights.b))
    return [MatrixCell(format_entries(W)), _format_vector(b)]


def format_sample_cells(
    replay: ExactReplay, p: FloatArray, t: FloatArray, n: FloatArray, exact_n: FloatArray
) -> list[Cell]:
    """Return the five table cells [p, n, a, t, e] for one input vector `p` with the target `t`.

    The output a is computed from `n`, the net inputs of the run. The cell n shows `exact_n`, the
    net inputs that `replay` recomputed, with an asterisk on each element whose output was changed
    by rounding error.
    """
    a, is_tie = replay.history.problem.activation.compute_outputs(n), replay.find_ties(n, exact_n)
    [n_texts] = format_entries(replay.convert_for_display(exact_n)[None])
    marked = [text + "*" if flag else text for text, flag in zip(n_texts, is_tie, strict=False)]
    p_cell = _format_vector(replay.convert_for_display(p))
    return [p_cell, MatrixCell([marked], is_column=True), *map(_format_vector, (1.0 * a, t, t - a))]


def _format_vector(values: FloatArray) -> MatrixCell:
    """Return the cell for `values` as a column vector."""
    return MatrixCell(format_entries(values.reshape(1, -1)), is_column=True)
