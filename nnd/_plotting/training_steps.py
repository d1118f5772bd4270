"""Plots of the network after each update, as panels or as an animation."""

import math

from matplotlib.artist import Artist
from matplotlib.figure import Figure

from .._result import PerceptronResult, get_training_run
from .._validation import scalars
from .figure_layout import compute_text_width, draw_static_artists
from .figures import (
    AutoClosingFigure,
    add_grid_and_origin_lines,
    apply_viewport,
    create_figure,
    get_projection,
    set_axis_labels,
)
from .legend import add_legend, measure_legend
from .network_drawing import draw_network
from .notes import format_notes
from .player import PerceptronAnimation
from .plot_data_validation import build_plot_data
from .sample_drawing import draw_samples
from .step_data import build_step_data, subsample_updates
from .style import Style, get_font_scale
from .text import (
    SMALL_FONT_SCALE,
    TITLE_FONT_SCALE,
    escape_artist_text,
    estimate_text_height,
    get_em_inches,
    wrap_text,
)
from .viewport import compute_viewport

PANEL_INCHES = 2.7  # the longest side of a 2-D panel, at the default font size
MAX_PANEL_COUNT = 100
MAX_FRAME_COUNT = 500


def steps_plot(
    ans: PerceptronResult,
    xlo: float | None = None,
    xhi: float | None = None,
    ylo: float | None = None,
    yhi: float | None = None,
    title: str = "The network after each update",
    *,
    max_panels: int = 12,
) -> Figure:
    """Draw a panel for each update: the presented sample, and the previous and new boundaries.

    Parameters
    ----------
    ans : PerceptronResult
        A result with 1, 2 or 3 inputs. The panels show W and b for up to 4 neurons.
    xlo, xhi, ylo, yhi, title
        As for `perceptron_plot`.
    max_panels : int
        The maximum number of panels, up to 100. A run with more updates is subsampled evenly, and
        the title then reports the number shown.

    Returns
    -------
    matplotlib.figure.Figure
        The figure that contains the panels.

    Examples
    --------
    >>> from nnd import perceptron
    >>> print(steps_plot(perceptron([2, -1], [1, 0])).axes[0].get_title())
    Step 2, sample 2: 2 of 2 correct
    W = 1, b = -1
    """
    run, final_data = get_training_run(ans, "steps_plot"), build_plot_data(ans)
    max_panels = scalars.validate_integer("max_panels", max_panels, 1, MAX_PANEL_COUNT)
    steps, run_note = subsample_updates(run, max_panels)
    plots = build_step_data(final_data, run, steps.tolist() or [0])
    viewport = compute_viewport(plots, [(xlo, xhi), (ylo, yhi)])
    column_count = len(plots) if len(plots) <= 3 else math.ceil(math.sqrt(len(plots)))
    row_count = math.ceil(len(plots) / column_count)
    is_3d, em_inches = final_data.R == 3, get_em_inches()
    axes_inches = (1.3 if is_3d else 1) * PANEL_INCHES * get_font_scale() ** 0.7

    figure, projection = create_figure(FigureClass=AutoClosingFigure), get_projection(final_data.R)
    for panel_number in range(1, len(plots) + 1):
        figure.add_subplot(row_count, column_count, panel_number, projection=projection)
    style = Style(figure.axes[0], final_data)
    for ax, plot_data in zip(figure.axes, plots, strict=True):
        apply_viewport(ax, plots[-1], viewport)
        set_axis_labels(ax, plot_data, viewport, axes_inches)
        draw_samples(ax, plot_data, viewport, style)
        draw_network(ax, plot_data, viewport, style, axes_inches)
        add_grid_and_origin_lines(ax, viewport)
        panel_title = wrap_text(format_notes(plot_data, viewport), axes_inches, SMALL_FONT_SCALE)
        ax.set_title(panel_title, size=72 * SMALL_FONT_SCALE * em_inches)

    legend = add_legend(figure, plots, style, loc="outside right center", frameon=False)
    legend_width, legend_height = measure_legend(legend)
    panel_width = axes_inches + estimate_text_height(ax.yaxis.label) + 4.5 * em_inches
    figure_width = column_count * panel_width + legend_width
    heading = wrap_text(f"{title or ''}\n{run_note}".strip(), figure_width, TITLE_FONT_SCALE)
    heading_height = estimate_text_height(escape_artist_text(figure.suptitle(heading)))
    text_height = max(estimate_text_height(ax.title, ax.xaxis.label) for ax in figure.axes)
    axes_height = axes_inches * (1 if is_3d else viewport.side_lengths[1])
    panel_height = axes_height + (text_height + 3 * em_inches)
    body_height = max(row_count * panel_height, legend_height + heading_height)
    figure.set_size_inches(figure_width, body_height + heading_height + em_inches)
    if is_3d:  # the layout engine underestimates the extent of 3-D axis labels
        bottom = 1.5 * em_inches / figure.get_figheight()
        figure.get_layout_engine().set(rect=(0, bottom, 1, 1 - bottom))  # type: ignore[union-attr,call-arg]
    return figure


