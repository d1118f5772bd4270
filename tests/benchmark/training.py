"""Benchmarks of `perceptron` on both backends, compared with scikit-learn and R."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.linear_model import Perceptron

import nnd
from nnd._training import backend_selection

from .data import generate_classes, generate_separable_data, load_iris_sepals
from .measuring import (
    format_duration,
    format_ratio,
    measure_min_time,
    measure_min_times,
    measure_peak_bytes,
    print_header,
    print_row,
)


def bind_numba_backend(function):
    """Return a wrapper that calls `function` on the numba backend. Other calls use numpy."""

    def call_with_numba():
        """Return `function()`, called with a JIT threshold of zero."""
        # This read raises AttributeError if the constant is renamed. patch.object would too, but
        # its overhead would distort the shortest timings.
        original_threshold = backend_selection.JIT_THRESHOLD_SECONDS
        backend_selection.JIT_THRESHOLD_SECONDS = 0
        try:
            return function()
        finally:
            backend_selection.JIT_THRESHOLD_SECONDS = original_threshold

    return call_with_numba


def compare_timings(name, p, t, **options):
    """Print a row `name` that compares both backends with scikit-learn on `p` and `t`.

    `options` are passed to `perceptron`.
    """

    def train_sklearn():
        """Fit one scikit-learn Perceptron for each neuron, for as many passes as nnd took."""
        for neuron_targets in t.reshape(len(p), -1).T:
            Perceptron(shuffle=False, tol=None, max_iter=pass_count).fit(p, neuron_targets)

    train_nnd = partial(nnd.perceptron, p, t, **options)
    ans = bind_numba_backend(train_nnd)()
    pass_count = ans.passes
    numba_seconds, numpy_seconds, sklearn_seconds = measure_min_times(
        bind_numba_backend(train_nnd), train_nnd, train_sklearn
    )
    memory_ratio = measure_peak_bytes(bind_numba_backend(train_nnd)) / 8 / (np.size(p) + t.size)
    cells = (
        format_duration(sklearn_seconds),
        format_ratio(sklearn_seconds, numba_seconds),
        format_ratio(sklearn_seconds, numpy_seconds),
    )
    print_row(
        name,
        f"{pass_count:,}",
        f"{ans.updates:,}",
        *cells,
        f"{memory_ratio:.1f}×" if np.size(p) > 1e5 else "",
    )


def benchmark_training():
    """Print the training speed of both backends relative to scikit-learn."""
    print_header(
        "Problem", "Passes", "Updates", "scikit-learn", "With `fast`", "numpy alone", "Memory"
    )
    p45_example, digits = nnd.examples.load("P4.5"), load_digits()
    p, t = np.array(p45_example.p), np.array(p45_example.t)
    for name, exact in ("P4.5", None), ("P4.5, exact", True):
        compare_timings(name, p, t, W_0=p45_example.W_0, b_0=p45_example.b_0, exact=exact)
    compare_timings("Iris sepals", *load_iris_sepals())
    compare_timings("Digits, 10 neurons", digits.data, np.eye(10)[digits.target], max_passes=100)
    compare_timings("Breast cancer", *load_breast_cancer(return_X_y=True), max_passes=1000)
    for Q, R in (20_000, 20), (15_000, 25), (10_000, 200):
        for pass_count in 10, 100:
            compare_timings(
                f"{Q:,} × {R}, 10% flipped",
                *generate_separable_data(Q, R, 0, 0.1),
                max_passes=pass_count,
            )
    for Q, R, margins in (
        (120_000, 80, [0.05, 0.1, 0.3]),
        (20_000, 784, [0.05, 0.1, 0.3]),
        (1_000_000, 10, [0.01, 0.05, 0.3]),
    ):
        for margin in margins:
            compare_timings(f"{Q:,} × {R}, margin {margin}", *generate_separable_data(Q, R, margin))
    p, t = generate_separable_data(100_000, 20, 0.1)
    compare_timings("100,000 × 20, margin 0.1, from nested lists", p.tolist(), t)
    compare_timings(
        "100,000 × 100, no margin", *generate_separable_data(100_000, 100, 0), max_passes=10
    )


def benchmark_classes():
    """Print the speed of training on labels, relative to scikit-learn's best `n_jobs`."""
    print_header("Problem", "Passes", "scikit-learn", "Its `n_jobs`", "With `fast`", "numpy alone")
    digits, letters = load_digits(return_X_y=True), generate_classes(20_000, 16, 26, 0.5)
    images = generate_classes(20_000, 784, 10, 0.12)
    sign_rule = {"transfer": "hardlims", "output_at_zero": 0, "update": "target"}
    for name, (p, labels), pass_count, options in (
        ("Digits, 10 classes", digits, 20, {}),
        ("20,000 × 784, 10 classes", images, 10, {}),
        ("The same", images, 3, {}),
        ("The same, by scikit-learn's rule", images, 10, sign_rule),
        ("20,000 × 16, 26 classes", letters, 10, {}),
        ("The same, by scikit-learn's rule", letters, 10, sign_rule),
        ("The same, with `output_at_zero=0`", letters, 10, {"output_at_zero": 0}),
        ("The same, with a fixed bias", letters, 10, {"bias": "fixed", "b_0": -1}),
        ("The same, from nested lists", (letters[0].tolist(), letters[1].tolist()), 10, {}),
        ("The same, from column vectors", (list(letters[0][..., None]), letters[1]), 10, {}),
        ("100,000 × 20, 3 classes", generate_classes(100_000, 20, 3, 0.5), 5, {}),
        ("20,000 × 50, 100 classes", generate_classes(20_000, 50, 100, 0.5), 5, {}),
    ):

        def train_sklearn(n_jobs, p=p, labels=labels, pass_count=pass_count):
            """Fit scikit-learn on `n_jobs` threads. It needs column vectors stacked first."""
            rows = np.array(p)[..., 0] if np.ndim(p[0]) == 2 else p
            Perceptron(shuffle=False, tol=None, max_iter=pass_count, n_jobs=n_jobs).fit(
                rows, labels
            )

        train_nnd = partial(
            nnd.perceptron, p, labels, classes="auto", max_passes=pass_count, **options
        )
        numba_seconds, *peer_timings = measure_min_times(
            bind_numba_backend(train_nnd),
            partial(train_sklearn, 1),
            partial(train_sklearn, -1),
            min_rounds=5,
        )
        peer_seconds, n_jobs = min(zip(peer_timings, ("1", "-1"), strict=True))
        ratios = (
            format_ratio(peer_seconds, seconds)
            for seconds in (numba_seconds, measure_min_time(train_nnd))
        )
        print_row(name, str(pass_count), format_duration(peer_seconds), n_jobs, *ratios)


