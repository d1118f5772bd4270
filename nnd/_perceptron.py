"""`perceptron`: validate the arguments, select the arithmetic, and train."""

from collections.abc import Mapping
from typing import Any, Literal, SupportsFloat, SupportsInt

from ._exact.integer_scaling import ExactRangeError, count_safe_updates
from ._exact.rationalization import (
    find_rounded_rational,
    is_small_problem,
    list_problem_arrays,
    make_precision_error,
    rationalize_problem,
)
from ._history import TrainingRun
from ._numerics.activation import Transfer
from ._problem import TrainingProblem
from ._result import PerceptronResult
from ._rule_options import R_OPTIONS
from ._training import train_network
from ._training.reporting import create_reporters
from ._training.stopping_criteria import StoppingCriteria
from ._utils.arrays import ArrayLike
from ._utils.formatting import format_matrix
from ._utils.warnings import ConvergenceWarning, issue_warning
from ._validation import parameters, scalars
from ._validation.conventions import Update, validate_rule_options
from ._validation.dataframes import check_label_order
from ._validation.rational_values import Rationals, find_rationals
from ._validation.samples import validate_training_data

type StepLimits = tuple[int | None, int | None]  # max_iter and max_passes

TRANSFER_HINTS = {
    "hardlim": 'For -1/+1 targets, pass transfer="hardlims".',
    "hardlims": 'For 0/1 targets, pass transfer="hardlim".',
}


