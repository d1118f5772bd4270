"""Validate the arguments that specify a plot's data: a model, samples, or both."""

import reprlib
from dataclasses import replace
from typing import Any

import numpy as np

from .._model import Model, ModelSnapshot
from .._numerics.activation import HARDLIM
from .._numerics.weights import Weights
from .._utils.arrays import FloatArray
from .._validation.argument import Argument
from .._validation.array_conversion import convert_to_real_array
from .._validation.dataframes import get_input_names
from .._validation.model_targets import validate_model_targets
from .._validation.samples import MAPPING_HINT, validate_prediction_inputs, validate_training_data
from .notes import format_final_notes
from .plot_data import PlotData


def build_plot_data(
    ans: Model | None, p: Any = None, t: Any = None, new: Any = None, classes: Any = None
) -> PlotData:
    """Return the plot data for the final weights of `ans`, or for samples alone if `ans` is None.

    `p`, `t`, `new` and `classes` are the arguments of `perceptron_plot`, and are validated here.
    If `p` is None, the samples are the training samples of `ans`.
    """
    if p is None and t is not None:
        raise ValueError("p must contain the input vectors when t is given; got p=None.")
    if t is None and classes is not None:
        raise ValueError(
            "t must contain the class labels when classes is given; "
            f"got t=None and classes={reprlib.repr(classes)}."
        )
    if not isinstance(ans, Model | None):
        raise TypeError(
            "ans must be a result of nnd, a Network, a ThresholdPerceptron or None; "
            f"got {type(ans)}."
        )
    model = ans._get_snapshot() if ans else _build_empty_model(p, t, classes)
    (S, R), layout = model.weights.W.shape, model.layout
    if R > 3:
        raise ValueError(
            f"{'ans' if ans else 'p'} must have 1, 2 or 3 inputs per sample to be plotted; "
            f"got {R}. Train on fewer columns, or use nnd.learning_curve."
        )

    def validate_inputs(name: str, value: Any) -> FloatArray:
        """Return `value`, the argument called `name`, as a Q×R array, with Q = 0 for None."""
        if value is None:
            return np.empty((0, R))
        return validate_prediction_inputs(name, value, R, layout, require_finite=True)[0]

    inputs, targets = model.samples or (validate_inputs("p", None), None)
    if ans and p is not None:
        inputs, targets = validate_inputs("p", p), None
        if t is not None:
            label_hint = f"If t contains class labels, set classes to {MAPPING_HINT}."
            negative_output = model.activation.negative_output
            model_targets, encoding = validate_model_targets(
                p, inputs, t, S, negative_output, layout, classes, label_hint
            )
            targets = model_targets.select_rows(np.s_[:])
            layout = replace(layout, label_encoding=encoding)
    if (input_names := get_input_names(p)) and len(input_names) == R:
        layout = replace(layout, input_names=input_names)
    plot_data = PlotData(
        model=replace(model, layout=layout),
        p=inputs,
        t=None if t is None and p is not None else targets,
        new_inputs=validate_inputs("new", new),
        has_matching_targets=bool(ans),
    )
    if not ans:
        return plot_data
    notes = format_final_notes(plot_data, model, shows_training_samples=p is None)
    return replace(plot_data, notes=notes)


def _build_empty_model(p: Any, t: Any, classes: Any) -> ModelSnapshot:
    """Return a `ModelSnapshot` with no neurons, for plotting only the inputs `p` and targets `t`.

    `classes` is the argument of `perceptron_plot` that encodes class labels in `t`. If `t` is None,
    every target is 1.
    """
    if p is None:
        raise ValueError("p must contain the input vectors to plot when ans is None; got p=None.")
    if t is None:
        t = np.ones(len(np.atleast_1d(convert_to_real_array(Argument("p", p)))))
    inputs, targets, layout = validate_training_data(p, t, None, classes, allow_index_column=True)
    return ModelSnapshot(
        weights=Weights(inputs[:0], np.empty((0, 1))),
        activation=HARDLIM,
        compute_outputs=lambda p: p[:, :0],
        layout=layout,
        samples=(inputs, targets),
    )
