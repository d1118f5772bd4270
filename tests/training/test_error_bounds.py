"""The rounding error bound must hold for every weight vector that it is applied to."""

import numpy as np
import pytest

import nnd
from nnd._numerics.error_bounds import FLOAT32_PRECISION, compute_error_bound
from nnd._training import numpy_backend
from nnd._training.workspace import Workspace
from nnd._utils import arrays

from ..cases import call_without_warning
from . import reference_loop


def generate_near_boundary_samples(w, sample_count):
    """Return `sample_count` pairs `(sample, target)` whose net input is within rounding error of 0.

    `sample` is an input vector, and `target` is the opposite of R's output for that vector under
    the weights `w` and a bias of 0.
    """
    ties = np.random.default_rng(1).normal(size=(sample_count, len(w)))
    ties[:, -1] = -(ties[:, :-1] @ w[:-1]) / w[-1]
    return [
        (tie, 1 - reference_loop.compute_outputs([w.tolist()], [0.0], tie.tolist())[0])
        for tie in ties
    ]


@pytest.mark.parametrize(
    ("scale", "learning_rate"), [(1, 1), (2.0**30, 1), (2.0**70, 1), (1, 2.0**30)]
)
def test_misclassification_is_detected_after_weights_grow_from_zero(
    scale, learning_rate, backend, monkeypatch
):
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 1000)  # some chunks then have only small norms
    first_update_sample = np.random.default_rng(0).normal(size=30) * scale
    options = {"bias": False, "learning_rate": learning_rate, "max_passes": 1}
    for tie, target in generate_near_boundary_samples(-learning_rate * first_update_sample, 30):
        p, t = (
            np.vstack([np.zeros((100, 30)), first_update_sample, tie * scale]),
            [1] * 100 + [0, target],
        )
        assert call_without_warning(nnd.perceptron, p, t, **options).updates == 2


@pytest.mark.parametrize("scale", [1e12, 1e-44])
def test_late_misclassification_is_detected_with_extreme_weight_scales(scale, backend):
    w = np.random.default_rng(0).normal(size=30) * scale
    options = {"bias": False, "learning_rate": scale * 1e-12, "max_passes": 1}
    for tie, target in generate_near_boundary_samples(w, 20):
        p, t = np.vstack([np.tile(np.sign(w), (700, 1)), tie]), [1] * 700 + [target]
        assert call_without_warning(nnd.perceptron, p, t, W_0=w, **options).updates == 1


@pytest.mark.parametrize("R", [30, 90])
@pytest.mark.parametrize("negative_output", [0, -1])
def test_every_misclassified_near_tie_causes_an_update(R, negative_output, backend):
    w = np.random.default_rng(0).normal(size=R)
    p, t = map(np.array, zip(*generate_near_boundary_samples(w, 300), strict=True))
    options = {
        "transfer": "hardlims" if negative_output else "hardlim",
        "bias": False,
        "max_passes": 1,
    }
    ans = call_without_warning(
        nnd.perceptron, p, np.where(t, 1, negative_output), W_0=w, learning_rate=1e-40, **options
    )
    assert (ans.updates, ans.W[0].tolist()) == (300, w.tolist())


@pytest.mark.parametrize(("Q", "R"), [(100, 30), (10, 90)])
@pytest.mark.parametrize("target", [0, 1])
def test_nan_estimate_does_not_suppress_overflow_error(Q, R, target, backend):
    p = np.ones((Q, R))
    p[-1] = [1e200, -1e200] * (R // 2)
    with pytest.raises(OverflowError):
        nnd.perceptron(p, [1] * (Q - 1) + [target], W_0=[1e200] * R)


def test_estimate_does_not_suppress_overflow_error_from_bias(backend):
    with pytest.raises(OverflowError):
        nnd.perceptron(np.ones((1, 20)), [1], W_0=[1e305] * 20, b_0=1.79e308)


def test_bound_covers_ordered_sum_that_absorbs_every_small_term(backend):
    p = [1] + [2.0**-53] * 398 + [-1 - 2.0**-46]  # exact n > 0, but the ordered sum < 0
    assert nnd.perceptron([p], [0], W_0=np.ones(400)).updates == 0


def test_bound_includes_one_rounding_error_per_term():
    assert compute_error_bound(1000, 1, 1, FLOAT32_PRECISION) > 1003 * 2.0**-24
    assert compute_error_bound(2**21, 1, 1, FLOAT32_PRECISION) == np.inf


@pytest.mark.parametrize(
    ("method_name", "Q", "pass_count"),
    [("iter_float64_candidates", 4, 1000), ("iter_float32_candidates", 400, 2)],
)
def test_bound_covers_maximum_weight_growth(method_name, Q, pass_count, monkeypatch):
    """Apply every update in the same direction, so that the samples stay misclassified."""
    norm_bounds = []
    monkeypatch.setattr(
        numpy_backend, "compute_error_bound", lambda D, norm, *_: norm_bounds.append(norm) or 1e-9
    )
    ans = nnd.perceptron([[3, 4]] * Q, [1] * Q, learning_rate=5, transfer="hardlims")
    workspace = Workspace(ans._run.problem)
    x = np.array([-1.0, -1.0, 0.0])
    filter_samples = getattr(numpy_backend.CandidateFilter(workspace, 0, x), method_name)
    for _ in range(pass_count):
        for _ in filter_samples(0, Q):
            assert np.linalg.norm(x) <= norm_bounds[-1]
            x -= np.array([3, 4, 1]) * 5 * 2
    assert x[-1] == -10 * pass_count * Q


@pytest.mark.parametrize("R", [16, 23, 200])
@pytest.mark.parametrize("error_source", ["w", "b", "underflow"])
def test_estimate_with_uncertain_sign_does_not_decide_an_update(R, error_source, backend):
    """Set each target to R's output or its opposite, so that a sign error changes the updates."""
    rng = np.random.default_rng(R)
    w, p, b = abs(rng.normal(size=R)), rng.normal(size=(400, R)), 0.0
    if error_source == "b":  # terms of one sign, which b cancels
        p, b = abs(p), -3.0 * R
    p[:, -1] = -(p[:, :-1] @ w[:-1] + b) / w[-1]
    if error_source == "underflow":  # a fused multiply-add rounds subnormal products differently
        w, p = w * 1e-160, p * 1e-162
    is_misclassified = np.arange(400) % 2
    t = (
        np.ravel(
            [reference_loop.compute_outputs([w.tolist()], [b], sample) for sample in p.tolist()]
        )
        != is_misclassified
    )
    negligible_update_options = {"learning_rate": 5e-324, "bias": bool(b)}
    ans = call_without_warning(
        nnd.perceptron, p, t, False, w, b, max_passes=1, **negligible_update_options
    )
    assert [step.e.any() for step in ans.steps] == is_misclassified.astype(bool).tolist()
    assert ans.updates == 200
