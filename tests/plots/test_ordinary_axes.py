"""The returned axes support matplotlib's usual calls. Only the text passed to nnd is literal."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot, rc_context

import nnd

from ..cases import AND, GATE, train_recorded_case
from .figure_inspection import get_rendered_texts, read_pixel_colors, remove_grid_and_origin_lines

SPECIAL_CHARACTER_TEXT = r"_$\nope{$ \$ <b> Q&A"


@pytest.mark.parametrize("rc_params", [{}, {"text.parse_math": False}])
def test_text_arguments_are_rendered_literally(rc_params):
    dataframe = pd.DataFrame(GATE, columns=[SPECIAL_CHARACTER_TEXT, "$5 to $6"])
    ans = nnd.perceptron(dataframe, ["$a$"] * 3 + ["$b$"], classes="auto")
    with rc_context(rc_params):
        ax = nnd.perceptron_plot(
            ans,
            title=SPECIAL_CHARACTER_TEXT,
            subtitle=SPECIAL_CHARACTER_TEXT,
            caption=SPECIAL_CHARACTER_TEXT,
        )
        ax.figure.legend()
        rendered_texts = get_rendered_texts(ax.figure)
        assert SPECIAL_CHARACTER_TEXT in get_rendered_texts(
            nnd.steps_plot(ans, title=SPECIAL_CHARACTER_TEXT, max_panels=1)
        )
    assert (
        rendered_texts.count(SPECIAL_CHARACTER_TEXT),
        rendered_texts.count("$5 to $6"),
        rendered_texts.count("$a$"),
    ) == (4, 1, 2)


def test_usetex_is_disabled_for_text_with_special_characters():
    with rc_context({"text.usetex": True}):
        ax = nnd.perceptron_plot(train_recorded_case("AND"), title="Q&A", legend=False)
    assert (ax.title.get_usetex(), ax.xaxis.label.get_usetex()) == (False, True)


def test_text_set_after_plotting_is_parsed_as_mathtext():
    ax = nnd.perceptron_plot(nnd.perceptron(pd.DataFrame(GATE, columns=["$", "y"]), AND), title="$")
    ax.set(title="$w^T p$", xlabel="$p_1$", ylabel="$p_2$")
    assert not any("$" in text for text in get_rendered_texts(ax.figure))


@pytest.mark.parametrize("subtitle", ["", "One\nTwo"])
@pytest.mark.parametrize("name", ["P4.5", "XOR", "one-input", "apple-orange"])
def test_title_set_after_plotting_is_centered_unclipped_and_above_subtitle(name, subtitle):
    ax = nnd.perceptron_plot(train_recorded_case(name), subtitle=subtitle)
    title = ax.set_title("My own title for this")
    ax.figure.canvas.draw()
    title_box = title.get_window_extent()
    assert title_box.x0 + title_box.x1 == pytest.approx(ax.bbox.x0 + ax.bbox.x1, abs=2)
    assert all(ax.figure.bbox.contains(*corner) for corner in title_box.corners())
    assert len(ax.child_axes) == bool(subtitle or name == "XOR")
    for subtitle_ax in ax.child_axes:
        subtitle_box = subtitle_ax.xaxis.label.get_window_extent()
        assert title_box.y0 >= subtitle_box.y1 - 1
        assert subtitle_box.y0 >= ax.bbox.y1


def measure_min_brightness(ax, point):
    """Return the lowest pixel brightness on a short diagonal through `point` on `ax`."""
    neighborhood = point + np.linspace(-0.02, 0.02, 9)[:, None]
    return read_pixel_colors(ax, neighborhood).mean(axis=1).min()


def test_new_figure_has_removable_low_contrast_grid_and_origin_lines():
    ax = nnd.perceptron_plot(nnd.Network([1, 0], -1.5), -2, 2, -2, 2)
    points = np.array([[1.5, -1.4], [0, 0.6], [-0.6, 0], [-1, 0.6], [-0.6, 0.6]])
    boundary, y_axis, x_axis, grid, background = (
        measure_min_brightness(ax, point) for point in points
    )
    assert boundary + 50 < min(y_axis, x_axis) <= max(y_axis, x_axis) < grid < background == 255
    remove_grid_and_origin_lines(ax)
    assert [measure_min_brightness(ax, point) for point in points[1:]] == [255] * 4


def test_origin_lines_are_drawn_on_new_figures_but_not_on_user_axes():
    def count_origin_lines(ax):
        """Return the number of lines on `ax` whose gid is "origin"."""
        return sum(line.get_gid() == "origin" for line in ax.lines)

    ans = train_recorded_case("P4.4")
    assert list(map(count_origin_lines, nnd.steps_plot(ans).axes)) == [2, 2, 2]
    animation = nnd.perceptron_animation(ans)
    animation.save("training.gif")
    assert count_origin_lines(animation.figure.axes[0]) == 2
    assert count_origin_lines(nnd.perceptron_plot(train_recorded_case("apple-orange"))) == 3
    user_ax = nnd.perceptron_plot(ans, ax=pyplot.subplots()[1])
    assert (count_origin_lines(user_ax), user_ax.get_xgridlines()[0].get_visible()) == (0, False)
