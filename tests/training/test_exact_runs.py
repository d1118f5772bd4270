"""Exact runs, compared with a reference loop in Fractions, and the selection of exact mode."""

import pickle
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import nnd
from nnd._utils import arrays

from ..cases import AND, GATE, REFERENCE_DIRECTORY, call_without_warning, train_recorded_case
from ..plots.figure_inspection import get_error_markers, get_figure_text, get_text_lines

ONE_TENTH = Fraction(1, 10)
# Each value is (denominator of p, denominator of the initial weights, keyword arguments).
EXACT_CONFIGURATIONS = {
    "learning rate": (1, 10, {"learning_rate": ONE_TENTH}),
    "learning rate and thirds": (3, 7, {"learning_rate": Fraction(3, 5)}),
    "large learning rate": (10, 1, {"learning_rate": 20}),
    "hardlims": (10, 10, {"transfer": "hardlims"}),
    "no bias": (10, 4, {"bias": False}),
    "all options": (
        6,
        100,
        {"learning_rate": ONE_TENTH / 3, "transfer": "hardlims", "bias": False},
    ),
    "exact=True": (10, 10, {"exact": True}),
    "exact=True, large denominator": (1009, 1, {"exact": True}),
}


def convert_to_floats(values):
    """Return `values` as nested lists of floats."""
    return np.array(values, object).astype(float).tolist()


def iter_exact_steps(p, t, x, max_iter, learning_rate, negative_output, bias):
    """Yield `(n, a, x, correct_count)` for each exact step on the inputs `p` and targets `t`.

    `n` and `a` are the net inputs and outputs before the update. The yielded `x` is [W, b] after
    the update, and `correct_count` is the number of samples that it classifies correctly. The
    argument `x` is the initial [W, b]. `max_iter`, `learning_rate` and `bias` are as for
    `perceptron`, and `negative_output` is the output for n < 0.
    """
    z = np.column_stack([p, np.ones(len(p), object)])
    for k in range(max_iter):
        q = k % len(p)
        n = x @ z[q]
        a = np.where(n >= 0, 1, negative_output)
        x = x + learning_rate * np.outer((t[q] - a).astype(object), [*p[q], int(bias)])
        correct_count = (np.where(z @ x.T >= 0, 1, negative_output) == t).all(axis=1).sum()
        yield n, a, x, correct_count
        if correct_count == len(p):
            return


@pytest.mark.parametrize("configuration", EXACT_CONFIGURATIONS)
@pytest.mark.parametrize(("problem_count", "Q", "R"), [(6, 4, 2), (1, 9, 30)])
def test_every_step_matches_fraction_reference_loop(
    configuration, problem_count, Q, R, backend, capsys
):
    input_denominator, weight_denominator, options = EXACT_CONFIGURATIONS[configuration]
    negative_output, bias = -1 if "transfer" in options else 0, options.get("bias", True)
    learning_rate, rng = (
        options.get("learning_rate", 1),
        np.random.default_rng([input_denominator, weight_denominator, R]),
    )
    for _ in range(problem_count):
        S = rng.integers(1, 4) if problem_count > 1 else 2
        p = rng.integers(-3, 4, (Q, R)).astype(object) * Fraction(1, input_denominator)
        x = rng.integers(-3, 4, (S, R + 1)).astype(object) * Fraction(1, weight_denominator)
        x[:, R] *= bias
        t = rng.choice([negative_output, 1], (Q, S))
        float_options = options | {"learning_rate": float(learning_rate), "max_iter": 70}
        initial_weights = convert_to_floats(x[:, :R]), convert_to_floats(x[:, R])
        ans = call_without_warning(
            nnd.perceptron, convert_to_floats(p), t, True, *initial_weights, **float_options
        )

        lines, expected_steps = (
            capsys.readouterr().out.splitlines(),
            iter_exact_steps(p, t, x, 70, learning_rate, negative_output, bias),
        )
        for step, line, (n, a, x, correct_count) in zip(
            ans.steps, lines, expected_steps, strict=True
        ):
            assert (step.n.tolist(), step.a.tolist()) == (convert_to_floats(n), a.tolist())
            assert (np.hstack([step.W, step.b]).tolist(), step.correct) == (
                convert_to_floats(x),
                correct_count,
            )
            assert f": {correct_count} of {Q} classified" in line
        assert (np.hstack([ans.W, ans.b]).tolist(), ans.converged) == (
            convert_to_floats(x),
            correct_count == Q,
        )
        prediction_inputs = np.vstack(
            [p, rng.integers(-9, 10, (20, R)).astype(object) * Fraction(1, 30)]
        )
        n = prediction_inputs @ x[:, :R].T + x[:, R]
        assert ans.net_input(convert_to_floats(prediction_inputs)).tolist() == convert_to_floats(n)
        assert (
            ans.predict(convert_to_floats(prediction_inputs)).tolist()
            == np.where(n >= 0, 1, negative_output).tolist()
        )
        assert "*" not in str(ans.table(final_check=True, max_rows=6))


