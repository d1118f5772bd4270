"""Grayscale, dark backgrounds, large fonts and dense scatter plots."""

import numpy as np
import pytest
from matplotlib import pyplot, rc_context

import nnd

from ..cases import call_without_warning, train_recorded_case
from .figure_inspection import (
    get_arrows,
    get_error_markers,
    get_legend_labels,
    read_pixel_colors,
    remove_grid_and_origin_lines,
)


def get_lines_by_label(ax):
    """Return a dict from label to line, for the lines on `ax`."""
    return {line.get_label(): line for line in ax.lines}


def test_neurons_and_previous_boundaries_have_distinct_dash_patterns():
    ans = nnd.perceptron([[1, 2], [-2, 1]], [[0] * 5, [1] * 5], W_0=[[1, 1]] * 5, b_0=[0] * 5)
    lines = nnd.perceptron_plot(ans, step=1).lines
    current_patterns = {
        str(line._unscaled_dash_pattern) for line in lines if "neuron" in line.get_label()
    }
    previous_patterns = {str(line._unscaled_dash_pattern) for line in lines if line.get_alpha()}
    assert (
        len(current_patterns),
        len(previous_patterns),
        current_patterns & previous_patterns,
    ) == (5, 1, set())


@pytest.mark.parametrize("style", ["default", "dark_background", "grayscale"])
def test_only_hollow_markers_match_background_color(style):
    with pyplot.style.context(style):
        ax = remove_grid_and_origin_lines(nnd.perceptron_plot(train_recorded_case("AND")))
        hollow, filled, region, background = read_pixel_colors(
            ax, [[0, 0], [1, 1], [1.3, 1.15], [0.4, 0.5]]
        ).mean(1)
    assert hollow == background
    assert abs(filled - background) > 200
    assert abs(region - background) > 20


@pytest.mark.parametrize(
    "rc_params",
    [{"text.color": (0.1, 0.2, 0.3)}, {"axes.facecolor": "none", "text.color": (0.1, 0.2, 0.3)}],
)
def test_tuple_and_transparent_colors_preserve_marker_contrast(rc_params):
    with rc_context(rc_params):
        ax = nnd.perceptron_plot(train_recorded_case("AND"), step=18)
        hollow, filled = read_pixel_colors(ax, [[0, 0], [1, 1]]).mean(axis=1)
    assert hollow - filled > 200


def test_markers_and_arrows_scale_with_font_size():
    def measure_artist_sizes(font_size):
        """Return an array of four artist sizes in a plot with the font size `font_size`.

        They are the sizes of a sample marker and an error marker, the horizontal length of the
        weight arrow, and the scale of its head.
        """
        with rc_context({"font.size": font_size}):
            ax = nnd.perceptron_plot(train_recorded_case("XOR"), -2, 2, -2, 2)
            ax.figure.canvas.draw()
        marker_sizes = [
            get_lines_by_label(ax)[label].get_markersize() for label in ("t = 0", "misclassified")
        ]
        arrow_length = np.ptp(ax.transData.transform(get_arrows(ax)[0])[:, 0])
        return np.array([*marker_sizes, arrow_length, ax.patches[-1].get_mutation_scale()])

    assert measure_artist_sizes(20) / measure_artist_sizes(10) == pytest.approx([2] * 4, rel=0.1)


def test_many_error_markers_do_not_cover_samples():
    measurements, species, _ = nnd.examples.iris()
    t = species[:, None] == np.unique(species)
    ans = call_without_warning(nnd.perceptron, measurements[:, 2:], t, max_iter=3000)
    ax = nnd.perceptron_plot(ans)
    expected = np.unique(ans.p[(ans.predict(ans.p) != t).any(axis=1)], axis=0).tolist()
    assert sorted(get_error_markers(ax)) == expected
    assert len(expected) > 30
    colors_with_markers = read_pixel_colors(ax, ans.p)
    get_lines_by_label(ax)["misclassified"].remove()
    assert abs(read_pixel_colors(ax, ans.p) - colors_with_markers).max() < 30


def test_error_markers_are_capped_and_legend_reports_limit():
    p = np.random.default_rng(0).normal(size=(5000, 2))
    ax = nnd.perceptron_plot(nnd.Network([1, 0], 0), p=p, t=p[:, 1] > 0)
    assert len(get_error_markers(ax)) == 200
    assert all(x * y < 0 for x, y in get_error_markers(ax))
    assert get_legend_labels(ax)[-1] == "misclassified\n(up to 200 circled)"
