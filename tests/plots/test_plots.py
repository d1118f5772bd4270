"""The artists and rendered pixels of the plots."""

import io

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

import nnd

from ..cases import AND, GATE, XOR, call_without_warning, train_recorded_case
from .figure_inspection import (
    assert_neurons_drawn,
    compute_region_mask,
    get_error_markers,
    get_label_positions,
    get_legend_labels,
    get_sample_points,
    get_text_lines,
    plot_thirty_classes,
    read_pixel_colors,
    remove_grid_and_origin_lines,
)


@pytest.mark.parametrize("w", [[0, 1], [0, -1], [1, 0], [-1, 1e-9], [1, -2], [-3, -1], [0, 0]])
@pytest.mark.parametrize("b", [-1.5, 0, 40])
def test_region_is_filled_where_neuron_outputs_1(w, b):
    network = nnd.Network(w, b)
    points = np.random.default_rng(0).uniform([-3.9, -1.9], [2.9, 4.9], (300, 2))
    points = points[abs(network.net_input(points)) >= 0.1 * np.hypot(*w)]
    ax = nnd.perceptron_plot(network, -4, 3, -2, 5)
    remove_grid_and_origin_lines(ax)
    for artist in *ax.texts, *ax.findobj(FancyArrowPatch):
        artist.set_visible(False)
    assert (compute_region_mask(ax, points) == network.predict(points)).all()


def test_user_limits_are_applied_and_arrow_is_perpendicular_on_screen():
    ax = nnd.perceptron_plot(nnd.Network([1, -700], 30), -1000, 2000, -1, 2)
    ax.figure.set_size_inches(11, 3)
    ax.figure.canvas.draw()
    assert (ax.get_xlim(), ax.get_ylim()) == ((-1000, 2000), (-1, 2))
    [arrow] = (patch._posA_posB for patch in ax.patches if isinstance(patch, FancyArrowPatch))
    u, v = (
        np.diff(ax.transData.transform(endpoints), axis=0)[0]
        for endpoints in (arrow, ax.lines[0].get_xydata())
    )
    assert abs(u @ v) < 1e-9 * np.hypot(*u) * np.hypot(*v)


def test_legend_lists_classes_and_neurons():
    ax = nnd.perceptron_plot(train_recorded_case("P4.5"))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        *(f"t = {target}" for target in GATE),
        "neuron 1 outputs 1",
        "neuron 2 outputs 1",
    ]
    assert (ax.get_aspect(), get_error_markers(ax)) == (1, [])


def test_nonconverged_run_shows_status_and_circles_misclassified_samples():
    ax = nnd.perceptron_plot(call_without_warning(nnd.perceptron, GATE, XOR))
    assert "Did not converge" in get_text_lines(ax.figure)
    assert get_error_markers(ax) == [[0, 0], [1, 0]]  # [0, 0] has n = 0, so a = 1


def test_thirty_classes_get_distinct_markers():
    markers = {
        line.get_marker() for line in plot_thirty_classes().lines if "t =" in line.get_label()
    }
    assert len(markers) == 30


def test_plotting_on_user_axes_does_not_change_global_state():
    original_params, ax = dict(matplotlib.rcParams), Figure().subplots()
    assert nnd.perceptron_plot(train_recorded_case("P4.5"), ax=ax) is ax
    assert nnd.learning_curve(train_recorded_case("P4.5"), ax=ax) is ax
    assert (pyplot.get_fignums(), dict(matplotlib.rcParams)) == ([], original_params)


def test_one_input_uses_number_line_and_three_inputs_use_3d_axes():
    ax_1d = nnd.perceptron_plot(nnd.Network([-2], 3), 0, 3)
    assert compute_region_mask(ax_1d, [[1.4, 0.9], [1.6, 0.9]]).tolist() == [True, False]
    ax_3d = nnd.perceptron_plot(train_recorded_case("apple-orange"))
    ax_3d.figure.canvas.draw()
    [outline] = (
        np.transpose(line.get_data_3d()) for line in ax_3d.lines if line.get_label() == "neuron 1"
    )
    assert outline @ [-0.5, 2, 0.5] == pytest.approx(0.5)


def test_svg_size_is_bounded_for_many_samples():
    p = np.random.default_rng(0).normal(size=(20_000, 2))
    buffer = io.BytesIO()
    nnd.perceptron_plot(nnd.Network([1, 1], 0), p=p, t=p[:, 0] > 0).figure.savefig(
        buffer, format="svg"
    )
    assert buffer.tell() < 300_000


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("iris-all-four", {}, "ans must have 1, 2 or 3 inputs.*got 4"),
        ("P4.5", {"new": [[1, 2, 3]]}, "new must be one vector of length 2"),
        ("P4.5", {"new": [1, np.nan]}, "new must contain finite"),
        ("P4.5", {"legend": "upper left"}, "legend must be True or False"),
        ("P4.5", {"xlo": 2, "xhi": 2}, "xlo must be less than xhi"),
        ("P4.5", {"yhi": np.nan}, "yhi must be a finite number"),
        ("one-input", {"ylo": 1, "yhi": 2}, "must enclose 0.*got ylo=1 and yhi=2"),
        ("P4.5", {"step": 10}, "step must be an integer from 0 to 9"),
        ("P4.5", {"t": AND}, "p must contain the input vectors when t is given; got p=None"),
        ("P4.5", {"p": GATE, "t": AND}, "t must have 2 targets"),
        ("P4.5", {"p": [[1, 2, 3]]}, "length 2"),
        ("P4.5", {"ax": Figure().add_subplot(xscale="log")}, "linear scales; got xscale='log'"),
        ("apple-orange", {"ax": Figure().subplots()}, "projection='3d'"),
    ],
)
def test_invalid_argument_raises_value_error_and_creates_no_figure(name, options, message):
    with pytest.raises(ValueError, match=message):
        nnd.perceptron_plot(train_recorded_case(name), **options)
    assert pyplot.get_fignums() == []


