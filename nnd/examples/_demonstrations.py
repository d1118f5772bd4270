"""The output of `python -m nnd example`: a solved textbook problem, or a run of a variant rule."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from .._network import Network
from .._numerics.display_precision import find_display_precision
from .._result import get_training_run
from .._result.message import format_status
from .._utils.arrays import ArrayLike
from .._utils.formatting import format_matrix
from .._variants.batch import BatchResult, batch_perceptron
from .._variants.threshold import ThresholdPerceptron
from ._iris import build_batch_problem
from ._textbook import Example

DEMONSTRATION_SEED = 0
BATCH_INPUT_NAMES = "sepal length, standardised", "sepal width, standardised"


def _format_values(values: ArrayLike) -> str:
    """Return `values`, a scalar, vector or matrix, in matrix notation."""
    return format_matrix(np.atleast_2d(np.asarray(values, float)))


def _print_samples(heading: str, **columns: Iterable[ArrayLike]) -> None:
    """Print `heading`, then a numbered row for each sample.

    Each keyword in `columns` has a value for every sample, which is printed as `keyword = value`.
    """
    cells = [
        [f"{name} = {_format_values(value)}" for value in values]
        for name, values in columns.items()
    ]
    widths = [max(map(len, column)) for column in cells]
    print(f"\n{heading}")
    for row_number, row in enumerate(zip(*cells, strict=True), 1):
        print(f"{row_number:4}  {'  '.join(map(str.ljust, row, widths, strict=False))}".rstrip())


def print_worked_example(example: Example, verbose: bool) -> Network:
    """Print `example` with its steps and result, and return its network.

    If `verbose` is true, also print R's line for each step.
    """
    print(f"Transfer function {example.transfer}, {'with' if example.bias else 'without'} a bias.")
    if example.p and example.t:
        _print_samples("Samples", p=example.p, t=example.t)
    if example.design:
        ans = example.solve()
        print(f"\nDesigned by hand: W = {_format_values(ans.W)}, b = {_format_values(ans.b.T)}")
        if example.p:
            _print_samples(
                "Outputs", p=example.p, n=ans.net_input(example.p), a=ans.predict(example.p)
            )
    else:
        print()
        if not example.W_0:
            print("This problem specifies no initial weights, so they are zeros.\n")
        ans = example.solve(verbose=verbose)
        if verbose:
            print()
        run = get_training_run(ans, "print_worked_example")
        print(f"{ans.table(max_rows=None)}\n\n{format_status(run)}")
        digits = find_display_precision(ans._weights, ans.p)
        print(f"W = {format_matrix(ans.W, digits)}, b = {format_matrix(ans.b.T, digits)}")
    new_inputs = example.new_inputs
    if not new_inputs and not example.p:  # the problem has no inputs: use a square's corners
        new_inputs = [[-2, -2], [-2, 2], [2, -2], [2, 2]]
    if new_inputs:
        heading = "New inputs" if example.new_inputs else "Outputs at four points (not the book's)"
        _print_samples(
            heading, p=new_inputs, n=ans.net_input(new_inputs), a=ans.predict(new_inputs)
        )
    return ans


def demonstrate_threshold_rule(verbose: bool) -> ThresholdPerceptron:
    """Train the threshold rule on OR, print the results, and return the model.

    If `verbose` is true, also print the weights during training.
    """
    X, t = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 1]
    model = ThresholdPerceptron(rng=DEMONSTRATION_SEED, verbose=verbose)
    print(f"Initial weights (seed {DEMONSTRATION_SEED}): w = {_format_values(model.w)}")
    model.train(X, t)
    print(f"After {model.n_iter} passes:\n{model}")
    _print_samples("Outputs", x=X, t=t, y=model.predict(X))
    return model


def demonstrate_batch_rule(verbose: bool) -> BatchResult:
    """Train the batch rule on the first 100 iris samples, print the result, and return it.

    If `verbose` is true, also print the loss of each epoch.
    """
    fit = batch_perceptron(*build_batch_problem(slice(100), [0, 1]), rng=DEMONSTRATION_SEED)
    print(f"Inputs: {'; '.join(BATCH_INPUT_NAMES)}. Seed {DEMONSTRATION_SEED}.\n")
    if verbose:
        print(
            *(f"Epoch {epoch}: loss {loss:.7g}" for epoch, loss in enumerate(fit.loss, 1)),
            "",
            sep="\n",
        )
    print(f"{fit}\nError rate: {fit.error_rate:g}\n\n         predicted -1  predicted +1")
    for label, (negative_count, positive_count) in zip(
        ("-1", "+1"), fit.confusion_matrix, strict=True
    ):
        print(f"true {label}{negative_count:14}{positive_count:14}")
    return replace(fit, _layout=replace(fit._layout, input_names=BATCH_INPUT_NAMES))


# The keys are those of `_textbook.VARIANT_TITLES`.
VARIANT_DEMONSTRATIONS: dict[str, Callable[[bool], ThresholdPerceptron | BatchResult]] = {
    "threshold-or": demonstrate_threshold_rule,
    "batch-iris": demonstrate_batch_rule,
}
