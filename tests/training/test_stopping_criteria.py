"""The step at which a run stops on every backend, and the message that reports it."""

import numpy as np
import pytest

import nnd
from nnd._training import stopping_criteria, trainer

from ..benchmark.measuring import measure_peak_bytes
from ..cases import AND, GATE, XOR, call_without_warning, train_recorded_case
from . import reference_loop

pytestmark = pytest.mark.usefixtures("backend")


def test_iris_sepals_converge_within_default_limits():
    ans = train_recorded_case("iris-sepals", max_iter=None)
    assert (ans.converged, ans.iterations) == (True, 68_442)


def test_xor_stops_on_cycle_with_warning_attributed_to_caller():
    with pytest.warns(nnd.ConvergenceWarning, match="weights repeat") as caught_warnings:
        ans = nnd.perceptron(GATE, XOR)
    assert [warning.filename for warning in caught_warnings] == [__file__]
    assert str(caught_warnings[0].message) == ans.message
    assert "2 of 4 samples are misclassified, in neuron 1. nnd.separability(p, t)" in ans.message
    assert (ans.converged, ans.iterations) == (False, 12)


def test_cycle_detection_compares_weights_of_all_neurons():
    ans = train_recorded_case("E4.12i", max_iter=None)
    pass_end_weights = [(step.W.tolist(), step.b.tolist()) for step in ans.steps[7::8]]
    assert pass_end_weights[-1] == (ans.W.tolist(), ans.b.tolist())
    assert pass_end_weights[-1] in pass_end_weights[:-1]
    assert "in neuron 2." in ans.message


def test_cycle_under_max_iter_is_reported_but_does_not_stop_the_run():
    with pytest.warns(nnd.ConvergenceWarning, match="step limit.*weights repeat"):
        assert nnd.perceptron(GATE, XOR, max_iter=1e3).iterations == 1000


@pytest.mark.parametrize(("Q", "expected_step_count"), [(500, 1_000_000), (2000, 2_000_000)])
def test_default_step_limit_is_maximum_of_million_steps_and_thousand_passes(Q, expected_step_count):
    p = [1e4, 1e4 + 1] + [1e4] * (Q - 2)  # separable, but only after far more passes
    assert (
        call_without_warning(nnd.perceptron, p, [0, 1] + [0] * (Q - 2)).iterations
        == expected_step_count
    )


@pytest.mark.parametrize(
    ("p", "t", "options"),
    [
        ([[1e200], [2e200]], [0, 1], {}),
        ([[1e308], [1e308]], [0, 0], {"W_0": [0], "learning_rate": 10, "max_iter": 1}),
        ([[1e200, 1e200]] * 5000, [1] * 5000, {"W_0": [1e200, 1e200]}),
    ],
)
def test_overflow_raises_overflow_error(p, t, options):
    with pytest.raises(OverflowError, match=r"overflowed.*Scale"):
        nnd.perceptron(p, t, **options)


def test_message_counts_misclassified_samples_and_includes_bias_argument():
    ans = call_without_warning(nnd.perceptron, [0, 1, 2], [[0, 0], [1, 1], [1, 1]], bias=False)
    assert "1 of 3 samples is misclassified, in neurons 1, 2" in ans.message
    assert "separability(p, t, bias=False)" in ans.message


