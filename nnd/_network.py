"""A layer of hard-limit neurons with fixed weights, and the two transfer functions."""

import reprlib
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from ._exact.rationalization import (
    find_rounded_rational,
    make_precision_error,
    select_weight_arithmetic,
)
from ._exact.weight_pair import WeightPair, pair_given_weights
from ._label_prediction import select_classes
from ._model import Model, ModelSnapshot
from ._numerics.activation import NEGATIVE_OUTPUTS, Activation, Transfer
from ._numerics.estimates import compute_outputs
from ._numerics.weights import Weights, compute_net_inputs
from ._pickles import register_stored_class
from ._tables.evaluation import Evaluation, build_evaluation
from ._utils.arrays import ArrayLike, BoolArray, FloatArray, OutputArray, make_read_only_view
from ._validation import DataLayout, parameters, scalars
from ._validation.conventions import validate_activation
from ._validation.dataframes import check_label_order, validate_columns
from ._validation.model_targets import ModelTargets, validate_model_targets
from ._validation.rational_values import Rationals, find_rationals


def hardlim(n: ArrayLike) -> FloatArray:
    """Return the hard limit of `n`: 1 where n >= 0 and 0 where n < 0, in the same shape.

    Examples
    --------
    >>> hardlim([-0.5, 0, 2])
    array([0., 1., 1.])
    """
    return _apply_transfer(n, "hardlim")


def hardlims(n: ArrayLike) -> FloatArray:
    """Return the symmetric hard limit of `n`: 1 where n >= 0 and -1 where n < 0.

    Examples
    --------
    >>> hardlims([-0.5, 0, 2])
    array([-1.,  1.,  1.])
    """
    return _apply_transfer(n, "hardlims")


def _apply_transfer(n: ArrayLike, transfer: Transfer) -> FloatArray:
    """Return the outputs of the transfer function named `transfer` for the net inputs `n`.

    The result has the shape of `n`, and is a scalar if `n` is a scalar. The output for NaN is NaN.
    """
    values = np.asarray(n, dtype=float)
    a = Activation(NEGATIVE_OUTPUTS[transfer]).compute_outputs(values.ravel()).reshape(values.shape)
    return np.where(np.isnan(values), values, a)[()]


