"""The threshold perceptron: a constant -1 input, and an output of 1 strictly above a threshold."""

from dataclasses import replace

import numpy as np

from .._history import Replay
from .._model import Model, ModelSnapshot
from .._numerics.arithmetic import OVERFLOW_MESSAGE
from .._numerics.display_precision import find_display_precision
from .._numerics.estimates import compute_outputs
from .._numerics.weights import Weights, compute_net_inputs
from .._pickles import register_stored_class
from .._problem import TrainingProblem
from .._result.message import CYCLE_TEXT, format_shuffling_hint
from .._rule_options import R_OPTIONS
from .._training import train_network
from .._utils.arrays import ArrayLike, FloatArray
from .._utils.formatting import DEFAULT_DIGITS, format_count, format_matrix, format_proportion
from .._utils.warnings import ConvergenceWarning, issue_warning
from .._validation import DataLayout, parameters, scalars
from .._validation.dataframes import check_columns
from .._validation.samples import validate_single_neuron_data

REPORT_INTERVAL_PASSES = 20
# The threshold rule is the textbook rule with a fixed bias, and an output of 0 at n = 0.
THRESHOLD_OPTIONS = R_OPTIONS._replace(output_at_zero=0.0, learns_bias=False)


def _prepend_constant_input(X: FloatArray) -> FloatArray:
    """Return `X` with a first column of -1."""
    return np.column_stack([np.full(len(X), -1.0), X])


