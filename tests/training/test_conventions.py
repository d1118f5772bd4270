"""Other textbooks' conventions, against a plain loop in fractions and published answers."""

import pickle
import platform
from fractions import Fraction
from functools import cache
from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import Perceptron

import nnd
from nnd._numerics.activation import Activation, apply_hard_limit

from ..cases import AND, GATE, XOR, call_without_warning
from .reference_conventions import (
    compute_reference_outputs,
    for_each_convention,
    iter_reference_steps,
)

SIGN_RULE = {"transfer": "hardlims", "output_at_zero": 0, "update": "target"}


def convert_to_floats(values):
    """Return the fractions `values` as nested lists of floats."""
    return np.asarray(values).astype(float).tolist()


@for_each_convention
def test_every_step_equals_a_loop_in_fractions(options, backend, capsys):
    rng, tie_count = np.random.default_rng(0), 0
    for p_unit, rate in [(1, 1), (Fraction(1, 10), Fraction(1, 10)), (Fraction(1, 3), 2)]:
        p = rng.integers(-2, 3, (5, 2)).astype(object) * p_unit
        x = rng.integers(-2, 3, (3, 3)).astype(object) * p_unit * rate
        x[:, 2] *= (options["bias"] is not False) * p_unit
        t = compute_reference_outputs(rng.choice([-1, 1], (5, 3)), options)
        arguments = convert_to_floats(p), t, True, *map(convert_to_floats, (x[:, :2], x[:, 2]))
        limits = {"learning_rate": float(rate), "max_iter": 60, "exact": True}
        ans = call_without_warning(nnd.perceptron, *arguments, **options, **limits)
        ans = pickle.loads(pickle.dumps(ans))

        z, lines = np.column_stack([p, [1] * 5]), capsys.readouterr().out.splitlines()
        expected_steps = iter_reference_steps(z, t, x, rate, options)
        for step, line, (n, a, x) in zip(ans.steps, lines, expected_steps, strict=False):
            outputs = compute_reference_outputs(z @ x.T, options)
            correct_count = (outputs == t).all(axis=1).sum()
            assert (step.n.tolist(), step.a.tolist()) == (convert_to_floats(n), a.tolist())
            assert step.e.tolist() == (t[step.sample - 1] - a).tolist()
            assert np.hstack([step.W, step.b]).tolist() == convert_to_floats(x)
            assert step.correct == correct_count
            assert f": {correct_count} of 5 classified" in line
            tie_count += (n == 0).sum()
        assert len(lines) == ans.iterations
        assert ans.converged == (correct_count == 5)
        assert ans.converged or ans.iterations == 60
        assert np.hstack([ans.W, ans.b]).tolist() == convert_to_floats(x)
        for network in ans, ans.to_network():
            assert network.predict(ans.p).tolist() == outputs.tolist()
            assert (
                network.score(ans.p, t) * 5 == network.evaluate(ans.p, t).correct == correct_count
            )
    assert tie_count > 10


@cache  # every backend has the same problem
def solve_sparse_problem(R, **options):
    """Return `(p, t, initial_x, x, update_counts)` for three passes of a plain loop in integers.

    The `R` inputs are sparse, so they often give n = 0, and the neurons have different update
    frequencies. `options` is the convention, and `x` is the final [W, b].
    """
    rng, Q = np.random.default_rng(R), 600  # 400 would miss faults in `_find_first_error`
    p = rng.integers(-2, 3, (Q, R)) * (rng.random((Q, R)) < 3 / R)
    p[:, 0] = rng.choice([-1, 0, 1], Q, p=[0.49, 0.02, 0.49])
    signs = np.column_stack([p[:, 0] + 0.5, rng.choice([-1, 1], Q), -np.ones(Q)])
    t = compute_reference_outputs(signs, options)
    initial_x = np.zeros((3, R + 1), int)
    initial_x[:, R] = options["bias"] == "fixed" and [1, -2, 0]
    steps = iter_reference_steps(np.column_stack([p, [1] * Q]), t, initial_x, 1, options)
    _, outputs, weights = zip(*islice(steps, 3 * Q), strict=True)
    is_update = (np.reshape(outputs, (3, Q, 3)) != t).any(axis=2)
    return p.astype(np.int8), t, initial_x, weights[-1], is_update.sum(axis=1).tolist()


