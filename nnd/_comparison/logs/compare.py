"""Find the first step at which R's saved output differs from a result."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from ..._result import PerceptronResult, get_training_run
from ..._validation import scalars
from .diagnosis import diagnose_mismatch
from .matching import compare_run
from .result import Comparison
from .verbose_parser import parse_log


def compare(ans: PerceptronResult, log: str | PathLike[str], *, digits: int = 7) -> Comparison:
    """Return the comparison of the result `ans` with `log`, which is output saved from R.

    Parameters
    ----------
    ans : PerceptronResult
        The result of `perceptron` to compare.
    log : str or path object
        R's output as a string, or the `pathlib.Path` of a file that contains it. The output may
        contain verbose lines, a `dput` of R's result, or the printed `$W` and `$b`, all of which
        must match `ans`. Other output, such as that of `str(ans)`, `t(ans$W)` or `ans[[1]]`, is
        ignored. Every verbose line is compared, even past the step at which nnd stopped a run that
        had not converged.
    digits : int
        R's `digits` option when a matrix was printed.

    Raises
    ------
    ValueError
        If `log` contains nothing to compare, only one of W and b, several runs or malformed
        output, or would require training past step 10,000,000.

    Examples
    --------
    >>> from nnd import perceptron
    >>> line = "1: via sample 1: 1 of 1 classified correctly.  W = [-3, 2], b = [-1]."
    >>> compare(perceptron([[3, -2]], [0]), line)
    Match: steps 1 to 1, the whole run.
    """
    run = get_training_run(ans, "compare")
    digits = scalars.validate_integer("digits", digits, 1, 22)
    if isinstance(log, PathLike):
        parsed_log = parse_log(Path(log).read_text(encoding="utf-8-sig", errors="replace"), hint="")
    elif isinstance(log, str):
        hint = " To read a file, pass a pathlib.Path; a str is the text itself."
        parsed_log = parse_log(log, hint)
    else:
        raise TypeError(f"log must be a str or a pathlib.Path; got {type(log).__name__}.")

    comparison = compare_run(run, parsed_log, digits)
    if comparison:
        return comparison
    return replace(comparison, cause=diagnose_mismatch(comparison, run, parsed_log, digits))


def assert_same_as_r(
    ans: PerceptronResult, log: str | PathLike[str], *, digits: int = 7, partial: bool = False
) -> None:
    """Raise AssertionError unless the result `ans` matches `log`, which is output saved from R.

    Parameters
    ----------
    ans, log, digits
        As for `compare`.
    partial : bool
        Accept a log that lacks its first or last steps.

    Raises
    ------
    AssertionError
        With the full report, if `ans` differs from `log`, or if `log` is incomplete.
    ValueError
        As for `compare`.

    Examples
    --------
    >>> from nnd import perceptron
    >>> line = "1: via sample 1: 1 of 1 classified correctly.  W = [-3, 2], b = [-1]."
    >>> assert_same_as_r(perceptron([[3, -2]], [0]), line)
    """
    __tracebackhide__ = True  # pytest omits this frame from tracebacks
    partial = scalars.validate_bool("partial", partial)
    comparison = compare(ans, log, digits=digits)
    if not comparison:
        raise AssertionError(str(comparison))
    if not (comparison.complete or partial):
        raise AssertionError(
            f"log must contain R's complete run; got {comparison.compared}.\n"
            "The steps in log match ans. Save all of R's output, or pass partial=True."
        )
