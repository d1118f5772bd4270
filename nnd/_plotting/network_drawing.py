"""Draw the artists that depend on the weights: boundaries, regions, arrows and error markers."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Polygon
from mpl_toolkits.mplot3d.art3d import Poly3DCollection

from .._utils.arrays import FloatArray
from .concentric_drawing import draw_concentric_markers
from .concentric_markers import (
    build_concentric_markers,
    find_coincident_samples,
    get_outer_marker_size,
    select_error_marker_samples,
)
from .geometry import (
    clip_half_space,
    compute_arrow_points,
    convert_to_plot_coordinates,
    get_plot_neurons,
)
from .plot_data import MAX_ANNOTATED_SAMPLES, PlotData
from .primitives import draw_arrow, draw_boundary, draw_label, draw_markers
from .style import Style
from .text import get_em_inches
from .viewport import Viewport

# Lines and regions extend over this multiple of the viewport, in case the user widens the limits.
EXTENT_FACTOR = 20
MAX_OBSTACLE_LINES = 10  # arrows avoid this many boundaries
MAX_OBSTACLE_SAMPLES = 200  # arrows avoid a subsample of this size


def draw_network(
    ax: Any,
    plot_data: PlotData,
    viewport: Viewport,
    style: Style,
    axes_inches: float,
    obstacles: Sequence[FloatArray] = (),
) -> None:
    """Draw the artists of `plot_data` that depend on the weights on `ax`, in `style`.

    `viewport` is the visible region, and `axes_inches` is the length of the longest side of `ax`.
    The weight arrows are positioned to avoid the points in `obstacles`.
    """
    line_zorder = 5 if style.is_dense else 3  # a dense scatter would hide lines below it
    _draw_neurons(ax, plot_data, viewport, style, line_zorder)
    arrow_zorder = 5.5 if style.is_dense else line_zorder  # 5.5 is above the marker sets
    font_size = get_em_inches() / axes_inches
    for i, (tail, tip, label_position) in _iter_arrows(plot_data, viewport, font_size, obstacles):
        properties = {"color": style.get_neuron_color(i), "zorder": arrow_zorder}
        draw_arrow(ax, tail, tip, viewport, style, **properties)
        label = f"w{i + 1}" if plot_data.S > 1 else "w"
        draw_label(ax, label_position, label, (0, 0), properties | {"ha": "center", "va": "center"})
    _draw_sample_overlays(ax, plot_data, viewport, style)


def _draw_neurons(
    ax: Any, plot_data: PlotData, viewport: Viewport, style: Style, zorder: float
) -> None:
    """Draw the region, boundary and previous boundary of each neuron of `plot_data` on `ax`.

    The artists extend at least to the limits of `viewport`, and use `style`. `zorder` is the
    z-order of the boundaries.
    """
    clip_box = viewport if plot_data.R == 3 else viewport.scale_ranges(EXTENT_FACTOR)
    previous_weights = plot_data.previous_weights
    previous_neurons = get_plot_neurons(previous_weights) if previous_weights else []
    for i, (w, b) in enumerate(get_plot_neurons(plot_data.model.weights)):
        boundary, region = clip_half_space(w, b, clip_box)
        if plot_data.R == 3:
            if len(boundary):
                ax.add_collection3d(Poly3DCollection([boundary], facecolor=style.get_fill_color(i)))
        elif len(region) > 2 and (w.any() or plot_data.compute_constant_outputs()[i] == 1):
            ax.add_patch(Polygon(region, facecolor=style.get_fill_color(i), linewidth=0))
        properties = style.get_boundary_properties(i)
        draw_boundary(ax, boundary, **properties, label=f"neuron {i + 1}", zorder=zorder)
        if previous_neurons:
            previous_w, previous_b = previous_neurons[i]
            if (previous_w != w).any() or previous_b != b:
                draw_boundary(
                    ax,
                    clip_half_space(previous_w, previous_b, clip_box)[0],
                    **style.get_previous_boundary_properties(),
                    color=style.get_neuron_color(i),
                    zorder=zorder,
                )


def _iter_arrows(
    plot_data: PlotData, viewport: Viewport, font_size: float, obstacles: Sequence[FloatArray]
) -> Iterator[tuple[int, FloatArray]]:
    """Yield `(neuron_index, arrow_points)` for each boundary of `plot_data` within `viewport`.

    `neuron_index` is the zero-based index of the neuron, and `arrow_points` has the positions of
    the tail, tip and label of its weight arrow. Each arrow avoids the samples, the other
    boundaries, the previous arrows and the points in `obstacles`. `font_size` is the size of the
    label, as a fraction of the longest side of `viewport`.
    """
    neurons = get_plot_neurons(plot_data.model.weights)
    boundaries = [clip_half_space(w, b, viewport)[0] for w, b in neurons]
    line_points = {
        i: np.linspace(endpoints[0], endpoints[1], 20)
        for i, endpoints in enumerate(boundaries[:MAX_OBSTACLE_LINES])
        if len(endpoints) == 2
    }
    occupied_points = [
        convert_to_plot_coordinates(p[:: len(p) // MAX_OBSTACLE_SAMPLES + 1])
        for p in (plot_data.p, plot_data.new_inputs)
    ]
    if plot_data.R < 3:  # add the positions of the number labels
        label_offsets = font_size * np.array([[1.3, 0.5], [0, -1.3]]) / viewport.scale_factors
        occupied_points += [
            p + offset
            for p, offset in zip(occupied_points, label_offsets, strict=True)
            if len(p) <= MAX_ANNOTATED_SAMPLES
        ]
    for i, ((w, _), boundary) in enumerate(zip(neurons, boundaries, strict=True)):
        if len(boundary):
            other_lines = [points for j, points in line_points.items() if j != i]
            all_obstacles = np.vstack([*occupied_points, *obstacles, *other_lines])
            arrow_points = compute_arrow_points(w, boundary, viewport, all_obstacles, font_size)
            occupied_points.append(arrow_points)
            yield i, arrow_points


def _draw_sample_overlays(ax: Any, plot_data: PlotData, viewport: Viewport, style: Style) -> None:
    """Draw the concentric markers, error markers and presented sample of `plot_data` on `ax`.

    The markers are clipped to `viewport`, and use `style`.
    """
    marker_sets = build_concentric_markers(plot_data, style)
    draw_concentric_markers(ax, marker_sets, plot_data, viewport, style)
    is_coincident = find_coincident_samples(plot_data, style)
    if len(circled_indices := select_error_marker_samples(plot_data, style, is_coincident)):
        points = plot_data.p[circled_indices[~is_coincident[circled_indices]]]
        marker = style.get_error_marker(len(circled_indices))
        draw_markers(ax, points, viewport, marker, label=plot_data.error_marker_label)
    if plot_data.presented_input is not None:
        marker = style.get_presented_sample_marker()
        outer_size = get_outer_marker_size(marker_sets, plot_data, plot_data.presented_input)
        marker["ms"] = max(marker["ms"], outer_size + 7 * style.font_scale)
        draw_markers(ax, plot_data.presented_input[None], viewport, marker, zorder=5)
