"""Ill-conditioned problems, whose verdicts and margins are checked in rational arithmetic."""

from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement

import numpy as np
import pytest

import nnd
from nnd._separability import candidates, search
from nnd._separability.boundary import fit_bias
from nnd._separability.candidates import Candidate, compute_margin_upper_bound
from nnd._separability.certificate import verify_certificate
from nnd._separability.precision import compute_precise_product

from ..cases import AND, GATE, XOR
from .exact import convert_to_fractions, is_separable

PROBLEM_KINDS = ["offset", "outlier", "offset and outlier", "clusters", "collinear", "scales"]


def compute_checked_verdict(p, t, bias=True):
    """Return the verdict for `p`, `t` and `bias`, after checking its network or certificate."""
    [verdict] = nnd.separability(p, t, bias=bias).neurons
    p, t = np.reshape(p, (len(t), -1)), np.asarray(t)
    if verdict:
        assert (verdict.network.predict(p).ravel() == t).all()
    else:
        conflict_rows = list(verdict.conflict)
        assert not is_separable(p[conflict_rows], t[conflict_rows], bias, allow_rounding=True)
    return verdict


def generate_problem(kind, rng, R):
    """Return the inputs and targets `(p, t)` of an ill-conditioned problem with `R` inputs.

    `kind` names the cause of the ill-conditioning, such as "clusters", and `rng` is the random
    generator.
    """
    Q, magnitude = rng.integers(3, 11), 10.0 ** rng.integers(6, 13)
    p = rng.integers(-9, 10, (Q, R)) * 1.0 if rng.random() < 0.5 else rng.normal(size=(Q, R))
    t = (p @ rng.normal(size=R) > 0) if rng.random() < 0.5 else rng.random(Q) < 0.5
    t[:2] = t[0], not t[0]
    if "offset" in kind:
        p += magnitude * rng.integers(-1, 2, R)
    if "outlier" in kind:
        p[rng.integers(Q), rng.integers(R)] = magnitude * rng.normal()
    if kind == "clusters":
        p += magnitude * rng.integers(-1, 2, (3, R))[rng.integers(0, 3, Q)]
    if kind == "collinear":
        p = p / magnitude + rng.normal(size=(Q, 1))
    if kind == "scales":
        p *= 10.0 ** rng.integers(-12, 13, R)
    return p, t * 1


@pytest.mark.parametrize("kind", PROBLEM_KINDS)
def test_ill_conditioned_verdicts_match_exact_oracle(kind):
    rng, verdicts = np.random.default_rng(PROBLEM_KINDS.index(kind)), []
    for trial in range(45):
        (p, t), bias = generate_problem(kind, rng, rng.integers(1, 4)), trial % 3 > 0
        verdicts.append(bool(compute_checked_verdict(p, t, bias)))
        assert not verdicts[-1] or is_separable(p, t, bias)
    assert 5 < sum(verdicts) < 40


@pytest.mark.parametrize("magnitude", [10**8, 10**10, 10**12])
def test_certificate_for_integer_inputs_is_exact(magnitude):
    rng, verdicts = np.random.default_rng(magnitude), []
    for trial in range(40):
        collinear_points = rng.integers(1, 4, 2) * rng.integers(-2, 3, (4, 1)) * magnitude
        p, t, bias = (
            collinear_points + rng.integers(-2, 3, (4, 2)),
            rng.permutation([0, 0, 1, 1]),
            trial % 4 > 0,
        )
        with suppress(ArithmeticError):
            verdicts.append(compute_checked_verdict(p, t, bias))
            conflict_rows = list(verdicts[-1].conflict)
            assert verdicts[-1] or not is_separable(p[conflict_rows], t[conflict_rows], bias)
    assert len(verdicts) > 30
    assert sum(not verdict for verdict in verdicts) > 3


def test_three_nearly_collinear_integer_points_are_separable():
    assert compute_checked_verdict([[0, 0], [10**8, 10**8 + 1], [10**8 + 1, 10**8 + 2]], [1, 0, 1])


