"""The batch rule: one update per epoch, computed from all samples."""

from dataclasses import dataclass

import numpy as np

from .._model import Model, ModelSnapshot
from .._numerics.activation import SIGN
from .._numerics.display_precision import find_display_precision
from .._numerics.weights import Weights, compute_net_inputs
from .._pickles import register_stored_class
from .._utils.arrays import ArrayLike, FloatArray, IntArray, make_read_only_view
from .._utils.formatting import format_count, format_matrix, format_proportion
from .._utils.warnings import ConvergenceWarning, issue_warning
from .._validation import DataLayout, parameters, scalars
from .._validation.dataframes import check_label_order
from .._validation.samples import validate_single_neuron_data

MIN_PROBABILITY = 1e-15  # keeps the logarithms in the loss finite
INITIAL_WEIGHT_STD = 0.01


def _compute_activations(w: FloatArray, b: float, x: FloatArray) -> FloatArray:
    """Return tanh(`x` `w` + `b`), with one element for each row of `x`."""
    with np.errstate(under="ignore"):
        return np.tanh(compute_net_inputs(Weights(w[None], np.array([[b]])), x)[:, 0])


def _compute_log_loss(activations: FloatArray, y: FloatArray) -> float:
    """Return the mean log loss of the tanh `activations` for the -1/+1 labels `y`."""
    probability = np.clip(
        (activations + 1) / 2, MIN_PROBABILITY, 1 - MIN_PROBABILITY
    )  # of the label +1
    return float(-np.log(np.where(y > 0, probability, 1 - probability)).mean())


@register_stored_class
@dataclass(frozen=True, eq=False, repr=False)
class BatchResult(Model):
    """The result of `batch_perceptron`.

    Attributes
    ----------
    w : ndarray, shape (R,)
        The final weights.
    b : float
        The final bias.
    loss : ndarray
        The mean log loss at the start of each epoch.
    confusion_matrix : ndarray, shape (2, 2)
        The sample counts under the final weights. The rows are the true labels -1 and +1, and the
        columns are the predicted labels. A sample exactly on the boundary counts as misclassified.
    """

    w: FloatArray
    b: float
    loss: FloatArray
    confusion_matrix: IntArray
    _samples: tuple[FloatArray, FloatArray]
    _layout: DataLayout

    @property
    def errors(self) -> int:
        """Return the number of samples that the final weights misclassify."""
        return int(self.confusion_matrix.sum() - self.confusion_matrix.trace())

    @property
    def error_rate(self) -> float:
        """Return the fraction of samples that the final weights misclassify."""
        return self.errors / int(self.confusion_matrix.sum())

    @property
    def converged(self) -> bool:
        """Return whether the final weights classify every sample correctly."""
        return not self.errors

    def predict(self, x: ArrayLike) -> FloatArray:
        """Return the predicted labels for `x`, which is one vector or has a row per sample.

        Each label is -1 or +1, or 0 for an input exactly on the boundary.
        """
        return self._apply_to_inputs(self._compute_outputs, "x", x, len(self.w))

    def _compute_outputs(self, x: FloatArray) -> FloatArray:
        """Return a Q×1 array with the sign of the tanh activation for each row of `x`."""
        return np.sign(_compute_activations(self.w, self.b, x))[:, None]

    def _get_snapshot(self) -> ModelSnapshot:
        """Return the weights, layout and training samples, for plotting."""
        neuron = Weights(self.w[None], np.array([[self.b]]))
        return ModelSnapshot(
            weights=neuron,
            activation=SIGN,
            compute_outputs=self._compute_outputs,
            layout=self._layout,
            samples=self._samples,
        )

    def __repr__(self) -> str:
        weights = self._get_snapshot().weights
        w, b, digits = weights.W, weights.b, find_display_precision(weights, self._samples[0], SIGN)
        return (
            f"BatchResult: {format_count(self.errors, 'error')} after "
            f"{format_count(len(self.loss), 'epoch')}, loss {self.loss[-1]:.4g}\n"
            f"w = {format_matrix(w, digits)}\nb = {format_matrix(b, digits)}"
        )


def batch_perceptron(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alpha: float = 0.01,
    epochs: int = 100,
    w_0: ArrayLike | None = None,
    b_0: ArrayLike | None = None,
    rng: scalars.Seed = None,
) -> BatchResult:
    """Train one tanh neuron on the inputs `x` and the labels `y`, with one update per epoch.

    Training stops when the sign of every output equals its label, or after `epochs` updates.

    Parameters
    ----------
    x : array_like, shape (Q, R)
        The inputs, preferably standardised.
    y : array_like, shape (Q,)
        The labels, -1 or +1.
    alpha : float
        The learning rate.
    epochs : int
        The maximum number of updates.
    w_0, b_0 : array_like of shape (R,), and float, optional
        The initial weights and bias. By default they are normal with standard deviation 0.01.
    rng : int or numpy.random.Generator, optional
        The seed or generator for the default initial weights.

    Returns
    -------
    BatchResult
        The final weights, the loss of each epoch and the confusion matrix.

    Warns
    -----
    ConvergenceWarning
        If samples are still misclassified after `epochs` updates.

    Examples
    --------
    >>> fit = batch_perceptron([[1, 2], [2, 1], [-1, -1]], [1, 1, -1], rng=0)
    >>> fit.error_rate, fit.confusion_matrix.tolist()
    (0.0, [[1, 0], [0, 2]])
    """
    alpha = scalars.validate_float("alpha", alpha, require_positive=True)
    epochs = scalars.validate_integer("epochs", epochs)
    x, labels, layout = validate_single_neuron_data(x, y, -1.0, ("x", "y"))
    y, R = labels[:, 0], x.shape[1]
    draw_normal = scalars.validate_rng(rng).normal
    w: FloatArray = (
        draw_normal(0, INITIAL_WEIGHT_STD, (R,))
        if w_0 is None
        else parameters.validate_vector("w_0", w_0, R, "input", parameters.BIAS_HINT)
    )
    check_label_order("w_0", w_0, layout.expected_columns)
    b = (
        draw_normal(0, INITIAL_WEIGHT_STD)
        if b_0 is None
        else parameters.validate_biases("b_0", b_0, 1).item()
    )

    loss = []
    activations = _compute_activations(w, b, x)
    for _ in range(epochs):
        eta = y - np.sign(activations)
        loss.append(_compute_log_loss(activations, y))
        if not eta.any():
            break
        # xᵀ eta by einsum, which unlike BLAS gives bitwise identical results on any number of
        # threads.
        with np.errstate(all="ignore"):  # `_compute_activations` raises on overflow
            w = w + alpha * np.einsum("qr,q->r", x, eta)
        b = b + alpha * float(eta.sum())
        activations = _compute_activations(w, b, x)

    predicted = np.where(np.sign(activations) == y, y, -y)
    confusion_matrix = np.bincount(2 * (y > 0) + (predicted > 0), minlength=4).reshape(2, 2)
    result = BatchResult(
        make_read_only_view(w),
        b,
        make_read_only_view(np.array(loss)),
        make_read_only_view(confusion_matrix),
        (x, labels),
        layout,
    )
    if not result.converged:
        issue_warning(
            f"Stopped after {format_count(epochs, 'epoch')}: "
            f"{format_proportion(result.errors, len(y), 'misclassified')}. "
            "If nnd.separability(x, y) is true, increase epochs.",
            ConvergenceWarning,
        )
    return result