def benchmark_label_types():
    """Print the training time for each container and dtype of targets."""
    print_header(
        "1,000,000 × 10, targets as",
        "numpy alone",
        "With `fast`",
        "With `fast`, against an array of 0 and 1",
    )
    p, t = generate_separable_data(1_000_000, 10, 0.05)
    text_labels = np.array(["negative", "positive"])[t]
    train_on_binary_targets = bind_numba_backend(partial(nnd.perceptron, p, t))
    for name, targets, classes in (
        ("An array of 0 and 1", t, None),
        ("A list of 0 and 1", t.tolist(), None),
        ("Integer labels", t + 1, "auto"),
        ("An array of text", text_labels, "auto"),
        ("A list of text", text_labels.tolist(), "auto"),
        ("A pandas column of text", pd.Series(text_labels), "auto"),
        ("A pandas column of categories", pd.Series(text_labels, dtype="category"), "auto"),
    ):
        train_on_targets = partial(nnd.perceptron, p, targets, classes=classes)
        numpy_seconds, numba_seconds, baseline_seconds = measure_min_times(
            train_on_targets, bind_numba_backend(train_on_targets), train_on_binary_targets
        )
        print_row(
            name,
            format_duration(numpy_seconds),
            format_duration(numba_seconds),
            format_ratio(numba_seconds, baseline_seconds),
        )


