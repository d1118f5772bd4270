"""The cases recorded from R, and the logic-gate problems that many tests use."""

import json
import os
import warnings
from pathlib import Path

import nnd

ROOT = Path(__file__).parent.parent
REFERENCE_DIRECTORY = ROOT / "reference_outputs"
CASE_FILE_STEMS = ["textbook", "edge_cases", "iris", "ties", "sweep"]
CASES = {
    case["name"]: case
    for name in CASE_FILE_STEMS
    for case in map(json.loads, (REFERENCE_DIRECTORY / f"{name}.jsonl").read_text().splitlines())
}
GATE = [[0, 0], [0, 1], [1, 0], [1, 1]]
AND, OR, XOR = [0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 1, 0]


def call_without_warning(function, *args, **options):
    """Call `function` with `args` and `options`, and return its result.

    Any ConvergenceWarning is suppressed.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nnd.ConvergenceWarning)
        return function(*args, **options)


def train_recorded_case(name, **overrides):
    """Return the result of the recorded case `name`, with `overrides` replacing its arguments."""
    arguments = {key: CASES[name][key] for key in ("p", "t", "W_0", "b_0", "max_iter")}
    return call_without_warning(nnd.perceptron, **arguments | overrides)


def read_trace(name):
    """Return R's verbose output for the recorded case `name`."""
    return (REFERENCE_DIRECTORY / "traces" / f"{name}.txt").read_text()


def build_python_path(first_entry=ROOT):
    """Return a PYTHONPATH value for a subprocess, with the directory `first_entry` first.

    The current PYTHONPATH follows, because numpy may be importable only through it.
    """
    return os.pathsep.join(filter(None, [str(first_entry), os.environ.get("PYTHONPATH")]))
