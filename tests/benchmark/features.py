"""Benchmarks of plots, prediction, the other public functions and the command line."""

import contextlib
import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from mlxtend.plotting import plot_decision_regions
from sklearn.datasets import load_digits
from sklearn.linear_model import Perceptron

import nnd

from .data import generate_classes, generate_separable_data, generate_word_counts, load_iris_sepals
from .measuring import (
    format_duration,
    format_ratio,
    measure_min_time,
    measure_min_times,
    measure_peak_bytes,
    print_header,
    print_row,
)
from .training import bind_numba_backend


def print_measurement(name, function, baseline_name="", baseline=None):
    """Print a row `name` with the time and peak memory of `function`.

    If `baseline` is given, add its time relative to `function`, labelled `baseline_name`.
    """
    seconds, *baseline_seconds = (
        measure_min_times(function, baseline) if baseline else measure_min_times(function)
    )
    comparison = f"{format_ratio(baseline_seconds[0], seconds)} {baseline_name}" if baseline else ""
    print_row(
        name, format_duration(seconds), f"{measure_peak_bytes(function) / 1e6:.2f} MB", comparison
    )


def make_figure_saver(draw_plot, file_format="png"):
    """Return a function that calls `draw_plot` and saves its figure in `file_format` to memory."""

    def save_figure():
        """Draw, save and close the figure, and return the file size in bytes."""
        buffer = io.BytesIO()
        draw_plot().figure.savefig(buffer, format=file_format)
        pyplot.close("all")
        return buffer.tell()

    return save_figure


def save_animation(ans, output_directory):
    """Save the training animation of `ans` as a GIF in `output_directory`."""
    nnd.perceptron_animation(ans).save(Path(output_directory, "training.gif"))
    pyplot.close("all")


def benchmark_plots():
    """Print the time and peak memory of drawing and saving each type of plot."""
    print_header("Plot, drawn and saved", "nnd", "Peak memory", "Ratio")
    p45_result, iris_result = nnd.examples.load("P4.5").solve(), nnd.perceptron(*load_iris_sepals())
    labels = (p45_result.t @ [2, 1]).astype(int)
    classifier = Perceptron(shuffle=False).fit(p45_result.p, labels)
    save_mlxtend_plot = make_figure_saver(
        lambda: plot_decision_regions(np.array(p45_result.p), labels, classifier)
    )
    print_measurement(
        "`perceptron_plot`, P4.5",
        make_figure_saver(lambda: nnd.perceptron_plot(p45_result)),
        "mlxtend",
        save_mlxtend_plot,
    )
    large_result = nnd.perceptron(*generate_separable_data(100_000, 2, 0, 0.01), max_iter=2e5)
    for file_format in "png", "svg", "pdf":
        save_figure = make_figure_saver(lambda: nnd.perceptron_plot(large_result), file_format)
        print_measurement(
            f"`perceptron_plot`, 100,000 samples, {file_format} of {save_figure() // 1000} kB",
            save_figure,
        )
    for name, ans in ("P4.5", p45_result), ("iris", iris_result), ("100,000 samples", large_result):
        print_measurement(f"`steps_plot`, {name}", make_figure_saver(partial(nnd.steps_plot, ans)))
        print_measurement(
            f"`learning_curve`, {name}", make_figure_saver(partial(nnd.learning_curve, ans))
        )
        with tempfile.TemporaryDirectory() as output_directory:
            print_measurement(
                f"`perceptron_animation`, {name}", partial(save_animation, ans, output_directory)
            )
    batch_result = nnd.batch_perceptron([1, -1], [1, -1], rng=0)
    print_measurement(
        "`confusion_plot`", make_figure_saver(lambda: nnd.confusion_plot(batch_result))
    )


def capture_verbose_output(ans):
    """Return the verbose output of training again on the samples of `ans`."""
    with contextlib.redirect_stdout(io.StringIO()) as stdout:
        nnd.perceptron(ans.p, ans.t, True, max_iter=ans.iterations)
    return stdout.getvalue()


