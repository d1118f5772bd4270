"""Axis limits, the layout of nnd's figures, and drawing on the caller's axes."""

import numpy as np
import pytest
from matplotlib import pyplot, rc_context
from mpl_toolkits.axes_grid1 import ImageGrid

import nnd
from nnd.examples import load

from ..cases import GATE, train_recorded_case
from .figure_inspection import (
    assert_neurons_drawn,
    get_arrows,
    get_label_positions,
    get_legend_labels,
    get_sample_points,
    get_text_lines,
    is_within_limits,
    plot_thirty_classes,
    read_pixel_colors,
    remove_grid_and_origin_lines,
)


def is_bbox_inside(inner, outer):
    """Return whether the bounding box `inner` is inside `outer`, to within half a pixel."""
    return all(outer.padded(0.5).contains(*corner) for corner in inner.corners())


@pytest.mark.parametrize("font_size", [10, 20])
@pytest.mark.parametrize(
    "create_plot",
    [
        lambda: nnd.perceptron_plot(
            train_recorded_case("XOR"), title="Long " * 30, subtitle="a\nb", caption="c " * 99
        ),
        lambda: nnd.perceptron_plot(train_recorded_case("slow-pair")),
        lambda: nnd.perceptron_plot(train_recorded_case("one-sample")),
        lambda: nnd.perceptron_plot(train_recorded_case("one-input"), step=1),
        lambda: nnd.perceptron_plot(train_recorded_case("P4.5"), -1, 1, -3.5, 3.5, step=3),
        lambda: nnd.perceptron_plot(
            train_recorded_case("P4.5"), -3.5, 3.5, -1, 1, step=3, caption="c"
        ),
        lambda: nnd.perceptron_plot(train_recorded_case("apple-orange"), step=1, caption="c"),
        lambda: nnd.perceptron_plot(nnd.Network([1, -1], 0), p=np.add(GATE, 1e8)),
        plot_thirty_classes,
    ],
)
def test_artists_are_not_clipped_and_legend_does_not_overlap_axes(create_plot, font_size):
    with rc_context({"font.size": font_size}):
        ax = create_plot()
        ax.figure.canvas.draw()
        assert is_bbox_inside(ax.get_tightbbox(), ax.figure.bbox)
        assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


@pytest.mark.parametrize(
    ("class_count", "R", "limits", "font_size"),
    [(8, 2, (-8, 8, -7, 7), 10), (8, 2, (), 16), (14, 2, (-3, 3, -8, 8), 16), (9, 3, (), 10)],
)
def test_long_legend_is_unclipped_on_first_save_and_layout_is_stable(
    class_count, R, limits, font_size
):
    angles = np.arange(class_count) * 2 * np.pi / class_count + 0.4
    p = 2.3 * np.column_stack([np.cos(angles), np.sin(angles), np.cos(2 * angles)])[:, :R]
    ans, boxes = nnd.perceptron(p, list("ABCDEFGHIJKLMN"[:class_count]), classes="auto"), []
    with rc_context({"font.size": font_size}):
        ax = nnd.perceptron_plot(ans, *limits)
        for _ in range(2):
            ax.figure.savefig("plot.png")
            boxes.append(ax.get_tightbbox().frozen())
    assert is_bbox_inside(boxes[0], ax.figure.bbox)
    assert boxes[1].extents == pytest.approx(boxes[0].extents, abs=0.5)


@pytest.mark.parametrize("font_size", [10, 20])
@pytest.mark.parametrize("name", ["P4.5", "one-input", "apple-orange"])
def test_panels_are_unclipped_and_do_not_overlap_legend(name, font_size):
    with rc_context({"font.size": font_size}):
        figure = nnd.steps_plot(train_recorded_case(name))
        figure.canvas.draw()
        legend_box = figure.legends[0].get_window_extent()
        boxes = [ax.get_tightbbox() for ax in figure.axes]
    assert all(is_bbox_inside(box, figure.bbox) for box in [legend_box, *boxes])
    assert not legend_box.count_overlaps(boxes)


@pytest.mark.parametrize("layout", ["none", "tight", "constrained"])
def test_subplots_keep_equal_sizes_and_contain_their_legends(layout):
    figure, axes = pyplot.subplots(1, 2, figsize=(10, 4.5), layout=layout)
    cell_bounds = [ax.get_position(original=True).bounds for ax in axes]
    for ax, name in zip(axes, ["P4.5", "OR"], strict=True):
        nnd.perceptron_plot(train_recorded_case(name), -3, 3, -3, 3, ax=ax)
    assert [ax.get_position(original=True).bounds for ax in axes] == cell_bounds
    figure.canvas.draw()
    assert axes[0].bbox.size == pytest.approx(axes[1].bbox.size)
    assert figure.get_size_inches().tolist() == [10, 4.5]
    for ax in axes:
        legend_box = ax.get_legend().get_window_extent()
        assert is_bbox_inside(legend_box, ax.bbox)
        assert not legend_box.count_contains(
            ax.transData.transform(np.vstack([*get_sample_points(ax).values()]))
        )