def compute_exact_max_margin(p, t):
    """Return the exact maximum margin of the two-dimensional samples `p` with targets `t`.

    It is half the minimum distance from a sample to a segment between samples of the other class.
    """
    points = convert_to_fractions(p)
    squared_distances = []
    for own_class, other_class in (
        (points[t == 1], points[t == 0]),
        (points[t == 0], points[t == 1]),
    ):
        for start, end in combinations_with_replacement(other_class, 2):
            segment = end - start
            for offset in own_class - start:
                residual = offset - segment * min(
                    max(offset @ segment / (segment @ segment or 1), 0), 1
                )
                squared_distances.append(residual @ residual)
    return float(min(squared_distances)) ** 0.5 / 2


@pytest.mark.parametrize("kind", ["well-conditioned", *PROBLEM_KINDS])
def test_margins_match_exact_oracle(kind):
    rng, widest_flags = np.random.default_rng(7), []
    for _ in range(40):
        p, t = generate_problem(kind, rng, 2)
        if verdict := nnd.separability(p, t).neurons[0]:
            (w1, w2), b = map(Fraction, verdict.network.W[0]), Fraction(verdict.network.b.item())
            delta = min(abs(w1 * Fraction(p1) + w2 * Fraction(p2) + b) for p1, p2 in p)
            distance = float(delta) / np.hypot(*verdict.network.W[0])
            assert verdict.margin == pytest.approx(distance, rel=1e-8, abs=0)
            if verdict.widest:
                assert distance >= compute_exact_max_margin(p, t) * (1 - 1e-4)
            widest_flags.append(verdict.widest)
    assert np.mean(widest_flags) >= (1 if kind == "well-conditioned" else 0.6)


def test_margin_of_four_decimal_samples_is_maximal():
    p, t = np.array([[-1.1, -1.3], [0.6, 0.6], [1.3, -0.8], [1.7, -0.3]]), np.array([0, 0, 1, 1])
    verdict = compute_checked_verdict(p, t)
    assert (round(verdict.margin, 4), verdict.widest) == (0.7106, True)


def test_widest_is_false_if_optimal_bias_is_not_representable():
    p, t = np.array([[0, 0], [3, 7], [1, 9]]) + 1e15, np.array([0, 1, 1])
    verdict = compute_checked_verdict(p, t)
    assert verdict.margin < 0.999 * compute_exact_max_margin(p, t)
    assert not verdict.widest


def test_outlier_does_not_reduce_margin():
    p, t = np.array([[0, 0], [1, 2], [3, 0], [1e12, 5], [2e12, -7], [3e12, 1]]), [0, 0, 1, 1, 1, 1]
    verdict = compute_checked_verdict(p, t)
    assert (verdict.margin, verdict.widest) == (
        pytest.approx(compute_exact_max_margin(p, np.array(t))),
        True,
    )


def test_margin_upper_bound_is_infinite_for_single_class_coefficients():
    p, is_positive = np.array([[0.0], [4.0]]), np.array([False, True])
    assert compute_margin_upper_bound(p, is_positive, True, np.array([0.0, 1.0])) == np.inf
    assert compute_margin_upper_bound(p, is_positive, True, np.array([3.0, 1.0])) == pytest.approx(
        2
    )


@pytest.mark.parametrize("magnitude", [1e10, 1e12, 1e15, 2.0**53 - 1])
def test_unit_distance_is_resolved_at_large_offset(magnitude):
    assert compute_checked_verdict(
        [[0, 1], [magnitude, magnitude + 1], [1, 0], [magnitude + 1, magnitude]], [1, 1, 0, 0]
    )
    assert compute_checked_verdict(
        [[0, 1], [magnitude, magnitude + 1], [1, 0], [magnitude + 1, magnitude]],
        [1, 1, 0, 0],
        bias=False,
    )
    assert compute_checked_verdict([0, magnitude, magnitude + 1], [0, 0, 1])
    assert compute_checked_verdict(np.add(GATE, magnitude), XOR).conflict == (0, 1, 2, 3)


