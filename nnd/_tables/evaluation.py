"""The table of a network's outputs and errors on a set of samples."""

from .._exact.replay import ExactReplay
from .._history import UpdateHistory
from .._label_prediction import format_error_counts
from .._numerics.estimates import compute_outputs
from .._numerics.weights import Weights, compute_net_inputs
from .._pickles import register_stored_class
from .._utils.arrays import FloatArray
from .._utils.formatting import format_count
from .._validation.labels import LabelEncoding
from .._validation.model_targets import ModelTargets
from .cells import describe_activation, format_sample_cells, mark_omitted_rows, select_head_and_tail
from .rendering import Cell
from .table import Table

EVALUATION_HEADER = ("sample", "p", "n", "a", "t", "e")


@register_stored_class
class Evaluation(Table):
    """The table that `Network.evaluate` returns, with a row for each sample.

    Attributes
    ----------
    correct : int
        The number of samples on which every output equals its target.
    """

    def __init__(self, rows: list[list[Cell]], notes: list[str], correct: int) -> None:
        super().__init__(EVALUATION_HEADER, rows, notes)
        self.correct = correct


def build_evaluation(
    weights: Weights,
    history: UpdateHistory,
    encoding: LabelEncoding | None,
    p: FloatArray,
    targets: ModelTargets,
    max_rows: int | None,
) -> Evaluation:
    """Return the `Evaluation` of `weights` on the inputs `p` and the targets `t`.

    `weights` are the final weights of `history`. `encoding` is the encoding of the class labels, or
    None. The table shows at most `max_rows` samples, and None means no limit.
    """
    t, p = targets.select_rows(slice(None)), p.astype(float)
    replay, activation = ExactReplay(history, displayed_inputs=p), history.problem.activation
    weight_pair = weights, replay.compute_final_weights(weights)
    indices = select_head_and_tail(range(len(p)), max_rows)
    n, exact_n = (compute_net_inputs(each, p[indices]) for each in weight_pair)
    rows: list[list[Cell]] = [
        [str(q + 1), *format_sample_cells(replay, p[q], t[q], n[row], exact_n[row])]
        for row, q in enumerate(indices)
    ]
    correct_count = int((compute_outputs(weights, p, activation) == t).all(axis=1).sum())
    verb = "is" if 1 in (correct_count, len(p)) else "are"
    notes = [f"{correct_count:,} of {format_count(len(p), 'sample')} {verb} classified correctly."]
    if encoding and t.shape[1] > 1 and (error_count := len(p) - correct_count):
        counts = format_error_counts(encoding, weights, activation, p, t, error_count, "sample")
        notes.append(f"{counts}.")
    notes += describe_activation(activation)
    notes += mark_omitted_rows(rows, len(p), "rows")
    notes += [f"* {note}" for note in replay.describe_sample_ties("Sample", p, *weight_pair)]
    return Evaluation(rows, notes, correct_count)
