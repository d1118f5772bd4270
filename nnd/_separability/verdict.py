"""`separability` and its result classes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from .._network import Network
from .._numerics.activation import infer_transfer
from .._numerics.display_precision import find_display_precision
from .._pickles import register_stored_class
from .._utils.arrays import ArrayLike, BoolArray, FloatArray
from .._utils.formatting import ROUND_TRIP_DIGITS, format_matrix
from .._utils.installation import format_install_command
from .._validation import scalars
from .._validation.samples import validate_training_data
from .certificate_formatting import format_certificate

# These modules import SciPy, which is optional.
lazy from .boundary import compute_functional_margin
lazy from .search import FeasibleSolution, solve_feasibility

UPDATE_BOUND_SAFETY_FACTOR = 1 + 1e-12  # rounding must not put the bound below an attained count
MAX_CERTIFICATE_COEFFICIENT = Fraction(np.finfo(float).max)


@register_stored_class
@dataclass(frozen=True)
class Verdict:
    """The separability result for one neuron. It is truthy if the problem is separable.

    Attributes
    ----------
    network : Network or None
        One neuron that classifies every sample correctly, checked by a forward pass.
    margin : float or None
        The distance from its boundary to the nearest sample, in the inputs' units. It is infinite
        for a single class, and 0 if `bias` is False and a sample must lie on the boundary. With a
        margin of 0, training may not converge.
    widest : bool
        Whether `margin` is the maximum, to a relative tolerance of 1e-4. It is False if that
        could not be proved, as may happen below 1e-6 times the inputs' magnitude.
    bound : float or None
        The book's upper bound on the updates from zero initial weights, max‖z‖² ‖x*‖² / δ², for
        x* = [w; b] of `network`, z = [p; 1] and δ = min |x*·z|.
    conflict : tuple of int
        If not separable: the zero-based indices into `p` of a small inseparable subset.
    shares : tuple of float
        A coefficient for each of those samples, such that both classes have the same weighted sum
        of p. The coefficients of the negative class sum to 1. With a bias, the coefficients of the
        positive class also sum to 1.
    digits : int
        The significant digits printed for w and b: enough to reproduce the outputs of `network`.
    """

    # `| Any` replaces `| None`, so callers need no None check if they know the verdict.
    network: Network | Any = None
    margin: float | Any = None
    widest: bool = False
    bound: float | Any = None
    conflict: tuple[int, ...] = ()
    digits: int = ROUND_TRIP_DIGITS
    shares: tuple[float, ...] = ()
    _certificate_text: str = ""

    def __bool__(self) -> bool:
        return self.network is not None

    def __repr__(self) -> str:
        if self._certificate_text:
            return f"not separable: {self._certificate_text}"
        if self.network is None:
            sample_numbers = ", ".join(str(q + 1) for q in self.conflict)
            sample_set = f"{{{sample_numbers}}}"
            return f"not separable: no boundary fits the sample set {sample_set}, counting from 1"
        w, b = (
            format_matrix(self.network.W, self.digits),
            format_matrix(self.network.b, self.digits),
        )
        consequence = (
            f"bound on updates from zero: {self.bound:.6g}"
            if self.margin
            else "it needs samples on the boundary, with output 1, so training may not converge"
        )
        return f"separable by w = {w}, b = {b}, with margin {self.margin:.4g}; {consequence}"


@register_stored_class
@dataclass(frozen=True)
class Separability:
    """A `Verdict` for each neuron, in `neurons`. It is truthy only if all are separable."""

    neurons: tuple[Verdict, ...]

    def __bool__(self) -> bool:
        return all(self.neurons)

    def __repr__(self) -> str:
        return "\n".join(f"Neuron {i}: {verdict}" for i, verdict in enumerate(self.neurons, 1))


def separability(
    p: ArrayLike,
    t: ArrayLike,
    *,
    classes: str | Mapping[Any, ArrayLike] | None = None,
    bias: bool = True,
) -> Separability:
    """Return, for each neuron, whether its two classes in `t` are linearly separable in `p`.

    Requires SciPy. A separable verdict includes a network that the forward pass has verified. An
    inseparable verdict includes samples that are proved inseparable, to within the rounding of
    their inputs: each may be perturbed by less than half a ULP, so collinear decimals count as
    collinear. An integer up to 2^53 is perturbed by at most 2^-13, and not at all in a subset of
    up to 70 samples that has only such integers.

    Parameters
    ----------
    p, t, classes
        As for `perceptron`. The targets may be 0/1 or -1/+1.
    bias : bool
        If False, boundaries must pass through the origin. A sample on a boundary has the output 1.

    Raises
    ------
    ArithmeticError
        If neither result can be proved, because the margin is within float64's rounding error.

    Examples
    --------
    >>> gate = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> separability(gate, [0, 0, 0, 1])
    Neuron 1: separable by w = [2, 2], b = -3, with margin 0.3536; bound on updates from zero: 51
    >>> separability(gate, [0, 1, 1, 0]).neurons[0]
    not separable: the classes share the point [0.5, 0.5] = 0.5 p1 + 0.5 p4 = 0.5 p2 + 0.5 p3
    """
    bias = scalars.validate_bool("bias", bias, "False fixes b at zero.", allow_integers=False)
    inputs, targets, layout = validate_training_data(p, t, None, classes)
    if find_spec("scipy") is None:
        raise ImportError(
            "separability requires the package scipy (the extra nnd-perceptron[separability]), "
            f"which is not installed. Install it with: {format_install_command('scipy')}"
        )
    # The search verifies a boundary in floating point, so the network must use that arithmetic.
    transfer, columns = infer_transfer(targets), layout.expected_columns
    build_network = partial(Network, transfer=transfer, columns=columns, exact=False)
    with np.errstate(all="ignore"):  # a candidate that overflows fails the forward pass
        verdicts = [
            _compute_verdict(inputs, is_positive, bias, build_network)
            for is_positive in targets.T == 1
        ]
    return Separability(tuple(verdicts))


def _compute_verdict(
    p: FloatArray,
    is_positive: BoolArray,
    bias: bool,
    build_network: Callable[[FloatArray, float], Network],
) -> Verdict:
    """Return the `Verdict` for one neuron, whose target is 1 on the rows `p[is_positive]`.

    If `bias` is false, b is 0. `build_network(w, b)` creates the network of a separable verdict.
    """
    solution = solve_feasibility(p, is_positive, bias)
    if not isinstance(solution, FeasibleSolution):
        rows = sorted(solution)
        negative_sum = sum(solution[q] for q in rows if not is_positive[q])
        fractions = [Fraction(solution[q], negative_sum) for q in rows]
        shares = np.array([min(value, MAX_CERTIFICATE_COEFFICIENT) for value in fractions], float)
        text = format_certificate(p[rows], is_positive[rows], bias, shares, rows)
        return Verdict(conflict=tuple(rows), shares=tuple(shares.tolist()), _certificate_text=text)

    w, b = solution.boundary
    delta, delta_lower_bound = compute_functional_margin(solution.boundary, p, is_positive)
    w_norm = np.hypot.reduce(w, initial=0)
    network = build_network(w, b)
    return Verdict(
        network,
        margin=float(delta / w_norm) if delta else 0.0,
        widest=bool(delta_lower_bound / w_norm >= solution.margin_upper_bound * (1 - 1e-4)),
        bound=_compute_update_bound(p, bias, np.hypot(w_norm, b), delta),
        digits=find_display_precision(network._weights, p),
    )


def _compute_update_bound(p: FloatArray, bias: bool, x_norm: float, delta: float) -> float:
    """Return the book's upper bound on the number of updates, max‖z‖² ‖x‖² / δ².

    z is [p; `bias`] for each row of `p`, `x_norm` is the norm ‖x‖ of the separating weights [w; b],
    and `delta` is their functional margin δ. The book's proof requires δ > 0, so the bound is
    infinite if a sample is on the boundary.
    """
    z_norm = np.sqrt(np.einsum("ij,ij->i", p, p).max() + bias)
    if not 1e-150 < z_norm < 1e150:  # the squares may have overflowed or underflowed
        z_norm = np.hypot(np.hypot.reduce(p, axis=1, initial=0).max(), bias)
    return float((z_norm * (x_norm / delta)) ** 2 * UPDATE_BOUND_SAFETY_FACTOR) if delta else np.inf
