"""The table of a network's outputs and errors on a set of samples."""

import numpy as np

from .._exact.weight_pair import WeightPair
from .._label_prediction import select_classes
from .._numerics.estimates import compute_outputs
from .._pickles import register_stored_class
from .._utils.arrays import FloatArray, split_into_chunks
from .._utils.formatting import format_count, format_proportion
from .._validation.labels import LabelEncoding
from .._validation.model_targets import ModelTargets
from .cells import arrange_rows, describe_activation, format_sample_cells, select_head_and_tail
from .rendering import Cell, Header
from .table import Table

EVALUATION_HEADER = ("sample", "p", "n", "a", "t", "e")
LABEL_HEADER = (*EVALUATION_HEADER, "label", "predicted")
# A label stays on one line: each control character or line separator becomes its escape sequence.
CONTROL_ESCAPES = {
    code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0), 0x2028, 0x2029)
}


@register_stored_class
class Evaluation(Table):
    """The table that `Network.evaluate` returns, with a row for each sample.

    Attributes
    ----------
    correct : int
        The number of samples on which every output equals its target.
    """

    def __init__(
        self, header: Header, rows: list[list[Cell]], notes: list[str], correct: int
    ) -> None:
        super().__init__(header, rows, notes)
        self.correct = correct


def build_evaluation(
    pair: WeightPair,
    encoding: LabelEncoding | None,
    p: FloatArray,
    targets: ModelTargets,
    max_rows: int | None,
) -> Evaluation:
    """Return the `Evaluation` of the weights in `pair` on the inputs `p` and their `targets`.

    `encoding` is the encoding of the class labels, or None. The table shows at most `max_rows`
    samples, and None means no limit. Raise OverflowError if an input is not finite.
    """
    weights = pair.computed
    activation = pair.activation
    Q = len(p)
    correct_count = 0
    for chunk_slice in split_into_chunks(Q, len(weights.W)):
        a = compute_outputs(weights, p[chunk_slice], activation, np.int8)
        is_correct = (a == targets.select_rows(chunk_slice)).all(axis=1)
        correct_count += int(is_correct.sum())

    pair = pair.include_displayed_inputs(p)
    q = select_head_and_tail(range(Q), max_rows)
    t = targets.select_rows(q)
    records = format_sample_cells(pair, q, p[q], t, pair.compute_forward_pass(p[q]))
    notes = [format_proportion(correct_count, Q, "classified correctly.")]
    if encoding:
        predicted = select_classes(encoding, weights, activation, p)
        names = encoding.to_class_names()
        for record, target, index in zip(records, t.tolist(), predicted[q], strict=True):
            record["label"] = names.get(tuple(target), "").translate(CONTROL_ESCAPES)
            record["predicted"] = str(encoding.labels[index]).translate(CONTROL_ESCAPES)
        label_count = int(targets.match_classes(encoding, predicted).sum())
        notes = [format_proportion(label_count, Q, "predicted correctly.", "label")]
        if correct_count != label_count:
            notes.append(
                f"Every neuron is correct on {correct_count:,} of {format_count(Q, 'sample')}."
            )
    header = LABEL_HEADER if encoding else EVALUATION_HEADER
    rows, omission_notes = arrange_rows(header, records, Q, "rows")
    notes += describe_activation(activation) + omission_notes
    notes += [f"* {note}" for note in pair.describe_sample_ties("Sample", p)]
    return Evaluation(header, rows, notes, correct_count)
