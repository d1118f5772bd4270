"""Draw the artists that are constant during training: samples, new inputs and their numbers."""

from typing import Any

import numpy as np
from matplotlib.patheffects import withStroke

from .._utils.arrays import FloatArray
from .concentric_markers import (
    build_concentric_markers,
    find_coincident_samples,
    get_outer_marker_size,
)
from .geometry import convert_to_plot_coordinates
from .plot_data import MAX_ANNOTATED_SAMPLES, PlotData
from .primitives import draw_label, draw_markers
from .sample_groups import group_samples
from .style import GRAY, ArtistProperties, Style
from .text import SMALL_FONT_SCALE, escape_mathtext, get_em_inches
from .viewport import Viewport

MAX_STEM_COUNT = 30  # up to this many 3-D points have a vertical line that indicates their depth


def draw_samples(ax: Any, plot_data: PlotData, viewport: Viewport, style: Style) -> None:
    """Draw the samples and new inputs of `plot_data` on `ax`, using `viewport` and `style`.

    Samples that coincide with a sample of another class are omitted. Their concentric markers
    depend on the weights, so `draw_network` draws them.
    """
    points = np.vstack([plot_data.p, plot_data.new_inputs])
    if plot_data.R == 3 and len(points) <= MAX_STEM_COUNT:
        for x, y, z in points[viewport.contains_points(points)]:
            ax.plot([x, x], [y, y], [viewport.lower[2], z], color=GRAY, linewidth=0.6)
    is_coincident = find_coincident_samples(plot_data, style)
    for group in group_samples(plot_data):
        draw_markers(
            ax,
            plot_data.p[group.sample_mask & ~is_coincident],
            viewport,
            style.get_sample_marker(group.marker_index),
            label=escape_mathtext(group.label),
            rasterized=style.is_dense,
        )
    if len(plot_data.new_inputs):
        marker = style.get_new_input_marker()
        draw_markers(ax, plot_data.new_inputs, viewport, marker, label="new input", zorder=5)
    _draw_number_labels(ax, plot_data, viewport, style)


def _draw_number_labels(ax: Any, plot_data: PlotData, viewport: Viewport, style: Style) -> None:
    """Draw the 1-based number of each sample and new input of `plot_data` on `ax`, in `style`.

    Only points within `viewport` are labeled. The samples, or the new inputs, get no labels if
    there are more than `MAX_ANNOTATED_SAMPLES` of them.
    """
    font_scale = style.font_scale
    outline = withStroke(linewidth=2.5 * style.linewidth_scale, foreground=style.background_color)
    properties: ArtistProperties = {
        "size": 72 * SMALL_FONT_SCALE * get_em_inches(),
        "color": style.foreground_color,
        "zorder": 5,
        "path_effects": [outline],
    }
    if plot_data.show_sample_numbers and len(plot_data.p) <= MAX_ANNOTATED_SAMPLES:
        marker_sets = build_concentric_markers(plot_data, style)
        for position, text in _format_number_labels(plot_data.p, viewport):
            padding = (
                max(0, get_outer_marker_size(marker_sets, plot_data, position) - style.marker_size)
                / 2
            )
            padding += 2 * font_scale * bool(padding)  # a marker set's size varies during training
            if plot_data.R == 1:  # a label to the right would appear to belong to the next sample
                offset, alignment = (0.0, 9 * font_scale + padding), "center"
            else:
                offset, alignment = (11 * font_scale + padding, font_scale), "left"
            draw_label(ax, position, text, offset, properties | {"va": "bottom", "ha": alignment})
    if len(plot_data.new_inputs) <= MAX_ANNOTATED_SAMPLES:
        for position, text in _format_number_labels(plot_data.new_inputs, viewport):
            offset = 0, -16 * font_scale
            draw_label(ax, position, f"new {text}", offset, properties | {"ha": "center"})


def _format_number_labels(p: FloatArray, viewport: Viewport) -> list[tuple[tuple[float, ...], str]]:
    """Return a pair `(position, text)` for each distinct row of `p` within `viewport`.

    `position` is the row in plot coordinates, and `text` lists the 1-based numbers of all rows of
    `p` at that position.
    """
    numbers_by_position: dict[tuple[float, ...], list[str]] = {}
    for row_number, position in enumerate(convert_to_plot_coordinates(p), 1):
        if viewport.contains_points(position):
            numbers_by_position.setdefault(tuple(position), []).append(str(row_number))
    return [(position, ", ".join(numbers)) for position, numbers in numbers_by_position.items()]
