"""Colors, markers and dash patterns, adapted to the background color and the font size."""

from string import ascii_uppercase
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb, to_rgba

from .._utils.arrays import FloatArray, IntArray
from .plot_data import MAX_ANNOTATED_SAMPLES, PlotData

# Colorblind-safe palettes: Okabe and Ito's for the neurons, and mostly Paul Tol's for the classes.
# Dash patterns and marker shapes encode the same information, for grayscale output.
BLUE, SKY_BLUE, RED, GRAY = "#0072B2", "#56B4E9", "#DD3311", "#888888"
NEURON_COLORS = [BLUE, "#E69F00", "#009E73", "#CC79A7", SKY_BLUE, "#D55E00"]
DASH_PATTERNS = ["-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (9, 2)), (0, (4, 1, 1, 1, 1, 1))]
# The first two classes have the background and foreground colors. These are for further classes.
CLASS_COLORS = ["#DDCC77", "#AA4499", "#88CCEE", "#117733", "#BBBBBB"]
DENSE_CLASS_COLORS = ["#DDAA33", "#5544BB", "#44AA99", "#AA4499", "#88CCEE", "#117733", GRAY]
MARKER_SHAPES = [*"os^DvPdX<>ph", *(rf"$\mathsf{{{letter}}}$" for letter in ascii_uppercase)]
RASTERIZE_THRESHOLD = 1000  # above this sample count, markers have no edge and are rasterized
MAX_ERROR_MARKERS = 200
# Above this point count, only shared points make concentric markers smaller.
MIN_CONCENTRIC_SIZE_POINT_COUNT = 60
type ArtistProperties = dict[str, Any]  # keyword arguments for matplotlib


def get_font_scale() -> float:
    """Return the current font size divided by matplotlib's default of 10 points."""
    return float(rcParams["font.size"]) / 10


def _is_dark_color(color: Any) -> bool:
    """Return whether the luma of the matplotlib `color` is below 0.5."""
    return bool(np.dot(to_rgb(color), [0.3, 0.59, 0.11]) < 0.5)


def _compute_point_indices(p: FloatArray) -> IntArray:
    """Return, for each row of `p`, its index among the distinct rows of `p`.

    This is faster than `np.unique` with `axis=0`.
    """
    order = np.lexsort(p.T)
    sorted_p, indices = p[order], np.zeros(len(p), np.int64)
    indices[order[1:]] = np.cumsum((sorted_p[1:] != sorted_p[:-1]).any(axis=1))
    return indices


class Style:
    """The artist properties for the samples and neurons of `plot_data` on the axes `ax`."""

    def __init__(self, ax: Axes, plot_data: PlotData) -> None:
        self.background_color: Any = ax.get_facecolor()
        if not to_rgba(self.background_color)[3]:  # transparent, so infer it from the text color
            self.background_color = "white" if _is_dark_color(rcParams["text.color"]) else "black"
        self.has_dark_background = _is_dark_color(self.background_color)
        self.foreground_color = "#FFFFFF" if self.has_dark_background else "#222222"
        self.font_scale = get_font_scale()
        self.linewidth_scale = self.font_scale**0.5  # line widths grow more slowly than markers
        self.is_dense = len(plot_data.p) > RASTERIZE_THRESHOLD
        self.point_indices = _compute_point_indices(plot_data.p)
        self.point_count = int(self.point_indices.max(initial=-1)) + 1
        self.marker_size = self._compute_marker_size(self.point_count)
        self.S = plot_data.S

    def _compute_marker_size(self, point_count: int) -> float:
        """Return the marker size, in points, for a plot with `point_count` distinct inputs."""
        return self.font_scale * float(np.clip(17 / max(point_count, 1) ** 0.25, 1.5, 8))

    def compute_inner_marker_size(self, coincident_point_count: int) -> float:
        """Return the size, in points, of the innermost of a set of concentric markers.

        `coincident_point_count` is the number of points in the plot that have concentric markers.
        """
        point_count = max(
            coincident_point_count, min(self.point_count, MIN_CONCENTRIC_SIZE_POINT_COUNT)
        )
        return 0.8 * self._compute_marker_size(point_count)

    def get_neuron_color(self, neuron_index: int) -> str:
        """Return the color of the boundary and weight arrow of the neuron at `neuron_index`."""
        color = NEURON_COLORS[neuron_index % len(NEURON_COLORS)]
        if self.has_dark_background:
            return {BLUE: SKY_BLUE, SKY_BLUE: BLUE}.get(color, color)
        return color

    def get_fill_color(self, neuron_index: int) -> tuple[float, float, float, float]:
        """Return the RGBA color of the region where the neuron at `neuron_index` outputs 1.

        Its alpha is low enough that samples remain visible where all the regions overlap.
        """
        alpha = min(0.18, 0.6 / self.S) * (1.8 if self.has_dark_background else 1)
        return to_rgba(self.get_neuron_color(neuron_index), alpha)

    def get_boundary_properties(self, neuron_index: int) -> ArtistProperties:
        """Return the line properties of the boundary of the neuron at `neuron_index`."""
        return {
            "color": self.get_neuron_color(neuron_index),
            "ls": DASH_PATTERNS[neuron_index % len(DASH_PATTERNS)],
            "lw": 2 * self.linewidth_scale,
        }

    def get_previous_boundary_properties(self) -> ArtistProperties:
        """Return the line properties, except color, of a boundary of a previous step or plot."""
        return {"ls": (0, (1, 2)), "lw": 1.4 * self.linewidth_scale, "alpha": 0.9}

    def _build_marker(
        self, shape: str, size: float, face_color: Any, edge_color: Any, edge_width: float
    ) -> ArtistProperties:
        """Return the `Line2D` properties for unconnected markers of `shape` and `size`.

        `face_color` and `edge_color` are matplotlib colors. `edge_width` is the width of the edge
        in points, at the default font size.
        """
        return {
            "marker": shape,
            "ms": size,
            "mfc": face_color,
            "mec": edge_color,
            "mew": edge_width * self.linewidth_scale,
            "ls": "",
        }

    def get_sample_marker(self, marker_index: int | None) -> ArtistProperties:
        """Return the marker properties of the class with the shape `MARKER_SHAPES[marker_index]`.

        If `marker_index` is None, the marker is a gray dot.
        """
        if marker_index is None:
            return self._build_marker("o", 0.8 * self.marker_size, GRAY, "none", 0)
        if self.is_dense:
            face_colors, edge_color = DENSE_CLASS_COLORS, "none"
        else:
            face_colors = [self.background_color, self.foreground_color, *CLASS_COLORS]
            edge_color = self.foreground_color
        shape, face_color = (
            MARKER_SHAPES[marker_index],
            face_colors[marker_index % len(face_colors)],
        )
        if shape.startswith("$"):  # a letter
            face_color = self.foreground_color
        return self._build_marker(shape, self.marker_size, face_color, edge_color, 0.8)

    def get_new_input_marker(self) -> ArtistProperties:
        """Return the marker properties of a new input."""
        return self._build_marker("*", 13 * self.font_scale, "#EE66AA", self.foreground_color, 0.7)

    def get_error_marker(self, marker_count: int) -> ArtistProperties:
        """Return the properties of the circles around `marker_count` misclassified samples.

        If `marker_count` exceeds `MAX_ANNOTATED_SAMPLES`, the circles are thinner and smaller. They
        are then drawn below the samples, unless `is_dense` is true, because a dense scatter plot
        would hide them.
        """
        if marker_count <= MAX_ANNOTATED_SAMPLES:
            padding, edge_width, zorder = 7.0, 1.4, 5.0
        else:
            padding, edge_width, zorder = 3.5, 0.6, 5 if self.is_dense else 3.5
        size = self.marker_size + padding * self.font_scale
        return self._build_marker("o", size, "none", RED, edge_width) | {"zorder": zorder}

    def get_concentric_error_marker(self, size: float) -> ArtistProperties:
        """Return the properties of an error marker of `size` points among concentric markers.

        The marker is filled with the background color, for contrast.
        """
        edge_width = 1.4 * self._compute_edge_scale(size)
        return self._build_marker("o", size, self.background_color, RED, edge_width)

    def get_concentric_sample_marker(
        self, marker_index: int | None, size: float
    ) -> ArtistProperties:
        """Return the properties of a class marker of `size` points among concentric markers.

        `marker_index` identifies the class, as in `get_sample_marker`.
        """
        marker = self.get_sample_marker(marker_index) | {"ms": size}
        if self.is_dense:
            marker |= {"mec": self.background_color, "mew": 0.8 * self._compute_edge_scale(size)}
        return marker

    def _compute_edge_scale(self, size: float) -> float:
        """Return the edge width factor, at most 1, for a concentric marker of `size` points."""
        return min(1, size / (10 * self.font_scale))

    def get_concentric_legend_marker(self) -> ArtistProperties:
        """Return the marker properties of the legend entry for concentric markers."""
        return self._build_marker(r"$\circledcirc$", self.marker_size, GRAY, "none", 0)

    def get_presented_sample_marker(self) -> ArtistProperties:
        """Return the properties of the square around the sample presented at the plotted step."""
        size = self.marker_size + 10 * self.font_scale
        return self._build_marker("s", size, "none", self.foreground_color, 1.1)