@for_each_convention
@pytest.mark.parametrize("R", [3, 18, 30, 100])
def test_fast_paths_equal_a_loop_in_integers(options, R, backend):
    p, t, initial_x, x, update_counts = solve_sparse_problem(R, **options)
    initial_weights = {"W_0": initial_x[:, :R], "b_0": initial_x[:, R]}
    for exact, scale in (False, 1), (True, 10):
        initial_weights["b_0"] = initial_weights["b_0"] / scale**2
        if exact and options["bias"] is True:
            scale = 1  # scaling the inputs would change a learned bias's share of n
        ans = call_without_warning(
            nnd.perceptron, p / scale, t, max_passes=3, exact=exact, **initial_weights, **options
        )
        assert ans.updates_per_pass == update_counts
        assert ans.W.tolist() == (x[:, :R] / scale).tolist()
        assert ans.b.ravel().tolist() == (x[:, R] / scale**2).tolist()


def test_fixed_threshold_gives_the_published_and_weights():
    ans = nnd.perceptron(GATE, AND, W_0=[0.3, -0.1], b_0=-0.2, bias="fixed", learning_rate=0.1)
    assert (ans.W.tolist(), ans.b.item(), ans.exact) == ([[0.1, 0.1]], -0.2, True)
    ans = nnd.perceptron(GATE, AND, W_0=[1.2, 0.6], b_0=-1, bias="fixed", learning_rate=0.5)
    assert (ans.W.tolist(), ans.b.item()) == ([[0.7, 0.6]], -1)


def test_strict_threshold_gives_the_published_nand_weights():
    options = {"b_0": -0.5, "bias": "fixed", "output_at_zero": 0, "learning_rate": 0.1}
    ans = nnd.perceptron([[1, *row] for row in GATE], [1, 1, 1, 0], **options)
    assert (ans.steps[7].W.tolist(), ans.W.tolist()) == ([[0.4, 0, 0.1]], [[0.8, -0.2, -0.1]])
    assert str(ans.table()).splitlines()[-3:] == [
        "Where n = 0, the output is a = 0.",
        "The bias b is fixed.",
        "Each update is multiplied by the learning rate, 0.1.",
    ]


def test_sign_function_gives_the_published_and_weights():
    ans = nnd.perceptron(GATE[::-1], [1, -1, -1, -1], **SIGN_RULE)
    assert (ans.steps[4].n, ans.steps[4].a + ans.steps[4].e) == (-1, 1)
    assert (ans.W.tolist(), ans.b.item()) == ([[2, 3]], -4)
    lines = str(ans.table()).splitlines()
    assert lines[2].split() == ["1", "1", "[1,", "1]", "0", "0", "1", "1", "[1,", "1]", "1"]
    assert lines[-1] == "Where e is not 0, the update uses t in place of e."


@pytest.mark.parametrize("class_count", [2, 5])
@pytest.mark.parametrize("R", [3, 40])
@pytest.mark.parametrize("is_integer", [False, True])
def test_sign_rule_gives_the_weights_and_labels_of_scikit_learn(
    class_count, R, is_integer, backend
):
    rng = np.random.default_rng(R)
    p = rng.integers(-1, 2, (900, R)) * 1.0 if is_integer else rng.normal(size=(900, R))
    labels = np.array(list("abcde"))[rng.integers(class_count, size=600)]
    rate = 1 if is_integer else 0.3
    peer = Perceptron(shuffle=False, tol=None, max_iter=7, eta0=rate).fit(p[:600], labels)
    options = {"classes": "auto", "max_passes": 7, "learning_rate": rate, "exact": False}
    ans = call_without_warning(nnd.perceptron, p[:600], labels, **options, **SIGN_RULE)
    tolerance = 0 if is_integer or platform.machine() in ("x86_64", "AMD64") else 1e-12
    np.testing.assert_allclose(ans.W, peer.coef_, rtol=0, atol=tolerance)
    np.testing.assert_allclose(ans.b.ravel(), peer.intercept_, rtol=0, atol=tolerance)
    assert ans.predict(p).tolist() == peer.predict(p).tolist()
    assert ans.score(p[:600], labels) == peer.score(p[:600], labels)


