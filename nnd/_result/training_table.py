"""Build the table of the steps of a training run, numbered by step or by epoch."""

import numpy as np

from .._exact.replay import ExactReplay
from .._exact.weight_pair import ForwardPass, WeightPair
from .._history import TrainingRun
from .._numerics.weights import Weights
from .._problem import TrainingProblem
from .._tables.cells import (
    Record,
    arrange_rows,
    describe_activation,
    format_sample_cells,
    format_weight_cells,
    select_head_and_tail,
)
from .._tables.table import Table
from .._utils.arrays import IntArray
from .._utils.formatting import format_nonconvergence, format_number

STEP_HEADER = ("step", "sample", "p", "n", "a", "t", "e", "new W", "new b")
EPOCH_HEADER = ("epoch", "sample", "p", "n", "a", "t", "e", "ΔW", "Δb", "new W", "new b")
BIAS_COLUMNS = ("Δb", "new b")


def build_training_table(
    run: TrainingRun, *, by_epoch: bool, updates_only: bool, final_check: bool, max_rows: int | None
) -> Table:
    """Return a table with a row for the initial weights of `run`, and a row for each step.

    `by_epoch`, `updates_only`, `final_check` and `max_rows` are the validated arguments of
    `PerceptronResult.table`.
    """
    problem = run.problem
    p, t = problem.p, problem.t
    header = tuple(
        name
        for name in (EPOCH_HEADER if by_epoch else STEP_HEADER)
        if problem.options.has_bias or name not in BIAS_COLUMNS
    )
    last_step = run.iterations
    if by_epoch and not run.stop_reason:
        last_step = (problem.get_pass_number(run.get_last_update()) + 1) * len(p)
        final_check = final_check and updates_only  # otherwise the last epoch is the check
    steps = run.update_steps if updates_only else range(1, last_step + 1)

    replay = ExactReplay(run)
    pair = replay.initial_pair
    start = {header[0]: "start"} | format_weight_cells(pair, pair.exact, "new ")
    records: list[Record] = []
    tied_steps: list[int] = []
    for k, before, after in replay.iter_step_chunks(select_head_and_tail(steps, max_rows)):
        forward_pass = before.compute_forward_pass(p[problem.get_sample_index(k)])
        records += _format_step_cells(problem, k, forward_pass, after, by_epoch)
        # The note on the final check covers the ties of the steps after convergence.
        tied_steps += k[forward_pass.is_tie.any(axis=1) & (k <= run.iterations)].tolist()
        pair = after.select_rows(-1)  # after the last chunk, this includes the last update
    rows, omission_notes = arrange_rows(header, records, len(steps), "rows")
    rows.insert(0, [start.get(name, "") for name in header])
    notes = _describe_run(run, pair, by_epoch) + omission_notes

    if final_check:
        q = select_head_and_tail(range(len(p)), max_rows)
        forward_pass = pair.compute_forward_pass(p[q])
        sample_records = format_sample_cells(pair, q, p[q], t[q], forward_pass)
        records = [record | {header[0]: "check"} for record in sample_records]
        check_rows, omission_notes = arrange_rows(header, records, len(p), "rows of the check")
        rows += check_rows
        notes += omission_notes

    if by_epoch:
        positions = [_format_epoch_position(problem, step) for step in tied_steps]
        tie_notes = pair.describe_named_ties(positions)
    else:
        tie_notes = pair.describe_ties("Step", tied_steps)
    if final_check or not run.stop_reason:  # a tie can also decide convergence
        tie_notes += pair.describe_final_ties(p)
    return Table(header, rows, notes + [f"* {note}" for note in tie_notes])


def _format_epoch_position(problem: TrainingProblem, k: int) -> str:
    """Return the epoch and the sample of step `k` of `problem`, such as "epoch 2, sample 3"."""
    return f"epoch {problem.get_pass_number(k):,}, sample {problem.get_sample_index(k) + 1:,}"


def _format_step_cells(
    problem: TrainingProblem,
    k: IntArray,
    forward_pass: ForwardPass,
    after: WeightPair,
    by_epoch: bool,
) -> list[Record]:
    """Return the cells of each of the steps `k` of `problem`, including ΔW and Δb if `by_epoch`.

    `forward_pass` has the response at each step, and `after` is the stack of the new weights.
    """
    q = problem.get_sample_index(k)
    records = format_sample_cells(after, q, problem.p[q], problem.t[q], forward_pass)
    stacks = {"new ": after.exact}
    if by_epoch:
        neurons = range(problem.t.shape[1])
        increments = np.stack([problem.compute_increments(q, i) for i in neurons], axis=1)
        increments[forward_pass.a == problem.t[q]] = 0
        changes = Weights.from_augmented(increments)
        stacks["Δ"] = changes.round_to_denominator(after.exact.denominator)
    for row, record in enumerate(records):
        record |= {"step": str(k[row]), "epoch": str(problem.get_pass_number(k[row]))}
        for prefix, stack in stacks.items():
            record |= format_weight_cells(after, stack.select_rows(row), prefix)
    return records


def _describe_run(run: TrainingRun, pair: WeightPair, by_epoch: bool) -> list[str]:
    """Return a note for each option of `run` that changes the book's rule, and one if it stopped.

    `pair` determines whether the learning rate is written as a decimal or a fraction. If `by_epoch`
    is true, the last step is identified by its epoch and its sample.
    """
    options = run.problem.options
    notes = describe_activation(options.activation)
    if options.adds_target:
        notes.append("Where e is not 0, the update uses t in place of e.")
    if options.has_bias and not options.learns_bias:
        notes.append("The bias b is fixed.")
    if options.alpha != 1:
        rate = format_number(pair.convert_for_display(np.array([options.alpha]))[0])
        notes.append(f"Each update is multiplied by the learning rate, {rate}.")
    if run.stop_reason and by_epoch:
        position = _format_epoch_position(run.problem, run.iterations)
        notes.append(f"{format_nonconvergence()} (stopped at {position}).")
    elif run.stop_reason:
        notes.append(f"{format_nonconvergence(run.iterations)}.")
    return notes
