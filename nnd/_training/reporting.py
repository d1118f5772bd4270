"""Output during training: R's verbose lines on stdout, and the progress line on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from math import inf
from time import monotonic

from .._history import Replay, TrainingRun, UpdateHistory
from .._numerics.weights import Weights
from .._utils.arrays import CHUNK_SIZE
from .._utils.formatting import format_count, format_r_double
from .._utils.installation import format_install_command

PROGRESS_DELAY_SECONDS = 2.0  # before the progress line appears by default
PROGRESS_INTERVAL_SECONDS = 0.25
STDERR_ERRORS = AttributeError, ValueError, OSError  # stderr is None, closed, or a broken pipe

type NumberFormatter = Callable[[float], str]


def _format_verbose_state(
    weights: Weights, correct_count: int, Q: int, formatter: NumberFormatter
) -> str:
    """Return the text of a verbose line that follows the sample number.

    The text reports that `correct_count` of `Q` samples are classified correctly, and lists
    `weights` in column-major order. `formatter` converts each weight to text.
    """
    W, b = (", ".join(map(formatter, part.ravel("F").tolist())) for part in (weights.W, weights.b))
    return f"{format_r_double(correct_count)} of {Q} classified correctly.  W = [{W}], b = [{b}]."


def iter_verbose_text(
    replay: Replay, first_step: int, last_step: int, formatter: NumberFormatter = format_r_double
) -> Iterator[str]:
    """Yield R's verbose lines for the steps `first_step` to `last_step` of `replay`, inclusive.

    Each yielded string contains a batch of lines. `formatter` converts each weight to text.
    """
    problem = replay.history.problem
    for steps, weights, correct_count in replay.iter_spans(first_step, last_step):
        state = _format_verbose_state(weights, correct_count, len(problem.p), formatter)
        batch_size = CHUNK_SIZE // len(state) + 1
        for start in range(0, len(steps), batch_size):
            yield "".join(
                [
                    # An integer needs five trailing zeros before scientific notation is shorter.
                    f"{k if k % 100_000 else format_r_double(k)}: "
                    f"via sample {problem.get_sample_index(k) + 1}: {state}\n"
                    for k in steps[start : start + batch_size]
                ]
            )


class VerboseReporter:
    """A reporter that prints R's verbose line for each step.

    The lines are printed in batches during training, or all after training if `is_deferred` is
    true.
    """

    def __init__(self, is_deferred: bool) -> None:
        self._is_deferred = is_deferred
        self._replay: Replay | None = None
        self._last_printed_step = 0

    def report_progress(self, history: UpdateHistory, k: int) -> None:
        """Print the new lines of `history`, unless they are deferred. `k` is unused."""
        # The steps after the latest update have lines only if the run has not converged there.
        if not self._is_deferred:
            self._print_steps(history, history.get_last_update())

    def report_end(self, run: TrainingRun) -> None:
        """Print the remaining lines of `run`."""
        self._print_steps(run, run.iterations)

    def _print_steps(self, history: UpdateHistory, last_step: int) -> None:
        """Print the lines of `history` up to `last_step` that are not yet printed."""
        self._replay = self._replay or Replay(history)
        if last_step > self._last_printed_step:
            for text in iter_verbose_text(self._replay, self._last_printed_step + 1, last_step):
                print(text, end="")
            print(end="", flush=True)
            self._last_printed_step = last_step


class ProgressReporter:
    """A reporter that updates a progress line on stderr.

    If `is_requested` is true, the line appears immediately. Otherwise it appears after
    `PROGRESS_DELAY_SECONDS`, and only if stderr is a terminal or a notebook.
    """

    def __init__(self, is_requested: bool) -> None:
        self._is_requested = is_requested
        self._hint_time = monotonic() + PROGRESS_DELAY_SECONDS  # when to suggest numba
        self._refresh_time = 0 if is_requested else self._hint_time
        self._line_width = 0
        self._last_counted_step = self._update_count = 0

    def report_progress(self, history: UpdateHistory, k: int) -> None:
        """Show that `history` has reached step `k`, if the line is due for a refresh."""
        if monotonic() >= self._refresh_time and (self._is_requested or _is_stderr_interactive()):
            self._update_count += len(history.get_update_steps(self._last_counted_step, k))
            self._last_counted_step, self._refresh_time = k, monotonic() + PROGRESS_INTERVAL_SECONDS
            if monotonic() >= self._hint_time and not find_spec("numba"):
                self._hint_time = inf  # print the hint only once
                command = format_install_command("numba")
                self._write_line(f"nnd's extra `fast` would speed this up: {command}", "\n")
            updates = format_count(self._update_count, "update")
            pass_number = history.problem.get_pass_number(k)
            self._write_line(f"Step {k:,}, pass {pass_number:,}: {updates} so far")

    def report_end(self, run: TrainingRun) -> None:
        """Replace the progress line, if one was shown, by the status of `run`."""
        if self._line_width:
            status = "Stopped" if run.stop_reason else "Converged"
            self._write_line(f"{status} at step {run.iterations:,}", "\n")

    def _write_line(self, line: str, end: str = "") -> None:
        """Overwrite the current line of stderr with `line`, followed by `end`."""
        with suppress(*STDERR_ERRORS):
            sys.stderr.write("\r" + line.ljust(self._line_width) + end)
            sys.stderr.flush()
        self._line_width = len(line)


type Reporter = VerboseReporter | ProgressReporter


def create_reporters(
    verbose: bool, progress: bool | None, is_deferred: bool = False
) -> list[Reporter]:
    """Return the reporters for `perceptron`'s options `verbose` and `progress`.

    If `is_deferred`, the verbose lines are printed only after training.
    """
    reporters: list[Reporter] = [VerboseReporter(is_deferred)] if verbose else []
    if progress or (progress is None and not verbose):  # verbose lines already show progress
        reporters.append(ProgressReporter(is_requested=bool(progress)))
    return reporters


def _is_stderr_interactive() -> bool:
    """Return whether stderr is a notebook or a terminal."""
    try:
        return type(sys.stderr).__module__.startswith("ipykernel") or sys.stderr.isatty()
    except STDERR_ERRORS:
        return False
