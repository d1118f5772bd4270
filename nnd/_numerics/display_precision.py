"""Choose how many digits printed weights need in order to reproduce a network's outputs."""

import numpy as np

from .._utils.arrays import FloatArray
from .._utils.formatting import DEFAULT_DIGITS, FLOAT64_DIGITS, ROUND_TRIP_DIGITS
from .activation import HARDLIM, Activation
from .estimates import compute_outputs
from .weights import Weights


def find_display_precision(
    weights: Weights, p: FloatArray, activation: Activation = HARDLIM
) -> int:
    """Return the number of significant digits with which to print `weights`.

    This is the smallest number from 7 to 17 at which the rounded weights give the same outputs as
    `weights`, for the inputs `p` and the transfer function `activation`. Exact weights always get
    15 digits.
    """
    if weights.is_exact:
        return FLOAT64_DIGITS  # further digits would show only rounding error
    a, x = compute_outputs(weights, p, activation, np.int8), weights.to_augmented()
    for digits in range(DEFAULT_DIGITS, ROUND_TRIP_DIGITS):
        rounded = np.reshape([float(f"{value:.{digits}g}") for value in x.flat], x.shape)
        printed = Weights.from_augmented(rounded)
        rationalized = printed.rationalize_if_short()  # as a Network reads them by default
        variants = (printed, rationalized) if rationalized.is_exact else (printed,)
        if all((compute_outputs(each, p, activation, np.int8) == a).all() for each in variants):
            return digits
    return ROUND_TRIP_DIGITS