def compute_reference_stop(p, t, max_updates):
    """Return `(k, weights)` for a reference run on `p` and `t` with the default stopping criteria.

    `k` is the last step, and `weights` is the list [W, b] after that step. `max_updates` is the
    update limit of each neuron.
    """
    Q, S = len(p), len(t[0])
    checkpoint, update_counts = None, np.zeros(S)
    initial_weights = np.zeros((S, len(p[0]))).tolist(), [0.0] * S
    for k, (_, e, *weights) in enumerate(
        reference_loop.iter_steps(p, t, *initial_weights, 10**6), 1
    ):
        update_counts += np.not_equal(e, 0)
        if k % Q == 0:
            if weights == checkpoint or update_counts.max() >= max_updates:
                break
            if (k // Q).bit_count() == 1:
                checkpoint = weights
    return k, weights


@pytest.mark.parametrize("max_block_steps", [7, 2**16])
def test_cycle_detection_and_update_limit_match_reference_loop(max_block_steps, monkeypatch):
    monkeypatch.setattr(trainer, "MAX_BLOCK_STEPS", max_block_steps)
    rng, stop_reasons = np.random.default_rng(0), []
    for _ in range(50):
        Q, R, S = rng.integers([3, 1, 1], [12, 3, 4])
        p, t = rng.integers(-3, 4, (Q, R)) / rng.choice([1, 10]), rng.integers(0, 2, (Q, S))
        monkeypatch.setattr(
            stopping_criteria, "DEFAULT_MAX_UPDATES", max_updates := int(rng.integers(1, 400))
        )
        ans = call_without_warning(nnd.perceptron, p, t)
        weights = [ans.W.tolist(), ans.b.ravel().tolist()]
        assert (ans.iterations, weights) == compute_reference_stop(
            p.tolist(), t.tolist(), max_updates
        )
        assert ans.steps[-1].W.tolist() == weights[0]
        assert sum(ans.updates_per_pass) == sum(step.e.any() for step in ans.steps)
        stop_reasons.append(ans._run.stop_reason)
    assert min(map(stop_reasons.count, [None, "repeat", "default updates"])) >= 5


def test_default_update_limit_gives_hint_and_is_overridden_by_explicit_limit(monkeypatch):
    monkeypatch.setattr(stopping_criteria, "DEFAULT_MAX_UPDATES", 5)
    with pytest.warns(nnd.ConvergenceWarning, match="default update limit.*set max_passes above 2"):
        assert nnd.perceptron(GATE, AND).iterations == 8
    assert nnd.perceptron(GATE, AND, max_passes=9).converged
    assert nnd.perceptron(GATE, AND, max_iter=99).converged


def test_default_update_limit_is_one_million():
    criteria = stopping_criteria.StoppingCriteria(1500, None, None)
    assert criteria.check_limits(1_200_000, 999_999) is None
    assert criteria.check_limits(1_200_000, 1_000_000) == "default updates"
    assert criteria.check_limits(1_500_000, 1_000_000) == "default steps"


def test_step_counter_exceeds_32_bits():
    problem = call_without_warning(nnd.perceptron, GATE, XOR)._run.problem
    long_run_trainer = trainer._Trainer(
        problem, stopping_criteria.StoppingCriteria(4, 2**32 + 200, None)
    )
    long_run_trainer.k = 2**32 - 4  # simulate a run that has reached this step
    long_run_trainer.updates[0].append(long_run_trainer.k)
    long_run_trainer.run_block()
    assert long_run_trainer.history.get_last_update() == 2**32 + 200


def test_cycle_detection_stores_weights_of_few_passes():
    p = np.zeros((2, 3000))
    p[:, 0] = 50, 51
    peak_byte_count = measure_peak_bytes(lambda: nnd.perceptron(p, [0, 1]))
    pass_count = nnd.perceptron(p, [0, 1]).passes
    assert peak_byte_count < 100 * p.nbytes < pass_count * p.nbytes / 10


def test_passes_and_updates_per_pass_are_counted_up_to_max_passes():
    ans = nnd.perceptron(GATE, AND, max_passes=5)
    assert (ans.passes, ans.updates_per_pass) == (5, [2, 3, 3, 2, 1])
    assert train_recorded_case("already-right").updates_per_pass == [0]
    assert train_recorded_case("P4.5").updates_per_pass == [2, 1]  # counts steps, not neurons
    with pytest.warns(nnd.ConvergenceWarning, match="pass limit.*weights repeat"):
        stopped_run = nnd.perceptron(GATE, XOR, max_passes=50)
    assert (stopped_run.iterations, stopped_run.passes, len(stopped_run.updates_per_pass)) == (
        200,
        50,
        50,
    )


def test_stop_within_first_pass_suggests_max_passes():
    assert "use max_passes" in train_recorded_case("P4.5", max_iter=7).message
    assert "max_passes" not in train_recorded_case("P4.5", max_iter=8).message
