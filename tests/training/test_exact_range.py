"""An exact run never rounds a sum, and a default call falls back to floating point."""

from fractions import Fraction

import numpy as np
import pytest

import nnd
from nnd._exact import integer_scaling

from ..cases import AND, GATE, call_without_warning
from . import reference_loop


@pytest.mark.parametrize("exponent", range(1, 13))
def test_learning_rate_only_scales_the_weights_if_initial_weights_are_zero(exponent):
    ans = nnd.perceptron(GATE, AND, learning_rate=float(f"1e-{exponent}"))
    assert (ans.iterations, ans.b.item()) == (18, float(f"-3e-{exponent}"))


def test_restart_from_converged_weights_makes_no_update():
    rng = np.random.default_rng(0)
    problems = [([[0.04, -0.03], [0.08, -0.07], [-0.05, -0.09], [0.03, 0.04]], 0.01, False)]
    for denominator in [100, 1000, 3, 700] * 50:
        p = rng.integers(-9, 10, (4, 2)) / denominator
        problems.append((p, rng.choice([0.01, 0.003, 1 / 7]), bool(rng.integers(2))))
    converged_count = 0
    for p, learning_rate, bias in problems:
        options = {"learning_rate": learning_rate, "bias": bias, "max_passes": 50}
        initial_run = call_without_warning(nnd.perceptron, p, AND, **options)
        if initial_run.converged:
            restarted_run = nnd.perceptron(p, AND, W_0=initial_run.W, b_0=initial_run.b, **options)
            assert (restarted_run.exact, restarted_run.updates) == (True, 0)
            assert nnd.Network(initial_run.W, initial_run.b).predict(p).tolist() == AND
            converged_count += 1
    assert converged_count > 20


def test_long_run_on_large_decimals_stays_exact(numba_backend, monkeypatch):
    monkeypatch.setattr("nnd._training.backend_selection.JIT_THRESHOLD_SECONDS", 0)
    rng = np.random.default_rng(0)
    cents, t = rng.integers(0, 600_000, (200, 2)), rng.integers(0, 2, 200)
    ans = call_without_warning(nnd.perceptron, cents / 100, t, learning_rate=0.1, max_passes=30_000)
    z = np.column_stack([cents, np.full(200, 100)])
    expected = call_without_warning(
        nnd.perceptron, z, t, bias=False, exact=False, max_passes=30_000
    )
    assert (ans.exact, ans.iterations, ans.updates) == (True, 6_000_000, expected.updates)
    assert np.hstack([ans.W, ans.b]).tolist() == (expected.W / 1000).tolist()


@pytest.fixture
def growing_problem(monkeypatch):
    """Return the arguments of `perceptron` for a run that exceeds the range of exact arithmetic.

    `monkeypatch` reduces `MAX_SUM`, so that the second neuron exceeds it after thousands of steps.
    """
    monkeypatch.setattr(integer_scaling, "MAX_SUM", 1000)
    p, t = [[-1, 0, 0], [10, -1, 0], [0, 10, -1]], [[1, 0]] * 3
    return {"p": p, "t": t, "bias": False, "learning_rate": 0.5, "verbose": True}


def test_default_call_falls_back_to_floating_point_outside_the_range(growing_problem, capsys):
    assert call_without_warning(nnd.perceptron, **growing_problem, max_iter=1000).exact
    assert len(capsys.readouterr().out.splitlines()) == 1000
    expected = nnd.perceptron(**growing_problem, exact=False)
    expected_output = capsys.readouterr().out
    ans = nnd.perceptron(**growing_problem)
    assert (ans.exact, ans.converged, ans.W.tolist()) == (False, True, expected.W.tolist())
    assert capsys.readouterr().out == expected_output


@pytest.mark.parametrize("overrides", [{"exact": True}, {"learning_rate": Fraction(1, 2)}])
def test_required_exact_run_raises_value_error_outside_the_range(growing_problem, overrides):
    with pytest.raises(ValueError, match="too many digits"):
        nnd.perceptron(**growing_problem | overrides)


@pytest.mark.parametrize(
    ("in_range_arguments", "out_of_range_arguments"),
    [
        ({"p": [3.6e7]}, {"p": [3.7e7]}),  # sqrt(48) p² <= 9e15
        ({"p": [2.5e7], "transfer": "hardlims"}, {"p": [2.6e7], "transfer": "hardlims"}),
        ({"p": [2.5e7], "learning_rate": 2}, {"p": [2.6e7], "learning_rate": 2}),
        ({"p": [1000], "W_0": [8.9e12]}, {"p": [1000], "W_0": [9.1e12]}),
        ({"p": [9e7], "max_iter": 1}, {"p": [1e8], "max_iter": 1}),
    ],
)
def test_range_accounts_for_inputs_error_rate_and_initial_weights(
    in_range_arguments, out_of_range_arguments
):
    assert nnd.perceptron(t=[1], exact=True, **in_range_arguments).exact
    with pytest.raises(ValueError, match="too many digits"):
        nnd.perceptron(t=[1], exact=True, **out_of_range_arguments)


@pytest.mark.parametrize("seed", range(5))
def test_run_near_the_exact_range_limit_matches_integer_reference_loop(seed, backend):
    rng = np.random.default_rng(seed)
    p, t = rng.integers(-(10**7), 10**7, (6, 2)).tolist(), rng.integers(0, 2, (6, 2)).tolist()
    ans = call_without_warning(nnd.perceptron, p, t, exact=True, max_iter=2000)
    W, b, iterations, *_ = reference_loop.train_network(
        p, t, [[0, 0]] * 2, [0, 0], 2000, negative_output=0, learning_rate=1
    )
    assert (ans.W.tolist(), ans.b.ravel().tolist(), ans.iterations) == (W, b, iterations)


def test_growth_bound_covers_updates_against_a_fixed_bias():
    options = {"b_0": -1000, "bias": "fixed", "exact": True, "max_iter": 400}
    ans = call_without_warning(nnd.perceptron, [1], [1], **options)
    _, max_growth = integer_scaling.compute_update_growth_bounds(ans._run.problem)
    assert 700 < np.diff(ans.steps.columns()["W1_1"] ** 2).max() <= max_growth
