"""Helpers that extract text, coordinates and pixels from a plot."""

import io
import re
from html import unescape

import numpy as np
from matplotlib import rc_context
from matplotlib.patches import FancyArrowPatch
from matplotlib.text import Text

import nnd


def plot_thirty_classes():
    """Return the axes of a plot with 30 classes and 5 neurons."""
    t = [[class_index >> bit & 1 for bit in range(5)] for class_index in range(30)]
    rng = np.random.default_rng(0)
    network = nnd.Network(rng.normal(size=(5, 2)), 0)
    return nnd.perceptron_plot(network, p=rng.normal(size=(30, 2)), t=t)


def get_text_lines(figure):
    """Return the strings of all text artists in `figure`, joined by newlines."""
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def get_figure_text(figure):
    """Return all the text in `figure`, with each run of whitespace replaced by one space."""
    return " ".join(get_text_lines(figure).split())


def get_rendered_texts(figure):
    """Return the strings that `figure` renders in an SVG, excluding mathtext."""
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(buffer := io.StringIO(), format="svg")
    return [unescape(text) for text in re.findall(r">([^<]+)</text>", buffer.getvalue())]


def get_legend_labels(parent):
    """Return the labels in the legend of the axes or figure `parent`."""
    legend = parent.get_legend() if hasattr(parent, "get_legend") else parent.legends[0]
    return [text.get_text() for text in legend.get_texts()]


def get_sample_points(ax):
    """Return the coordinates of the samples on `ax`, by class label."""
    points = {}
    for line in ax.lines:
        if (label := line.get_label().removeprefix("_")).startswith("t = "):
            points.setdefault(label, []).extend(line.get_xydata().tolist())
    return points


def get_error_markers(ax):
    """Return the coordinates of the circles around misclassified samples on `ax`."""
    lines = [line for line in ax.lines if line.get_label().removeprefix("_") == "misclassified"]
    return [point for line in lines for point in line.get_xydata().tolist()]


def get_boundaries(ax):
    """Return the two endpoints of each current boundary on `ax`."""
    return [line.get_xydata() for line in ax.lines if line.get_label().startswith("neuron")]


def get_label_positions(ax):
    """Return a dict from the text of each annotation on `ax` to its anchor in data coordinates."""
    return {text.get_text(): tuple(text.xy) for text in ax.texts if text.xycoords == "data"}


def is_within_limits(ax, points):
    """Return whether all `points` are strictly within the limits of `ax`."""
    (xlo, xhi), (ylo, yhi) = ax.get_xlim(), ax.get_ylim()
    return all(xlo < x < xhi and ylo < y < yhi for x, y in points)


def get_arrows(ax):
    """Return the tail and the tip of each weight arrow on `ax`."""
    arrows = [patch for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    return [np.array(arrow._posA_posB) for arrow in arrows]


def assert_neurons_drawn(ax, W, b):
    """Assert that `ax` has one boundary and one arrow for each neuron with nonzero weights.

    Their coordinates must agree with the weights `W` and the biases `b`.
    """
    neurons = [(w, bias) for w, bias in zip(W, np.ravel(b), strict=True) if np.any(w)]
    for (w, bias), endpoints, arrow in zip(
        neurons, get_boundaries(ax), get_arrows(ax), strict=True
    ):
        assert abs(endpoints @ w + bias).max() < 1e-9
        n_tail, n_tip = arrow @ w + bias
        assert n_tail < n_tip
        assert min(abs(n_tail), abs(n_tip)) < 1e-9


def render_pixels(figure):
    """Return the rendered RGBA image of `figure`, without the slow layout of its text."""
    figure.set_layout_engine("none")
    figure.canvas.draw()
    return np.array(figure.canvas.buffer_rgba())


def read_pixel_colors(ax, points):
    """Return the rendered RGB values at `points`, in the data coordinates of `ax`."""
    image = render_pixels(ax.figure)
    x, y = ax.transData.transform(points).astype(int).T
    return image[len(image) - 1 - y, x, :3].astype(int)


def compute_region_mask(ax, points):
    """Return a mask of the `points` at which the rendered pixel of `ax` is not white."""
    return (read_pixel_colors(ax, points) < 250).any(axis=1)


def iter_frames(animation):
    """Draw each frame of `animation` in order, and yield its axes."""
    for frame_index in animation.new_frame_seq():
        animation._draw_next_frame(frame_index, blit=False)
        yield animation.figure.axes[0]


def remove_grid_and_origin_lines(ax):
    """Remove the grid and origin lines from `ax` as docs/gallery.md describes, and return `ax`."""
    ax.grid(False)
    for line in ax.findobj(lambda artist: artist.get_gid() == "origin"):
        line.remove()
    return ax
