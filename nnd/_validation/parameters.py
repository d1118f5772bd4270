"""Validation of weights and biases."""

from math import prod
from typing import Any

import numpy as np

from .._numerics.weights import Weights
from .._utils.arrays import FloatArray
from .._utils.formatting import format_count
from .argument import Argument
from .array_conversion import convert_to_real_array, copy_finite_array
from .containers import convert_containers

BIAS_HINT = "If it includes the bias, often written w₀, pass that separately as b_0."


def validate_initial_weights(W_0: Any, b_0: Any, S: int, R: int) -> Weights:
    """Return the arguments `W_0` and `b_0` as the `Weights` of `S` neurons with `R` inputs.

    An argument that is None defaults to zeros. Raise ValueError if an argument is invalid.
    """
    W = np.zeros((S, R)) if W_0 is None else validate_matrix("W_0", W_0, (S, R))
    b = np.zeros((S, 1)) if b_0 is None else validate_biases("b_0", b_0, S)
    return Weights(W + 0.0, b + 0.0)  # R's first step converts -0 to 0


def infer_neuron_count(W_0: Any, b_0: Any) -> int | None:
    """Return the number of neurons that `W_0` or `b_0` implies, or None if neither does.

    A scalar implies no number of neurons.
    """
    if W_0 is not None and (W := convert_to_real_array(Argument("W_0", W_0, "row"))).ndim:
        return len(np.atleast_2d(W))
    if b_0 is not None and (b := convert_to_real_array(Argument("b_0", b_0, "element"))).ndim:
        return len(b)
    return None


def validate_matrix(name: str, W: Any, shape: tuple[int, int] | None = None) -> FloatArray:
    """Return a 2-D float64 copy of the weight matrix `W`, which may be 1-D for a single neuron.

    Raise ValueError if `W` has more than two dimensions, or if `shape` is not None and the copy has
    a different shape. `name` is the name of the argument in the error message.
    """
    array = convert_to_real_array(Argument(name, W, "row"))
    argument = Argument(name, W, "row" if array.ndim > 1 else "element")
    matrix = np.array(copy_finite_array(argument, array), ndmin=2)
    if matrix.ndim > 2 or shape not in (None, matrix.shape):
        hint = _format_shape_hint(argument, array.shape, shape) if shape else "Pass a matrix."
        raise ValueError(
            f"{name} must have shape {shape or '(S, R)'}, a row per neuron and a column per "
            f"input; got shape {array.shape}. {hint}"
        )
    return matrix


def _format_shape_hint(
    argument: Argument, actual_shape: tuple[int, ...], expected_shape: tuple[int, int]
) -> str:
    """Return a hint for the weights `argument`, whose `actual_shape` is not `expected_shape`."""
    S, R = expected_shape
    size = prod(actual_shape)
    if actual_shape == (R, S):
        return f"Transpose it: pass {argument.format_transpose()}."
    if size == S * R:
        return f"Reshape it: pass np.reshape({argument.name}, {expected_shape})."
    if size == 1:
        value = np.asarray(convert_containers(argument.value)).item()  # a Fraction keeps its type
        return f"To give every weight this value, pass np.full({expected_shape}, {value!r})."
    matrix_shape = (1, size) if len(actual_shape) == 1 else actual_shape
    if matrix_shape in ((S, R + 1), (R + 1, S)):
        return BIAS_HINT
    return (
        f"The samples have {format_count(R, 'input')} and the targets need "
        f"{format_count(S, 'neuron')}, so pass {format_count(S * R, 'weight')}, not {size:,}."
    )


def validate_vector(
    name: str, value: Any, length: int, element_noun: str, extra_element_hint: str = ""
) -> FloatArray:
    """Return a 1-D float64 copy of `value`, which is a scalar, a 1-D vector or a column vector.

    Raise ValueError unless `value` has `length` elements. In the error message, `name` is the name
    of the argument, and `element_noun` is the item that each element belongs to, such as "neuron".
    The message ends with `extra_element_hint` if `value` has one element too many.
    """
    argument = Argument(name, value, "element")
    array = copy_finite_array(argument, convert_to_real_array(argument))
    if array.size != length or array.shape not in ((), (length,), (length, 1)):
        message = (
            f"{name} must have one number for each {element_noun}, so shape ({length},) or "
            f"({length}, 1); got shape {array.shape}."
        )
        if extra_element_hint and array.size == length + 1:
            message += f" {extra_element_hint}"
        raise ValueError(message)
    return array.ravel()


def is_single_bias(b: Any) -> bool:
    """Return whether `b` contains exactly one number, at any depth of nesting."""
    return convert_to_real_array(Argument("b", b, "element")).size == 1


def validate_biases(name: str, b: Any, S: int) -> FloatArray:
    """Return a copy of the biases `b` as an `S`×1 column, broadcasting a scalar to `S` elements.

    Raise ValueError if `b` is invalid. `name` is the name of the argument in the error message.
    """
    is_scalar = not isinstance(b, list) and (np.isscalar(b) or getattr(b, "ndim", None) == 0)
    return validate_vector(name, [b] * S if is_scalar else b, S, "neuron")[:, None]
