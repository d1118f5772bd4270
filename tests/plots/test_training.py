"""Plots of training: each step, panel and frame shows the network of the step in its title."""

import gc
import io
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib import pyplot
from PIL import Image

import nnd

from ..cases import train_recorded_case
from .figure_inspection import (
    assert_neurons_drawn,
    get_error_markers,
    get_legend_labels,
    get_rendered_texts,
    get_text_lines,
    iter_frames,
)


def get_presented_points(ax):
    """Return the coordinates of the squares that mark a presented sample on `ax`."""
    squares = [line for line in ax.lines if line.get_marker() + str(line.get_mfc()) == "snone"]
    return [point for line in squares for point in line.get_xydata().tolist()]


def test_each_panel_shows_network_after_its_update():
    ans = train_recorded_case("P4.4")
    for ax, k in zip(nnd.steps_plot(ans).axes, [1, 4, 6], strict=True):
        step = ans.steps[k - 1]
        assert_neurons_drawn(ax, step.W, step.b)
        assert f"Step {k}, sample {step.sample}: {step.correct} of 4 correct" in get_text_lines(ax)
        assert get_presented_points(ax) == [np.ravel(ans.p[step.sample - 1]).tolist()]
        assert len(get_error_markers(ax)) == 4 - step.correct


def test_each_frame_shows_its_network_without_artists_of_previous_frame():
    ans = train_recorded_case("P4.5")
    frame_axes = iter_frames(nnd.perceptron_animation(ans))
    initial_ax = next(frame_axes)
    assert_neurons_drawn(initial_ax, [[1, 0], [0, 1]], [1, 1])
    assert "Start: 1 of 8 correct" in get_text_lines(initial_ax)
    for ax, k in zip(frame_axes, [1, 3, 9], strict=True):
        step = ans.steps[k - 1]
        assert_neurons_drawn(ax, step.W, step.b)
        assert f"Step {k}, sample" in get_text_lines(ax)
        assert (len(get_presented_points(ax)), len(get_error_markers(ax))) == (1, 8 - step.correct)


def test_only_updated_neurons_have_previous_boundary():
    ax = nnd.perceptron_plot(train_recorded_case("P4.5"), step=3)
    previous_step, current_step = train_recorded_case("P4.5").steps[1:3]
    updated_neurons = np.flatnonzero(current_step.e)
    previous_boundaries = [line.get_xydata() for line in ax.lines if line.get_alpha()]
    assert len(previous_boundaries) == len(updated_neurons)
    for endpoints, i in zip(previous_boundaries, updated_neurons, strict=True):
        assert endpoints @ previous_step.W[i] + previous_step.b[i] == pytest.approx([0, 0])
    assert not [
        line
        for line in nnd.perceptron_plot(train_recorded_case("P4.5"), step=2).lines
        if line.get_alpha()
    ]


def test_nonconvergence_note_appears_only_at_last_step():
    ans = train_recorded_case("XOR")
    assert "Did not converge" in get_text_lines(nnd.perceptron_plot(ans, step=ans.iterations))
    assert "Did not converge" not in get_text_lines(
        nnd.perceptron_plot(ans, step=ans.iterations - 1)
    )


def test_hardlims_step_is_evaluated_with_hardlims():
    ans = nnd.perceptron([[1, 0], [-1, 0]], [1, -1], transfer="hardlims")
    assert get_error_markers(nnd.perceptron_plot(ans, step=ans.iterations)) == []


def test_subsampling_long_run_does_not_overflow_int32(fastest_backend, monkeypatch):
    """Emulate NumPy 1 on Windows, where the default integer type is int32."""
    ans = train_recorded_case("XOR", max_iter=600_000)
    assert ans.updates * 5000 > 2**31
    expected = nnd.learning_curve(ans).lines[0].get_xdata()
    original_arange = np.arange

    def create_int32_range(*limits, **options):
        """Return `np.arange(*limits, **options)`, with int32 as the default integer dtype."""
        values = original_arange(*limits, **options)
        return values.astype(np.int32) if values.dtype.kind == "i" and not options else values

    monkeypatch.setattr(np, "arange", create_int32_range)
    assert nnd.learning_curve(ans).lines[0].get_xdata().tolist() == expected.tolist()


def test_step_is_evaluated_with_training_arithmetic():
    ans = train_recorded_case("rounding-breaks-tie")
    assert get_error_markers(nnd.perceptron_plot(ans, step=3)) == [[0.8, 0.1]]
    assert "Start: 2 of 4 correct" in get_text_lines(nnd.perceptron_plot(ans, step=0).figure)


def test_step_plot_shows_presented_sample_and_previous_boundary():
    ax = nnd.perceptron_plot(train_recorded_case("P4.4"), step=4)
    [previous_boundary] = (line.get_xydata() for line in ax.lines if line.get_alpha())
    assert get_presented_points(ax) == [[-1, 1]]
    assert previous_boundary @ [-2, -2] - 1 == pytest.approx([0, 0])


def test_subsampling_does_not_alias_with_cycle():
    counts = nnd.learning_curve(train_recorded_case("XOR", max_iter=1e5)).lines[0].get_ydata()
    assert np.count_nonzero(np.diff(counts)) > 500


def test_steps_plot_has_one_panel_per_update():
    titles = [ax.get_title() for ax in nnd.steps_plot(train_recorded_case("P4.5")).axes]
    assert [title.split(",")[0] for title in titles] == ["Step 1", "Step 3", "Step 9"]
    assert (
        nnd.steps_plot(train_recorded_case("already-right"))
        .axes[0]
        .get_title()
        .startswith("Start: 2 of 2")
    )


