"""Separability verdicts, with their networks and infeasibility certificates."""

import re
import sys

import numpy as np
import pytest

import nnd
from nnd._utils.installation import format_install_command

from ..benchmark.measuring import measure_peak_bytes
from ..cases import AND, CASES, GATE, XOR
from .exact import is_separable


def test_exercise_4_12_is_inseparable_in_part_i_and_separable_in_part_iii():
    part_i, part_iii = (
        nnd.separability(CASES[name]["p"], CASES[name]["t"]) for name in ("E4.12i", "E4.12iii")
    )
    assert (bool(part_i), [bool(verdict) for verdict in part_i.neurons]) == (False, [True, False])
    assert part_iii


@pytest.mark.parametrize("bias", [True, False])
def test_verdicts_and_certificates_match_exact_oracle(bias):
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(150):
        Q, R = rng.integers(1, [10, 4])
        p, t = rng.integers(-3, 4, (Q, R)), rng.integers(0, 2, Q)
        [verdict] = nnd.separability(p.tolist(), t, bias=bias).neurons
        assert bool(verdict) == is_separable(p, t, bias)
        verdicts.append(bool(verdict))
        if verdict:
            assert (verdict.network.predict(p) == t).all()
            assert bias or verdict.network.b == 0
            if verdict.margin:
                assert nnd.perceptron(p, t, bias=bias).updates <= verdict.bound
        else:
            conflict_rows = list(verdict.conflict)
            assert not is_separable(p[conflict_rows], t[conflict_rows], bias)
            assert len(conflict_rows) <= R + 2
            shares, is_positive = np.array(verdict.shares), t[conflict_rows] == 1
            assert (shares > 0).all()
            assert shares[is_positive] @ p[conflict_rows][is_positive] == pytest.approx(
                shares[~is_positive] @ p[conflict_rows][~is_positive], abs=1e-9
            )
            assert shares[~is_positive].sum() == pytest.approx(1)
            assert not bias or shares[is_positive].sum() == pytest.approx(1)
    assert 30 < sum(verdicts) < 120


def test_verdict_is_invariant_to_input_scale_and_offset():
    rng = np.random.default_rng(1)
    for _ in range(60):
        p, t = rng.integers(-3, 4, (6, 2)), rng.integers(0, 2, 6)
        rescaled_p = (p + rng.choice([0, 1e4], 2)) * 10.0 ** rng.integers(-100, 100, 2)
        assert bool(nnd.separability(rescaled_p, t)) == is_separable(p, t, True)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e30, 0), (1, 1e8)])
def test_and_gate_margin_is_maximal_at_any_scale_and_offset(scale, offset):
    [verdict] = nnd.separability(np.multiply(GATE, scale) + offset, AND).neurons
    assert verdict.widest
    assert verdict.margin == pytest.approx(scale * 2**0.5 / 4, rel=1e-6, abs=0)


def test_margin_is_at_least_that_of_grid_search_over_directions():
    rng = np.random.default_rng(2)
    angles = np.linspace(0, 2 * np.pi, 5000)
    for _ in range(20):
        p = rng.normal(size=(60, 2)) * [1, 30] + 5
        t = (projection := p @ rng.normal(size=2)) > np.median(projection)
        n = p @ [np.cos(angles), np.sin(angles)]
        [verdict] = nnd.separability(p, t).neurons
        assert verdict.widest
        assert verdict.margin >= (n[t].min(axis=0) - n[~t].max(axis=0)).max() / 2 * (1 - 1e-6)


def test_data_with_large_outlier_is_separable():
    assert nnd.separability([0, 1, 1e13], [0, 1, 1])


def test_large_constant_input_does_not_change_verdict():
    assert nnd.separability(np.column_stack([np.multiply(GATE, [1, 1e-20]), [1e30] * 4]), AND)


def test_verdict_is_correct_for_5000_samples():
    rng = np.random.default_rng(3)
    p = rng.normal(size=(5000, 5))
    t = np.where(p.sum(axis=1) > 1, 1, -1)
    assert (nnd.separability(p, t).neurons[0].network.predict(p) == t).all()
    t[p.sum(axis=1).argmin()] = 1
    assert p.sum(axis=1).argmin() in nnd.separability(p, t).neurons[0].conflict


