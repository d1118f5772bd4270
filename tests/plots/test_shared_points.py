"""Every class of coincident samples is visible, and only the misclassified classes are circled."""

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb

import nnd

from ..cases import AND, GATE, call_without_warning
from .figure_inspection import (
    get_error_markers,
    get_legend_labels,
    get_sample_points,
    iter_frames,
    render_pixels,
)

P, T = np.array([[0, 1, 0], [1, 0, 1], [1, 0, 1], [2, 1, 0]]), [1, 0, 1, 0]
ERROR_MARKER_LABEL = "misclassified"
HIGHLIGHT_COLORS = (
    "lime",
    "magenta",
    "cyan",
    "blue",
    "#80ff00",
    "#8000ff",
    "#00ff80",
)  # unused by nnd


def get_line_points(line):
    """Return the 2-D or 3-D data coordinates of `line`, one row per point."""
    return np.transpose(line.get_data_3d()) if hasattr(line, "get_data_3d") else line.get_xydata()


def get_concentric_markers(ax, point):
    """Return a dict from label to `Line2D`, for the class and error markers at `point` on `ax`.

    The entries are in ascending order of marker size.
    """
    lines = [
        line
        for line in ax.lines
        if line.get_label().removeprefix("_").startswith(("t = ", ERROR_MARKER_LABEL))
        and line.get_transform() == ax.transData
        and (get_line_points(line)[:, : len(point)] == point).all(axis=1).any()
    ]
    lines.sort(key=lambda line: line.get_markersize())
    return {line.get_label().removeprefix("_"): line for line in lines}


def assert_markers_are_visible(ax, layers):
    """Recolor each marker in `layers`, and assert that `ax` has over 15 pixels of that color."""
    colors = dict(zip(layers, HIGHLIGHT_COLORS, strict=False))
    for label, line in layers.items():
        line.set(mfc=colors[label], mec=colors[label])
    channels = np.moveaxis(render_pixels(ax.figure)[..., :3], 2, 0).astype(np.int16, order="C")
    for label, color in colors.items():
        difference = channels - np.multiply(255, to_rgb(color)).astype(np.int16)[:, None, None]
        assert (abs(difference).max(axis=0) < 60).sum() > 15, label


def get_expected_marker_order(output):
    """Return the expected labels of the concentric markers at a point, innermost first.

    `output` is the network's output, 0 or 1, at that point.
    """
    return [f"t = {1 - output}", ERROR_MARKER_LABEL, f"t = {output}"]


@pytest.mark.parametrize("style", ["default", "dark_background"])
@pytest.mark.parametrize("input_count", [1, 2, 3])
@pytest.mark.parametrize(("extra_count", "output"), [(0, 0), (0, 1), (100, 0), (1500, 1)])
def test_error_marker_separates_misclassified_from_correct_class(
    extra_count, output, input_count, style
):
    extra = np.random.default_rng(0).normal(size=(extra_count, 3))
    p, t = np.vstack([P, extra])[:, :input_count], [*T, *(extra[:, 1] > 0)]
    network = nnd.Network(np.eye(input_count)[0], output - 1.5)
    with pyplot.style.context(style):
        ax = nnd.perceptron_plot(network, p=p, t=t)
        layers = get_concentric_markers(ax, p[1])
        assert list(layers) == get_expected_marker_order(output)
        assert_markers_are_visible(ax, layers)
    assert "classes at one point" in get_legend_labels(ax)


@pytest.mark.parametrize("input_count", [1, 2, 3])
def test_layer_order_matches_network_in_each_panel_and_frame(input_count):
    p = P[:, :input_count]
    ans = call_without_warning(nnd.perceptron, p, T, max_passes=2)
    updates = [step for step in ans.steps if step.e.any()]
    outputs = [int(nnd.Network(step.W, step.b).predict(p)[1]) for step in updates]
    expected = list(map(get_expected_marker_order, outputs))
    assert set(outputs) == {0, 1}
    assert [list(get_concentric_markers(ax, p[1])) for ax in nnd.steps_plot(ans).axes] == expected
    animation = nnd.perceptron_animation(ans)
    animation.figure.canvas.draw()
    assert [list(get_concentric_markers(ax, p[1])) for ax in iter_frames(animation)][1:] == expected


