"""Create and configure figures and axes. The layout of the caller's figure is never changed."""

from typing import TYPE_CHECKING, Any, cast

import numpy as np
from matplotlib import get_backend
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator
lazy from matplotlib import pyplot

from .geometry import select_camera_angles
from .plot_data import PlotData
from .style import GRAY, get_font_scale
from .text import escape_artist_text, wrap_text
from .viewport import Viewport

if TYPE_CHECKING:

    class PlotAxes(Axes):
        figure: Any  # otherwise `ax.figure.savefig` is a type error, as `SubFigure` lacks it

else:
    PlotAxes = Axes


class AutoClosingFigure(Figure):
    """A figure that closes when a notebook displays it.

    A notebook displays the value of a cell and then every open figure, so an open figure would be
    displayed twice.
    """

    def _repr_html_(self) -> None:
        close_inline_figure(self)


def close_inline_figure(figure: Figure) -> bool:
    """Close `figure` if matplotlib uses a notebook's inline backend, and return whether it closed.

    The notebook does not display a closed figure at the end of the cell, but the figure can still
    be saved.
    """
    if is_inline := "inline" in get_backend():
        pyplot.close(figure)
    return is_inline


def create_figure(**figure_options: Any) -> Figure:
    """Return a new figure with constrained layout, passing `figure_options` to `pyplot.figure`.

    pyplot manages the figure, so `pyplot.show` and notebooks display it.
    """
    # Without `compress`, constrained layout can clip the labels of axes with a fixed aspect ratio.
    layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08, compress=True)
    return pyplot.figure(layout=layout, **figure_options)


def run_layout_until_stable(ax: Any) -> None:
    """Run the layout engine until `ax` moves by less than 0.1 pixels, at most 10 times."""
    for _ in range(10):
        previous_extents = ax.bbox.extents
        ax.figure.get_layout_engine().execute(ax.figure)
        if abs(ax.bbox.extents - previous_extents).max() < 0.1:  # pixels
            break


def get_projection(R: int) -> str:
    """Return the name of the matplotlib projection for `R` inputs."""
    return "3d" if R == 3 else "rectilinear"


def get_or_create_axes(ax: Axes | None, R: int = 2, **figure_options: Any) -> PlotAxes:
    """Return `ax` or, if it is None, the axes of a new figure with `figure_options`.

    Raise ValueError unless `ax` has the projection for `R` inputs.
    """
    projection = get_projection(R)
    if ax is None:
        ax = create_figure(**figure_options).add_subplot(projection=projection)
    if getattr(ax, "name", None) != projection:
        raise ValueError(f"ax must be matplotlib axes with projection={projection!r}; got {ax!r}.")
    return cast(PlotAxes, ax)


def apply_viewport(ax: Any, plot_data: PlotData, viewport: Viewport) -> None:
    """Set the limits, tick locators and aspect ratio of `ax` from `viewport`.

    The aspect ratio keeps the weight arrows perpendicular to the boundaries on screen. If
    `plot_data` has three inputs, the camera angles are selected for its first neuron.
    """
    for axis_name, lower, upper in zip("xyz", viewport.lower, viewport.upper, strict=False):
        getattr(ax, f"set_{axis_name}lim")(lower, upper)
        locator = MaxNLocator(4 if plot_data.R == 3 else "auto", steps=[1, 2, 5, 10])
        getattr(ax, f"{axis_name}axis").set_major_locator(locator)
    if plot_data.R == 3:
        ax.set_box_aspect(viewport.side_lengths.copy(), zoom=0.9)  # it scales the array in place
        w = plot_data.model.weights.W[0] if plot_data.S else np.zeros(3)
        ax.view_init(*select_camera_angles(w, viewport))
        ax.computed_zorder = False
        for axis in ax.xaxis, ax.yaxis, ax.zaxis:
            axis.set_pane_color((0.5, 0.5, 0.5, 0.08))  # low contrast on any background
            axis.labelpad = 18 * get_font_scale() - 14  # matplotlib's 3-D padding ignores the font
    elif ax.get_adjustable() == "datalim":  # twinned axes: set_aspect would change their limits
        ax.set_aspect("auto")
        ax.set_box_aspect(viewport.side_lengths[1] / viewport.side_lengths[0])
    else:
        aspect = viewport.scale_factors[1] / viewport.scale_factors[0]
        ax.set_aspect(1 if np.isclose(aspect, 1, rtol=1e-9) else aspect)
    if plot_data.R == 1:
        ax.set_yticks([])
        ax.axhline(0, color=GRAY, linewidth=0.8)


def add_grid_and_origin_lines(ax: Any, viewport: Viewport) -> None:
    """Add a grid and lines through the origin to `ax`, thinner and lighter than any boundary.

    3-D axes already have a darker grid, so they get only the lines. They do not clip their artists,
    so the lines end at the limits of `viewport`.
    """
    properties = {"color": to_rgba(GRAY, 0.7), "linewidth": 0.7, "zorder": 0.8, "gid": "origin"}
    if ax.name == "3d":
        properties |= {"color": GRAY, "linewidth": 1.2}
        for direction in np.eye(3) if viewport.contains_points(np.zeros(3)) else ():
            endpoints = [viewport.lower * direction, viewport.upper * direction]
            ax.plot(*np.transpose(endpoints), **properties)
    else:
        ax.grid(True, color=GRAY, linestyle="-", linewidth=0.5, alpha=0.2)
        ax.set_axisbelow(True)
        ax.axhline(0, **properties)
        ax.axvline(0, **properties)


def set_axis_labels(ax: Any, plot_data: PlotData, viewport: Viewport, axes_inches: float) -> None:
    """Set the axis labels of `ax` to the input names of `plot_data`.

    Each label is wrapped to the length of its axis, which is `axes_inches`, the length of the
    longest axis, multiplied by the relative side length in `viewport`.
    """
    names = plot_data.model.layout.input_names or [f"input {j + 1}" for j in range(plot_data.R)]
    for axis_name, name, side_length in zip("xyz", names, viewport.side_lengths, strict=False):
        label = wrap_text(name, axes_inches * side_length)
        escape_artist_text(getattr(ax, f"set_{axis_name}label")(label))