def test_long_run_is_subsampled_and_title_reports_count():
    figure = nnd.steps_plot(train_recorded_case("iris-sepals"), max_panels=4)
    assert len(figure.axes) == 4
    assert "Showing 4 of 1,489 updates" in get_text_lines(figure)
    assert figure.axes[-1].get_title().startswith("Step 68,442")


def test_learning_curve_has_correct_sample_count_at_each_update():
    curve = nnd.learning_curve(train_recorded_case("P4.5")).lines[0]
    assert curve.get_xydata().tolist() == [[0, 1], [1, 4], [3, 6], [9, 8]]


def test_animation_gif_and_html_contain_every_frame():
    animation = nnd.perceptron_animation(train_recorded_case("P4.4"))
    animation.save("training.gif")
    with Image.open("training.gif") as gif:
        assert gif.n_frames == 4
    assert animation._repr_html_().count("data:image/png") == 4
    assert pyplot.get_fignums() == []


def test_panels_and_frames_apply_limits_and_title_and_show_weights():
    ans, title = train_recorded_case("P4.5"), r"$\nope{$"
    figure = nnd.steps_plot(ans, -3, 4, -5, 6, title)
    *_, last_frame_ax = iter_frames(nnd.perceptron_animation(ans, -3, 4, -5, 6, title))
    for ax in figure.axes[-1], last_frame_ax:
        ax.figure.canvas.draw()
        assert (ax.get_xlim(), ax.get_ylim()) == ((-3, 4), (-5, 6))
        assert title in get_rendered_texts(ax.figure)
        assert "W = [-2, 0; 0, -2], b = [-1, 0]" in get_text_lines(ax)
    assert "W = [0, -1; -1, 0], b = [0, 0]" in figure.axes[0].get_title()


def test_weight_that_is_zero_in_exact_arithmetic_is_displayed_as_zero():
    ans = nnd.perceptron([0.1, 0.2, 5], [0, 0, 1], W_0=[[0.3]], b_0=[2], learning_rate=1)
    assert ans.steps[1].W != 0
    assert "W = 0, b = 0" in get_text_lines(nnd.perceptron_plot(ans, step=2))


def test_html_player_is_self_contained_and_embeds_every_frame():
    title = '"><script>alert(1)</script>'
    with pyplot.rc_context({"animation.embed_limit": 0.001, "savefig.dpi": 30}):
        html = nnd.perceptron_animation(
            train_recorded_case("iris-sepals"), title=title, max_frames=5
        ).to_jshtml()
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    assert {tag for tag, _ in tags} == {"div", "p", "img", "button", "input", "output"}
    assert not any(
        "id" in attributes for _, attributes in tags
    )  # it would be duplicated in a second player
    images = [attributes for tag, attributes in tags if tag == "img"]
    assert len({image["src"] for image in images}) == 5
    assert all(image["src"].startswith("data:image/png;base64,") for image in images)
    assert images[-1]["alt"].startswith(f"{title}\nStep 68,442")
    assert "of 5</div>" in html


def test_tallest_frame_note_fits_above_axes_without_moving_title():
    line_counts, title_positions = set(), set()
    for ax in iter_frames(nnd.perceptron_animation(train_recorded_case("rounding-breaks-tie"))):
        ax.figure.canvas.draw()
        note = ax.child_axes[0].xaxis.label
        line_counts.add(note.get_text().strip().count("\n"))
        title_positions.add(ax.title.get_window_extent().y0)
        assert note.get_window_extent().y0 > ax.bbox.y1 - 1
    assert len(line_counts) > 1
    assert max(title_positions) - min(title_positions) < 3  # pixels


def test_displayed_steps_figure_closes_only_with_inline_backend(monkeypatch):
    figure = nnd.steps_plot(train_recorded_case("P4.4"))
    figure._repr_html_()
    assert pyplot.get_fignums() == [figure.number]
    inline_backend = "module://matplotlib_inline.backend_inline"
    monkeypatch.setattr("nnd._plotting.figures.get_backend", lambda: inline_backend)
    assert figure._repr_html_() is None
    assert pyplot.get_fignums() == []


def test_inline_animation_closes_figure_and_exports_last_frame_as_png(monkeypatch):
    monkeypatch.setattr("nnd._plotting.figures.get_backend", lambda: "inline")
    nnd.perceptron_animation(train_recorded_case("P4.4"))
    gc.collect()  # deleting an animation that was never displayed must not warn
    animation = nnd.perceptron_animation(train_recorded_case("P4.4"))
    assert pyplot.get_fignums() == []
    with Image.open(io.BytesIO(animation._repr_png_())) as image:
        assert image.format == "PNG"
    assert_neurons_drawn(animation.figure.axes[0], [[-2, -3]], 1)


@pytest.mark.parametrize("output_at_zero", [1, -1, 0])
def test_sample_on_the_boundary_is_circled_according_to_output_at_zero(output_at_zero):
    options = {"transfer": "hardlims", "update": "target", "output_at_zero": output_at_zero}
    p = [[1, 0], [0, 1]]
    ans = nnd.perceptron(p, [1, -1], W_0=[1, 1], b_0=-1, **options)
    expected = {1: [p[1]], -1: [p[0]], 0: p}[output_at_zero]
    network = nnd.Network([1, 1], -1, "hardlims", output_at_zero=output_at_zero)
    for ax in nnd.perceptron_plot(ans, step=0), nnd.plot_perceptron(network, p=p, t=[1, -1]):
        assert sorted(get_error_markers(ax)) == sorted(expected)
        has_entry = f"on the boundary, a = {output_at_zero}" in get_legend_labels(ax)
        assert has_entry == (output_at_zero != 1)