@pytest.mark.parametrize(
    "plot_function",
    [nnd.steps_plot, nnd.learning_curve, nnd.perceptron_animation, nnd.confusion_plot],
)
def test_training_plots_raise_type_error_for_untrained_network(plot_function):
    with pytest.raises(TypeError, match=r"a result of.*got Network"):
        plot_function(nnd.Network([1, 1], 0))


def test_threshold_perceptron_boundary_includes_threshold():
    model = nnd.ThresholdPerceptron(threshold=2, w_0=[1, 1, 0])
    assert nnd.perceptron_plot(model, 0, 5, 0, 5).lines[0].get_xdata().tolist() == [3, 3]
    zero_model = nnd.ThresholdPerceptron(w_0=[0, 0, 0])  # 0 > 0 is false
    assert not compute_region_mask(
        remove_grid_and_origin_lines(nnd.perceptron_plot(zero_model)), [[0.3, 0.4]]
    ).any()


def test_batch_result_plots_show_errors_loss_and_confusion_counts():
    batch_result = call_without_warning(
        nnd.batch_perceptron, GATE, [1, 1, 1, -1], epochs=1, w_0=[0, 0], b_0=1
    )
    assert get_error_markers(nnd.perceptron_plot(batch_result)) == [[1, 1]]
    assert (
        nnd.learning_curve(batch_result).lines[0].get_ydata().tolist() == batch_result.loss.tolist()
    )
    cells = {
        text.get_position(): text.get_text() for text in nnd.confusion_plot(batch_result).texts
    }
    assert cells == {(0, 0): "0", (1, 0): "1", (0, 1): "0", (1, 1): "3"}


def test_batch_result_boundary_includes_bias():
    batch_result = nnd.batch_perceptron(GATE, [-1, -1, -1, 1], w_0=[2, 1], b_0=-2.5)
    assert_neurons_drawn(nnd.perceptron_plot(batch_result), [[2, 1]], -2.5)


def test_each_class_is_drawn_at_its_samples_with_its_legend_marker():
    ax = nnd.perceptron_plot(train_recorded_case("P4.5"))
    assert get_sample_points(ax) == {
        "t = [0, 0]": [[1, 1], [1, 2]],
        "t = [0, 1]": [[2, -1], [2, 0]],
        "t = [1, 0]": [[-1, 2], [-2, 1]],
        "t = [1, 1]": [[-1, -1], [-2, -2]],
    }
    lines_by_label = {line.get_label(): line for line in ax.lines}
    for label, handle in zip(
        get_legend_labels(ax)[:4], ax.get_legend().legend_handles, strict=False
    ):
        assert handle.get_marker() == lines_by_label[label].get_marker()
        assert handle.get_mfc() == lines_by_label[label].get_mfc()


def test_each_neuron_has_its_legend_color_and_arrow_label():
    ax = nnd.perceptron_plot(nnd.Network([[1, 0], [0, 1]], 0), -1, 1, -1, 1)
    handles = ax.get_legend().legend_handles
    for handle, color in zip(
        handles, read_pixel_colors(ax, [[0.9, -0.9], [-0.9, 0.9]]), strict=True
    ):
        *rgb, alpha = handle.get_facecolor()
        assert color == pytest.approx(255 * (1 - alpha + alpha * np.array(rgb)), abs=2)
    assert 0 < get_label_positions(ax)["w1"][0] < 0.5
    assert 0 < get_label_positions(ax)["w2"][1] < 0.5
    assert_neurons_drawn(ax, [[1, 0], [0, 1]], [0, 0])


def test_sample_is_circled_if_any_neuron_misclassifies_it():
    network = nnd.Network([[1, 0], [0, 1]], 0)
    ax = nnd.perceptron_plot(network, p=[[1, 1], [1, -1]], t=[[1, 1], [1, 1]])
    assert get_error_markers(ax) == [[1, -1]]
    assert "misclassified" in get_legend_labels(ax)


def test_note_reports_neurons_without_visible_boundary():
    ax = nnd.perceptron_plot(nnd.Network([[1, 0], [0, 0], [0, 1]], [0, -1, 9]), -1, 1, -1, 1)
    assert "Neuron 2: zero weights, always 0" in get_text_lines(ax)
    assert "Neuron 3: boundary out of view" in get_text_lines(ax)
    assert "Neuron 1" not in get_text_lines(ax)


def test_arrowhead_in_3d_keeps_proportions_for_unequal_input_scales():
    p = [[170, 65, 0.2], [160, 80, 0.6], [180, 70, 0.3]]
    ax = nnd.perceptron_plot(nnd.Network([-1, 1, 20], 90), p=p)
    [line] = (line for line in ax.lines if line.get_gid() == "arrow")
    ranges = np.ptp([ax.get_xlim(), ax.get_ylim(), ax.get_zlim()], axis=1)
    tail, tip, left, _, right = np.transpose(line.get_data_3d()) / ranges
    for head_vertex in left, right:
        assert 0.15 < np.linalg.norm(head_vertex - tip) / np.linalg.norm(tail - tip) < 0.4