def test_and_gate_with_learning_rate_of_one_tenth_is_exact_in_every_output():
    ans = nnd.perceptron(GATE, AND, learning_rate=0.1)
    for result in ans, pickle.loads(pickle.dumps(ans)):
        assert (result.iterations, result.W.tolist(), result.b.item()) == (18, [[0.2, 0.1]], -0.3)
        assert result.net_input(GATE).tolist() == [-0.3, -0.2, -0.1, 0]
        assert result.predict(GATE).tolist() == AND
    assert repr(ans).splitlines()[0].endswith("1 neuron, exact arithmetic")
    assert repr(ans).endswith("W = [0.2, 0.1]\nb = -0.3")
    for ax in nnd.perceptron_plot(ans), nnd.perceptron_plot(ans, step=18):
        assert get_error_markers(ax) == []
        assert "tie" not in get_text_lines(ax)
    assert "4 of 4 correct" in nnd.steps_plot(ans).axes[-1].get_title()
    assert nnd.learning_curve(ans).lines[0].get_xydata()[-1].tolist() == [18, 4]
    assert nnd.perceptron(GATE, AND, learning_rate=0.1, exact=False).iterations == 12


@pytest.mark.parametrize(
    ("overrides", "is_exact"),
    [
        ({}, False),
        ({"learning_rate": 1.0, "max_passes": 9, "t": list("ba"), "classes": "auto"}, False),
        ({"p": pd.DataFrame({"x": [0.1, -0.2], "y": [True, False]})}, False),
        ({"learning_rate": 0.5}, True),
        ({"learning_rate": 0.5, "max_iter": 10**18}, True),
        ({"bias": False}, True),
        ({"transfer": "hardlims", "t": [1, -1]}, True),
        ({"p": [ONE_TENTH, -0.2]}, True),
        ({"p": [np.array([[ONE_TENTH]]), np.array([[-1]])]}, True),
        ({"p": pd.Series([Decimal("0.1"), Decimal(-2)])}, True),
        ({"W_0": [[ONE_TENTH]]}, True),
        ({"b_0": Decimal("0.1")}, True),
        ({"learning_rate": Decimal(1)}, True),
        ({"learning_rate": 0.5, "exact": False}, False),
        ({"learning_rate": 0.5, "p": [np.pi, -1]}, False),
        ({"learning_rate": 0.0001}, True),
        ({"learning_rate": 1e-40}, False),
        ({"learning_rate": 0.5, "p": [0.1234567, -1 / 1009]}, False),
        ({"learning_rate": 0.5, "p": [0.12345, -0.54321]}, True),
        ({"learning_rate": 0.5, "p": [0.1, -0.2] * 999, "t": [1, 0] * 999}, True),
        ({"learning_rate": 0.5, "p": [0.1, -0.2] * 999 + [1], "t": [1, 0] * 999 + [1]}, False),
        ({"p": [ONE_TENTH, -0.2] * 2000, "t": [1, 0] * 2000}, True),
        ({"p": [Fraction(1, 1009), -0.2]}, True),
        ({"p": [ONE_TENTH, -np.pi], "exact": False}, False),
        ({"learning_rate": 0.5, "p": [1e9, -1]}, False),
        ({"exact": True, "p": [0.1, -0.2] * 1000, "t": [1, 0] * 1000}, True),
    ],
)
def test_arguments_select_exact_or_floating_point_arithmetic(overrides, is_exact):
    assert nnd.perceptron(**{"p": [0.1, -0.2], "t": [1, 0]} | overrides).exact is is_exact


def test_r_compatible_calls_use_floating_point():
    assert not any(
        case.solve().exact for case in nnd.load_cases(REFERENCE_DIRECTORY / "ties.jsonl")
    )


@pytest.mark.parametrize(
    ("overrides", "expected_value_text"),
    [
        ({"p": [0.5, np.pi]}, "3.141592653589793"),
        ({"p": [0.5, 1e300]}, "1e+300"),
        ({"W_0": [np.e]}, "2.718281828459045"),
        ({"learning_rate": 1e-40}, "1e-40"),
        ({"p": [1, Decimal("0.1000000000000000001")]}, "0.1000000000000000001"),
        ({"p": [1, Decimal("1e-99999999")]}, "1E-99999999"),
        ({"p": [1, Fraction(1, 10**5000)]}, "a Fraction near 0.0"),
        ({"p": [np.pi] + [0.5] * 5000, "t": [1] * 5001}, "3.141592653589793"),
        ({"p": [1234.56789] + [0.5] * 200_000, "t": [1] * 200_001}, "1234.56789"),
        ({"p": [ONE_TENTH, np.pi], "exact": None}, "3.141592653589793"),
        ({"b_0": Decimal(1) / 3, "exact": None}, "0.3333333333333333333333333333"),
        ({"p": [Fraction(10**9), 1], "exact": None}, "1000000000"),
        ({"p": [Fraction(1, 99991), Fraction(1, 99989)], "b_0": 1 / 997}, "1/99991"),
        ({"p": [[1 / 7, 1 / 11, 1 / 13, 1 / 997], [1 / 17, 1 / 19, 1 / 23, 1]]}, "as 1/997,"),
    ],
)
def test_precision_error_names_the_value_and_suggests_exact_false(overrides, expected_value_text):
    with pytest.raises(
        ValueError, match=rf"{re.escape(expected_value_text)}.*too many digits.*exact=False"
    ):
        nnd.perceptron(**{"p": [1, 2], "t": [1, 0], "exact": True} | overrides)


