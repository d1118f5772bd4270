"""Select the steps of a training run to plot, and build the plot data for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .._exact.replay import ExactReplay
from .._exact.weight_pair import WeightPair
from .._history import TrainingRun
from .._numerics.estimates import compute_outputs
from .._utils.arrays import IntArray
from .._utils.formatting import format_nonconvergence
from .notes import format_tie_notes, format_weights_note
from .plot_data import PlotData

GOLDEN_RATIO = (1 + 5**0.5) / 2
MAX_NEURONS_IN_WEIGHTS_NOTE = 4  # the plot of a step shows W and b for up to this many neurons


def build_step_data(final_data: PlotData, run: TrainingRun, steps: Sequence[int]) -> list[PlotData]:
    """Return a copy of `final_data` for each of `steps` of `run`, with that step's model and notes.

    `steps` must be ascending. Step 0 has the initial weights.
    """
    show_sample_numbers = np.array_equal(final_data.p, run.problem.p)
    final_data = replace(final_data, show_sample_numbers=show_sample_numbers)
    return [
        _build_one_step(final_data, run, k, before.select_rows(index), after.select_rows(index))
        for chunk, before, after in ExactReplay(run).iter_step_chunks(np.asarray(steps))
        for index, k in enumerate(chunk.tolist())
    ]


def _build_one_step(
    final_data: PlotData, run: TrainingRun, k: int, before: WeightPair, after: WeightPair
) -> PlotData:
    """Return a copy of `final_data` for step `k` of `run`, with its pairs `before` and `after`."""
    output_function = partial(compute_outputs, after.computed, activation=after.activation)
    model = replace(final_data.model, weights=after.computed, compute_outputs=output_function)
    plot_data = replace(final_data, model=model)
    heading, notes = "Start", []
    if plot_data.S <= MAX_NEURONS_IN_WEIGHTS_NOTE:
        W, b = map(after.convert_for_display, (after.exact.W, after.exact.b))
        notes.append(format_weights_note(W, b))
    if k:
        q = run.problem.get_sample_index(k)
        p_q = run.problem.p[q]
        plot_data = replace(plot_data, previous_weights=before.computed, presented_input=p_q)
        heading = f"Step {k:,}, sample {q + 1:,}"
        if before.compute_forward_pass(p_q[None]).is_tie.any():
            notes += before.describe_ties("Step", [k])
    notes += format_tie_notes(plot_data, after)
    if plot_data.t is not None:
        heading += f": {(~plot_data.is_misclassified).sum():,} of {len(plot_data.p):,} correct"
        heading += " in every neuron" if plot_data.has_multi_neuron_labels else ""
    if k == run.iterations and run.stop_reason:
        notes.append(format_nonconvergence())
    return replace(plot_data, notes=(heading, *notes))


def subsample_updates(run: TrainingRun, max_count: int) -> tuple[IntArray, str]:
    """Return `(steps, note)` for plotting at most `max_count` of the updates of `run`.

    `steps` are approximately evenly spaced update steps, and always include the last update. `note`
    reports subsampling and non-convergence, and is empty if neither occurred.
    """
    steps = run.update_steps
    notes = [f"{format_nonconvergence(run.iterations)}."] if run.stop_reason else []
    if len(steps) > max_count:
        notes.append(f"Showing {max_count:,} of {len(steps):,} updates.")
        # Take one step from each of `max_count` equal bins. A fixed stride could alias with a cycle
        # in the run and show a false pattern, so the offset varies from bin to bin.
        bin_edges = np.arange(max_count + 1, dtype=np.int64) * len(steps) // max_count
        offsets = np.arange(max_count) * GOLDEN_RATIO % 1 * np.diff(bin_edges)
        steps = np.append(steps[bin_edges[:-1] + offsets.astype(int)][:-1], steps[-1])
    return steps, "\n".join(notes)
