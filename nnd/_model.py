"""The base class of `Network`, `ThresholdPerceptron` and `BatchResult`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ._exact.weight_pair import WeightPair
from ._numerics.activation import Activation
from ._numerics.weights import Weights
from ._utils.arrays import FloatArray, OutputArray
from ._validation import DataLayout
from ._validation.rational_values import Rationals
from ._validation.samples import validate_prediction_inputs


@dataclass(frozen=True, kw_only=True)
class ModelSnapshot:
    """The state of a model that the plots need, in one format for every model class."""

    weights: Weights  # the weights that define the decision boundaries
    activation: Activation  # its targets are `activation.negative_output` and 1
    compute_outputs: Callable[[FloatArray], FloatArray]  # Q×R to Q×S, by the model's own rule
    layout: DataLayout
    samples: tuple[FloatArray, FloatArray] | None = None  # its training inputs and targets
    last_step: int | None = None  # the last training step, if the learning rule counts steps
    pair_weights: Callable[[], WeightPair] | None = None  # of a `Network`, for finding ties


class Model:
    """A classifier that validates its inputs against `_layout`, and that can be plotted."""

    _layout: DataLayout

    def _get_snapshot(self) -> ModelSnapshot:
        """Return the weights, training samples and data layout of this model, for plotting."""
        raise NotImplementedError

    def _validate_rationals(self, name: str, rationals: Rationals) -> None:
        """Raise ValueError if this model is exact and one of `rationals` would be rounded.

        `rationals` are the Fractions and Decimals in the argument called `name`. The base class
        accepts every value.
        """

    def _call_with_inputs[Result](
        self, function: Callable[[FloatArray], Result], name: str, p: Any, R: int
    ) -> tuple[Result, bool]:
        """Validate the inputs `p`, and return `(result, is_single)`.

        `result` is that of calling `function` on `p` as a Q×`R` array, and `is_single` is whether
        `p` is a single vector. `name` is the name of `p` in error messages. To avoid a copy and a
        pass over `p`, `function` must raise OverflowError if an input is not finite.
        """
        rationals: Rationals = []
        inputs, is_single = validate_prediction_inputs(
            name, p, R, self._layout, require_finite=False, rationals=rationals
        )
        self._validate_rationals(name, rationals)
        try:
            return function(inputs), is_single
        except OverflowError:  # a missing value may be the cause
            validate_prediction_inputs(name, p, R, self._layout, require_finite=True)
            raise

    def _apply_to_inputs(
        self,
        function: Callable[[FloatArray], OutputArray],
        name: str,
        p: Any,
        R: int,
        output_shape: tuple[int, ...] | None = None,
    ) -> OutputArray:
        """Return the result of `_call_with_inputs(function, name, p, R)` in the caller's layout.

        The result for each sample is reshaped to `output_shape`, which defaults to the shape of one
        target. If `p` is a single vector, the result has no sample axis.
        """
        values, is_single = self._call_with_inputs(function, name, p, R)
        values = values.reshape(-1, *(self._layout.t if output_shape is None else output_shape))
        return values[0] if is_single else values