def test_large_inputs_are_exact_if_the_run_is_short():
    ans = nnd.perceptron([[1_200_000, 3], [-2_000_000, 2]], [0, 1], learning_rate=0.1, exact=True)
    assert (ans.exact, ans.W.tolist(), ans.b.item()) == (True, [[-120_000, -0.3]], -0.1)


def test_long_chunked_run_accumulates_no_rounding_error(backend, monkeypatch):
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 1000)
    p, t = np.array([24, 3, 14, 99, 51]), [[1, 0], [1, 1], [0, 1], [1, 0], [0, 0]]
    ans = call_without_warning(nnd.perceptron, p / 10, t, exact=True, max_iter=5000)
    integer_run = call_without_warning(
        nnd.perceptron, np.c_[p, [10] * 5], t, bias=False, exact=False, max_iter=5000
    )
    actual, expected = ans.steps.columns(), integer_run.steps.columns()
    for column_name, integer_name, scale in (
        ("W2_1", "W2_1", 10),
        ("b1", "W1_2", 10),
        ("n2", "n2", 100),
    ):
        assert (actual[column_name] == expected[integer_name] / scale).all()
    assert (actual["correct"] == expected["correct"]).all()


def test_repr_shows_fractions_and_omits_exact_mode_when_irrelevant():
    assert repr(nnd.perceptron([[Fraction(5, 3), 4 / 3], [1, -2]], [0, 1])).endswith(
        "W = [-5/3, -4/3]\nb = -1"
    )
    assert "exact" not in repr(nnd.perceptron(GATE, AND, learning_rate=0.5))
    assert "exact" not in repr(nnd.perceptron([0.1, -0.2], [1, 0]))


def test_rational_input_keeps_exact_tie_among_continuous_inputs():
    network = nnd.Network([[1, 1], [0.1, 0.7]], [0, -0.8], exact=True)
    p = np.vstack([np.random.default_rng(0).normal(size=(3000, 2)), [1, 1]])
    n = network.net_input(p)
    assert n == pytest.approx(p @ network.W.T + network.b.T)
    assert (n[-1].tolist(), network.predict(p)[-1].tolist()) == ([2, 0], [1, 1])
    p[7, 0] = np.nan
    for method in network.predict, network.net_input:
        for rows in p, p[:9]:
            with pytest.raises(ValueError, match=r"sample 8 .* missing"):
                method(rows)


def test_first_class_is_predicted_when_exact_scores_tie():
    target_vectors = {"a": [0, 0, 1], "b": [1, 1, 0]}
    options = {"W_0": np.diag([0.1, 0.2, 0.3]), "classes": target_vectors}
    for exact, expected_label in (True, "a"), (False, "b"):
        ans = nnd.perceptron([[-1, -1, 1]], ["a"], exact=exact, **options)
        assert ans.predict([1, 1, 1]) == expected_label


def test_tie_note_suggests_exact_true_only_within_exact_range():
    hint = "exact=True gives the hand answer."
    assert hint in str(train_recorded_case("rounding-breaks-tie").table())
    assert hint in get_figure_text(
        nnd.perceptron_plot(nnd.Network([0.1, 0.7], -0.8, exact=False), p=GATE)
    )
    table = str(nnd.perceptron([[1, 1], [1e8, 9]], [1, 1], W_0=[0.1, 0.7], b_0=-0.8).table())
    assert "decided a tie" in table
    assert hint not in table


@pytest.mark.parametrize("bias", [0, 1, 0.5, np.int64(0), [0]])
def test_numeric_bias_argument_raises_value_error(bias):
    with pytest.raises(ValueError, match=r"bias must be True, False or .fixed.; got .* b_0="):
        nnd.perceptron(GATE, AND, bias=bias)


def test_non_boolean_verbose_or_exact_raises_value_error():
    with pytest.raises(ValueError, match=r"verbose must be .*\[1, -1\].* W_0="):
        nnd.perceptron(GATE, AND, [1, -1], 0)
    with pytest.raises(ValueError, match="exact must be True or False"):
        nnd.perceptron(GATE, AND, exact="no")
