"""Draw sets of concentric markers, and callouts that list the classes of a set."""

import math
from typing import Any

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import offset_copy

from .._utils.arrays import FloatArray
from .concentric_markers import MarkerSet
from .geometry import convert_to_plot_coordinates
from .plot_data import MAX_ANNOTATED_SAMPLES, PlotData
from .primitives import draw_markers
from .style import GRAY, ArtistProperties, Style
from .text import escape_mathtext
from .viewport import Viewport

# A set with more classes than this gets a callout. The second limit applies if the first would
# give more than `MAX_ANNOTATED_SAMPLES` callouts.
CALLOUT_CLASS_LIMITS = 2, 4


def draw_concentric_markers(
    ax: Any, marker_sets: list[MarkerSet], plot_data: PlotData, viewport: Viewport, style: Style
) -> None:
    """Draw the concentric markers in `marker_sets`, and their callouts, on `ax`.

    `marker_sets` index the samples of `plot_data`. `viewport` is the visible region, and `style`
    provides the marker properties. Smaller markers are drawn above larger markers.
    """
    for marker_set in marker_sets:
        for layer, size in zip(marker_set.layers, marker_set.sizes, strict=True):
            if layer:
                marker = style.get_concentric_sample_marker(layer.marker_index, size)
                label = escape_mathtext(layer.label)
            else:
                marker, label = (
                    style.get_concentric_error_marker(size),
                    plot_data.error_marker_label,
                )
            # Other samples have zorder 4. A dense scatter would hide a marker set below them.
            is_above_samples = style.is_dense or size == marker_set.sizes[0]
            draw_markers(
                ax,
                plot_data.p[marker_set.sample_indices],
                viewport,
                marker,
                label=f"_{label}",  # the underscore excludes it from automatic legends
                zorder=(5.1 if is_above_samples else 3.91) + 0.08 * marker_set.sizes[0] / size,
                rasterized=style.is_dense,
            )
    for class_limit in CALLOUT_CLASS_LIMITS:
        callouts = [
            (marker_set, point)
            for marker_set in marker_sets
            if _is_callout_needed(marker_set, style, class_limit)
            for point in convert_to_plot_coordinates(plot_data.p[marker_set.sample_indices])
            if viewport.contains_points(point)
        ]
        if len(callouts) <= MAX_ANNOTATED_SAMPLES:
            for marker_set, point in callouts:
                _draw_callout(ax, marker_set, point, viewport, style)
            break


def _is_callout_needed(marker_set: MarkerSet, style: Style, class_limit: int) -> bool:
    """Return whether `marker_set` has over `class_limit` classes, or a letter marker in `style`."""
    markers = [style.get_sample_marker(layer.marker_index) for layer in marker_set.layers if layer]
    return len(markers) > class_limit or any(marker["marker"][0] == "$" for marker in markers)


def _draw_callout(
    ax: Any, marker_set: MarkerSet, point: FloatArray, viewport: Viewport, style: Style
) -> None:
    """Draw on `ax` a box that lists the classes of `marker_set` in `style`, with a line to `point`.

    In 2-D the box is on the side of `point` that faces the vertical center of `viewport`.
    """
    groups = [layer for layer in marker_set.layers if layer]
    circled_count = marker_set.layers.index(None) if None in marker_set.layers else 0
    column_count = min(len(groups), max(4, math.ceil(math.sqrt(len(groups)))))
    cell_size = 15 * style.font_scale  # all lengths are in points, measured from `point`
    width, height = column_count * cell_size, math.ceil(len(groups) / column_count) * cell_size
    box_offset = marker_set.sizes[-1] / 2 + 0.6 * cell_size
    is_above = len(point) == 3 or point[1] < (viewport.lower[1] + viewport.upper[1]) / 2
    near_y, far_y = np.array([box_offset, box_offset + height]) * (1 if is_above else -1)

    def draw_marker(marker: ArtistProperties, x: float = 0, y: float = 0) -> None:
        """Draw a marker with the properties `marker`, offset from `point` by `x` and `y` points."""
        transform = offset_copy(ax.transData, ax.figure, x, y, units="points")
        overrides = {"transform": transform, "zorder": 6, "clip_on": False, "in_layout": False}
        ax.plot(*point[:, None], **marker | overrides, gid="callout")

    left, right, tip_y = -width / 2, width / 2, near_y / box_offset * marker_set.sizes[-1] / 2
    corners = [(left, near_y), (left, far_y), (right, far_y), (right, near_y)]
    vertices = np.array([(0, tip_y), (0, near_y), *corners, (0, near_y)])
    box_marker = {
        "marker": Path(vertices),
        "ms": 2 * abs(vertices).max(),
        "mew": 0.8 * style.linewidth_scale,
        "mfc": style.background_color,
        "mec": GRAY,
        "ls": "",
    }
    draw_marker(box_marker)
    for index, group in enumerate(groups):
        row, column = divmod(index, column_count)
        x, y = left + (column + 0.5) * cell_size, max(near_y, far_y) - (row + 0.5) * cell_size
        if index < circled_count:
            draw_marker(style.get_concentric_error_marker(0.8 * cell_size), x, y)
        draw_marker(style.get_sample_marker(group.marker_index) | {"ms": 0.42 * cell_size}, x, y)
