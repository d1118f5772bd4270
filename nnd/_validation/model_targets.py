"""Validate targets or class labels against a model that already has weights."""

from typing import Any

import numpy as np

from .._utils.arrays import FloatArray
from .._utils.formatting import format_count
from .argument import Argument
from .array_conversion import copy_finite_array
from .dataframes import check_index_order, check_label_order, validate_columns
from .labels import LabelEncoding, encode_labels
from .layout import DataLayout
from .samples import MAPPING_HINT, check_targets, raise_length_mismatch, validate_sample_array


def validate_model_targets(
    p: Any,
    inputs: FloatArray,
    t: Any,
    S: int,
    negative_output: float,
    layout: DataLayout,
    classes: Any = None,
    label_hint: str = "The network has no class labels, so convert labels to these targets.",
) -> tuple[FloatArray, LabelEncoding | None]:
    """Return `(targets, encoding)` for the argument `t`, validated against an existing model.

    `targets` is a Q×`S` array. `encoding` is the label encoding that was applied to `t`, or
    `layout.label_encoding` if none was applied.

    `p` is the caller's unconverted argument, and `inputs` is `p` as a Q×R array. The model has `S`
    neurons and the data layout `layout`, and its targets are `negative_output` and 1. If the model
    was trained on class labels, `t` is read as those labels, unless `classes` is a mapping or `t`
    can only be target vectors. `label_hint` is appended to the error message for any other value in
    `t`.
    """
    if len(inputs) == 1 and np.isscalar(t):  # as `predict` returns it for a single input vector
        t = [t]
    argument, encoding = Argument("t", t, invalid_value_hint=label_hint), layout.label_encoding
    if encoding and (
        classes == "auto"
        or (classes is None and not _has_target_vectors(t, encoding, negative_output))
    ):
        classes = encoding.to_mapping()  # `t` may lack some of the model's classes
    if classes is None:
        targets = copy_finite_array(argument, validate_sample_array(argument))
        validate_columns("t", t)
        neuron_names = tuple(map(str, encoding.labels)) if encoding else layout.target_columns
        check_label_order("t", t, neuron_names)
        if len(inputs) == 1 and targets.size == S:
            targets = targets.reshape(1, S)
    else:
        targets, encoding = encode_labels(argument, classes, negative_output)
    if len(targets) != len(inputs):
        raise_length_mismatch(Argument("p", p), argument, inputs[:, :, None], targets)
    if len(inputs) > 1:  # the index of a single pandas row lists its columns
        check_index_order(p, t, ("p", "t"))
    targets = targets.reshape(len(inputs), -1)
    if targets.shape[1] != S:
        hint = (
            f" To use {format_count(S, 'neuron')}, set classes to {MAPPING_HINT}."
            if classes == "auto"
            else ""
        )
        raise ValueError(
            f"t must have {format_count(S, 'target')} per sample, one per neuron; "
            f"got {targets.shape[1]}.{hint}"
        )
    if classes is None:
        transfer_hint = "Recode t to match this network's transfer function."
        check_targets(argument, targets, negative_output, transfer_hint)
    return targets, encoding


def _has_target_vectors(t: Any, encoding: LabelEncoding, negative_output: float) -> bool:
    """Return whether `t` contains numeric targets rather than the class labels of `encoding`.

    With several neurons, `t` contains targets if it has more than one number per sample. With one
    neuron, it does if every value is `negative_output` or 1, and neither number is a class label.
    """
    values, outputs = np.asarray(t), [negative_output, 1]
    if values.dtype.kind not in "biuf":
        return False
    if encoding.targets.size > len(encoding.labels):  # several neurons
        return values.size > len(np.atleast_1d(values))
    return set(outputs).isdisjoint(encoding.labels) and bool(np.isin(values, outputs).all())