def test_boundary_through_distant_clusters_is_found():
    centers = np.array([[-1, 1, 1], [3, -1, 1], [1, -1, -1], [1, -1, -1], [3, -1, 1], [1, -1, -1]])
    offsets = [[3, -1, -5], [-5, -2, -3], [4, 1, 1], [3, -5, 1], [5, 4, 0], [-5, 1, 5]]
    assert compute_checked_verdict(centers * 1e14 + offsets, [1, 0, 1, 0, 1, 0])


def test_large_outlier_does_not_cause_invalid_certificate():
    assert compute_checked_verdict([2, 4, 3, 999999999], [1, 0, 1, 1]).conflict in [
        (0, 1, 3),
        (1, 2, 3),
    ]


@pytest.mark.parametrize("scale", [5e-324, 1e-310, 1.7e308, [1e-300, 1e300]])
def test_verdicts_are_correct_at_float64_range_limits(scale):
    assert compute_checked_verdict(np.multiply(GATE, scale), AND)
    assert not compute_checked_verdict(np.multiply(GATE, scale), XOR)


@pytest.mark.parametrize("offset", [0, 1000, 1e12])
def test_collinear_decimals_are_inseparable_despite_rounding(offset):
    rng, non_collinear_count = np.random.default_rng(5), 0
    for _ in range(30):
        R = rng.integers(2, 20)
        tenths = np.outer([0, 1, 3], rng.integers(1, 30, R)) + rng.integers(0, 99, R)
        p = (tenths + 10 * offset) / 10
        assert nnd.separability(p, [1, 0, 1]).neurons[0].conflict == (0, 1, 2)
        non_collinear_count += is_separable(p, [1, 0, 1])
    assert non_collinear_count > 10


def test_adjacent_float64_values_are_separable():
    for value in 1.0, 0.1, -3e20:
        assert compute_checked_verdict([value, np.nextafter(value, 0)], [0, 1])
        assert compute_checked_verdict([5, value, value], [1, 0, 1]).conflict == (1, 2)


@pytest.mark.parametrize(
    "ties",
    [
        [[0.1, 0.3, 0], [-0.2, -0.6, 0], [0.3, 0.9, 0]],
        [[3, 7, 11], [5, -13, 2], [-8, 6, -13]],
        [[1e12, 1, 0], [-1e12, -1, 0], [0, 0, 0]],
    ],
)
def test_margin_is_zero_if_samples_must_lie_on_boundary_without_bias(ties):
    verdict = compute_checked_verdict([*ties, [1, -1, 1]], [1, 1, 1, 0], bias=False)
    assert (verdict.margin, verdict.widest) == (pytest.approx(0, abs=1e-15), False)
    assert not compute_checked_verdict([*ties, np.multiply(ties[0], 2)], [1, 1, 1, 0], bias=False)


@pytest.mark.parametrize("bias", [True, False])
def test_certificate_size_is_bounded_by_input_rank(bias):
    rng = np.random.default_rng(6)
    p = rng.integers(0, 17, (300, 60)) * (rng.random((300, 60)) < 0.3)
    [verdict] = nnd.separability(np.hstack([p, p[:, :5]]), np.arange(300) % 2, bias=bias).neurons
    assert 0 < len(verdict.conflict) <= 62


def test_forward_pass_checks_samples_outside_active_set():
    p = [[1, 3], [-1, -3]] * 10 + [[1, 0], [1, 0]]
    assert not compute_checked_verdict(p, [1] * 20 + [0, 1], bias=False)


def test_certificate_requiring_negative_coefficients_is_rejected():
    p, is_positive = np.array([[0.0], [1.0], [2.0]]), np.array([True, True, False])
    assert not verify_certificate(p, is_positive, True, np.ones(3)).any()
    assert verify_certificate(
        p, np.array([True, False, True]), True, np.array([1.0, 5.0, 2.0])
    ).all()


