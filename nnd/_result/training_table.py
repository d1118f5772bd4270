"""Build the table of the steps of a training run."""

from collections.abc import Iterator
from itertools import tee

import numpy as np

from .._exact.replay import ExactReplay
from .._history import TrainingRun, UpdateHistory
from .._numerics.weights import Weights, compute_net_inputs
from .._tables.cells import (
    describe_activation,
    format_sample_cells,
    format_weight_cells,
    mark_omitted_rows,
    select_head_and_tail,
)
from .._tables.rendering import Cell
from .._tables.table import Table
from .._utils.arrays import FloatArray, IntArray
from .._utils.formatting import format_number
from .steps import iter_step_chunks

TRAINING_HEADER = ("step", "sample", "p", "n", "a", "t", "e", "new W", "new b")


def build_training_table(
    run: TrainingRun, steps: range | IntArray, max_rows: int | None, final_check: bool
) -> Table:
    """Return a table with a row for the initial weights of `run`, and a row for each of `steps`.

    If `final_check` is true, add a row for each sample under the final weights. `max_rows` limits
    the step rows and the sample rows separately, and None means no limit.
    """
    problem, replay = run.problem, ExactReplay(run)
    p, t = problem.p, problem.t
    rows: list[list[Cell]] = []
    tied_steps, visible_steps = [], select_head_and_tail(steps, max_rows)
    results = _iter_step_results(run, visible_steps)
    computed, exact = (
        (results, _iter_step_results(replay.history, visible_steps))
        if replay.differs_from_run
        else tee(results)
    )
    weights = replay.history.problem.initial_weights
    for k, (n, _), (exact_n, weights) in zip(visible_steps.tolist(), computed, exact, strict=True):
        q = problem.get_sample_index(k)
        cells = format_sample_cells(replay, p[q], t[q], n, exact_n)
        rows.append([str(k), str(q + 1), *cells, *format_weight_cells(replay, weights)])
        if replay.find_ties(n, exact_n).any():
            tied_steps.append(k)
    notes = _describe_options(replay) + mark_omitted_rows(rows, len(steps), "rows")
    initial_cells = format_weight_cells(replay, replay.history.problem.initial_weights)
    rows.insert(0, ["start", *[""] * 6, *initial_cells])
    tie_notes = [replay.format_tie_note("Step", tied_steps)] if tied_steps else []

    weight_pair = run.weights, weights  # the last visible step includes the last update
    if final_check:
        indices = select_head_and_tail(range(len(p)), max_rows)
        n, exact_n = (compute_net_inputs(each, p[indices]) for each in weight_pair)
        check_rows: list[list[Cell]] = [
            [
                "check",
                str(q + 1),
                *format_sample_cells(replay, p[q], t[q], n[row], exact_n[row]),
                "",
                "",
            ]
            for row, q in enumerate(indices)
        ]
        notes += mark_omitted_rows(check_rows, len(p), "rows of the check")
        rows += check_rows
    if final_check or not run.stop_reason:  # a tie can also decide convergence
        tie_notes += replay.describe_sample_ties("The final check of sample", p, *weight_pair)
    return Table(TRAINING_HEADER, rows, notes + [f"* {note}" for note in tie_notes])


def _iter_step_results(
    history: UpdateHistory, steps: IntArray
) -> Iterator[tuple[FloatArray, Weights]]:
    """Yield `(n, weights)` for each of the ascending `steps` of `history`.

    `n` contains the net inputs before the update, and `weights` are the weights after it.
    """
    for _, n, stack in iter_step_chunks(history, steps):
        yield from zip(n, map(stack.select_rows, range(len(n))), strict=True)


def _describe_options(replay: ExactReplay) -> list[str]:
    """Return a note for each option in `replay.history.problem` that changes the book's rule."""
    problem = replay.history.problem
    notes = describe_activation(problem.activation)
    if problem.options.adds_target:
        notes.append("Where e is not 0, the update uses t in place of e.")
    if problem.options.has_bias and not problem.options.learns_bias:
        notes.append("The bias b is fixed.")
    if problem.options.alpha != 1:
        rate = format_number(replay.convert_for_display(np.array([problem.options.alpha]))[0])
        notes.append(f"Each update is multiplied by the learning rate, {rate}.")
    return notes
