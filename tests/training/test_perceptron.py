"""The `perceptron` function, its result, `Network` and the transfer functions."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import nnd
from nnd._utils.formatting import format_r_double

from ..cases import AND, CASES, GATE, ROOT, call_without_warning, read_trace, train_recorded_case


def convert_to_columns(vectors):
    """Return each of `vectors` as an array of shape (n, 1)."""
    return [np.array(vector).reshape(-1, 1) for vector in vectors]


@pytest.mark.parametrize(
    ("name", "W", "b", "step_count"),
    [
        ("P4.4", [[-2, -3]], [[1]], 6),
        ("P4.2", [[-1, 2]], [[1]], 22),
        ("P4.5", [[-2, 0], [0, -2]], [[-1], [0]], 9),
    ],
)
def test_r_help_page_examples_match_recorded_weights_and_verbose_output(
    name, W, b, step_count, capsys
):
    case = CASES[name]
    ans = nnd.perceptron(
        convert_to_columns(case["p"]), convert_to_columns(case["t"]), True, case["W_0"], case["b_0"]
    )
    assert (ans.W.tolist(), ans.b.tolist(), ans.iterations, ans.converged) == (
        W,
        b,
        step_count,
        True,
    )
    assert capsys.readouterr() == (read_trace(name), "")


def test_result_is_immutable_and_picklable():
    original = train_recorded_case("P4.5")
    for ans in original, pickle.loads(pickle.dumps(original)):
        assert repr(ans.table()) == repr(original.table())
        for name in "W", "b", "p", "t":
            with pytest.raises(ValueError, match="read-only"):
                getattr(ans, name)[0] = 7
        for name in "W", "b", "p", "t", "converged", "iterations", "updates", "message", "steps":
            with pytest.raises(AttributeError):
                setattr(ans, name, 7)


@pytest.mark.parametrize("shape", [(4,), (4, 1), (4, 1, 1)])
def test_predictions_and_net_inputs_have_the_shape_of_t(shape):
    t = np.reshape(AND, shape)
    ans = nnd.perceptron(GATE, t)
    assert (
        ans.t.shape
        == ans.predict(GATE).shape
        == ans.net_input(convert_to_columns(GATE)).shape
        == shape
    )
    assert (ans.predict(GATE) == t).all()
    assert np.shape(ans.predict([1, 1])) == np.shape(ans.predict([[1], [1]])) == shape[1:]


def test_single_input_predict_distinguishes_scalar_from_batch():
    ans = nnd.perceptron([2, -1], [1, 0])
    assert ans.predict(5).shape == ()
    assert ans.predict([5]).tolist() == [1]
    assert ans.predict([[5], [-5]]).tolist() == [1, 0]


def test_network_with_given_weights_computes_net_inputs_and_outputs():
    network = nnd.Network([[1, 1], [-1, 1]], [-2, 0], "hardlims")
    assert network.net_input([[1, 1], [1, -1]]).tolist() == [[0, 0], [-2, -2]]
    assert network.predict([[1, 1], [1, -1]]).tolist() == [[1, 1], [-1, -1]]
    assert repr(network).startswith("Network(W=[[1.0, 1.0], [-1.0, 1.0]], b=[-2.0, 0.0]")


def test_transfer_functions_map_zero_to_one_and_propagate_nan():
    np.testing.assert_equal(nnd.hardlim([-0.0, -1e-320, np.nan]), [1, 0, np.nan])
    assert (nnd.hardlims(0), nnd.hardlims(-1)) == (1, -1)


@pytest.mark.parametrize(
    "text",
    ["10000", "1e+05", "110000", "1.2e+07", "0.001", "1e-04", "0.00012", "-1e-300", "1200000"],
)
def test_format_r_double_matches_r_notation(text):
    assert format_r_double(float(text)) == text


def test_fixed_notation_keeps_every_significant_digit():
    assert format_r_double(1.2345678901234568e17) == "123456789012345680"


def test_training_does_not_import_matplotlib_or_optional_dependencies():
    program = (
        "import sys, nnd; nnd.perceptron([1], [0]).table();"
        "print({'matplotlib', 'scipy', 'pandas', 'numba'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT) == "set()\n"
    )


def test_initial_negative_zero_becomes_positive_zero_as_in_r():
    ans = nnd.perceptron([[1, 2]], [1], W_0=[-0.0, 1], b_0=-0.0)
    assert not np.signbit([*ans.W[0], *ans.b[0]]).any()


@pytest.mark.parametrize("scale", [1e-170, 1e-320])
def test_results_do_not_depend_on_numpy_errstate(scale):
    p = np.multiply(GATE, scale)

    def format_all_results():
        """Train with each learning rule and return the repr of all results."""
        ans = call_without_warning(
            nnd.perceptron, p, AND, True, [scale, scale], max_iter=9, learning_rate=0.1
        )
        model = call_without_warning(
            nnd.ThresholdPerceptron(w_0=[0, 0, 0], learning_rate=0.1).train, p, AND
        )
        model.backward(1, 0, [-1, scale, scale])
        batch_result = call_without_warning(
            nnd.batch_perceptron, p, [1, -1, -1, 1], w_0=[1, 1], b_0=0, epochs=2
        )
        return repr([ans, ans.table(), ans.steps.columns(), ans.net_input(p), model, batch_result])

    expected = format_all_results()
    with np.errstate(all="raise"):
        assert format_all_results() == expected


def test_scalar_bias_is_broadcast_to_every_neuron():
    assert nnd.Network(np.eye(2), 5).b.tolist() == [[5], [5]]


def test_result_p_keeps_the_input_shape():
    assert nnd.perceptron(convert_to_columns(GATE), AND).p.shape == (4, 2, 1)