def benchmark_functions():
    """Print the time and peak memory of the public functions that have no table of their own."""
    print_header("Function", "nnd", "Peak memory", "Ratio")
    iris_result = nnd.perceptron(*load_iris_sepals())
    print_measurement("`steps[68000]`, iris", lambda: iris_result.steps[68_000])
    print_measurement("`steps.columns()`, iris", iris_result.steps.columns)
    print_measurement("`table()`, iris", lambda: str(iris_result.table()))
    print_measurement("`examples.load`", lambda: nnd.examples.load("P4.5"))
    print_measurement("`examples.iris`", nnd.examples.iris)
    long_result = nnd.perceptron(iris_result.p, np.append(iris_result.t[:-1], 1), max_iter=684_420)
    for ans in iris_result, long_result:
        print_measurement(
            f"`compare`, {ans.iterations:,} lines",
            partial(nnd.compare, ans, capture_verbose_output(ans)),
        )

    for Q in 100, 100_000, 1_000_000:
        p, t = generate_separable_data(Q, 20, 0.1)
        print_measurement(f"`separability`, {Q:,} × 20", partial(nnd.separability, p, t))
        noisy_data = generate_separable_data(Q, 20, 0.1, 0.1)
        print_measurement(
            f"`separability`, {Q:,} × 20, 10% flipped", partial(nnd.separability, *noisy_data)
        )

    for Q in 100, 100_000:
        p, t = generate_separable_data(Q, 20, 0.1)
        ans, classifier = nnd.perceptron(p, t), Perceptron(shuffle=False, tol=None, max_iter=100)
        classifier.fit(p, t)
        shape_text, baseline_name = f"{Q:,} × 20", "scikit-learn"
        baseline = partial(classifier.decision_function, p)
        print_measurement(
            f"`net_input`, {shape_text}", partial(ans.net_input, p), baseline_name, baseline
        )
        print_measurement(
            f"`hardlim` and `hardlims`, {shape_text}", lambda p=p: (nnd.hardlim(p), nnd.hardlims(p))
        )

        def train_threshold_perceptron(p=p, t=t):
            """Train a new ThresholdPerceptron on `p` and `t`."""
            nnd.ThresholdPerceptron(dim=20, rng=0).train(p, t)

        print_measurement(
            f"`ThresholdPerceptron`, {shape_text}",
            train_threshold_perceptron,
            baseline_name,
            partial(classifier.fit, p, t),
        )
        print_measurement(
            f"`batch_perceptron`, {shape_text}", partial(nnd.batch_perceptron, p, 2 * t - 1, rng=0)
        )


def benchmark_predict():
    """Print the time and peak memory of `predict`, `score` and `net_input`, and their ratios."""
    print_header("Call", "nnd", "Peak memory", "Ratio")
    problems = {"digits, 10 classes": load_digits(return_X_y=True)}
    for Q, R, class_count, dtype in (
        (100, 20, 3, "float64"),
        (5_000, 20, 2, "float64"),
        (25_000, 4, 3, "float64"),
        (100_000, 20, 5, "float64"),
        (100_000, 20, 5, "float32"),
        (20_000, 200, 26, "float64"),
        (3_000, 50, 40, "float64"),
        (20_000, 200, 60, "float64"),
        (10_000, 10, 100, "float64"),
        (20_000, 200, 100, "float64"),
        (20_000, 200, 100, "float32"),
        (60_000, 784, 10, "float64"),
        (60_000, 784, 10, "float32"),
        (60_000, 784, 10, "uint8"),
    ):
        p, labels = generate_classes(Q, R, class_count, 0.3)
        inputs = (20 * p + 128 if dtype == "uint8" else p).astype(dtype)
        problems[f"{Q:,} × {R} {dtype}, {class_count} classes"] = inputs, labels
    problems["60,000 × 784 data frame, 10 classes"] = pd.DataFrame(p), labels
    p, labels = generate_classes(100_000, 20, 5, 0.3)
    problems["100,000 × 20 nested lists, 5 classes"] = p.tolist(), labels
    problems["100,000 × 20, targets 0 and 1"] = generate_separable_data(100_000, 20, 0.1)
    problems["50,000 × 300 word counts, 20 classes"] = generate_word_counts(50_000, 300, 20)
    p, labels = generate_classes(8_000, 40, 80, 1.0)
    problems["8,000 × 40, 80 classes as text"] = p, np.char.add("class ", labels.astype(str))
    problems["1,000,000 × 10, 100 classes"] = generate_classes(1_000_000, 10, 100, 3.0)
    scored_names = "digits", "100,000 × 20 float64", "20,000 × 200 float64, 100", "8,000"
    for name, (p, labels) in problems.items():
        ans = nnd.perceptron(p, labels, classes="auto" if "classes" in name else None, max_passes=2)
        peer = Perceptron(shuffle=False, tol=None, max_iter=2).fit(p, labels)
        calls = {"predict": (partial(ans.predict, p), partial(peer.predict, p))}
        if name.startswith((*scored_names, "1,000,000")):
            calls["score"] = partial(ans.score, p, labels), partial(peer.score, p, labels)
        if name.startswith("1,000,000"):
            calls["evaluate"] = partial(ans.evaluate, p, labels), None
        if name.startswith(scored_names):
            calls["net_input"] = partial(ans.net_input, p), partial(peer.decision_function, p)
        for method, (function, baseline) in calls.items():
            print_measurement(f"`{method}`, {name}", function, "scikit-learn", baseline)


