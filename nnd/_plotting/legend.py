"""The legend of a plot."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from .._utils.arrays import FloatArray
from .concentric_markers import find_coincident_samples
from .plot_data import PlotData
from .sample_groups import group_samples
from .style import GRAY, MAX_ERROR_MARKERS, ArtistProperties, Style
from .text import escape_artist_text, get_em_inches

PREVIOUS_PLOT_LABEL = "earlier boundary"  # for the boundaries of a previous plot on the same axes
MAX_LEGEND_ROWS = 18
COMPACT_LEGEND_PROPERTIES: ArtistProperties = {
    "markerscale": 0.8,
    "handlelength": 1.5,
    "handletextpad": 0.4,
    "borderpad": 0.3,
    "columnspacing": 0.8,
    "labelspacing": 0.3,
    "borderaxespad": 0.2,
}


def measure_legend(legend: Any) -> FloatArray:
    """Return the width and height of `legend`, in inches."""
    return np.array(legend.get_window_extent().size / legend.figure.dpi)


def add_legend(
    parent: Any,
    plots: Sequence[PlotData],
    style: Style,
    max_rows: int = MAX_LEGEND_ROWS,
    **properties: Any,
) -> Legend:
    """Add a legend to `parent`, which is an `Axes` or a `Figure`, and return the legend.

    The legend has an entry in `style` for each kind of artist in `plots`, which must all have the
    same samples. Each column has at most `max_rows` entries. `properties` are passed to
    `parent.legend`.
    """
    plot_data, entries = plots[0], list[tuple[Artist, str]]()

    def add_entry(line_properties: ArtistProperties, label: str, marker_size: float = 10) -> None:
        """Append a legend entry with the text `label` and a handle with `line_properties`.

        `marker_size` is the size of its marker in points, at the default font size.
        """
        line_properties["ms"] = marker_size * style.font_scale
        entries.append((Line2D([], [], **line_properties), label))

    for group in group_samples(plot_data):
        add_entry(style.get_sample_marker(group.marker_index), group.label, 7)
    if find_coincident_samples(plot_data, style).any():
        add_entry(style.get_concentric_legend_marker(), "classes at one point")
    if len(plot_data.new_inputs):
        add_entry(style.get_new_input_marker(), "new input", 11)
    entries += [_build_neuron_entry(plot_data, style, i) for i in range(plot_data.S)]
    if plot_data.S and (output_at_zero := plot_data.model.activation.output_at_zero) != 1:
        add_entry(
            {"color": style.get_boundary_properties(0)["color"] if plot_data.S == 1 else GRAY},
            f"on the boundary, a = {output_at_zero:g}",
        )
    if error_count := max(
        len(np.unique(style.point_indices[plot.is_misclassified])) for plot in plots
    ):
        suffix = f"\n(up to {MAX_ERROR_MARKERS} circled)" if error_count > MAX_ERROR_MARKERS else ""
        add_entry(style.get_error_marker(1), plot_data.error_marker_label + suffix)
    if any(plot.previous_weights for plot in plots):
        add_entry(style.get_presented_sample_marker(), "sample presented")
        add_entry(style.get_previous_boundary_properties() | {"color": GRAY}, "before this step")
    if any(artist.get_label() == PREVIOUS_PLOT_LABEL for artist in parent.get_children()):
        add_entry(style.get_previous_boundary_properties() | {"color": GRAY}, PREVIOUS_PLOT_LABEL)

    handles, labels = zip(*entries, strict=True)
    column_count = math.ceil(len(handles) / max_rows)
    legend: Legend = parent.legend(handles, labels, ncols=column_count, **properties)
    for text in legend.get_texts():
        escape_artist_text(text)
    return legend


def _build_neuron_entry(plot_data: PlotData, style: Style, neuron_index: int) -> tuple[Artist, str]:
    """Return the legend entry `(handle, label)` for the neuron of `plot_data` at `neuron_index`.

    `handle` is a patch with the neuron's fill color and line properties in `style`, and `label` is
    its text. If the neuron's target is 1 for exactly one named class, `label` includes the name of
    that class.
    """
    line = style.get_boundary_properties(neuron_index)
    fill_color = style.get_fill_color(neuron_index)
    handle = Patch(fc=fill_color, ec=line["color"], ls=line["ls"], lw=0.7 * line["lw"])
    label = f"neuron {neuron_index + 1}" + (" outputs 1" if plot_data.R < 3 else "")
    positive_classes = [
        name
        for target, name in plot_data.class_names.items()
        if target[neuron_index : neuron_index + 1] == (1,)
    ]
    if plot_data.has_matching_targets and len(positive_classes) == 1:
        label += f"\n({positive_classes[0]})"
    return handle, label


def add_inside_legend(
    ax: Any, plots: Sequence[PlotData], style: Style, width_inches: float, location: str
) -> Legend:
    """Add a legend for `plots` in `style` at `location` inside `ax`, and return the legend.

    The legend has as few rows as the width `width_inches` allows, so that it fits in the padding
    around the samples.
    """
    font_size = "small" if width_inches > 26 * get_em_inches() else "x-small"
    properties = COMPACT_LEGEND_PROPERTIES | {"fontsize": font_size}
    for max_rows in 1, 2, 3, 5, MAX_LEGEND_ROWS:
        legend = add_legend(ax, plots, style, max_rows, loc="upper left", **properties)
        if measure_legend(legend)[0] < 0.97 * width_inches:
            break
    legend = add_legend(ax, plots, style, max_rows, loc=location, **properties)
    legend.set_zorder(3.9)
    return legend
