"""`PerceptronResult`, the return type of `perceptron`."""

import reprlib
from dataclasses import replace

import numpy as np

from .._exact.rationalization import find_problem_denominator, is_small_problem
from .._exact.replay import ExactReplay
from .._exact.weight_pair import WeightPair
from .._history import TrainingRun
from .._model import ModelSnapshot
from .._network import Network
from .._numerics.display_precision import find_display_precision
from .._pickles import register_stored_class
from .._tables.table import Table
from .._utils.arrays import FloatArray, make_read_only_view
from .._utils.formatting import format_count, format_matrix
from .._validation import DataLayout, scalars
from .message import format_hints, format_status
from .steps import Steps
from .training_table import build_training_table

# float64 represents a small fraction exactly if its denominator divides this value, as for 3 or
# 0.25.
MAX_BINARY_DENOMINATOR = 2**10
MAX_LISTED_CLASSES = 6


@register_stored_class
class PerceptronResult(Network):
    """A trained network, and the record of its training. Immutable and picklable.

    `W`, `b`, `p` and `t` are the four fields of R's result. `predict` and `net_input` return each
    sample's values in the shape of one target in `t`.

    Examples
    --------
    >>> from nnd import perceptron
    >>> ans = perceptron([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> ans
    PerceptronResult: 4 samples, 2 inputs, 1 neuron
    Converged at step 18, after 11 updates.
    W = [2, 1]
    b = -3
    >>> ans.predict(ans.p)
    array([0., 0., 0., 1.])
    """

    def __init__(self, run: TrainingRun, layout: DataLayout) -> None:
        self._run, self._layout = run, layout
        self._weights = run.weights
        self._activation = run.problem.options.activation

    @property
    def p(self) -> FloatArray:
        """The training inputs, with each sample in the shape that was passed to `perceptron`."""
        return make_read_only_view(self._run.problem.p.reshape(-1, *self._layout.p))

    @property
    def t(self) -> FloatArray:
        """The training targets, with each target in the shape that was passed to `perceptron`.

        Class labels are replaced by their target vectors.
        """
        return make_read_only_view(self._run.problem.t.reshape(-1, *self._layout.t))

    @property
    def converged(self) -> bool:
        """Whether the final weights classify every sample correctly."""
        return not self._run.stop_reason

    @property
    def iterations(self) -> int:
        """The number of steps taken, which is the number of lines that R prints."""
        return self._run.iterations

    @property
    def passes(self) -> int:
        """The number of passes (epochs) started."""
        return self._run.problem.get_pass_number(self.iterations)

    @property
    def updates(self) -> int:
        """The number of steps with a nonzero error."""
        return len(self._run.update_steps)

    @property
    def updates_per_pass(self) -> list[int]:
        """The number of updates in each pass started."""
        passes = self._run.problem.get_pass_number(self._run.update_steps)
        return np.bincount(passes - 1, minlength=self.passes).tolist()

    @property
    def message(self) -> str:
        """The reason that training ended, followed by hints if it did not converge."""
        status = format_status(self._run, self._layout.label_encoding)
        if self.converged:
            return status
        return f"{status} {format_hints(self._run, self._layout.label_encoding)}".rstrip()

    @property
    def steps(self) -> Steps:
        """The sequence of all training steps, recomputed on demand. `steps[0]` is step 1."""
        return Steps(self._run, range(1, self.iterations + 1))

    def table(
        self,
        *,
        by_epoch: bool = False,
        updates_only: bool = False,
        final_check: bool = False,
        max_rows: int | None = 40,
    ) -> Table:
        """Return a table of the training steps, with exact values where the problem allows them.

        It prints as text, renders as HTML in a notebook, and has `to_latex` and `to_markdown`.

        Parameters
        ----------
        by_epoch : bool
            Number the rows by epoch, and add the changes ΔW and Δb. A converged run continues to
            the end of the first epoch without an update.
        updates_only : bool
            Omit the steps without an update.
        final_check : bool
            Add a row for each sample under the final weights, unless the last epoch shows them.
        max_rows : int or None
            The maximum number of steps shown, and of rows in the final check. Excess rows are
            omitted from the middle. None shows all rows.

        Examples
        --------
        >>> from nnd import perceptron
        >>> perceptron([2, -1], [1, 0]).table()
         step  sample   p  n  a  t   e  new W  new b
        start                               0      0
            1       1   2  0  1  1   0      0      0
            2       2  -1  0  1  0  -1      1     -1
        """
        return build_training_table(
            self._run,
            by_epoch=scalars.validate_bool("by_epoch", by_epoch),
            updates_only=scalars.validate_bool("updates_only", updates_only),
            final_check=scalars.validate_bool("final_check", final_check),
            max_rows=scalars.validate_optional_integer("max_rows", max_rows, 2),
        )

    def to_network(self) -> Network:
        """Return the trained `Network` without the training data, so that its pickle is small.

        It keeps the arithmetic, the output at n = 0, the class labels, the column names and the
        layout of the outputs.

        Examples
        --------
        >>> from nnd import perceptron
        >>> perceptron([2, -1], [1, 0]).to_network()
        Network(W=[[1.0]], b=[-1.0], transfer='hardlim', exact=False)
        """
        network = Network.__new__(Network)
        network._weights, network._layout = self._weights, self._layout
        network._activation = self._activation
        return network

    def _pair_weights(self) -> WeightPair:
        return ExactReplay(self._run).compute_final_pair()

    def _get_snapshot(self) -> ModelSnapshot:
        samples = self._run.problem.p, self._run.problem.t
        return replace(super()._get_snapshot(), samples=samples, last_step=self.iterations)

    def __repr__(self) -> str:
        problem, (S, R) = self._run.problem, self.W.shape
        counts = {"sample": len(problem.p), "input": R, "neuron": S}
        sizes = ", ".join(format_count(count, noun) for noun, count in counts.items())
        lines = [
            f"PerceptronResult: {sizes}",
            format_status(self._run, self._layout.label_encoding),
        ]
        if self.classes:
            items = [": ".join(map(reprlib.repr, item)) for item in self.classes.items()]
            suffix = ", ..." if len(items) > MAX_LISTED_CLASSES else ""
            lines.append(f"classes = {{{', '.join(items[:MAX_LISTED_CLASSES])}{suffix}}}")
        W, b, _ = self._weights
        is_rounding_possible = False
        if self.exact or is_small_problem(problem):
            denominator = find_problem_denominator(problem)
            is_rounding_possible = denominator > 0 and MAX_BINARY_DENOMINATOR % denominator != 0
        if is_rounding_possible and self.exact:
            W, b = map(self._pair_weights().convert_for_display, (W, b))
            lines[0] += ", exact arithmetic"
        elif is_rounding_possible:
            lines += ExactReplay(self._run).describe_ties()
        digits = find_display_precision(self._weights, problem.p, problem.options.activation)
        lines += f"W = {format_matrix(W, digits)}", f"b = {format_matrix(b.T, digits)}"
        return "\n".join(lines)


def get_training_run(ans: object, caller_name: str) -> TrainingRun:
    """Return the `TrainingRun` of `ans`, or raise TypeError if `ans` is not a `PerceptronResult`.

    `caller_name` is the function or option that the error message names.
    """
    if not isinstance(ans, PerceptronResult):
        raise TypeError(
            f"For {caller_name}, ans must be a result of nnd.perceptron; got {type(ans).__name__}."
        )
    return ans._run