@register_stored_class
class ThresholdPerceptron(Model):
    """One neuron that outputs 1 when w·x is strictly above a threshold.

    Parameters
    ----------
    threshold : float
        The value that w·x must exceed. Training does not change it.
    learning_rate : float
        Each sample adds `learning_rate * (t - y) * x` to `w`.
    n_iter : int
        The number of passes that each call of `train` makes.
    dim : int
        The number of inputs, excluding the constant -1 that is prepended.
    w_0 : array_like, shape (dim + 1,), optional
        The initial weights. By default they are uniform on 0..1.
    rng : int or numpy.random.Generator, optional
        The seed or generator for the default initial weights.
    verbose : bool
        Print the weights after every 20th pass.

    Attributes
    ----------
    w : ndarray, shape (dim + 1,)
        The weights. The first is that of the constant input.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> ThresholdPerceptron(rng=0).train(X, [0, 1, 1, 1]).predict(X)
    array([0., 1., 1., 1.])
    """

    def __init__(
        self,
        threshold: float = 0,
        learning_rate: float = 0.25,
        n_iter: int = 100,
        dim: int = 2,
        *,
        w_0: ArrayLike | None = None,
        rng: scalars.Seed = None,
        verbose: bool = False,
    ) -> None:
        self._set_hyperparameters(threshold, learning_rate, n_iter)
        self.dim = scalars.validate_integer("dim", dim)
        self.verbose = scalars.validate_bool("verbose", verbose)
        if w_0 is None:
            w_0 = scalars.validate_rng(rng).random(self.dim + 1)
        self.w = self._validate_vector("w_0", w_0)
        self._layout = DataLayout((self.dim,) if self.dim > 1 else (), ())
        self._samples: tuple[FloatArray, FloatArray] | None = None  # set by `train`

    def _set_hyperparameters(self, threshold: float, learning_rate: float, n_iter: int) -> None:
        """Validate and store `threshold`, `learning_rate` and `n_iter`."""
        self.threshold = scalars.validate_float("threshold", threshold)
        self.learning_rate = scalars.validate_float(
            "learning_rate", learning_rate, require_positive=True
        )
        self.n_iter = scalars.validate_integer("n_iter", n_iter)

    def forward(self, x: ArrayLike) -> float:
        """Return the output, 0 or 1, for one sample `x` that starts with the constant -1."""
        neuron = self._build_neuron()
        sample = self._validate_vector("x", x)
        n = compute_net_inputs(neuron, sample[None]).item()
        return float(n > 0)

    def backward(self, t: float, y: float, x: ArrayLike) -> None:
        """Update `w` for one sample `x`, whose target is `t` and whose output was `y`.

        The first element of `x` is the constant input -1.
        """
        error = scalars.validate_binary_value("t", t) - scalars.validate_binary_value("y", y)
        with np.errstate(all="ignore"):
            w = self.w + self.learning_rate * error * self._validate_vector("x", x)
        if not np.isfinite(w).all():
            raise OverflowError(OVERFLOW_MESSAGE)
        self.w = w

    def train(self, X: ArrayLike, t: ArrayLike) -> ThresholdPerceptron:
        """Run `n_iter` passes over `X` and `t` from the current weights, and return self.

        `X` has shape (Q, dim), without the constant -1, and `t` has Q targets, each 0 or 1. The
        result equals that of `forward` and `backward` on each sample in order. Issue a
        ConvergenceWarning if samples are still misclassified.
        """
        # Validate again, since the caller may have assigned to these attributes.
        self._set_hyperparameters(self.threshold, self.learning_rate, self.n_iter)
        inputs, targets, layout = validate_single_neuron_data(X, t, 0.0, ("X", "t"))
        Q, R = inputs.shape
        if self.dim != R:
            raise ValueError(
                f"X must have dim={self.dim} columns; got {format_count(R, 'column')}. Omit the "
                f"constant -1 from X, or create the perceptron with dim={R}."
            )
        expected_columns = self._layout.expected_columns
        check_columns("X", X, (Q, *layout.p), expected_columns)
        if (
            expected_columns and not layout.expected_columns
        ):  # an array keeps the previous column names
            layout = replace(self._layout, p=layout.p, t=layout.t)
        problem = TrainingProblem(
            _prepend_constant_input(inputs),
            targets,
            self._build_neuron(),
            THRESHOLD_OPTIONS._replace(alpha=self.learning_rate),
        )
        run = train_network(problem, max_passes=self.n_iter)
        self.w = run.weights.W[0] + 0.0  # a writable copy, without a negative zero
        self._layout = layout
        self._samples = inputs, targets
        if self.verbose:
            replay = Replay(run)
            for pass_number in range(
                REPORT_INTERVAL_PASSES, self.n_iter + 1, REPORT_INTERVAL_PASSES
            ):
                [weights] = replay.compute_weights([pass_number * Q])
                digits = find_display_precision(weights, problem.p, problem.options.activation)
                print(f"Pass {pass_number}: w = {format_matrix(weights.W, digits)}")
        if run.stop_reason:
            if run.has_cycle:
                advice = f"{CYCLE_TEXT.capitalize()}."
            else:
                advice = "If nnd.separability(X, t) is true, train again."
            sentences = (
                f"Stopped after {format_count(self.n_iter, 'pass')}:",
                f"{format_proportion(run.misclassified_count, Q, 'misclassified')}.",
                format_shuffling_hint(problem),
                advice,
            )
            issue_warning(" ".join(filter(None, sentences)), ConvergenceWarning)
        return self

    def predict(self, X: ArrayLike) -> FloatArray:
        """Return the outputs, 0 or 1, for `X`, which is one vector or has a row per sample.

        `X` excludes the constant input -1.
        """
        return self._apply_to_inputs(self._compute_outputs, "X", X, self.dim)

    def _compute_outputs(self, X: FloatArray) -> FloatArray:
        """Return the Q×1 outputs for the rows of `X`, which exclude the constant input -1."""
        return compute_outputs(
            self._build_neuron(), _prepend_constant_input(X), THRESHOLD_OPTIONS.activation
        )

    def _get_snapshot(self) -> ModelSnapshot:
        """Return the equivalent W and b, the data layout and the training samples, for plotting."""
        W, b, _ = self._build_neuron()
        return ModelSnapshot(
            weights=Weights(W[:, 1:], b - W[:, :1]),
            activation=THRESHOLD_OPTIONS.activation,
            compute_outputs=self._compute_outputs,
            layout=self._layout,
            samples=self._samples,
        )

    def _build_neuron(self) -> Weights:
        """Return `w` and the bias -`threshold`. Then n > 0 precisely where w·x > `threshold`."""
        w = self._validate_vector("w", self.w)
        b = 0.0 - self.threshold  # not a negative zero
        return Weights(w[None], np.array([[b]]))

    def _validate_vector(self, name: str, value: ArrayLike) -> FloatArray:
        """Return `value` as a 1-D float64 copy, or raise ValueError that names the argument `name`.

        `value` must have `dim` + 1 elements.
        """
        return parameters.validate_vector(
            name, value, self.dim + 1, "input, including the constant -1"
        )

    def __repr__(self) -> str:
        digits = DEFAULT_DIGITS
        if self._samples:
            digits = find_display_precision(
                self._build_neuron(),
                _prepend_constant_input(self._samples[0]),
                THRESHOLD_OPTIONS.activation,
            )
        threshold = format_matrix(np.array([[self.threshold]]), digits)
        w = format_matrix(self.w[None], digits)
        return f"ThresholdPerceptron: threshold = {threshold}, w = {w}"