def benchmark_default_limits():
    """Print the time that the default stopping criteria take to end a non-separable run."""
    print_header("No limit given", "With `fast`", "numpy alone")
    rng = np.random.default_rng(0)
    problems = {
        "100,000 × 20, 10% flipped": generate_separable_data(100_000, 20, 0, 0.1),
        "20 × 2, 10 neurons, random targets": (
            rng.normal(size=(20, 2)),
            rng.random((20, 10)) < 0.5,
        ),
    }
    for name, problem in problems.items():
        train_on_problem = partial(nnd.perceptron, *problem)
        print_row(
            name,
            *(
                format_duration(measure_min_time(function))
                for function in (bind_numba_backend(train_on_problem), train_on_problem)
            ),
        )


def benchmark_scaling():
    """Print the training time at 1 and 10 times the workload, and under CPU contention."""
    print_header("Problem", "Backend", "Baseline", "10× workload", "Baseline, with one core busy")
    noisy_data, separable_data = (
        generate_separable_data(20_000, 20, 0, 0.1),
        generate_separable_data(100_000, 100, 0.1),
    )
    workload_factories = {
        "XOR, 100,000 steps": lambda factor: partial(
            nnd.examples.load("XOR").solve, max_iter=factor * 1e5
        ),
        "10% flipped, 200,000 steps": lambda factor: partial(
            nnd.perceptron, *noisy_data, max_iter=factor * 2e5
        ),
        "100,000 × 100, 10 passes": lambda factor: partial(
            nnd.perceptron,
            *(np.concatenate([array] * factor) for array in separable_data),
            max_iter=factor * 1e6,
        ),
    }
    for name, make_workload in workload_factories.items():
        for backend_name, bind_backend in ("`fast`", bind_numba_backend), ("numpy", partial):
            timings = [
                measure_min_time(bind_backend(make_workload(1))),
                measure_min_time(bind_backend(make_workload(10))),
            ]
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
                try:
                    timings.append(measure_min_time(bind_backend(make_workload(1))))
                finally:
                    busy_process.kill()
            print_row(name, backend_name, *map(format_duration, timings))


def measure_r_time(definitions_path, verbose):
    """Return the seconds that R takes to train on the iris sepals, excluding its startup.

    `definitions_path` is the R file that defines `perceptron`, which receives `verbose`.
    """
    program = """
        source(commandArgs(TRUE)[1])
        p <- lapply(1:100, function(q) as.numeric(iris[q, 1:2]))
        t <- as.list(rep(1:0, each = 50))
        message(system.time(perceptron(p, t, commandArgs(TRUE)[2] == "True"))[["elapsed"]])
    """
    with tempfile.TemporaryDirectory() as script_directory:
        script_path = Path(script_directory, "time.R")
        script_path.write_text(program)
        command = ["Rscript", script_path, definitions_path, str(verbose)]
        return float(subprocess.run(command, capture_output=True, check=True).stderr.split()[-1])


def benchmark_against_r(definitions_path):
    """Print the training time of nnd and of the R function in `definitions_path`, if given."""
    print_header("Iris sepals", "nnd", "Compared with", "Its time", "Ratio")
    p, t = load_iris_sepals()
    for verbose in (False, True) if definitions_path else ():
        nnd_seconds = measure_min_time(lambda verbose=verbose: nnd.perceptron(p, t, verbose))
        r_seconds = measure_r_time(definitions_path, verbose)
        print_row(
            f"`verbose={verbose}`",
            format_duration(nnd_seconds),
            "R",
            format_duration(r_seconds),
            format_ratio(r_seconds, nnd_seconds),
        )