def test_presented_marker_encloses_concentric_markers():
    ax = nnd.perceptron_plot(call_without_warning(nnd.perceptron, P[:, :2], T), step=2)
    assert ax.lines[-3].get_xydata().tolist() == [[1, 0]]  # before the two lines through the origin
    assert (
        ax.lines[-3].get_markersize() > get_concentric_markers(ax, [1, 0])["t = 0"].get_markersize()
    )


@pytest.mark.parametrize("sample_count", [10, 60, 3000])
def test_every_class_is_drawn_at_its_coordinates_for_grid_inputs(sample_count):
    rng = np.random.default_rng(sample_count)
    p, t = rng.integers(0, 3, (sample_count, 2)), rng.integers(0, 2, (sample_count, 2))
    network = nnd.Network([[1, 0], [0, 1]], [-0.5, -1.5])
    ax = nnd.perceptron_plot(network, p=p, t=t)
    for point in np.unique(p, axis=0):
        expected = {f"t = {target}" for target in t[(p == point).all(axis=1)].tolist()}
        correct = {f"t = {network.predict([point]).astype(int).ravel().tolist()}"} & expected
        labels = list(get_concentric_markers(ax, point))
        error_marker_index = labels.index(ERROR_MARKER_LABEL) if expected - correct else -1
        assert set(labels[: max(error_marker_index, 0)]) == expected - correct
        assert set(labels[error_marker_index + 1 :]) == correct


def test_four_coincident_classes_are_visible_without_network():
    ax = nnd.perceptron_plot(None, p=[[0.0, 1], [-0.0, 1]] * 2, t=GATE)
    layers = get_concentric_markers(ax, [0, 1])
    assert list(layers) == [f"t = {target}" for target in GATE]
    assert_markers_are_visible(ax, layers)


@pytest.mark.parametrize("input_count", [1, 2, 3])
@pytest.mark.parametrize("class_count", [2, 3, 30])
def test_callout_is_drawn_for_more_than_two_classes(class_count, input_count):
    t = [[index >> bit & 1 for bit in range(5)] for index in range(class_count)]
    network = nnd.Network(np.ones((5, input_count)), [-1] * 5)
    ax = nnd.perceptron_plot(network, p=np.zeros((class_count, input_count)), t=t)
    render_pixels(ax.figure)  # projects 3-D points
    cells = {}
    for line in [line for line in ax.lines if line.get_gid() == "callout"][1:]:  # after the box
        position = tuple(line.get_transform().transform(line.get_xydata())[0])
        cells.setdefault(position, []).append(line.get_marker())
    correct, *misclassified = (
        handle.get_marker() for handle in ax.get_legend().legend_handles[:class_count]
    )
    expected = [*(["o", marker] for marker in misclassified), [correct]]
    assert list(cells.values()) == (expected if class_count > 2 else [])


@pytest.mark.parametrize(("point_count", "expected"), [(11, 12), (12, 1)])
def test_callouts_are_limited_to_largest_marker_sets(point_count, expected):
    p = [*np.repeat(range(point_count), 3), *[-1] * 5]
    ax = nnd.perceptron_plot(None, p=p, t=[*"abc" * point_count, *"abcde"], classes="auto")
    points = {line.get_xdata()[0] for line in ax.lines if line.get_gid() == "callout"}
    assert (len(points), min(points)) == (expected, -1)


def test_shared_point_is_circled_when_error_markers_are_subsampled():
    p = np.random.default_rng(0).normal(size=(5000, 2))
    t = p[:, 1] > 0
    p[1234], t[1234] = p[0], not t[0]
    points = get_error_markers(nnd.perceptron_plot(nnd.Network([1, 0], 0), p=p, t=t))
    assert (len(points), p[0].tolist() in points) == (200, True)


def test_duplicates_of_one_class_get_no_concentric_markers():
    ax = nnd.perceptron_plot(nnd.perceptron(GATE * 2, AND * 2))
    assert get_sample_points(ax)["t = 1"] == [[1, 1]] * 2
    assert "classes at one point" not in get_legend_labels(ax)
