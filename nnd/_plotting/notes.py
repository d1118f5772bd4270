"""The notes above a plot: on convergence, ties, weights, and boundaries that are not visible."""

from collections.abc import Iterator

from .._exact.replay import ExactReplay
from .._label_prediction import format_error_counts
from .._model import ModelSnapshot
from .._numerics.weights import Weights
from .._utils.arrays import FloatArray
from .._utils.formatting import format_matrix
from .geometry import clip_half_space, get_plot_neurons
from .plot_data import PlotData
from .viewport import Viewport

MAX_WEIGHTS_LINE_LENGTH = 32  # characters; a longer note has W and b on separate lines


def format_final_notes(
    plot_data: PlotData, model: ModelSnapshot, shows_training_samples: bool
) -> tuple[str, ...]:
    """Return the notes for a plot of the final weights of `model`.

    The notes count the misclassified training samples, and list the points of `plot_data` whose
    output was changed by rounding error. `shows_training_samples` is whether `plot_data` contains
    the training samples of `model`.
    """
    notes: list[str] = []
    if model.samples:
        notes += _iter_error_count_lines(model, *model.samples, shows_training_samples)
    if model.history:
        exact_replay = ExactReplay(model.history)
        exact_weights = exact_replay.compute_final_weights(model.weights)
        notes += format_tie_notes(plot_data, exact_replay, model.weights, exact_weights)
    return tuple(notes)


def _iter_error_count_lines(
    model: ModelSnapshot, p: FloatArray, t: FloatArray, shows_training_samples: bool
) -> Iterator[str]:
    """Yield the lines of a note on how many training samples `model` misclassifies, if any.

    `p` and `t` are the training inputs and targets. If `shows_training_samples` is false, the plot
    shows other samples, so the note says "training samples" explicitly.
    """
    if not (error_count := (model.compute_outputs(p) != t).any(axis=1).sum()):
        return
    status = format_nonconvergence(model.last_step)
    if (encoding := model.layout.label_encoding) and t.shape[1] > 1:
        noun = "sample" if shows_training_samples else "training sample"
        yield status
        yield format_error_counts(
            encoding, model.weights, model.activation, p, t, error_count, noun
        )
    else:
        suffix = "misclassified" if shows_training_samples else "training samples misclassified"
        yield f"{status}: {error_count:,} of {len(p):,} {suffix}"


def format_nonconvergence(last_step: int | None = None) -> str:
    """Return the text "Did not converge", with the step number `last_step` if it is given."""
    return "Did not converge" + (f" (stopped at step {last_step:,})" if last_step else "")


def format_tie_notes(
    plot_data: PlotData, exact_replay: ExactReplay, weights: Weights, exact_weights: Weights
) -> list[str]:
    """Return notes on the points of `plot_data` whose output was changed by rounding error.

    At these points, the floating-point `weights` and the `exact_weights` give different outputs,
    and the exact net input is 0. `exact_replay` is the replay that computed `exact_weights`.
    """
    sample_noun = "Sample" if plot_data.show_sample_numbers else "Point"
    return [
        note
        for noun, p in ((sample_noun, plot_data.p), ("New input", plot_data.new_inputs))
        for note in exact_replay.describe_sample_ties(noun, p, weights, exact_weights)
    ]


def format_weights_note(W: FloatArray, b: FloatArray) -> str:
    """Return `W` and `b` as one line of text, or two if it exceeds `MAX_WEIGHTS_LINE_LENGTH`."""
    line = f"W = {format_matrix(W)}, b = {format_matrix(b.T)}"
    return line if len(line) <= MAX_WEIGHTS_LINE_LENGTH else line.replace(", b", "\nb")


def format_notes(plot_data: PlotData, viewport: Viewport) -> str:
    """Return the text above the plot of `plot_data`.

    The text consists of `plot_data.notes`, followed by lines that list the neurons with zero
    weights or with a boundary outside `viewport`.
    """
    neurons_by_reason: dict[str, list[str]] = {}
    for i, (w, b) in enumerate(get_plot_neurons(plot_data.model.weights)):
        if not w.any():
            reason = f"zero weights, always {plot_data.compute_constant_outputs()[i]:g}"
            neurons_by_reason.setdefault(reason, []).append(str(i + 1))
        elif not len(clip_half_space(w, b, viewport)[0]):
            neurons_by_reason.setdefault("boundary out of view", []).append(str(i + 1))
    lines = [
        f"Neuron{'s' if len(neuron_numbers) > 1 else ''} {', '.join(neuron_numbers)}: {reason}"
        for reason, neuron_numbers in neurons_by_reason.items()
    ]
    return "\n".join([*plot_data.notes, *lines])
