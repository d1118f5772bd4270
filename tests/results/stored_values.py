"""The values in the pickle directories. Each release wrote its directory by running this file:

python -m tests.results.stored_values
"""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd

import nnd

from ..cases import (
    AND,
    GATE,
    OR,
    REFERENCE_DIRECTORY,
    XOR,
    call_without_warning,
    train_recorded_case,
)


def parse_version(version):
    """Return `version` as a tuple that compares numerically, such as (0, 10, 0) for "0.10.0"."""
    return tuple(map(int, version.split(".")))


VERSION = parse_version(nnd.__version__)
GATE_DATAFRAME = pd.DataFrame(GATE, columns=["x", "y"])
VERBOSE_LINE = "1: via sample 1: 5 of 8 classified correctly.  W = [0, -1, -1, 0], b = [0, 0]."
# Releases before 0.4.0 have no `exact` argument and always use floating point.
FLOATING_POINT_OPTIONS = {"exact": False} if VERSION >= (0, 4) else {}
STOPPED_RUN_OPTIONS = {"W_0": [1, 2], "transfer": "hardlims", "learning_rate": 0.1, "bias": False}
STOPPED_RUN_OPTIONS |= FLOATING_POINT_OPTIONS
# Each key is the stem of a pickle file, and each value creates the object in that file.
FACTORIES = {
    "result": lambda: train_recorded_case("P4.5"),
    "repeat": lambda: nnd.perceptron(GATE_DATAFRAME, XOR),
    "stopped": lambda: nnd.perceptron(
        np.reshape(GATE, (4, 2, 1)), [-1, -1, -1, 1], max_iter=7, **STOPPED_RUN_OPTIONS
    ),
    "network": lambda: nnd.Network(
        [[1, 1], [-1, 1]], [-2, 0], "hardlims", **FLOATING_POINT_OPTIONS
    ),
    "threshold": lambda: nnd.ThresholdPerceptron(0.5, w_0=[0, 0, 0]).train(GATE_DATAFRAME, OR),
    "batch": lambda: nnd.batch_perceptron(GATE_DATAFRAME, [-1, 1, 1, 1], w_0=[0, 0], b_0=0),
    "separability": lambda: nnd.separability(GATE, [[0, 0], [0, 1], [0, 1], [1, 0]]),
    "comparison": lambda: nnd.compare(train_recorded_case("P4.5"), VERBOSE_LINE),
}


def _collect_result_objects(ans):
    """Return a dict of the result `ans` and the picklable objects derived from it.

    These are its full and truncated tables, its steps, a slice of its steps, its first step and its
    bound `predict` method.
    """
    parts = {"ans": ans, "table": ans.table(), "steps": ans.steps, "some": ans.steps[::-2]}
    return parts | {"step": ans.steps[0], "predict": ans.predict, "short": ans.table(max_rows=2)}


def _load_portable_case():
    """Return a recorded case whose `file` is a string instead of a Path."""
    case = nnd.load_cases(REFERENCE_DIRECTORY / "batch_rule.jsonl")[0]
    case.file = case.file.name  # a pickled Path loads only on the same operating system
    return case


FACTORIES |= {
    "parts": lambda: _collect_result_objects(train_recorded_case("P4.5")),
    "tie": lambda: nnd.perceptron(
        [[1, 1]], [[[1], [1]]], W_0=[[1, -1], [0.1, 0.7]], b_0=[0, -0.8]
    ).table(),
    "alone": lambda: (train_recorded_case("P4.4").steps, nnd.separability(GATE, OR).neurons[0]),
    "others": lambda: (nnd.examples.load("AND"), nnd.ConvergenceWarning("text"), nnd.hardlim),
}
if VERSION >= (0, 2):
    FACTORIES["labels"] = lambda: nnd.perceptron(
        GATE_DATAFRAME, list("abbc"), classes="auto", max_passes=3
    )
    FACTORIES["case"] = _load_portable_case
if VERSION >= (0, 4):
    FACTORIES["weight_labels"] = lambda: nnd.Network(GATE_DATAFRAME[1:2], -0.5, exact=False)
    FACTORIES["exact"] = lambda: (
        _collect_result_objects(nnd.perceptron(GATE, AND, learning_rate=0.1)),
        nnd.Network([0.1, 0.7], -0.8, exact=True),
    )


def _collect_sign_function_objects():
    """Return `(result_objects, network, evaluation)` for a run with the sign function.

    The run has `transfer="hardlims"`, `output_at_zero=0`, `update="target"` and `bias="fixed"`.
    `result_objects` is the dict from `_collect_result_objects`, `network` is the result of
    `to_network`, and `evaluation` is the result of `evaluate` on the training samples.
    """
    t = pd.DataFrame({"and": AND, "or": OR}) * 2 - 1
    options = {"transfer": "hardlims", "output_at_zero": 0, "update": "target", "bias": "fixed"}
    ans = nnd.perceptron(GATE_DATAFRAME, t, b_0=-1, learning_rate=0.25, **options)
    return _collect_result_objects(ans), ans.to_network(), ans.evaluate(GATE, t)


if VERSION >= (0, 5):
    FACTORIES["conventions"] = _collect_sign_function_objects


def _collect_cycle_objects():
    """Return a run on labels that cycles under a limit, its table by epoch and its evaluation."""
    labels = list("abba")
    ans = nnd.perceptron(GATE_DATAFRAME, labels, classes="auto", bias="fixed", max_passes=4)
    return ans, ans.table(by_epoch=True), ans.evaluate(GATE, labels)


if VERSION >= (0, 6):
    FACTORIES["cycle"] = _collect_cycle_objects


def collect_public_names():
    """Return `(values, iris)`, which are pickled by module path.

    `values` maps each public name of `nnd` and `nnd.examples` to its function or class, and `iris`
    is the result of `nnd.examples.iris()`.
    """
    modules = nnd, nnd.examples
    values = {name: getattr(module, name) for module in modules for name in module.__all__}
    del values["examples"]
    return values, nnd.examples.iris()


def get_pickle_directory(version):
    """Return the directory of the pickles that release `version` wrote."""
    return Path(__file__).with_name(f"pickles_{version.replace('.', '_')}")


if __name__ == "__main__":
    get_pickle_directory(nnd.__version__).mkdir(exist_ok=True)
    for name, factory in (FACTORIES | {"public_names": collect_public_names}).items():
        if not (pickle_path := get_pickle_directory(nnd.__version__) / f"{name}.pickle").exists():
            pickle_path.write_bytes(pickle.dumps(call_without_warning(factory), 4))
