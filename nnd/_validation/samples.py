"""Validation of inputs and targets, and their conversion to one row per sample."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._numerics.activation import NEGATIVE_OUTPUTS, infer_transfer
from .._utils.arrays import FloatArray, is_all_true
from .._utils.formatting import format_count
from .._utils.warnings import issue_warning
from .argument import Argument
from .array_conversion import convert_to_real_array, copy_finite_array
from .dataframes import (
    check_columns,
    check_index_order,
    check_label_order,
    check_no_index_column,
    get_frame_columns,
    get_input_names,
    validate_columns,
)
from .labels import encode_labels
from .layout import DataLayout
from .rational_values import Rationals

TRANSPOSE_HINT = (
    "The book and MATLAB have a column per sample, but nnd expects a row per sample, so transpose"
)
MAPPING_HINT = "a mapping from each label to its target"
CLASS_LABEL_HINT = (
    f'If t contains class labels, pass classes="auto", or set classes to {MAPPING_HINT}.'
)


def validate_training_data(
    p: Any,
    t: Any,
    negative_output: float | None,
    classes: Any = None,
    *,
    names: tuple[str, str] = ("p", "t"),
    transfer_hint: str = "",
    label_hint: str = CLASS_LABEL_HINT,
    get_neuron_count: Callable[[], int | None] = lambda: None,
    rationals: Rationals | None = None,
    allow_index_column: bool = False,
) -> tuple[FloatArray, FloatArray, DataLayout]:
    """Validate the training inputs `p` and targets `t`, and return `(inputs, targets, layout)`.

    `inputs` is a Q×R copy of `p`, `targets` is a Q×S copy of `t`, and `layout` records their
    original shapes and labels.

    Each target must be `negative_output` or 1. If `negative_output` is None, it may be either 0 or
    -1. If `classes` is given, `t` contains class labels, which `encode_labels` converts. `names`
    are the names of `p` and `t` in error messages. The error message for invalid targets ends with
    `transfer_hint` if they are valid for the other transfer function, and otherwise with
    `label_hint`.

    `get_neuron_count()` returns the number of neurons if it is known independently of `t`, such as
    from W_0, or else None. The Fractions and Decimals in `p` are appended to `rationals`, which
    avoids a second iteration over `p`. Unless `allow_index_column` is true, a column of `p` that is
    named like a saved index is invalid.
    """
    p_argument = Argument(names[0], p, rationals=rationals)
    t_argument = Argument(names[1], t, invalid_value_hint=label_hint)
    inputs, encoding, target_columns = validate_sample_array(p_argument), None, None
    if classes is None:
        targets = validate_sample_array(t_argument)
        target_columns = validate_columns(names[1], t)
    else:
        class_indices, encoding = encode_labels(t_argument, classes, negative_output)
        targets = encoding.targets.take(class_indices, axis=0)
    if len(inputs) != len(targets):
        raise_length_mismatch(p_argument, t_argument, inputs, targets)
    check_index_order(p, t, names)
    if (
        not encoding
        and _has_transposed_shape(inputs, targets)
        and get_neuron_count() != targets.shape[1]
    ):
        _report_transposed_inputs(p_argument, t_argument, inputs.shape, get_neuron_count())
    if encoding and encoding.is_automatic and get_neuron_count() not in (None, targets[0].size):
        raise ValueError(
            f'With classes="auto", W_0 and b_0 must have {format_count(targets[0].size, "row")}, '
            f"one for each neuron that encodes the labels in {names[1]}; got {get_neuron_count()}. "
            f"To use a different number of neurons, set classes to {MAPPING_HINT}."
        )
    columns = validate_columns(names[0], p)
    if not allow_index_column:
        check_no_index_column(names[0], columns)
    layout = DataLayout(
        inputs.shape[1:],
        targets.shape[1:],
        get_input_names(p),
        columns,
        encoding,
        target_columns=target_columns,
    )
    inputs = copy_finite_array(p_argument, inputs).reshape(len(inputs), -1)
    if not encoding:
        targets = copy_finite_array(t_argument, targets)
        check_targets(t_argument, targets.reshape(len(inputs), -1), negative_output, transfer_hint)
    return inputs, targets.reshape(len(inputs), -1), layout


def check_targets(
    argument: Argument, t: FloatArray, negative_output: float | None, transfer_hint: str
) -> None:
    """Raise ValueError unless every element of the targets `t` is `negative_output` or 1.

    `argument` is the argument from which `t` was converted. If `negative_output` is None, it is
    inferred from `t`. The error message ends with `transfer_hint` if `t` is valid for the other
    transfer function.
    """
    if negative_output is None:
        negative_output = NEGATIVE_OUTPUTS[infer_transfer(t)]
    is_valid = (t == 1) | (t == negative_output)
    if not is_all_true(is_valid):
        row, column = np.argwhere(~is_valid)[0].tolist()
        suits_other_transfer = transfer_hint and ((t == 1) | (t == -1 - negative_output)).all()
        hint = transfer_hint if suits_other_transfer else argument.invalid_value_hint
        raise ValueError(
            f"{argument.name} must contain only {negative_output:g} and 1, but "
            f"{argument.format_location(row, column)} has {float(t[row, column])!r}. {hint}"
        )


def validate_single_neuron_data(
    p: Any, t: Any, negative_output: float, names: tuple[str, str]
) -> tuple[FloatArray, FloatArray, DataLayout]:
    """Validate one neuron's inputs `p` and targets `t`, and return `(inputs, targets, layout)`.

    `inputs` is a Q×R copy of `p`, `targets` is a Q×1 copy of `t`, and `layout` records their
    original shapes and labels. Raise ValueError unless each sample has one target, equal to
    `negative_output` or 1. `names` are the names of `p` and `t` in error messages.
    """
    hint = f"Recode the classes as {negative_output:g} and 1."
    inputs, targets, layout = validate_training_data(
        p, t, negative_output, names=names, label_hint=hint, get_neuron_count=lambda: 1
    )
    if targets.shape[1] > 1:
        raise ValueError(
            f"{names[1]} must have one target for each sample; got {targets.shape[1]}. "
            "For several neurons, use nnd.perceptron."
        )
    return inputs, targets, layout


def validate_sample_array(argument: Argument) -> NDArray[Any]:
    """Return `argument.value` as an array with one row for each of Q samples.

    Raise ValueError unless its shape is (Q,), (Q, N) or (Q, N, 1), for any vector length N.
    """
    array = convert_to_real_array(argument)
    if array.ndim == 0 or array.shape[2:] not in ((), (1,)):
        description = f"shape {array.shape}" if array.ndim else "a single number"
        raise ValueError(
            f"{argument.name} must be a sequence of samples, each a number, a flat vector or a "
            f"column vector; got {description}. Reshape it to a row per sample."
        )
    return array


def raise_length_mismatch(
    p_argument: Argument, t_argument: Argument, p: NDArray[Any], t: NDArray[Any]
) -> None:
    """Raise the ValueError for inputs `p` and targets `t` with different numbers of samples.

    `p_argument` and `t_argument` are the arguments from which the two arrays were converted. The
    message suggests a transposition if that would make the lengths equal.
    """
    p_name, t_name = p_argument.name, t_argument.name
    p_columns, t_columns = (array.shape[1] if array.ndim == 2 else 0 for array in (p, t))
    transpose_text = ""  # if either transpose would match, prefer the one with more samples
    if p_columns == t_columns > len(t):
        transpose_text = f"{p_argument.format_transpose()} and {t_argument.format_transpose()}"
    elif p_columns == len(t) and not t_columns == len(p) > len(t):
        transpose_text = p_argument.format_transpose()
    elif t_columns == len(p):
        transpose_text = t_argument.format_transpose()
    hints = []
    if len(t) == 1 and p.size == len(p):
        hints.append(f"If {p_name} is one sample, wrap it in a list: pass [{p_name}].")
    if transpose_text:
        hints.append(f"{TRANSPOSE_HINT}: pass {transpose_text}.")
    raise ValueError(
        f"{p_name} and {t_name} must have the same length, but {p_name} has "
        f"{format_count(len(p), 'sample')} and {t_name} has {len(t)}. "
        + (" ".join(hints) or "Pass one target, or one row of targets, for each sample.")
    )


def _has_transposed_shape(p: NDArray[Any], t: NDArray[Any]) -> bool:
    """Return whether `p` and `t` have the same 2-D shape, with more columns than rows.

    Such a shape, for example 2×8, suggests that each column is a sample.
    """
    return p.ndim == 2 and p.shape == t.shape and p.shape[1] > len(p)


def _report_transposed_inputs(
    p: Argument, t: Argument, shape: tuple[int, ...], neuron_count: int | None
) -> None:
    """Raise or warn because the arguments `p` and `t`, both of `shape`, appear to be transposed.

    `neuron_count` is the number of neurons that the initial weights imply, or None. Raise
    ValueError if neither argument is a list or tuple, or if `neuron_count` matches the transposed
    shape. Otherwise, if `neuron_count` is None, issue only a warning, because R accepts such lists.
    """
    Q, S = shape
    message = (
        f"{p.name} and {t.name} both have shape {shape}, which implies {S} neurons with {S} "
        f"inputs. {TRANSPOSE_HINT}: pass {p.format_transpose()} and {t.format_transpose()}. If the "
        f"rows are the samples, use column vectors: pass np.expand_dims({p.name}, 2)."
    )
    if neuron_count == Q or not (
        isinstance(p.value, list | tuple) or isinstance(t.value, list | tuple)
    ):
        raise ValueError(message)
    if neuron_count is None:  # otherwise the shape check of W_0 or b_0 raises
        issue_warning(message)


def validate_prediction_inputs(
    name: str,
    p: Any,
    R: int,
    layout: DataLayout,
    require_finite: bool,
    rationals: Rationals | None = None,
) -> tuple[FloatArray, bool]:
    """Validate the inputs `p` of a model with `R` inputs, and return `(inputs, is_single)`.

    `inputs` is `p` as a Q×`R` array, and `is_single` is whether `p` is a single vector. `name` is
    the name of the argument in error messages. Any column names of `p` must match `layout`. Unless
    `require_finite` is true, `inputs` keeps the dtype of `p` and is not checked for NaN or
    infinity. The Fractions and Decimals in `p` are appended to `rationals`.
    """
    array = convert_to_real_array(Argument(name, p, rationals=rationals))
    check_columns(name, p, array.shape, layout.expected_columns)
    check_label_order(name, p, layout.weight_labels)
    is_single = array.shape in ([(R,), (R, 1)] if R > 1 else [(), layout.p])
    if get_frame_columns(p):  # a frame's rows are always samples
        is_single = False
    if not is_single and array.shape[1:] not in [(R,), (R, 1)] + [()] * (R == 1):
        is_transposed = array.ndim == 2 and len(array) == R
        raise ValueError(
            f"{name} must be one vector of length {R}, or have a row of length {R} per sample; got "
            f"shape {array.shape}."
            + (
                f" Transpose it: pass {Argument(name, p).format_transpose()}."
                if is_transposed
                else ""
            )
        )
    if require_finite:
        array = copy_finite_array(Argument(name, p, "element" if is_single else "sample"), array)
    return array.reshape(-1, R), is_single
