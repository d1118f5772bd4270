"""Estimates never change a prediction, and ordinary samples never take a slow path."""

import numpy as np
import pytest

import nnd
from nnd._numerics import estimates
from nnd._problem import TrainingProblem
from nnd._utils import arrays

from ..benchmark.measuring import measure_peak_bytes
from ..cases import call_without_warning


@pytest.fixture
def float32_estimates(monkeypatch):
    """Use `monkeypatch` to enable float32 estimates at any input size, and to shrink chunks."""
    monkeypatch.setattr(estimates, "FLOAT32_MIN_PRODUCTS", 0)
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 2000)


def build_classifier(W, b):
    """Return a floating-point network with the weights `W` and `b`, and a label for each neuron."""
    S, R = W.shape
    classes = dict(enumerate(np.eye(S).tolist()))
    options = {"classes": classes, "max_iter": 1, "exact": False, "learning_rate": 5e-324}
    return call_without_warning(nnd.perceptron, np.zeros((1, R)), [0], W_0=W, b_0=b, **options)


@pytest.mark.usefixtures("float32_estimates")
@pytest.mark.parametrize(("S", "R"), [(3, 10), (3, 100), (30, 10), (30, 100)])
@pytest.mark.parametrize("dtype", [np.float32, float])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("scale", [1, 1e-42, 1e30, 1e45])
def test_float32_estimates_agree_with_the_ordered_sum_near_ties(S, R, dtype, order, scale):
    rng = np.random.default_rng([S, R])
    W, b = rng.normal(size=(S, R)) * scale, rng.normal(size=S) * scale
    W[1], b[1] = W[0] * (1 + 1e-8 * rng.normal(size=R)), b[0]  # two classes nearly tie
    p = rng.normal(size=(1000, R)) * 10 ** rng.uniform(-2, 4, (1000, 1))
    p[::2, -1] = -(p[::2, :-1] @ W[2, :-1] + b[2]) / W[2, -1]  # and a net input is nearly 0
    p[0] = 0
    p = p.astype(dtype, order=order)
    network, classifier = nnd.Network(W, b, exact=False), build_classifier(W, b)
    n = network.net_input(p)
    assert network.predict(p).tolist() == (n >= 0).tolist()
    assert classifier.predict(p).tolist() == classifier.net_input(p).argmax(axis=1).tolist()


@pytest.mark.usefixtures("float32_estimates")
@pytest.mark.parametrize(("S", "R"), [(1, 10), (3, 10), (30, 100)])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_non_finite_float32_input_raises_value_error(S, R, value):
    p, W = np.ones((500, R), np.float32), np.random.default_rng(0).normal(size=(S, R))
    p[400, 3] = value
    for model in nnd.Network(W, 0), nnd.Network(0 * W, 0), build_classifier(W, np.zeros(S)):
        with pytest.raises(ValueError, match="sample 401"):
            model.predict(p)


@pytest.mark.parametrize("outlier", [1.0, 1e37, 1e200])
def test_outlier_or_zero_neuron_sends_only_ties_to_the_reference_sum(outlier, monkeypatch):
    p, row_counts = np.random.default_rng(0).normal(size=(100_000, 2)), []
    p[7], p[50_000, 0] = 1, outlier
    network = nnd.Network([[0.1, 0.7], [0, 0]], [-0.8, 0])
    expected, compute_net_inputs = network.net_input(p) >= 0, estimates.compute_net_inputs

    def record_row_count(weights, rows):
        """Record the number of `rows`, and return their net inputs under `weights`."""
        row_counts.append(len(rows))
        return compute_net_inputs(weights, rows)

    monkeypatch.setattr(estimates, "compute_net_inputs", record_row_count)
    assert (network.predict(p) == expected).all()
    assert row_counts == [1]


def test_table_and_columns_without_counts_classify_no_samples(monkeypatch):
    ans = nnd.examples.load("P4.5").solve()
    expected_table, expected_columns = str(ans.table()), ans.steps.columns()
    monkeypatch.delattr(TrainingProblem, "count_correct")
    assert str(ans.table()) == expected_table
    for steps, index in (ans.steps, np.s_[:]), (ans.steps[::-1], np.s_[::-1]):
        columns = steps.columns(correct=False)
        assert [*columns, "correct"] == list(expected_columns)
        assert all((columns[name] == expected_columns[name][index]).all() for name in columns)


@pytest.mark.parametrize(("denominator", "max_ratio"), [(1, 1.7), (255, 2.7)])
def test_peak_memory_of_exact_training(denominator, max_ratio, backend):
    rng = np.random.default_rng(0)
    p = rng.integers(0, 256, (4000, 400)) / denominator
    t = np.arange(len(p)) % 500 == 0
    options = {"exact": True, "max_passes": 2}
    peak_bytes = measure_peak_bytes(lambda: call_without_warning(nnd.perceptron, p, t, **options))
    assert peak_bytes < max_ratio * p.nbytes


def test_label_with_custom_targets_does_not_depend_on_other_rows():
    rng = np.random.default_rng(3)
    classes = dict(enumerate(np.unique(rng.integers(0, 2, (10, 30)), axis=0).tolist()))
    p = rng.integers(0, 10, (300, 3)) / 10
    ans = call_without_warning(
        nnd.perceptron, p, np.arange(300) % 10, classes=classes, max_passes=2
    )
    assert ans.predict(p).tolist() == [ans.predict(row) for row in p]


@pytest.mark.usefixtures("float32_estimates")
def test_row_whose_float32_sum_overflows_is_recomputed():
    """Give each row one product that overflows float32, and others that outweigh it."""
    W = np.full(64, -3e19)
    W[0] = 3e20
    p = np.full((50, 64), 1e18, np.float32)
    p[:, 0] = 2e18
    weights = nnd.Network(W, 0, exact=False)._weights
    with np.errstate(all="ignore"):
        bounds = [bound for _, _, bound in estimates.estimate_net_inputs(weights, p)]
    assert np.isinf(np.concatenate(bounds)).all()
    assert not nnd.Network(W, 0, exact=False).predict(p).any()


@pytest.mark.parametrize("dtype", [float, np.uint8])
def test_tied_classes_of_word_counts_give_the_first_without_an_ordered_sum(dtype, monkeypatch):
    rng = np.random.default_rng(0)
    p, W = (rng.random((3000, 60)) < 0.03).astype(dtype), rng.integers(-2, 3, (20, 60))
    b = np.append(0, rng.integers(-2, 0, 19))  # `build_classifier` then makes no update
    classifier, n = build_classifier(W, b), p @ W.T + b
    assert ((n == n.max(axis=1, keepdims=True)).sum(axis=1) > 1).mean() > 0.1
    monkeypatch.delattr("nnd._numerics.weights.compute_dots")
    assert classifier.predict(p).tolist() == n.argmax(axis=1).tolist()


def test_neuron_of_zeros_does_not_make_the_estimates_of_other_neurons_count_as_exact():
    classes = {"zero": [1, 0], "tie": [0, 1]}
    options = {"W_0": [[0, 0], [0.1, 0.2]], "b_0": [0, -0.3], "classes": classes, "exact": True}
    ans = nnd.perceptron([[0, 0]], ["zero"], **options)
    p = np.ones((2000, 2))  # both net inputs are 0, but floating point gives 0.1 + 0.2 - 0.3 > 0
    assert set(ans.predict(p)) == {"zero"}
