"""Select the steps of a training run to plot, and build the plot data for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .._exact.replay import ExactReplay
from .._history import Replay, TrainingRun
from .._numerics.estimates import compute_outputs
from .._utils.arrays import IntArray
from .notes import format_nonconvergence, format_tie_notes, format_weights_note
from .plot_data import PlotData

GOLDEN_RATIO = (1 + 5**0.5) / 2
MAX_NEURONS_IN_WEIGHTS_NOTE = 4  # the plot of a step shows W and b for up to this many neurons


def build_step_data(final_data: PlotData, run: TrainingRun, steps: Sequence[int]) -> list[PlotData]:
    """Return a copy of `final_data` for each of `steps` of `run`, with that step's model and notes.

    `steps` must be ascending. Step 0 has the initial weights.
    """
    problem, exact_replay = run.problem, ExactReplay(run)
    replays = Replay(run), Replay(exact_replay.history)
    final_data = replace(final_data, show_sample_numbers=np.array_equal(final_data.p, problem.p))
    step_data = []
    for k in steps:
        (previous_weights, weights), (previous_exact_weights, exact_weights) = (
            replay.compute_weights([max(k - 1, 0), k]) for replay in replays
        )
        output_function = partial(compute_outputs, weights, activation=problem.activation)
        model = replace(final_data.model, weights=weights, compute_outputs=output_function)
        plot_data = replace(final_data, model=model)
        heading, notes = "Start", []
        if plot_data.S <= MAX_NEURONS_IN_WEIGHTS_NOTE:
            W, b = map(exact_replay.convert_for_display, (exact_weights.W, exact_weights.b))
            notes.append(format_weights_note(W, b))
        if k:
            q = problem.get_sample_index(k)
            plot_data = replace(
                plot_data, previous_weights=previous_weights, presented_input=problem.p[q]
            )
            heading = f"Step {k:,}, sample {q + 1:,}"
            if exact_replay.describe_sample_ties(
                "Sample", problem.p[q, None], previous_weights, previous_exact_weights
            ):
                notes.append(exact_replay.format_tie_note("Step", [k]))
        notes += format_tie_notes(plot_data, exact_replay, weights, exact_weights)
        if plot_data.t is not None:
            heading += f": {(~plot_data.is_misclassified).sum():,} of {len(plot_data.p):,} correct"
            heading += " in every neuron" if plot_data.has_multi_neuron_labels else ""
        if k == run.iterations and run.stop_reason:
            notes.append(format_nonconvergence())
        step_data.append(replace(plot_data, notes=(heading, *notes)))
    return step_data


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
