"""Validate targets or class labels against a model that already has weights."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._utils.arrays import BoolArray, FloatArray, IntArray
from .._utils.formatting import format_count
from .argument import Argument
from .array_conversion import convert_to_real_array, copy_finite_array
from .dataframes import check_index_order, check_label_order, validate_columns
from .labels import LabelEncoding, encode_labels
from .layout import DataLayout
from .samples import MAPPING_HINT, check_targets, raise_length_mismatch, validate_sample_array


class ModelTargets(NamedTuple):
    """The targets of Q samples. Class labels are stored as indices, which need less memory."""

    vectors: FloatArray  # a row for each class if there are `class_indices`, or else each sample
    class_indices: IntArray | None = None

    def select_rows(self, q: slice | IntArray) -> FloatArray:
        """Return a matrix with the target of each of the samples at the indices `q`."""
        if self.class_indices is None:
            return self.vectors[q]
        return self.vectors[self.class_indices[q]]

    def match_classes(self, encoding: LabelEncoding, class_indices: IntArray) -> BoolArray:
        """Return a mask of the samples whose class is their element of `class_indices`.

        The classes are those of `encoding`.
        """
        if self.class_indices is not None:
            return np.asarray(class_indices == self.class_indices)
        class_targets = encoding.target_matrix.take(class_indices, axis=0)
        return np.asarray((class_targets == self.vectors).all(axis=1))


def validate_model_targets(
    p: Any,
    inputs: FloatArray,
    t: Any,
    S: int,
    negative_output: float,
    layout: DataLayout,
    classes: Any = None,
    label_hint: str = "The network has no class labels, so convert labels to these targets.",
) -> tuple[ModelTargets, LabelEncoding | None]:
    """Return `(targets, encoding)` for the argument `t`, validated against an existing model.

    `encoding` is the label encoding that was applied to `t`, or `layout.label_encoding` if none was
    applied.

    `p` is the caller's unconverted argument, and `inputs` is `p` as a Q×R array. The model has `S`
    neurons and the data layout `layout`, and its targets are `negative_output` and 1. If the model
    was trained on class labels, `t` is read as those labels, unless `classes` is a mapping or `t`
    can only be target vectors. `label_hint` is appended to the error message for any other value in
    `t`.
    """
    Q = len(inputs)
    encoding = layout.label_encoding
    class_indices = None
    if Q == 1 and _is_single_value(t, encoding):  # as `predict` returns it for one input vector
        t = np.fromiter([t], object)
    argument = Argument("t", t, invalid_value_hint=label_hint)
    if encoding and classes is None:
        class_indices = _encode_unless_target_vectors(argument, encoding, negative_output, Q)
    elif classes is not None:  # "auto" keeps the model's classes, as `t` may lack some of them
        known_classes = encoding if encoding and classes == "auto" else classes
        class_indices, encoding = encode_labels(argument, known_classes, negative_output)
    values: NDArray[Any]
    if encoding and class_indices is not None:
        values = class_indices
        vectors = encoding.target_matrix
    else:
        values = copy_finite_array(argument, validate_sample_array(argument))
        validate_columns("t", t)
        neuron_names = tuple(map(str, encoding.labels)) if encoding else layout.target_columns
        check_label_order("t", t, neuron_names)
        if Q == 1 and values.size == S:
            values = values.reshape(1, S)
        vectors = values.reshape(len(values), -1)
    if len(values) != Q:
        raise_length_mismatch(Argument("p", p), argument, inputs[:, :, None], values)
    if Q > 1:  # the index of a single pandas row lists its columns
        check_index_order(p, t, ("p", "t"))
    if vectors.shape[1] != S:
        hint = (
            f" To use {format_count(S, 'neuron')}, set classes to {MAPPING_HINT}."
            if classes == "auto"
            else ""
        )
        raise ValueError(
            f"t must have {format_count(S, 'target')} per sample, one per neuron; "
            f"got {vectors.shape[1]}.{hint}"
        )
    if class_indices is None:
        transfer_hint = "Recode t to match this network's transfer function."
        check_targets(argument, vectors, negative_output, transfer_hint)
    return ModelTargets(vectors, class_indices), encoding


def _is_single_value(t: Any, encoding: LabelEncoding | None) -> bool:
    """Return whether `t` is one number or label. A label of `encoding` may be iterable."""
    label_types = map(type, encoding.labels if encoding else ())
    return np.isscalar(t) or not np.iterable(t) or type(t) in label_types


def _encode_unless_target_vectors(
    t: Argument, encoding: LabelEncoding, negative_output: float, Q: int
) -> IntArray | None:
    """Return the class index of each label in `t`, or None if `t` can only be target vectors.

    `t` is for `Q` samples, and the targets of `encoding` are `negative_output` and 1. Raise
    ValueError if `t` is neither labels nor numbers in the form of targets.
    """
    S = encoding.target_matrix.shape[1]

    def has_target_form() -> bool:
        """Return whether `t` has several numbers per row, or is a flat vector of valid targets."""
        try:
            values = np.atleast_1d(convert_to_real_array(t))
        except ValueError:
            return False
        if values.size > len(values):
            return True
        may_be_flat = S == 1 or (Q == 1 and values.size == S)
        return may_be_flat and bool(np.isin(values, [negative_output, 1]).all())

    try:
        class_indices, _ = encode_labels(t, encoding, negative_output)
    except ValueError:
        if has_target_form():
            return None
        raise
    if len(class_indices) != Q and has_target_form():
        return None
    return class_indices
