"""The coordinates of boundaries, regions, arrows and limits."""

import numpy as np
import pytest
from matplotlib.path import Path

import nnd
from nnd._plotting.geometry import clip_half_space, compute_arrow_points
from nnd._plotting.viewport import fit_viewport


def generate_random_neuron(rng, R):
    """Return `(w, b, viewport)`: the weights and bias of a neuron with `R` inputs, and a viewport.

    The values are drawn from the generator `rng`. The viewport may be anisotropic and far from the
    origin. The neuron's boundary is within or near the viewport.
    """
    span = 10 ** rng.uniform(-3, 3, R)
    lower = rng.choice([0, 1, 1e6]) * span * rng.normal(size=R)
    viewport = fit_viewport(np.array([lower, lower + span]))
    w = rng.normal(size=R) / span * rng.choice([0, 1e-12, 1, 1, 1], R)
    return w, -w @ (lower + span * rng.uniform(-1, 2, R)), viewport


def test_region_contains_point_iff_neuron_outputs_1():
    rng = np.random.default_rng(0)
    for _ in range(500):
        w, b, viewport = generate_random_neuron(rng, 2)
        points = rng.uniform(viewport.lower, viewport.upper, (200, 2))
        region = viewport.transform_to_screen(clip_half_space(w, b, viewport)[1])
        is_inside = (
            Path(region).contains_points(viewport.transform_to_screen(points))
            if len(region)
            else False
        )
        assert (is_inside == nnd.Network(w, b).predict(points)).all()


@pytest.mark.parametrize("R", [2, 3])
def test_arrow_is_perpendicular_to_boundary_and_points_to_positive_side(R):
    rng, boundary_count = np.random.default_rng(1), 0
    for _ in range(300):
        w, b, viewport = generate_random_neuron(rng, R)
        if len(boundary := clip_half_space(w, b, viewport)[0]):
            boundary_count += 1
            tail, tip, label = viewport.transform_to_screen(
                compute_arrow_points(w, boundary, viewport, boundary, 0.035)
            )
            direction, vertices = tip - tail, viewport.transform_to_screen(boundary)
            assert (
                min(abs((vertices - endpoint) @ direction).max() for endpoint in (tail, tip)) < 1e-6
            )
            probe_points = (
                boundary.mean(axis=0) + np.array([direction, -direction]) / viewport.scale_factors
            )
            assert nnd.Network(w, b).predict(probe_points).tolist() == [1, 0]
            if R == 2:
                assert (
                    abs(np.array([tail, tip, label]) / viewport.side_lengths - 0.5) < 0.5 + 1e-6
                ).all()
    assert boundary_count > 100


@pytest.mark.parametrize(
    ("neuron", "expected_endpoints"),
    [
        ([0, 2, -3], [[-3, 1.5], [3, 1.5]]),
        ([-1, 0, 1], [[1, -3], [1, 3]]),
        ([1, -1, 0], [[-3, -3], [3, 3]]),
        ([1, 0, -3], [[3, -3], [3, 3]]),
        ([1, 1, -6], []),
        ([1, 1, 50], []),
        ([0, 0, 0], []),
    ],
)
def test_clip_half_space_handles_axis_aligned_and_degenerate_boundaries(neuron, expected_endpoints):
    viewport = fit_viewport(np.zeros((1, 2)), [(-3, 3), (-3, 3)])
    assert (
        sorted(clip_half_space(np.array(neuron[:2], float), neuron[2], viewport)[0].tolist())
        == expected_endpoints
    )


@pytest.mark.parametrize(
    "points",
    [[[0, 0]], [[3, -2]], [[1e8, 5], [1e8, 6]], [[1e17, 0], [1e17, 1]], [[1e-30, 0], [0, 1e-30]]],
)
def test_viewport_strictly_contains_samples(points):
    viewport = fit_viewport(np.array(points, float))
    assert ((viewport.lower < points) & (points < viewport.upper)).all()


def test_single_limit_beyond_data_shifts_opposite_limit():
    viewport = fit_viewport(np.eye(2), [(5, None), (None, -5)])
    assert viewport.lower[0] == 5 < viewport.upper[0]
    assert viewport.lower[1] < -5 == viewport.upper[1]
