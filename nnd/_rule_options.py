"""The options of the learning rule, in the one record that training and both backends carry."""

from typing import NamedTuple

from ._numerics.activation import Activation
from ._pickles import register_stored_class


@register_stored_class
class RuleOptions(NamedTuple):
    """The convention of a run. No field has a default, so omitting one raises TypeError.

    Each field is a float or a bool, because the numba kernel receives this record as a C struct.
    """

    negative_output: float  # for n < 0: 0 for hardlim, -1 for hardlims
    output_at_zero: float  # for n = 0
    alpha: float  # the learning rate
    adds_target: bool  # whether an update uses t in place of e, as in some other books
    learns_bias: bool  # if not, b keeps its initial value
    has_bias: bool  # if not, b is 0 and tables omit it

    @property
    def activation(self) -> Activation:
        """The transfer function, with its output at n = 0."""
        return Activation(self.negative_output, self.output_at_zero)

    @property
    def step_size(self) -> float:
        """The magnitude of the scalar by which an update multiplies [p; 1]: |α e| or |α t|."""
        return self.alpha if self.adds_target else self.alpha * (1 - self.negative_output)


# The book's rule, which is the only one that R's `perceptron` supports.
R_OPTIONS = RuleOptions(
    negative_output=0.0,
    output_at_zero=1.0,
    alpha=1.0,
    adds_target=False,
    learns_bias=True,
    has_bias=True,
)
