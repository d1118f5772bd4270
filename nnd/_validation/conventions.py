"""Validate the options that select another textbook's convention, and their combinations."""

import reprlib
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._numerics.activation import SIGN, Activation
from .._rule_options import RuleOptions
from . import scalars

type Update = Literal["error", "target"]


def validate_rule_options(
    *, transfer: Any, output_at_zero: Any, learning_rate: Any, update: Any, bias: Any
) -> RuleOptions:
    """Return the `RuleOptions` for these arguments of `perceptron`, or raise ValueError."""
    alpha = scalars.validate_float("learning_rate", learning_rate, require_positive=True)
    _check_bias(bias)
    activation = validate_activation(transfer, output_at_zero)
    _check_update(update, activation)
    is_bias_fixed = isinstance(bias, str)  # "fixed" is the only valid string
    has_bias = is_bias_fixed or bool(bias)
    return RuleOptions(
        negative_output=activation.negative_output,
        output_at_zero=activation.output_at_zero,
        alpha=alpha,
        adds_target=bool(update == "target"),
        learns_bias=has_bias and not is_bias_fixed,
        has_bias=has_bias,
    )


def validate_activation(transfer: Any, output_at_zero: Any) -> Activation:
    """Return the `Activation` for the options `transfer` and `output_at_zero`.

    Raise ValueError if either option is invalid, or if the two are incompatible.
    """
    negative_output = scalars.validate_transfer(transfer)
    is_number = isinstance(output_at_zero, Real) and not isinstance(output_at_zero, bool)
    if not is_number or output_at_zero not in (1, 0, negative_output):
        expected = "1, -1 or 0" if negative_output else "1 or 0"
        hint = (
            ' For outputs of -1, pass transfer="hardlims".'
            if is_number and output_at_zero == -1
            else ""
        )
        raise ValueError(
            f'With transfer="{transfer}", output_at_zero must be {expected}; got '
            f"{reprlib.repr(output_at_zero)}.{hint}"
        )
    return Activation(negative_output, float(output_at_zero) + 0.0)


def _check_update(update: Any, activation: Activation) -> None:
    """Raise ValueError unless `update` is "error" or "target", and suits `activation`."""
    if not isinstance(update, str) or update not in ("error", "target"):
        raise ValueError(f'update must be "error" or "target"; got {reprlib.repr(update)}.')
    if update == "target" and not activation.negative_output:
        raise ValueError(
            'update="target" requires transfer="hardlims" and targets of -1 and 1; got '
            'transfer="hardlim". For targets of 0 and 1, use update="error".'
        )
    if update == "error" and activation == SIGN:
        raise ValueError(
            'The sign function, transfer="hardlims" with output_at_zero=0, requires '
            'update="target"; got update="error". To output 1 for n > 0 and -1 for n <= 0, use '
            "output_at_zero=-1."
        )


def _check_bias(bias: Any) -> None:
    """Raise ValueError unless the option `bias` is True, False or "fixed".

    The integers 0 and 1 are rejected, because the caller could intend them as the value of b.
    """
    is_fixed = isinstance(bias, str) and bias == "fixed"
    is_bool = isinstance(bias, bool | np.bool_)
    if not (is_fixed or is_bool):
        raise ValueError(
            f'bias must be True, False or "fixed"; got {reprlib.repr(bias)}. Pass an initial or '
            "fixed bias as b_0=."
        )