def test_zero_net_input_outputs_1_without_bias():
    p = [[0.1, 0.3], [-0.1, -0.3], [1, 0]]
    [verdict] = nnd.separability(p, [1, 1, 0], bias=False).neurons
    assert verdict.network.predict(p).tolist() == [1, 1, 0]
    assert (verdict.margin, verdict.bound) == (0, np.inf)
    assert not nnd.separability(p, [0, 0, 1], bias=False)
    assert nnd.separability([[0, 0], [1, 1]], [0, 1], bias=False).neurons[0].conflict == (0,)


def test_invalid_target_raises_value_error_and_missing_scipy_raises_import_error(monkeypatch):
    with pytest.raises(ValueError, match=r"sample 2 of t .* has 2"):
        nnd.separability([1, 2], [0, 2])
    monkeypatch.setitem(sys.modules, "scipy", None)
    with pytest.raises(ImportError, match=re.escape(format_install_command("scipy"))):
        nnd.separability(GATE, XOR)


def test_printed_weights_classify_all_samples_correctly():
    p, t = np.add(GATE, 1e9 + 0.25) * [1, 3], AND
    match = re.search(r"w = \[(.*), (.*)\], b = (.*), with", str(nnd.separability(p, t)))
    *w, b = map(float, match.groups())
    assert nnd.Network(w, b).predict(p).tolist() == t
    assert "w = 0.6666667, b = -1," in str(nnd.separability([0, 3], [0, 1]))


def test_single_class_has_infinite_margin():
    [verdict] = nnd.separability(GATE, [0, 0, 0, 0]).neurons
    assert (verdict.margin, verdict.widest, verdict.bound) == (np.inf, True, pytest.approx(3))
    assert not verdict.network.predict(GATE).any()


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_update_bound_without_bias_is_scale_invariant(scale):
    [verdict] = nnd.separability(np.multiply([[3, 4], [-3, 4]], scale), [1, 0], bias=False).neurons
    assert verdict.bound == pytest.approx(25 / 9)


def test_peak_memory_is_not_quadratic_in_input_count():
    rng = np.random.default_rng(4)
    p, t = rng.normal(size=(10, 2000)), np.arange(10) % 2
    p[:5] += 1e13  # two clusters, so that the first candidate needs refinement
    assert nnd.separability(GATE, AND)  # imports SciPy before the measurement
    results = []
    peak_byte_count = measure_peak_bytes(lambda: results.append(nnd.separability(p, t)))
    assert results[0]
    assert peak_byte_count < 100 * p.nbytes  # a 2000 × 2000 matrix would take 200 * p.nbytes


@pytest.mark.parametrize(
    ("p", "t", "bias", "expected"),
    [
        (GATE, XOR, True, "the point [0.5, 0.5] = 0.5 p1 + 0.5 p4 = 0.5 p2 + 0.5 p3"),
        (np.add(GATE, 1e8), XOR, True, "[100000000.5, 100000000.5] = 0.5 p1 + 0.5 p4 ="),
        (np.multiply(GATE, 1e-20), XOR, True, "[5e-21, 5e-21] = 0.5 p1"),
        ([0, 1, 3], [1, 0, 1], True, "the point 1 = p2 = 2/3 p1 + 1/3 p3"),
        ([[-0.1, 0], [0, 0.1], [0.2, 0.3]], [0, 1, 0], True, "[0, 0.1] = 2/3 p1 + 1/3 p3 = p2"),
        ([0, 1.01, 3.07], [1, 0, 1], True, "1.01 = p2 = 0.6710098 p1 + 0.3289902 p3"),
        ([[11], [1]], [1, 0], False, "the direction 1 = p2 = 1/11 p1"),
        ([0, 10, 1], [1, 1, 0], True, "the point 1 = p3 = 0.9 p1 + 0.1 p2"),
        ([[1, 2], [2, 4]], [0, 1], False, "the direction [1, 2] = p1 = 0.5 p2"),
        ([[1, 2], [-2, -4]], [0, 0], False, "the other class has it: [0, 0] = 2/3 p1 + 1/3 p2"),
        ([[1] * 5] * 2, [0, 1], True, "no boundary fits the sample set {1, 2}, counting from 1"),
    ],
)
def test_certificate_text_contains_common_point_of_both_classes(p, t, bias, expected):
    assert expected in str(nnd.separability(p, t, bias=bias))


@pytest.mark.parametrize("number", [0, 1])
def test_integer_bias_argument_raises_value_error(number):
    with pytest.raises(ValueError, match="bias must be True or False"):
        nnd.separability([0, 1], [0, 1], bias=number)
