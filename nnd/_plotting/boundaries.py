"""`perceptron_plot`: the samples and the decision boundaries."""

from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes

from .._model import Model
from .._result import get_training_run
from .._utils.arrays import ArrayLike
from .._validation import scalars
from .axes_state import inherit_previous_points, restyle_previous_plot, save_axes_state
from .figure_layout import (
    LEGEND_OUTSIDE,
    LEGEND_TOP,
    compute_legend_grid_points,
    draw_static_artists,
    fit_plot_to_user_axes,
)
from .figures import PlotAxes, add_grid_and_origin_lines, get_or_create_axes
from .network_drawing import draw_network
from .notes import format_notes
from .plot_data_validation import build_plot_data
from .step_data import build_step_data
from .style import Style
from .viewport import AxisLimits, compute_viewport


def perceptron_plot(
    ans: Model | None,
    xlo: float | None = None,
    xhi: float | None = None,
    ylo: float | None = None,
    yhi: float | None = None,
    title: str = "A Perceptron",
    subtitle: str = "",
    caption: str = "",
    *,
    ax: Axes | None = None,
    p: ArrayLike | None = None,
    t: ArrayLike | None = None,
    classes: str | Mapping[Any, ArrayLike] | None = None,
    new: ArrayLike | None = None,
    step: int | None = None,
    legend: bool = True,
) -> PlotAxes:
    """Draw the samples, and each neuron's boundary, weight arrow and positive region.

    One input is drawn on a number line, two in a plane, and three in 3-D.

    Parameters
    ----------
    ans : PerceptronResult, Network, ThresholdPerceptron, BatchResult or None
        The model to draw. If None, only the samples `p` and `t` are drawn.
    xlo, xhi, ylo, yhi : float, optional
        The axis limits. Omitted limits are fitted to the samples and the boundaries near them.
    title, subtitle, caption : str
        Literal text, which is not parsed as mathtext.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. By default, a new figure is created. The legend is inside `ax`, unless
        it would cover too much of the height of `ax`. Shared limits are extended to contain every
        plot. Call `twinx` or `twiny` before plotting. A second plot on `ax` replaces the first
        plot, whose boundaries remain as dotted lines. The samples and new inputs of the first plot
        also remain if the second plot has none.
    p, t : array_like, shapes (Q, R) and (Q, S), optional
        Samples to draw instead of the training samples. `p` may be given without `t`.
    classes : "auto" or mapping, optional
        Read `t` as class labels, as `perceptron` does. A result trained on labels uses its own
        encoding by default.
    new : array_like, shape (R,) or one row per input vector, optional
        Further inputs to classify, drawn as stars.
    step : int, optional
        Draw the network after this step, with the previous boundary dotted. Step 0 has the initial
        weights.
    legend : bool
        Whether to draw a legend.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that contain the plot.

    Examples
    --------
    >>> from nnd import Network
    >>> perceptron_plot(Network([1, 1], -1), -2, 2, title="OR").get_title()
    'OR'
    """
    plot_data = build_plot_data(ans, p, t, new, classes)
    if step is not None:
        run = get_training_run(ans, "step")
        step = scalars.validate_integer("step", step, 0, run.iterations)
        [plot_data] = build_step_data(plot_data, run, [step])
    limits: AxisLimits = [(xlo, xhi), (ylo, yhi)]
    viewport = compute_viewport([plot_data], limits)
    has_legend = scalars.validate_bool("legend", legend)
    is_new_figure = ax is None
    ax = get_or_create_axes(ax, plot_data.R)
    if {ax.get_xscale(), ax.get_yscale()} != {"linear"}:  # boundaries are drawn as straight lines
        raise ValueError(
            "ax must have linear scales; "
            f"got xscale={ax.get_xscale()!r} and yscale={ax.get_yscale()!r}."
        )

    plot_data = inherit_previous_points(ax, plot_data)
    style = Style(ax, plot_data)
    restyle_previous_plot(ax, style)
    legend_location = LEGEND_OUTSIDE
    if not is_new_figure:
        viewport, legend_location = fit_plot_to_user_axes(ax, plot_data, style, limits, has_legend)
    subtitle_parts = subtitle, format_notes(plot_data, viewport)
    existing_artists = set(ax.get_children())
    axes_inches = draw_static_artists(
        ax,
        [plot_data],
        viewport,
        style,
        title=title,
        subtitle="\n".join(str(part) for part in subtitle_parts if part),
        caption=caption,
        legend_location=legend_location if has_legend else None,
        resize_figure=is_new_figure,
    )
    obstacles = compute_legend_grid_points(ax) if legend_location == LEGEND_TOP else []
    draw_network(ax, plot_data, viewport, style, axes_inches, obstacles)
    save_axes_state(ax, plot_data, viewport, set(ax.get_children()) - existing_artists)
    if is_new_figure:
        add_grid_and_origin_lines(ax, viewport)
    return ax