def test_image_grid_cells_do_not_overlap():
    left, right = ImageGrid(pyplot.figure(), 111, (1, 2))
    nnd.perceptron_plot(train_recorded_case("AND"), ax=left)
    nnd.perceptron_plot(train_recorded_case("OR"), ax=right).figure.canvas.draw()
    assert left.bbox.x1 < right.bbox.x0


def test_inset_axes_stay_inside_repositioned_parent():
    parent = pyplot.subplots()[1]
    inset = nnd.perceptron_plot(
        train_recorded_case("AND"), ax=parent.inset_axes([0.5, 0.5, 0.5, 0.5])
    )
    parent.set_position([0.1, 0.1, 0.3, 0.3])
    parent.figure.canvas.draw()
    assert is_bbox_inside(inset.bbox, parent.bbox)


@pytest.mark.parametrize("twin_method", ["twinx", "twiny"])
def test_twinned_axes_keep_limits_and_equal_scales(twin_method):
    ax = pyplot.subplots()[1]
    twin_ax = getattr(ax, twin_method)()
    nnd.perceptron_plot(train_recorded_case("P4.5"), -4, 4, -3, 3, ax=ax).figure.canvas.draw()
    assert (ax.get_xlim(), ax.get_ylim()) == ((-4, 4), (-3, 3))
    assert ax.bbox.width / ax.bbox.height == pytest.approx(8 / 6)
    assert twin_ax.bbox.bounds == pytest.approx(ax.bbox.bounds)


def test_second_plot_replaces_fill_and_keeps_user_artists():
    ax = nnd.perceptron_plot(
        nnd.Network([1, 0], 0), -1, 1, -1, 1, subtitle="First", p=GATE, t=[0] * 4
    )
    user_artists = ax.plot([0], [-3], "o")[0], ax.text(0, -3, "user text")
    nnd.perceptron_plot(nnd.Network([1, 0], 2), -4, 4, -4, 4, ax=ax, legend=True)
    inside_color, outside_color = read_pixel_colors(
        remove_grid_and_origin_lines(ax), [[0.5, -0.6], [3, -2]]
    ).tolist()
    assert inside_color == outside_color != [255, 255, 255]
    assert_neurons_drawn(ax, [[1, 0]], 2)
    assert "First" not in get_text_lines(ax)
    assert get_legend_labels(ax) == ["t = 0", "neuron 1 outputs 1", "earlier boundary"]
    assert get_sample_points(ax) == {"t = 0": GATE}
    assert all(artist.axes is ax for artist in user_artists)


def test_second_plot_inherits_points_only_if_it_has_none():
    ax = nnd.perceptron_plot(train_recorded_case("P4.5"), new=[4, 4])
    original_points = get_sample_points(ax)
    nnd.perceptron_plot(nnd.Network([1, 1], -0.5), ax=ax)
    assert get_sample_points(ax) == original_points
    assert is_within_limits(ax, [*train_recorded_case("P4.5").p, [4, 4]])
    assert {"8", "new 1"} <= set(get_label_positions(ax))
    nnd.perceptron_plot(train_recorded_case("AND"), ax=ax)
    assert get_sample_points(ax) == {"t = 0": GATE[:3], "t = 1": GATE[3:]}
    ax.clear()
    assert get_sample_points(nnd.perceptron_plot(nnd.Network([1, 1], 0), ax=ax)) == {}


@pytest.mark.parametrize("use_image_grid", [False, True])
def test_shared_limits_contain_samples_of_every_plot(use_image_grid):
    share_options = {"sharex": True, "sharey": True}
    left, right = (
        ImageGrid(pyplot.figure(), 111, (1, 2))
        if use_image_grid
        else pyplot.subplots(1, 2, **share_options)[1]
    )
    nnd.perceptron_plot(train_recorded_case("P4.5"), ax=left)
    nnd.perceptron_plot(train_recorded_case("XOR"), ax=right)
    assert is_within_limits(left, train_recorded_case("P4.5").p)
    assert is_within_limits(right, GATE)


