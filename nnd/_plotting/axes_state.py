"""The state needed to draw on axes that have a previous plot, or share limits with other plots."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from matplotlib.artist import Artist
from matplotlib.axes import Axes

from .legend import PREVIOUS_PLOT_LABEL
from .plot_data import PlotData
from .style import GRAY, Style
from .viewport import AxisLimits, Viewport


@dataclass(frozen=True)
class _AxesState:
    """The data, viewport and artists of the last plot that `perceptron_plot` drew on an `Axes`."""

    plot_data: PlotData
    viewport: Viewport
    artists: WeakSet[Artist]  # those that nnd added, excluding the caller's


_state_by_axes: WeakKeyDictionary[Axes, _AxesState] = WeakKeyDictionary()


def save_axes_state(
    ax: Axes, plot_data: PlotData, viewport: Viewport, artists: set[Artist]
) -> None:
    """Record that `artists` on `ax` show `plot_data` in `viewport`."""
    _state_by_axes[ax] = _AxesState(plot_data, viewport, WeakSet(artists))


def _get_axes_state(ax: Axes) -> _AxesState | None:
    """Return the state of the last plot on `ax`, or None if there is none or `ax` was cleared."""
    state = _state_by_axes.get(ax)
    return state if state and not state.artists.isdisjoint(ax.get_children()) else None


def inherit_previous_points(ax: Axes, plot_data: PlotData) -> PlotData:
    """Return `plot_data` with missing samples or new inputs copied from the last plot on `ax`.

    Return `plot_data` unchanged if `ax` has no previous plot with the same number of inputs.
    """
    if not (state := _get_axes_state(ax)) or state.plot_data.R != plot_data.R:
        return plot_data
    previous_data = state.plot_data
    if not len(plot_data.p):
        layout, previous_layout = plot_data.model.layout, previous_data.model.layout
        layout = replace(
            layout,
            input_names=layout.input_names or previous_layout.input_names,
            label_encoding=previous_layout.label_encoding,
        )
        plot_data = replace(
            plot_data,
            model=replace(plot_data.model, layout=layout),
            p=previous_data.p,
            t=previous_data.t,
            has_matching_targets=False,
        )
    if not len(plot_data.new_inputs):
        plot_data = replace(plot_data, new_inputs=previous_data.new_inputs)
    return plot_data


def compute_shared_limits(ax: Axes, viewport: Viewport, limits: AxisLimits) -> AxisLimits:
    """Return the axis `limits`, with each None replaced on an axis that `ax` shares with a plot.

    Each replacement is the limit that contains both `viewport` and the viewports of the plots that
    share the axis.
    """
    shared_limits = []
    for axis, grouper in enumerate([ax.get_shared_x_axes(), ax.get_shared_y_axes()]):
        siblings = [sibling for sibling in grouper.get_siblings(ax) if sibling is not ax]
        other_viewports = [state.viewport for state in map(_get_axes_state, siblings) if state]
        lower, upper = limits[axis]
        if other_viewports and lower is None:
            lower = min(box.lower[axis] for box in [viewport, *other_viewports])
        if other_viewports and upper is None:
            upper = max(box.upper[axis] for box in [viewport, *other_viewports])
        shared_limits.append((lower, upper))
    return shared_limits


def restyle_previous_plot(ax: Any, style: Style) -> None:
    """Redraw the boundaries of the previous plot on `ax` as dotted lines in `style`.

    All other artists of that plot are removed. This includes its filled regions, because the
    overlap of two fills would appear to be a decision region.
    """
    if not (state := _get_axes_state(ax)):
        return
    for artist in [child for child in ax.get_children() if child in state.artists]:
        if artist in ax.lines and artist.get_marker() == "None" and "neuron" in artist.get_label():
            properties = style.get_previous_boundary_properties()
            artist.set(**properties, color=GRAY, label=PREVIOUS_PLOT_LABEL)
        else:
            artist.remove()