def perceptron_animation(
    ans: PerceptronResult,
    xlo: float | None = None,
    xhi: float | None = None,
    ylo: float | None = None,
    yhi: float | None = None,
    title: str = "Training",
    *,
    max_frames: int = 40,
) -> PerceptronAnimation:
    """Return an animation with a frame for the initial weights, and one for each update.

    Call `.save("training.gif")` on the result, or make it the last line of a notebook cell.

    Parameters
    ----------
    ans : PerceptronResult
        A result with 1, 2 or 3 inputs. The frames show W and b for up to 4 neurons.
    xlo, xhi, ylo, yhi, title
        As for `perceptron_plot`.
    max_frames : int
        The maximum number of frames, up to 500. A longer run is subsampled evenly, and the caption
        then reports the number of updates shown.

    Returns
    -------
    matplotlib.animation.FuncAnimation
        An animation that also saves as a GIF without ffmpeg, and plays in a notebook.

    Examples
    --------
    >>> from nnd import perceptron
    >>> perceptron_animation(perceptron([2, -1], [1, 0])).save("training.gif")
    """
    run, final_data = get_training_run(ans, "perceptron_animation"), build_plot_data(ans)
    max_frames = scalars.validate_integer("max_frames", max_frames, 2, MAX_FRAME_COUNT)
    steps, run_note = subsample_updates(run, max_frames - 1)
    plots = build_step_data(final_data, run, [0, *steps.tolist()])
    viewport = compute_viewport(plots, [(xlo, xhi), (ylo, yhi)])
    text_width = compute_text_width(viewport)
    subtitles = [wrap_text(format_notes(plot_data, viewport), text_width) for plot_data in plots]
    tallest_subtitle = max(subtitles, key=lambda subtitle: subtitle.count("\n"))

    figure = create_figure()
    ax = figure.add_subplot(projection=get_projection(final_data.R))
    style = Style(ax, final_data)
    axes_inches = draw_static_artists(
        ax, plots, viewport, style, title=title, subtitle=tallest_subtitle, caption=run_note
    )
    add_grid_and_origin_lines(ax, viewport)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")  # freeze the layout, so that it is the same in every frame
    static_artists = set(ax.get_children())

    def draw_frame(frame_index: int) -> list[Artist]:
        """Draw the frame at `frame_index`. Return no artists, because blitting is not used."""
        for artist in set(ax.get_children()) - static_artists:
            artist.remove()
        draw_network(ax, plots[frame_index], viewport, style, axes_inches)
        # Pad each subtitle to the same height, so that the title does not move.
        padding = "\n" * (tallest_subtitle.count("\n") - subtitles[frame_index].count("\n"))
        ax.child_axes[0].set_xlabel(subtitles[frame_index] + padding)
        return []

    alt_texts = [f"{title or ''}\n{subtitle}" for subtitle in subtitles]
    return PerceptronAnimation(figure, draw_frame, alt_texts)
