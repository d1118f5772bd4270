"""`ThresholdPerceptron` and `batch_perceptron`. test_recorded replays their recorded cases."""

import pickle

import numpy as np
import pytest

import nnd
from nnd.examples._iris import build_batch_problem

from ..cases import GATE, OR, XOR, call_without_warning


def test_threshold_rule_learns_or_and_requires_product_feature_for_xor():
    assert nnd.ThresholdPerceptron(rng=1).train(GATE, OR).predict(GATE).tolist() == OR
    with pytest.warns(nnd.ConvergenceWarning, match=r"after 100 passes: \d of 4 samples"):
        nnd.ThresholdPerceptron(rng=1).train(GATE, XOR)
    X = [[a, b, a * b] for a, b in GATE]
    assert nnd.ThresholdPerceptron(dim=3, rng=1).train(X, XOR).predict(X).tolist() == XOR


def test_train_is_bitwise_equal_to_forward_and_backward_loop():
    rng = np.random.default_rng(0)
    for _ in range(60):
        Q, dim = rng.integers(1, [9, 4])
        X, t = rng.integers(-3, 4, (Q, dim)) / 10, rng.integers(0, 2, Q)
        hyperparameters = rng.choice([0, 0.3]), rng.choice([0.25, 0.1]), 4, dim
        w_0 = rng.integers(-2, 3, dim + 1) / 10
        trained_model, stepped_model = (
            nnd.ThresholdPerceptron(*hyperparameters, w_0=w_0) for _ in range(2)
        )
        for _ in range(2):  # the second call continues from the first
            call_without_warning(trained_model.train, X, t)
        for sample, target in list(zip(X, t, strict=True)) * 8:
            stepped_model.backward(target, stepped_model.forward([-1, *sample]), [-1, *sample])
        assert trained_model.w.tolist() == stepped_model.w.tolist()
        assert trained_model.predict(X).tolist() == [
            stepped_model.forward([-1, *sample]) for sample in X
        ]


def test_reassigned_hyperparameters_are_validated_by_train():
    model = nnd.ThresholdPerceptron(w_0=[0, 0, 0])
    model.n_iter = 1e2
    assert call_without_warning(model.train, GATE, XOR).w.tolist() == [-0.25, -0.25, 0]
    model.learning_rate = -1
    with pytest.raises(ValueError, match="learning_rate must be a finite number above 0"):
        model.train(GATE, OR)


def test_verbose_prints_every_twentieth_pass(capsys):
    nnd.ThresholdPerceptron(n_iter=45, w_0=[0, 0, 0], verbose=True).train(GATE, OR)
    assert capsys.readouterr().out == "Pass 20: w = [0, 0.25, 0.25]\nPass 40: w = [0, 0.25, 0.25]\n"


def test_batch_rule_converges_on_iris_for_200_seeds():
    x, y = build_batch_problem(slice(100), [0, 1])
    for seed in range(200):
        fit = nnd.batch_perceptron(x, y, rng=seed)
        assert (fit.converged, fit.error_rate) == (True, 0)
        assert fit.confusion_matrix.tolist() == [[50, 0], [0, 50]]
        assert fit.w[0] < 0 < fit.w[1]
    assert (fit.predict(x) == y).all()


def test_batch_rule_counts_sample_on_boundary_as_misclassified():
    with pytest.warns(nnd.ConvergenceWarning, match="after 3 epochs: 2 of 2 samples"):
        fit = nnd.batch_perceptron([1, 1], [1, -1], epochs=3, w_0=[0], b_0=0)
    assert (fit.confusion_matrix.tolist(), fit.predict(1)) == ([[0, 1], [1, 0]], 0)


@pytest.mark.parametrize(
    "get_weights",
    [
        lambda rng: nnd.ThresholdPerceptron(rng=rng).w.tolist(),
        lambda rng: nnd.batch_perceptron([1, -1], [1, -1], rng=rng).w.tolist(),
    ],
)
def test_initial_weights_depend_only_on_rng_argument(get_weights):
    global_state = repr(np.random.get_state())  # noqa: NPY002
    assert (
        get_weights(5)
        == get_weights(np.random.default_rng(5))
        != get_weights(6)
        != get_weights(None)
    )
    assert repr(np.random.get_state()) == global_state  # noqa: NPY002


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nnd.ThresholdPerceptron(dim=3).train(GATE, OR), "dim=3 columns; got 2 columns"),
        (lambda: nnd.ThresholdPerceptron().train([[1, None]], [1]), "sample 1 of X .* missing"),
        (lambda: nnd.ThresholdPerceptron().train(GATE, GATE), "one target for each sample"),
        (lambda: nnd.ThresholdPerceptron().forward([0, 1]), r"x must have .* shape \(3,\)"),
        (lambda: nnd.ThresholdPerceptron().backward(2, 0, [-1, 0, 1]), "t must be 0 or 1"),
        (lambda: nnd.ThresholdPerceptron(w_0=[0, 1]), "w_0 must have"),
        (lambda: nnd.ThresholdPerceptron(rng="a"), "rng must be"),
        (lambda: nnd.batch_perceptron(GATE, OR), "y must contain only -1 and 1, but sample 1 of y"),
        (lambda: nnd.batch_perceptron([1, "a"], [1, -1]), "sample 2 of x .* text"),
        (lambda: nnd.batch_perceptron([1], [1], epochs=0), "epochs must be"),
        (lambda: nnd.batch_perceptron([1], [1], alpha=-1), "alpha must be"),
    ],
)
def test_invalid_argument_raises_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_batch_result_arrays_are_read_only_after_unpickling():
    fit = pickle.loads(pickle.dumps(nnd.batch_perceptron([1, -1], [1, -1], rng=0)))
    for array in fit.w, fit.loss, fit.confusion_matrix:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 7


def test_confusion_matrix_has_one_row_per_true_label():
    fit = call_without_warning(
        nnd.batch_perceptron, GATE, [1, 1, 1, -1], epochs=1, w_0=[0, 0], b_0=1
    )
    assert (fit.confusion_matrix.tolist(), fit.error_rate) == ([[0, 1], [0, 3]], 0.25)


def test_batch_initial_weights_have_standard_deviation_0_01():
    fit = call_without_warning(nnd.batch_perceptron, np.zeros((1, 5000)), [1], epochs=1, rng=0)
    assert fit.w.std() == pytest.approx(0.01, rel=0.05)


def test_verbose_prints_weights_at_end_of_reported_pass(capsys):
    model = nnd.ThresholdPerceptron(n_iter=20, w_0=[0, -9, -9], verbose=True)
    w = call_without_warning(model.train, GATE, OR).w
    assert capsys.readouterr().out == "Pass 20: w = [{:g}, {:g}, {:g}]\n".format(*w)
