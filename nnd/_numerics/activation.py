"""The hard limit and its variants, which differ in their outputs for n < 0 and n = 0."""

from typing import Literal, NamedTuple

import numpy as np

from .._pickles import register_stored_class
from .._utils.arrays import FloatArray, IntArray

type Transfer = Literal["hardlim", "hardlims"]

NEGATIVE_OUTPUTS: dict[Transfer, float] = {"hardlim": 0.0, "hardlims": -1.0}


def infer_transfer(targets: FloatArray) -> Transfer:
    """Return "hardlims" if `targets` contains -1, and otherwise "hardlim"."""
    return "hardlims" if (targets == NEGATIVE_OUTPUTS["hardlims"]).any() else "hardlim"


def apply_hard_limit(n: float, negative_output: float, output_at_zero: float) -> float:
    """Return 1 if `n` > 0, `negative_output` if `n` < 0, and `output_at_zero` if `n` = 0."""
    if n == 0.0:
        return output_at_zero
    return 1.0 if n > 0.0 else negative_output


@register_stored_class
class Activation(NamedTuple):
    """The parameters of `apply_hard_limit`. The defaults are those of the book's hardlim."""

    negative_output: float = 0.0
    output_at_zero: float = 1.0

    def compute_outputs(self, n: FloatArray) -> IntArray:
        """Return the output for each of the net inputs `n`, as an int8 array of the same shape.

        This is the vectorized equivalent of `apply_hard_limit`.
        """
        a: IntArray = (n >= 0 if self.output_at_zero == 1 else n > 0).view(np.int8)
        if self.negative_output:
            a -= (n <= 0 if self.output_at_zero == -1 else n < 0).view(np.int8)
        return a


HARDLIM = Activation()
SIGN = Activation(negative_output=-1.0, output_at_zero=0.0)
