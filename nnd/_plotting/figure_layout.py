"""The layout of a boundary plot: the size of the figure, and the positions of text and legend."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._utils.arrays import FloatArray
from .axes_state import compute_shared_limits
from .figures import apply_viewport, run_layout_until_stable, set_axis_labels
from .legend import add_inside_legend, add_legend, measure_legend
from .plot_data import PlotData
from .sample_drawing import draw_samples
from .style import Style, get_font_scale
from .text import add_caption, add_subtitle, add_title, estimate_text_height, get_em_inches
from .viewport import AxisLimits, Viewport, compute_viewport

AXES_INCHES = 4.0  # the longest side of the axes in a figure that nnd creates
LEGEND_OUTSIDE, LEGEND_TOP = "outside", "upper center"  # a third location is matplotlib's "best"
MAX_LEGEND_HEIGHT_FRACTION = 0.3  # of the height of the caller's axes


def fit_plot_to_user_axes(
    ax: Any, plot_data: PlotData, style: Style, limits: AxisLimits, has_legend: bool
) -> tuple[Viewport, str]:
    """Return `(viewport, legend_location)` for drawing `plot_data` in `style` on the caller's `ax`.

    `viewport` is the region to show, in which the caller's `limits` take precedence.
    `legend_location` is `LEGEND_TOP`, `LEGEND_OUTSIDE` or "best". If `has_legend` is true, the
    legend is inside `ax`, unless it would cover more than `MAX_LEGEND_HEIGHT_FRACTION` of the
    height and the figure has a layout engine.
    """
    viewport, location = compute_viewport([plot_data], limits), "best"
    if has_legend and plot_data.R == 2:
        apply_viewport(ax, plot_data, viewport)
        width, height = _measure_axes(ax)
        legend = add_inside_legend(ax, [plot_data], style, width, location)
        height_fraction = (measure_legend(legend)[1] + 2 * get_em_inches()) / height
        if height_fraction > MAX_LEGEND_HEIGHT_FRACTION and ax.figure.figure.get_layout_engine():
            location = LEGEND_OUTSIDE
        elif limits[1][1] is None:
            viewport = viewport.add_top_padding(min(height_fraction, MAX_LEGEND_HEIGHT_FRACTION))
            location = LEGEND_TOP
    x_limits, (ylo, yhi) = compute_shared_limits(ax, viewport, limits)
    y_limits = ylo, viewport.upper[1] if yhi is None else yhi
    return compute_viewport([plot_data], [x_limits, y_limits]), location


def compute_legend_grid_points(ax: Any) -> list[FloatArray]:
    """Return a grid of points, in data coordinates, that covers the legend of `ax`."""
    (x0, y0), (x1, y1) = ax.transData.inverted().transform(ax.get_legend().get_window_extent())
    return [np.linspace([x0, y], [x1, y], 15) for y in np.linspace(y0, y1, 5)]


def _measure_axes(ax: Any) -> FloatArray:
    """Return the width and height of `ax`, in inches."""
    ax.get_tightbbox()  # applies the axes locator, which inset axes and grids of axes have
    return np.array(ax.bbox.size / ax.figure.dpi)


def _measure_cell_width(ax: Any, axes_size: FloatArray) -> float:
    """Return the width, in inches, of the subplot grid cell that contains `ax`.

    `axes_size` is the width and height of `ax` in inches. Axes with a fixed aspect ratio may be
    narrower than their cell.
    """
    if ax.get_axes_locator():
        return float(axes_size[0])
    return float(ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi)


def draw_static_artists(
    ax: Any,
    plots: Sequence[PlotData],
    viewport: Viewport,
    style: Style,
    *,
    title: str,
    subtitle: str,
    caption: str,
    legend_location: str | None = LEGEND_OUTSIDE,
    resize_figure: bool = True,
) -> float:
    """Draw the artists of `plots` that do not depend on the weights on `ax`.

    This sets the limits from `viewport`, draws the samples in `style`, and adds `title`, `subtitle`
    and `caption`. It adds a legend at `legend_location`, unless that is None. If `resize_figure` is
    true, the figure is resized to fit these artists, so it must be false for the caller's figure.

    Return the length of the longest side of `ax`, in inches.
    """
    apply_viewport(ax, plots[-1], viewport)
    axes_size = _compute_axes_size(viewport) if resize_figure else _measure_axes(ax)
    set_axis_labels(ax, plots[0], viewport, max(axes_size))
    draw_samples(ax, plots[0], viewport, style)
    text_width = (
        compute_text_width(viewport) if resize_figure else _measure_cell_width(ax, axes_size)
    )
    headings = [add_title(ax, text_width, title)]
    if subtitle:
        headings.append(add_subtitle(ax, text_width, subtitle))
    caption_text = add_caption(ax, text_width, caption)

    outside_legend_size: FloatArray = np.zeros(2)
    if legend_location == LEGEND_OUTSIDE:
        legend = add_legend(
            ax,
            plots,
            style,
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1.05 if plots[0].R == 3 else 1, 1),
            fontsize=None if resize_figure else "x-small",
        )
        outside_legend_size = measure_legend(legend)
    elif legend_location:
        add_inside_legend(ax, plots, style, axes_size[0], legend_location)
    if resize_figure:
        (axes_width, axes_height), (legend_width, legend_height) = axes_size, outside_legend_size
        footer_height = estimate_text_height(ax.xaxis.label, caption_text) + 3 * get_em_inches()
        body_height = max(axes_height + footer_height, legend_height)
        ax.figure.set_size_inches(
            estimate_text_height(ax.yaxis.label) + axes_width + legend_width + 7 * get_em_inches(),
            estimate_text_height(*headings) + body_height + 2 * get_em_inches(),
        )
        if legend_height > 0.8 * axes_height:  # the legend may extend below the axes
            run_layout_until_stable(ax)
    return float(max(axes_size))


def _compute_axes_size(viewport: Viewport) -> FloatArray:
    """Return the width and height, in inches, of the axes for `viewport` in a new figure."""
    is_3d = len(viewport.side_lengths) == 3
    relative_size = np.full(2, 1.2) if is_3d else viewport.side_lengths  # 3-D axes include padding
    axes_size: FloatArray = AXES_INCHES * get_font_scale() ** 0.5 * relative_size
    return axes_size


def compute_text_width(viewport: Viewport) -> float:
    """Return the width, in inches, at which to wrap text in a new figure that shows `viewport`.

    It is the width of the axes plus the margins.
    """
    return float(_compute_axes_size(viewport)[0] + 6 * get_em_inches())