@pytest.mark.parametrize(
    ("font_size", "row_count", "figure_size"), [(10, 2, (8, 7)), (20, 1, (6.4, 4.8))]
)
@pytest.mark.parametrize("name", ["XOR", "P4.5"])
def test_legend_inside_small_axes_does_not_cover_samples_or_arrows(
    name, font_size, row_count, figure_size
):
    with rc_context({"font.size": font_size}):
        figure = pyplot.figure(figsize=figure_size, layout="compressed")
        ax = nnd.perceptron_plot(
            train_recorded_case(name), ax=figure.subplots(row_count, row_count, squeeze=False)[0, 0]
        )
        figure.canvas.draw()
    legend_box = ax.get_legend().get_window_extent().padded(4)
    assert not legend_box.count_contains(
        ax.transData.transform([*train_recorded_case(name).p, *np.vstack(get_arrows(ax))])
    )


@pytest.mark.parametrize("font_size", [10, 20])
def test_axis_labels_of_3d_panels_are_not_clipped(font_size):
    with rc_context({"font.size": font_size}):
        figure = nnd.steps_plot(load("apple-banana").solve())
        figure.canvas.draw()
    for ax in figure.axes:
        assert all(
            is_bbox_inside(axis.label.get_window_extent(), figure.bbox)
            for axis in (ax.xaxis, ax.yaxis)
        )


def test_region_fill_extends_to_widened_limits():
    ax = nnd.perceptron_plot(nnd.Network([1, 0], 0), -1, 1, -1, 1)
    ax.set(xlim=(-9, 9), ylim=(-9, 9))
    near_color, far_color, negative_side_color = read_pixel_colors(
        remove_grid_and_origin_lines(ax), [[0.8, -0.9], [8, -8], [-8, -8]]
    ).tolist()
    assert near_color == far_color != negative_side_color


def test_every_AND_panel_contains_its_boundary_and_arrow():
    figure = nnd.steps_plot(train_recorded_case("AND"))
    figure.canvas.draw()
    assert "out of view" not in get_text_lines(figure)
    for ax in figure.axes[1:]:  # the first panel has zero weights
        [arrow] = get_arrows(ax)
        assert is_within_limits(ax, arrow)
        assert all(is_bbox_inside(text.get_window_extent(), ax.bbox) for text in ax.texts)


@pytest.mark.parametrize("font_size", [10, 20])
@pytest.mark.parametrize(
    ("w", "b"), [([1, 0], -0.98), ([1, 1], -1.9), ([0, -1], -1), ([-1, -1], 1.9)]
)
def test_arrow_at_edge_of_user_limits_is_not_clipped(w, b, font_size):
    with rc_context({"font.size": font_size}):
        ax = nnd.perceptron_plot(nnd.Network(w, b), -1, 1, -1, 1)
        ax.figure.canvas.draw()
    assert_neurons_drawn(ax, [w], b)
    assert abs(get_arrows(ax)[0]).max() <= 1 + 1e-9
    [label] = (text for text in ax.texts if text.get_text() == "w")
    assert is_bbox_inside(label.get_window_extent(), ax.bbox)


@pytest.mark.parametrize(
    "options", [{"new": [1, -1]}, {"p": [[1, -1]]}, {"p": [[1, -1], [2, -2]]}, {}]
)
def test_default_limits_contain_all_four_regions_of_E3_4(options):
    ax = nnd.perceptron_plot(load("E3.4").solve(), **options)
    assert is_within_limits(ax, [[1, 0.7], [1, 1.3], [0.7, 1], [1.3, 1]])


def test_distant_boundary_or_intersection_does_not_widen_limits():
    ax = nnd.perceptron_plot(nnd.Network([[1, 0], [0, 1], [0.001, 1]], [-50, -0.2, -0.8]), p=GATE)
    assert np.ptp(ax.get_xlim()) < 2
    assert "Neuron 1: boundary out of view" in get_text_lines(ax)


def test_constant_input_gets_range_of_other_inputs():
    ax = nnd.perceptron_plot(train_recorded_case("apple-orange"))
    assert np.ptp(ax.get_zlim()) > np.ptp(ax.get_ylim()) / 2


def test_notes_on_user_axes_wrap_to_grid_cell_width():
    ans = nnd.perceptron([[5 / 3, 4 / 3], [1, -2], [-1 / 3, 2]], [0, 1, 0])
    ax = nnd.perceptron_plot(ans, ax=pyplot.subplots(1, 2, figsize=(8, 4))[1][0], step=2)
    ax.figure.canvas.draw()
    notes_box = ax.child_axes[0].xaxis.label.get_window_extent()
    assert ax.bbox.width < notes_box.width < ax.figure.bbox.width / 2
