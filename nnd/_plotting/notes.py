"""The notes above a plot: on convergence, ties, weights, and boundaries that are not visible."""

from collections.abc import Iterator

from .._exact.weight_pair import WeightPair
from .._label_prediction import format_error_counts
from .._model import ModelSnapshot
from .._utils.arrays import FloatArray
from .._utils.formatting import format_matrix, format_nonconvergence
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
    if model.pair_weights:
        notes += format_tie_notes(plot_data, model.pair_weights())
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


def format_tie_notes(plot_data: PlotData, pair: WeightPair) -> list[str]:
    """Return notes on the points of `plot_data` at which the weights in `pair` have a tie."""
    sample_noun = "Sample" if plot_data.show_sample_numbers else "Point"
    return [
        *pair.describe_sample_ties(sample_noun, plot_data.p),
        *pair.describe_sample_ties("New input", plot_data.new_inputs),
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