@pytest.mark.parametrize(("output_at_zero", "label"), [(1, "yes"), (0, "no")])
def test_label_on_the_boundary_follows_output_at_zero(output_at_zero, label):
    for classes in {"yes": 1, "no": 0}, {"no": 0, "yes": 1}:
        options = {"classes": classes, "output_at_zero": output_at_zero}
        assert nnd.perceptron([1, -1], ["yes", "no"], W_0=[1], **options).predict(0) == label


@pytest.mark.parametrize("activation", [(0, 1), (0, 0), (-1, 1), (-1, -1), (-1, 0)])
def test_array_activation_equals_that_of_the_rule(activation):
    n = np.array([-2, -5e-324, -0.0, 0.0, 5e-324, 2])
    expected = [apply_hard_limit(value, *activation) for value in n]
    assert Activation(*activation).compute_outputs(n).tolist() == expected
    assert expected[1:5] == [activation[0], activation[1], activation[1], 1]


@pytest.mark.parametrize(
    ("sign", "options", "note"),
    [
        (-1, {"output_at_zero": 0}, "so a = 0, but the computed n is just above 0"),
        (1, {"output_at_zero": 0}, None),
        (1, SIGN_RULE, "so a = 0, but the computed n is just above or below 0"),
    ],
)
def test_tie_note_follows_output_at_zero(sign, options, note):
    weights = {"W_0": [0.1 * sign, 0.7 * sign], "b_0": -0.8 * sign}
    ans = nnd.perceptron([[1, 1]], [1], exact=False, **weights, **options)
    for text in str(ans.table()), repr(ans):
        assert (note in text) if note else ("decided a tie" not in text)


@pytest.mark.parametrize("limits", [{}, {"max_passes": 3}])
@pytest.mark.parametrize(
    ("options", "is_suggested"),
    [
        ({"output_at_zero": 0}, True),
        ({"bias": "fixed"}, True),
        ({"bias": "fixed", "b_0": -1}, False),
        ({"bias": False, "output_at_zero": 0}, False),
    ],
)
def test_separability_hint_depends_on_bias_and_output_at_zero(options, is_suggested, limits):
    message = call_without_warning(nnd.perceptron, GATE, XOR, **options, **limits).message
    assert ("separability" in message) == is_suggested
    assert message.endswith(".")


@pytest.mark.parametrize("options", [{"output_at_zero": 0}, {"bias": "fixed", "b_0": -2}])
def test_each_convention_selects_exact_arithmetic(options):
    assert nnd.perceptron(GATE, AND, **options).exact
    assert not nnd.perceptron(GATE, AND, output_at_zero=1, update="error").exact


def test_exact_range_accounts_for_a_fixed_bias():
    options = {"bias": "fixed", "exact": True, "max_iter": 1}
    assert nnd.perceptron([0.01], [1], b_0=8e11, **options).exact
    with pytest.raises(ValueError, match="too many digits"):  # b is 9.5e15 in units of 0.01²
        nnd.perceptron([0.01], [1], b_0=9.5e11, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"output_at_zero": -1}, 'must be 1 or 0; got -1.*transfer="hardlims"'),
        ({"output_at_zero": 0.5}, "must be 1 or 0; got 0.5"),
        ({"output_at_zero": "0"}, "must be 1 or 0; got '0'"),
        ({"output_at_zero": False}, "must be 1 or 0; got False"),
        ({"update": "target"}, 'requires transfer="hardlims"'),
        ({"update": "delta"}, 'must be "error" or "target"; got .delta'),
        (
            {"transfer": "hardlims", "output_at_zero": 0},
            'requires update="target".*output_at_zero=-1',
        ),
        ({"transfer": "sign"}, 'sign function is transfer="hardlims" with output_at_zero=0'),
        ({"bias": "frozen"}, 'must be True, False or "fixed"; got .frozen'),
        ({"bias": False, "b_0": 1}, 'pass bias="fixed"'),
    ],
)
def test_unsupported_combination_raises_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        nnd.perceptron(GATE, [1, 1, 1, 1], **options)


@pytest.mark.parametrize(("output_at_zero", "label"), [(1, "both"), (0, "first")])
def test_label_of_several_neurons_follows_output_at_zero(output_at_zero, label):
    classes = {"both": [1, 1], "first": [1, 0], "none": [0, 0]}
    options = {"classes": classes, "output_at_zero": output_at_zero, "W_0": np.eye(2)}
    assert nnd.perceptron([[1, 1]], ["both"], **options).predict([1, 0]) == label