@register_stored_class
class Network(Model):
    """A single-layer perceptron with given weights.

    Parameters
    ----------
    W : array_like, shape (S, R)
        A row of weights for each neuron. For a single neuron, a 1-D array is also accepted.
    b : float or array_like, shape (S,) or (S, 1)
        The biases.
    transfer : {"hardlim", "hardlims"}
        Whether the outputs are 0 and 1, or -1 and 1.
    columns : list of str, optional
        The inputs' names. A data frame must then have these columns, in this order.
    exact : bool, optional
        True selects rational arithmetic, in which 0.1 + 0.7 - 0.8 is 0. False selects floating
        point, as in R's `hardlim`. By default the network is exact if every weight is a decimal or
        fraction with few digits, such as 0.3 or 5/3 but not 0.30000000000000004. If `W` or `b`
        contains a `Fraction` or a `Decimal`, the default is True.
    output_at_zero : {1, 0, -1}
        The output where n = 0. To output 1 only for n > 0, pass 0 with "hardlim", or -1 with
        "hardlims". With "hardlims", 0 selects the sign function.

    Examples
    --------
    >>> AND = Network([2, 2], -3)
    >>> AND.predict([[0, 0], [0, 1], [1, 0], [1, 1]])
    array([0., 0., 0., 1.])
    """

    def __init__(
        self,
        W: ArrayLike,
        b: ArrayLike,
        transfer: Transfer = "hardlim",
        *,
        columns: Iterable[Any] | None = None,
        exact: bool | None = None,
        output_at_zero: int = 1,
    ) -> None:
        self._activation = validate_activation(transfer, output_at_zero)
        matrix = parameters.validate_matrix("W", W)
        S, R = matrix.shape
        if S > 1 and R == 1 and parameters.is_single_bias(b):
            w = matrix.ravel().tolist()
            raise ValueError(
                f"W and b must imply the same number of neurons; got W of shape ({S}, 1) and a "
                f"single number b, which is ambiguous. For one neuron with {S} inputs, pass W as a "
                f"row: {reprlib.repr(w)}. For {S} neurons with one input each, pass b as a list of "
                f"{S} biases."
            )
        self._weights = select_weight_arithmetic(
            Weights(matrix, parameters.validate_biases("b", b, S)),
            find_rationals([W, b]),
            scalars.validate_optional_bool("exact", exact),
        )
        names = None if columns is None else tuple(map(str, columns))
        if names is not None and len(names) != R:
            raise ValueError(f"columns must have a name for each of the {R} inputs; got {names}.")
        check_label_order("W", W, names)
        labels = validate_columns("W", W) or validate_columns("W", [W])  # a series is W's only row
        shapes = (R,) if R > 1 else (), (S,) if S > 1 else ()
        self._layout = DataLayout(*shapes, names, weight_labels=labels)

    @property
    def W(self) -> FloatArray:
        """The weights, S×R."""
        return make_read_only_view(self._weights.W)

    @property
    def b(self) -> FloatArray:
        """The biases, S×1: a column, as in R."""
        return make_read_only_view(self._weights.b)

    @property
    def transfer(self) -> Transfer:
        """The name of the transfer function."""
        return "hardlims" if self._activation.negative_output else "hardlim"

    @property
    def exact(self) -> bool:
        """Whether the network uses exact arithmetic. If not, it rounds as R does."""
        return self._weights.is_exact

    @property
    def output_at_zero(self) -> int:
        """The output where n = 0."""
        return int(self._activation.output_at_zero)

    @property
    def classes(self) -> dict[Any, Any] | Any:
        """A dict from each class label to its target, or None if not trained with `classes`."""
        return self._layout.label_encoding.to_mapping() if self._layout.label_encoding else None

    def net_input(self, p: ArrayLike) -> FloatArray:
        """Return the net inputs n = W p + b for `p`, which is one vector or has a row per sample.

        The result has the shape of the numeric outputs that `predict` describes.
        """
        return self._apply_to_inputs(
            partial(compute_net_inputs, self._weights), "p", p, self._weights.W.shape[1]
        )

    def predict(self, p: ArrayLike) -> OutputArray:
        """Return the outputs a for `p`, which is one vector or has a row per sample.

        For a trained network, each output has the shape of one training target. Otherwise the
        result has shape (Q,) for one neuron, and (Q, S) for S neurons. If `p` is one vector, the
        first axis is dropped.

        After training with `classes`, the result has a class label for each sample. The predicted
        class is the one whose target equals the output. If no target does, it is the class with the
        largest sum of net inputs over the neurons where its target is 1.
        """
        R = self._weights.W.shape[1]
        if encoding := self._layout.label_encoding:
            select = partial(select_classes, encoding, self._weights, self._activation)
            class_indices = self._apply_to_inputs(select, "p", p, R, ())
            return encoding.to_label_array().take(class_indices)
        return self._apply_to_inputs(self._compute_outputs, "p", p, R)

    def score(self, p: ArrayLike, t: ArrayLike) -> float:
        """Return the fraction of the samples `p` for which `predict` gives the target in `t`.

        After training with `classes`, `t` contains class labels, unless it can only be target
        vectors. Otherwise a sample counts as correct only if every output equals its target.

        Examples
        --------
        >>> Network([1, 1], -1).score([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
        0.5
        """

        def compute_correct_mask(inputs: FloatArray) -> BoolArray:
            """Return a mask of the rows of `inputs` whose prediction equals their target in `t`."""
            targets = self._validate_targets(p, inputs, t)
            if encoding := self._layout.label_encoding:
                predicted = select_classes(encoding, self._weights, self._activation, inputs)
                return targets.match_classes(encoding, predicted)
            return np.asarray((self._compute_outputs(inputs) == targets.vectors).all(axis=1))

        R = self._weights.W.shape[1]
        return float(self._apply_to_inputs(compute_correct_mask, "p", p, R, ()).mean())

    def evaluate(self, p: ArrayLike, t: ArrayLike, *, max_rows: int | None = 40) -> Evaluation:
        """Return a table of p, n, a, t and e for each sample, and the number of correct samples.

        After training with `classes`, the table also has each sample's label and predicted label.

        Parameters
        ----------
        p, t : array_like
            The inputs and their targets. `t` is read as `score` reads it.
        max_rows : int or None
            The maximum number of samples shown. Excess rows are omitted from the middle of the
            table. None shows all samples.

        Examples
        --------
        >>> Network([1, 1], -1).evaluate([[0, 0], [0, 1]], [0, 0])
        sample       p   n  a  t   e
             1  [0, 0]  -1  0  0   0
             2  [0, 1]   0  1  0  -1
        1 of 2 samples is classified correctly.
        """
        max_rows = scalars.validate_optional_integer("max_rows", max_rows, 2)

        def build_table(inputs: FloatArray) -> Evaluation:
            """Return the `Evaluation` on the rows of `inputs`, whose targets are in `t`."""
            targets = self._validate_targets(p, inputs, t)
            encoding = self._layout.label_encoding
            return build_evaluation(self._pair_weights(), encoding, inputs, targets, max_rows)

        evaluation, _ = self._call_with_inputs(build_table, "p", p, self.W.shape[1])
        return evaluation

    def _validate_targets(self, p: Any, inputs: FloatArray, t: Any) -> ModelTargets:
        """Return the targets in the argument `t`, or raise ValueError if it is invalid.

        `p` is the caller's unconverted argument, and `inputs` is `p` as a Q×R array.
        """
        S, negative_output = len(self._weights.W), self._activation.negative_output
        return validate_model_targets(p, inputs, t, S, negative_output, self._layout)[0]

    def _validate_rationals(self, name: str, rationals: Rationals) -> None:
        if self.exact and find_rounded_rational(rationals):
            raise make_precision_error([], rationals, f"convert {name} to float")

    def _compute_outputs(self, p: FloatArray) -> FloatArray:
        """Return the Q×S outputs for the validated inputs `p`."""
        return compute_outputs(self._weights, p, self._activation)

    def _pair_weights(self) -> WeightPair:
        """Return the weights of this network, paired with their exact values."""
        return pair_given_weights(self._weights, self._activation)

    def _get_snapshot(self) -> ModelSnapshot:
        return ModelSnapshot(
            weights=self._weights,
            activation=self._activation,
            compute_outputs=self._compute_outputs,
            layout=self._layout,
            pair_weights=self._pair_weights,
        )

    def __repr__(self) -> str:
        W, b = self.W.tolist(), self.b.ravel().tolist()
        is_short = self.exact or self._weights.rationalize_if_short().is_exact
        exact = f", exact={self.exact}" if is_short else ""
        at_zero = "" if self.output_at_zero == 1 else f", output_at_zero={self.output_at_zero}"
        return f"Network(W={W}, b={b}, transfer={self.transfer!r}{exact}{at_zero})"
