"""The advice for a run that did not converge holds under every convention and limit."""

import re
from itertools import islice

import numpy as np
import pytest

import nnd
from nnd._training import stopping_criteria

from ..benchmark.measuring import measure_peak_bytes
from ..cases import AND, GATE, XOR, call_without_warning
from ..training.reference_conventions import (
    compute_reference_outputs,
    for_each_convention,
    iter_reference_steps,
)

LIMIT_ADVICE = re.compile(r"(raise|set|use) max_(iter|passes)")


def get_message(p, t, **options):
    """Return the message of training on `p` and `t` with `options`."""
    return call_without_warning(nnd.perceptron, p, t, **options).message


def has_reference_cycle(p, t, x, step_count, options):
    """Return whether a plain loop repeats its weights at the end of a pass in `step_count` steps.

    The loop trains on the integers `p` and `t`, from the weights `x`, by the convention `options`.
    """
    steps = iter_reference_steps(np.column_stack([p, [1] * len(p)]), t, x, 1, options)
    pass_ends = islice(steps, len(p) - 1, step_count, len(p))
    states = [x.tobytes(), *(weights.tobytes() for _, _, weights in pass_ends)]
    return len(set(states)) < len(states)


@for_each_convention
def test_advice_to_raise_a_limit_is_never_given_in_a_cycle(options, backend):
    rng, advice_count, cycle_count = np.random.default_rng(0), 0, 0
    for _ in range(25):
        Q, R, S = rng.integers([3, 1, 1], [6, 4, 3])
        p, x = rng.integers(-3, 4, (Q, R)), rng.integers(-3, 4, (S, R + 1))
        x[:, R] *= options["bias"] is not False
        t = compute_reference_outputs(rng.choice([-1, 1], (Q, S)), options)
        arguments = {"W_0": x[:, :R], "b_0": x[:, R], **options}
        pass_count = int(rng.choice([2, 3, 5, 30]))
        limit = [{"max_passes": pass_count}, {"max_iter": pass_count * Q + 1}][rng.integers(2)]
        ans = call_without_warning(nnd.perceptron, p, t, **arguments, **limit)
        if ans.converged:
            continue
        assert ans.iterations == limit.get("max_iter", pass_count * Q)
        has_cycle = has_reference_cycle(p, t, x, ans.iterations, options)
        assert ("weights repeat" in ans.message) == has_cycle
        cycle_count += has_cycle
        if LIMIT_ADVICE.search(ans.message):
            advice_count += 1
            assert not has_cycle
            longer_run = call_without_warning(nnd.perceptron, p, t, **arguments)
            assert longer_run.iterations > ans.iterations // Q * Q
            if "separability" in ans.message:
                verdicts = nnd.separability(p, t, bias=options["bias"] is True).neurons
                assert longer_run.converged or not all(verdict.margin for verdict in verdicts)
    assert min(advice_count, cycle_count) >= 3


@pytest.mark.parametrize("limit", [{}, {"max_passes": 100}, {"max_iter": 8}])
def test_cycle_with_a_fixed_bias_suggests_options_that_converge(limit):
    message = get_message(GATE, AND, b_0=-1, bias="fixed", **limit)
    assert "the weights repeat" in message
    assert message.endswith("try a smaller learning_rate, or bias=True.")
    assert "sign" not in message  # the sample [0, 0] proves that b_0 must be negative
    assert nnd.perceptron(GATE, AND, b_0=-1, bias="fixed", learning_rate=0.5).updates == 1
    assert nnd.perceptron(GATE, AND, b_0=-1).converged


@pytest.mark.parametrize("limit", [{}, {"max_passes": 2}, {"max_iter": 1}])
@pytest.mark.parametrize(
    ("t", "b_0", "sign"), [(AND, 1.5, "negative"), ([1, 1, 1, 0], -1.5, "positive")]
)
def test_misclassified_sample_of_zeros_names_the_sign_of_b_0(t, b_0, sign, limit):
    options = {"bias": "fixed", "learning_rate": 0.25}
    message = get_message(GATE[::-1], t[::-1], b_0=b_0, **options, **limit)
    assert re.search(f"Sample 4 is all zeros.*Neuron 1 .* a {sign} b_0", message)
    assert "learning_rate" not in message
    assert not LIMIT_ADVICE.search(message)
    assert nnd.perceptron(GATE, t, b_0=-b_0, **options).converged


