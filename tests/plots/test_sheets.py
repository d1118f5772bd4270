"""Features for question sheets: samples alone, new inputs, numbers, names and notes on ties."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import nnd
from nnd.examples import load

from ..cases import AND, GATE, call_without_warning, train_recorded_case
from .figure_inspection import (
    compute_region_mask,
    get_boundaries,
    get_error_markers,
    get_figure_text,
    get_label_positions,
    get_legend_labels,
    get_rendered_texts,
    get_sample_points,
    get_text_lines,
    is_within_limits,
    remove_grid_and_origin_lines,
)

TIE_NOTE = "rounding decided a tie. By hand n = 0, so a = 1, but the computed n is just below 0."


@pytest.mark.parametrize("negative_output", [0, -1])
def test_plot_without_model_has_no_boundary_fill_or_error_markers(negative_output):
    ax = nnd.perceptron_plot(None, p=GATE, t=[negative_output, negative_output, negative_output, 1])
    assert get_sample_points(ax) == {f"t = {negative_output}": GATE[:3], "t = 1": GATE[3:]}
    assert get_legend_labels(ax) == [f"t = {negative_output}", "t = 1"]
    assert (get_boundaries(ax), get_error_markers(ax), len(ax.patches)) == ([], [], 0)
    assert not compute_region_mask(remove_grid_and_origin_lines(ax), [[0.5, 0.5], [1.1, 0.8]]).any()


@pytest.mark.parametrize(
    ("p", "projection"), [([1, 2], "rectilinear"), ([[1, 2, 3], [0, 1, 2]], "3d")]
)
def test_inputs_without_targets_use_projection_for_input_count(p, projection):
    ax = nnd.perceptron_plot(None, p=p)
    ax.figure.canvas.draw()
    assert (ax.name, get_legend_labels(ax)) == (projection, ["inputs"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "when ans is None; got p=None"),
        ({"p": np.eye(4), "t": AND}, "p must have 1, 2 or 3 inputs.*got 4"),
        ({"p": GATE, "t": [0, 1, 2, 3]}, "t must contain only"),
        ({"p": GATE, "t": [0, 1]}, "same length"),
    ],
)
def test_invalid_samples_without_model_raise_value_error(options, message):
    with pytest.raises(ValueError, match=message):
        nnd.perceptron_plot(None, **options)


def test_new_inputs_are_drawn_as_stars_within_limits():
    problem = load("E4.2")
    new_inputs = [*problem.new_inputs, [9, 9]]
    ax = nnd.perceptron_plot(problem.solve(), new=new_inputs)
    assert [line.get_xydata().tolist() for line in ax.lines if line.get_marker() == "*"] == [
        new_inputs
    ]
    assert get_sample_points(ax) == {"t = 0": problem.p[2:], "t = 1": problem.p[:2]}
    assert is_within_limits(ax, new_inputs + problem.p)
    assert (get_label_positions(ax)["new 4"], get_error_markers(ax)) == ((-1, -2), [])
    assert "new input" in get_legend_labels(ax)


def test_up_to_12_samples_are_numbered_and_duplicates_share_label():
    ax = nnd.perceptron_plot(None, p=[[0, 0], [3, 1], [0, 0]])
    assert get_label_positions(ax) == {"1, 3": (0, 0), "2": (3, 1)}
    assert get_label_positions(nnd.perceptron_plot(None, p=range(12)))["12"] == (11, 0)
    assert get_label_positions(nnd.perceptron_plot(None, p=range(13))) == {}


def test_step_plot_numbers_only_training_samples():
    assert get_label_positions(nnd.perceptron_plot(train_recorded_case("P4.4"), step=1))["1"] == (
        2,
        2,
    )
    assert "1" not in get_label_positions(
        nnd.perceptron_plot(train_recorded_case("P4.4"), step=1, p=GATE)
    )


def test_target_keeps_its_marker_when_other_classes_are_absent():
    one_class_ax, two_class_ax = (
        remove_grid_and_origin_lines(nnd.perceptron_plot(None, p=[1, 2], t=t))
        for t in ([1, 1], [0, 1])
    )
    assert one_class_ax.lines[-1].get_marker() == two_class_ax.lines[-1].get_marker() == "s"


def test_subplots_can_share_figure_legend():
    figure, axes = pyplot.subplots(1, 2)
    for ax in axes:
        assert (
            nnd.perceptron_plot(train_recorded_case("AND"), ax=ax, legend=False).get_legend()
            is None
        )
    figure.legend(*axes[0].get_legend_handles_labels())
    assert get_legend_labels(figure) == ["t = 0", "t = 1", "neuron 1"]


def test_class_names_are_rendered_literally():
    classes = {"_x": [0, 0], "$5 to $6": [0, 1], "<b>": [1, 0], r"$\nope{$": [1, 1]}
    labels = [label for label in classes for _ in range(2)]
    ans = nnd.perceptron(train_recorded_case("P4.5").p, labels, classes=classes)
    assert set(classes) <= set(get_rendered_texts(nnd.perceptron_plot(ans).figure))


def test_series_name_labels_axis_only_for_scalar_inputs():
    p = pd.Series(GATE, name="vec")
    for ax in nnd.perceptron_plot(nnd.perceptron(p, AND)), nnd.perceptron_plot(None, p=p):
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("input 1", "input 2")
    assert nnd.perceptron_plot(None, p=pd.Series([1, 2], name="kg")).get_xlabel() == "kg"


def test_floating_point_network_plot_has_tie_notes():
    network = nnd.Network([0.1, 0.7], -0.8, exact=False)
    ax = nnd.perceptron_plot(network, p=GATE, t=AND, new=[[0, 0], [1, 1]])
    assert get_error_markers(ax) == [[1, 1]]
    assert (
        f"Sample 4: {TIE_NOTE} exact=True gives the hand answer. New input 2: {TIE_NOTE}"
        in get_figure_text(ax)
    )
    assert "Samples 1, 2, 3, 4 and more" in get_text_lines(
        nnd.perceptron_plot(network, p=[[1, 1]] * 9)
    )


@pytest.mark.parametrize(("w", "b"), [([1, 7], -8), ([0.1, 0.2], -0.3), ([0.1, 0.7], -0.8 - 1e-14)])
def test_no_tie_note_if_rounding_does_not_change_output(w, b):
    network = nnd.Network(w, b, exact=False)
    assert "tie" not in get_text_lines(nnd.perceptron_plot(network, p=GATE, t=AND))


def test_final_check_tie_has_note_and_panel_shows_exact_weights():
    ans = nnd.perceptron(GATE, AND, learning_rate=0.1, exact=False)
    assert "final check of sample 3" in str(ans.table())
    assert f"Sample 3: {TIE_NOTE}" in get_figure_text(nnd.perceptron_plot(ans))
    assert "b = -0.2\n" in nnd.steps_plot(ans).axes[-1].get_title()


def test_step_tie_notes_match_table():
    ans = train_recorded_case("rounding-breaks-tie")
    assert "* Step 4: rounding" in str(ans.table())
    text_by_step = {k: get_figure_text(nnd.perceptron_plot(ans, step=k)) for k in (2, 3, 4)}
    assert [k for k in text_by_step if f"Step {k}: {TIE_NOTE}" in text_by_step[k]] == [4]
    assert f"Sample {ans.steps[3].sample}: {TIE_NOTE}" in text_by_step[3]


def test_panel_shows_fraction_weights_and_tie_note():
    ax = nnd.steps_plot(nnd.perceptron([[5 / 3, 4 / 3], [1, -2]], [0, 1])).axes[-1]
    assert f"W = [-2/3, -10/3], b = 0 Step 2: {TIE_NOTE}" in get_figure_text(ax)
    network = nnd.Network([-5 / 3, -4 / 3], -1, exact=False)
    assert f"Sample 1: {TIE_NOTE}" in get_figure_text(nnd.perceptron_plot(network, p=[[1, -2]]))


@pytest.mark.parametrize("classes", ["auto", None])
def test_error_count_specifies_training_samples_when_others_are_plotted(classes):
    p, species, _ = nnd.examples.iris()
    t = species if classes else species == "versicolor"
    ans = call_without_warning(nnd.perceptron, p[:133, 2:], t[:133], max_passes=3, classes=classes)
    assert "of 133 training samples" in get_figure_text(
        nnd.perceptron_plot(ans, p=p[133:, 2:], t=t[133:])
    )
    assert "of 133 training samples" in get_figure_text(nnd.perceptron_plot(ans, p=p[133:, 2:]))
    assert "training" not in get_figure_text(nnd.perceptron_plot(ans))