def perceptron(
    p: ArrayLike,
    t: ArrayLike,
    verbose: bool = False,
    W_0: ArrayLike | None = None,
    b_0: ArrayLike | None = None,
    *,
    classes: str | Mapping[Any, ArrayLike] | None = None,
    max_iter: SupportsInt | None = None,
    max_passes: SupportsInt | None = None,
    bias: bool | Literal["fixed"] = True,
    transfer: Transfer = "hardlim",
    learning_rate: SupportsFloat = 1.0,
    output_at_zero: int = 1,
    update: Update = "error",
    exact: bool | None = None,
    progress: bool | None = None,
) -> PerceptronResult:
    """Train a single-layer perceptron by the rule of Hagan et al., chapter 4.

    The samples are presented in order, repeatedly, until all are classified correctly.
    With the options that `perceptron` of the R package rNeuralNetworkDesign supports, the result is
    bitwise identical to R's, given the same float64 inputs and R's reference BLAS on x86-64.

    Parameters
    ----------
    p : array_like, shape (Q, R), (Q, R, 1) or (Q,)
        The inputs: a list of vectors, or an array or data frame with a row per sample.
    t : array_like, shape (Q, S), (Q, S, 1) or (Q,)
        The targets, one for each of S neurons. With `classes`, a label for each sample.
    verbose : bool
        Print R's line for every step.
    W_0 : array_like, shape (S, R), optional
        The initial weights, zero by default. For a single neuron, a 1-D array is also accepted.
    b_0 : float or array_like, shape (S,) or (S, 1), optional
        The initial biases, zero by default.
    classes : "auto" or mapping, optional
        Read `t` as class labels. With "auto", two classes use one neuron, which outputs 1 for the
        second class in sorted order, and three or more classes use one neuron each. A mapping
        specifies the target of each label.
    max_iter, max_passes : int, optional
        Stop after this many steps of one sample each, or this many passes through all samples.
        With neither, stop after 1,000 passes or 1,000,000 steps, whichever is more; or earlier, at
        the end of a pass, if the weights repeat or a neuron has made 1,000,000 updates.
    bias : {True, False, "fixed"}
        True updates b during training, False fixes b at zero, and "fixed" fixes b at `b_0`. For a
        fixed threshold θ, pass `b_0=-θ`.
    transfer : {"hardlim", "hardlims"}
        Whether targets and outputs are 0 and 1, or -1 and 1.
    learning_rate : float
        Scales the updates of W and b.
    output_at_zero : {1, 0, -1}
        The output where n = 0. To output 1 only for n > 0, pass 0 with "hardlim", or -1 with
        "hardlims". With "hardlims", 0 selects the sign function, which misclassifies every sample
        with n = 0 and requires `update="target"`.
    update : {"error", "target"}
        Whether a misclassified sample adds α e p, as in Hagan et al., or α t p. "target" needs
        "hardlims".
    exact : bool, optional
        True selects rational arithmetic, and False selects floating point. If an argument contains
        a `Fraction` or a `Decimal`, the default is True. Otherwise a call with only R's options
        uses floating point, and any other call is exact if p, W and b total at most 2,000 elements
        and its scaled integer sums fit in float64. R supports only the default values of `bias`,
        `transfer`, `learning_rate`, `output_at_zero` and `update`.
    progress : bool, optional
        Show a progress line on stderr. By default it appears after two seconds, in a
        terminal or a notebook.

    Returns
    -------
    PerceptronResult

    Warns
    -----
    ConvergenceWarning
        If the run was stopped with samples still misclassified.

    Raises
    ------
    ValueError
        For invalid input, before any training; or if exact arithmetic is required but the values
        have too many digits.
    OverflowError
        If a weight or a net input overflows.

    Examples
    --------
    >>> ans = perceptron([[2, 2], [1, -2], [-2, 2], [-1, 1]], [0, 1, 0, 1])
    >>> ans.W, ans.b, ans.iterations
    (array([[-2., -3.]]), array([[1.]]), 6)
    """
    verbose = scalars.validate_bool(
        "verbose", verbose, "Pass initial weights by name, as W_0= and b_0=."
    )
    progress = scalars.validate_optional_bool("progress", progress)
    if max_iter is not None and max_passes is not None:
        raise ValueError(
            f"Pass only one of max_iter and max_passes; got max_iter={max_iter!r} and "
            f"max_passes={max_passes!r}."
        )
    limits = (
        scalars.validate_optional_integer("max_iter", max_iter),
        scalars.validate_optional_integer("max_passes", max_passes),
    )
    options = validate_rule_options(
        transfer=transfer,
        output_at_zero=output_at_zero,
        learning_rate=learning_rate,
        update=update,
        bias=bias,
    )
    exact = scalars.validate_optional_bool("exact", exact)
    rationals: Rationals = []
    inputs, targets, layout = validate_training_data(
        p,
        t,
        options.negative_output,
        classes,
        transfer_hint=TRANSFER_HINTS[transfer],
        get_neuron_count=lambda: parameters.infer_neuron_count(W_0, b_0),
        rationals=rationals,
    )
    weights = parameters.validate_initial_weights(W_0, b_0, S=targets.shape[1], R=inputs.shape[1])
    encoding = layout.label_encoding
    neuron_names = tuple(map(str, encoding.labels)) if encoding else layout.target_columns
    check_label_order("W_0", W_0, layout.expected_columns, neuron_names)
    check_label_order("b_0", b_0, neuron_names)
    if not options.has_bias and weights.b.any():
        raise ValueError(
            f"bias=False requires b_0 to be zero; got b_0={format_matrix(weights.b.T)}. "
            'To fix b at b_0, pass bias="fixed".'
        )
    rationals += find_rationals([W_0, b_0, learning_rate])

    problem = TrainingProblem(inputs, targets, weights, options)
    is_exact_required = bool(rationals if exact is None else exact)
    is_exact_by_default = exact is None and options != R_OPTIONS and is_small_problem(problem)
    run = None
    if is_exact_required or is_exact_by_default:
        if find_rounded_rational(rationals) is None:
            run = _train_in_exact_arithmetic(problem, limits, verbose, progress, is_exact_required)
        if is_exact_required and not run:
            raise make_precision_error(list_problem_arrays(problem), rationals)
    run = run or train_network(problem, *limits, create_reporters(verbose, progress))
    result = PerceptronResult(run, layout)
    if not result.converged:
        issue_warning(result.message, ConvergenceWarning)
    return result


def _train_in_exact_arithmetic(
    problem: TrainingProblem,
    limits: StepLimits,
    verbose: bool,
    progress: bool | None,
    is_required: bool,
) -> TrainingRun | None:
    """Train on `problem` in exact arithmetic and return the run, or None if a sum would be rounded.

    `limits` is `(max_iter, max_passes)`, and `verbose` and `progress` are the arguments of
    `perceptron`. If `is_required` is false, the caller falls back to floating point when the result
    is None. If that fallback is possible, the verbose lines are printed only after training, so
    that no line of a discarded run is printed.
    """
    problem = rationalize_problem(problem)
    if not problem.is_exact:
        return None
    max_steps = StoppingCriteria(len(problem.p), *limits).max_steps
    is_deferred = verbose and not is_required and count_safe_updates(problem) < max_steps
    try:
        return train_network(problem, *limits, create_reporters(verbose, progress, is_deferred))
    except ExactRangeError:
        return None