@pytest.mark.parametrize("limit", [{}, {"max_passes": 100}])
@pytest.mark.parametrize("sign", [1, -1])  # AND, NAND
def test_cycle_with_a_fixed_bias_of_unproven_sign_first_names_the_sign(sign, limit):
    p, t = np.multiply(GATE, 2) - 1, sign * (np.multiply(AND, 2) - 1)
    options = {"transfer": "hardlims", "bias": "fixed", "learning_rate": 0.25}
    message = get_message(p, t, b_0=0.5 * sign, **options, **limit)
    assert ". First check the sign of b_0: a threshold θ is b_0=-θ. " in message
    assert nnd.perceptron(p, t, b_0=-0.5 * sign, **options).converged


def test_cycle_hint_depends_only_on_the_biases_of_the_failing_neurons():
    t = np.column_stack([[1, 1, 1, 1], [0, 1, 1, 0]])
    p = [[1, 1], [-1, 1], [1, -1], [-1, -1]]
    assert get_message(p, t, b_0=[5, 0], bias="fixed").endswith("a cycle: try bias=True.")
    assert "learning_rate" in get_message(p, t, b_0=[0, 5], bias="fixed")


@pytest.mark.parametrize("limit", [{}, {"max_iter": 1}])
@pytest.mark.parametrize(
    "options", [{"bias": False}, {"bias": "fixed", "b_0": -1}, {"bias": "fixed", "b_0": 1}]
)
@pytest.mark.parametrize("t", [[1, 0, 0, 1], [[1, 1], [0, 1], [0, 1], [0, 0]]])
def test_contradictory_samples_of_zeros_get_no_advice_on_options(t, options, limit):
    assert get_message([[1], [0], [0], [0]], t, **options, **limit).endswith(
        ". Samples 2 and 4 are both all zeros but have different targets, so no solution exists."
    )


def test_tiny_sample_is_not_reported_as_zeros():
    assert "zeros" not in get_message([1e-200, 1], [0, 1], bias=False, max_passes=2)


def test_zero_margin_verdict_and_hints_do_not_promise_convergence():
    p, t = [[2, -1], [-2, -1], [0, 2], [0, -2]], [0, 1, 1, 1]
    assert str(nnd.separability(p, t, bias=False)).endswith(
        "margin 0; it needs samples on the boundary, with output 1, so training may not converge"
    )
    assert "even separable data can cause a cycle: try bias=True." in get_message(p, t, bias=False)
    assert get_message(p, t, bias=False, max_iter=5).endswith(
        "If nnd.separability(p, t, bias=False) finds a margin above 0, raise max_iter."
    )


def test_threshold_rule_in_a_cycle_gets_no_advice_to_train_again():
    with pytest.warns(nnd.ConvergenceWarning, match=r"can never finish\.$"):
        nnd.ThresholdPerceptron(w_0=[0, 0, 0]).train(GATE, XOR)
    with pytest.warns(nnd.ConvergenceWarning, match="train again"):
        nnd.ThresholdPerceptron(n_iter=1, w_0=[0, 0, 0]).train(GATE, AND)


@pytest.mark.parametrize(("max_searched_passes", "is_found"), [(1, False), (2, True)])
def test_search_under_a_limit_ends_at_the_maximum_pass(max_searched_passes, is_found, monkeypatch):
    monkeypatch.setattr(stopping_criteria, "MAX_SEARCHED_PASSES", max_searched_passes)
    message = get_message(GATE, AND, b_0=-1, bias="fixed", max_passes=100)
    assert ("weights repeat" in message) == is_found


def test_search_under_a_limit_finds_a_cycle_of_large_weights_in_little_memory():
    p = np.zeros((4, 3000))
    p[:, :2] = GATE
    assert "weights repeat" in get_message(p, XOR, max_passes=3)
    p[:, 0] = 500, 501, 500, 500
    peak_bytes = measure_peak_bytes(lambda: get_message(p, [0, 1, 0, 0], max_passes=1000))
    assert peak_bytes < 1000 * p[0].nbytes / 5


@pytest.mark.parametrize("column", [0, 128])
def test_search_under_a_limit_compares_every_byte_of_large_weights(column):
    p = np.zeros((4, 130))  # the weights exceed `MAX_UNHASHED_BYTES`
    p[:, column : column + 2] = GATE
    assert "weights repeat" not in get_message(p, AND, max_passes=3)
    assert "weights repeat" in get_message(p, XOR, max_passes=3)


def test_search_under_a_limit_finds_a_return_to_the_initial_weights():
    assert "weights repeat" in get_message([1, 1], [0, 1], max_passes=1)