def benchmark_exact_arithmetic():
    """Print the time of calls in exact arithmetic, and of `table`, relative to their baselines."""
    print_header("Call", "Time", "Baseline", "Time over the baseline's")

    def print_comparison(name, function, baseline_name, baseline):
        """Print a row `name` that compares `function` with `baseline`, called `baseline_name`."""
        seconds, baseline_seconds = measure_min_times(function, baseline)
        print_row(
            name, format_duration(seconds), baseline_name, format_ratio(seconds, baseline_seconds)
        )

    rng = np.random.default_rng(0)
    p, pixels = rng.normal(size=(100_000, 2)), rng.integers(256, size=(6_000, 784))
    with_outlier = np.vstack([p[1:], [1e37, 0]])
    for name, method, W, inputs, ordinary_inputs in (
        ("100,000 × 2, one value of 1e37", "predict", [0.1, 0.7], with_outlier, p),
        ("100,000 × 2, an all-zero neuron", "predict", [0, 0], p, p),
        ("6,000 × 784 integers", "net_input", rng.integers(-999, 999, 784), pixels, pixels),
        ("100,000 × 2 measurements", "net_input", [0.1, 0.7], p, p),
    ):
        exact_call = partial(getattr(nnd.Network(W, 0), method), inputs)
        float_call = partial(
            getattr(nnd.Network(np.add(W, 0.5), 0, exact=False), method), ordinary_inputs
        )
        print_comparison(f"Exact `{method}`, {name}", exact_call, "Floating point", float_call)

    tied_inputs = np.column_stack([np.ones((20_000, 2)), rng.normal(size=(20_000, 48))])
    ratios = np.divide(*rng.integers(1, 10**5, (2, 100, 40_000)))
    for name, method, W, inputs in (
        ("20,000 ties beside 48 unused inputs", "predict", [0.1, 0.7] + [0] * 48, tied_inputs),
        ("100 × 4,000 unrelated ratios", "net_input", np.ones(4_000), ratios[:, :4_000]),
        ("100 × 40,000 unrelated ratios", "net_input", np.ones(40_000), ratios),
    ):
        exact_call, float_call = (
            partial(getattr(nnd.Network(W, -0.8, exact=exact), method), inputs)
            for exact in (True, False)
        )
        print_comparison(f"Exact `{method}`, {name}", exact_call, "Floating point", float_call)

    p, labels = generate_classes(60_000, 784, 10, 0.12)
    p = np.rint(20 * p + 128) / 255
    train = bind_numba_backend(partial(nnd.perceptron, p, labels, classes="auto", max_passes=10))
    print_comparison(
        "`table()`, 60,000 × 784, 10 classes, 10 passes", train().table, "Training", train
    )
    train_exactly = bind_numba_backend(
        partial(nnd.perceptron, p, labels, classes="auto", max_passes=10, exact=True)
    )
    print_comparison("Training on the same, `exact=True`", train_exactly, "Floating point", train)
    memory_ratio = format_ratio(measure_peak_bytes(train_exactly), p.nbytes)
    print(f"\nPeak memory of that exact run: {memory_ratio} that of p")


def benchmark_commands():
    """Print the time of each `python -m nnd` command."""
    print_header("Command", "Time")
    reference_directory = Path(__file__).parents[2] / "reference_outputs"
    with tempfile.TemporaryDirectory() as output_directory:
        for arguments in (
            ["list"],
            ["example", "P4.5"],
            ["example", "P4.5", "--plot", Path(output_directory, "p45.png")],
            ["example", "P4.5", "--animate", Path(output_directory, "p45.gif")],
            ["check", reference_directory / "textbook.jsonl"],
            ["check", reference_directory],
        ):
            run_command = partial(
                subprocess.check_output, [sys.executable, "-m", "nnd", *arguments]
            )
            print_row(
                f"`{' '.join(Path(argument).name for argument in arguments)}`",
                format_duration(measure_min_time(run_command)),
            )