def test_invalid_candidates_raise_arithmetic_error(monkeypatch):
    invalid_candidate = Candidate(np.array([1.0, -1.0]), np.array([0.0, 1.0, 0.0, 1.0]))
    monkeypatch.setattr(search, "solve_max_margin", lambda *_: invalid_candidate)
    monkeypatch.setattr(search.Preconditioner, "refine_candidate", lambda *_: invalid_candidate)
    with pytest.raises(ArithmeticError, match=r"samples \[1, 3\] \(counting from 1\)"):
        nnd.separability(GATE, AND)


def inject_nnls_failures(monkeypatch, failing_calls):
    """Use `monkeypatch` to make `nnls` raise RuntimeError at the call indices `failing_calls`.

    Return a list that records each call.
    """
    nnls, calls = candidates.nnls, []

    def call_nnls_or_raise(A, target, maxiter):
        """Record the call, then raise RuntimeError or return `nnls(A, target, maxiter=maxiter)`."""
        calls.append(A)
        if len(calls) - 1 in failing_calls:
            raise RuntimeError("Maximum number of iterations reached.")
        return nnls(A, target, maxiter=maxiter)

    monkeypatch.setattr(candidates, "nnls", call_nnls_or_raise)
    return calls


@pytest.mark.parametrize("failure_count", [1, 2, search.MAX_REFINEMENTS + 1])
@pytest.mark.parametrize(("t", "bias"), [(AND, True), (XOR, True), ([1, 0, 1, 1], False)])
def test_search_continues_after_nnls_fails(t, bias, failure_count, monkeypatch):
    calls = inject_nnls_failures(monkeypatch, range(failure_count))
    assert bool(compute_checked_verdict(GATE, t, bias)) == is_separable(
        np.array(GATE), np.array(t), bias
    )
    assert len(calls) > failure_count


def test_nnls_failure_during_margin_refinement_keeps_boundary(monkeypatch):
    calls = inject_nnls_failures(monkeypatch, {0, *range(2, 100)})
    verdict = compute_checked_verdict([[0, 0], [1, 20], [3, 0], [5, 70]], [0, 0, 1, 1])
    assert (bool(verdict), verdict.widest, len(calls)) == (True, False, 3)


@pytest.mark.parametrize("t", [AND, XOR])
def test_persistent_nnls_failure_raises_arithmetic_error(t, monkeypatch):
    inject_nnls_failures(monkeypatch, range(100))
    with pytest.raises(ArithmeticError, match=r"samples \[1, 2, 3, 4\]"):
        nnd.separability(GATE, t)


def test_certificate_is_found_if_least_squares_residual_exceeds_one_input_tolerance():
    rng = np.random.default_rng(41)
    vertices = rng.integers(-30, 30, (5, 30)) * 5
    tenths = np.vstack([vertices, vertices.sum(axis=0) // 5]) + rng.integers(0, 99, 30) + 1e10
    assert not nnd.separability(tenths / 10, [1, 1, 1, 1, 1, 0])


def test_exactly_representable_integers_get_no_rounding_tolerance():
    p, is_positive = np.array([[0, 0], [0, 1], [1, 0], [1, 1.0]]) + 2.0**52, np.array(AND, bool)
    assert not verify_certificate(p, is_positive, True, np.array([0, 1, 1, 2.0])).any()
    assert verify_certificate(p * 4, is_positive, True, np.array([0, 1, 1, 2.0])).any()


def test_fit_bias_separates_adjacent_float64_sums():
    p, is_positive = np.array([[1.0], [np.nextafter(1, 2)]]), np.array([False, True])
    assert fit_bias(np.ones(1), p, is_positive, True).b == -p[1, 0]


def test_precise_product_exceeds_float64_precision():
    A, B = np.random.default_rng(8).normal(size=(2, 6, 6))
    product, correction = compute_precise_product(A, B)
    expected = convert_to_fractions(A) @ convert_to_fractions(B)
    actual = convert_to_fractions(product) + convert_to_fractions(correction)
    assert abs(expected - actual).max() < 1e-20
