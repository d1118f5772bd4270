"""The region of input space that a plot shows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .._utils.arrays import BoolArray, FloatArray
from .._validation import scalars
from .plot_data import MAX_ANNOTATED_SAMPLES, PlotData

VIEWPORT_PADDING = 0.2  # on each side, as a fraction of the plotted range
MAX_EQUAL_SCALE_RATIO = 4  # up to this ratio of their ranges, the axes have equal scales
ARROW_PADDING = 0.1  # as a fraction of the plotted range
MAX_FITTED_NEURONS = 8  # the boundaries of further neurons do not affect the limits
type AxisLimits = Sequence[tuple[float | None, float | None]]  # (lower, upper) of x, then of y


@dataclass(frozen=True)
class Viewport:
    """A box in input space, with two or three axes, and its shape on screen."""

    lower: FloatArray  # the lower limit of each axis
    upper: FloatArray
    side_lengths: FloatArray  # of each axis on screen; the longest is 1

    @property
    def scale_factors(self) -> FloatArray:
        """The screen length per unit of each input."""
        return self.side_lengths / (self.upper - self.lower)

    def transform_to_screen(self, p: FloatArray) -> FloatArray:
        """Return the screen coordinates of the points `p`, in the units of `side_lengths`."""
        return (p - self.lower) * self.scale_factors

    def contains_points(self, p: FloatArray) -> BoolArray:
        """Return a mask of the points in `p` that are within the limits."""
        return np.asarray(((self.lower <= p) & (p <= self.upper)).all(axis=-1))

    def compute_screen_normal(self, w: FloatArray) -> FloatArray:
        """Return the unit normal, in screen coordinates, of the boundary with the weights `w`.

        The normal points towards the region where n > 0.
        """
        direction = w / abs(w).max() / self.scale_factors
        direction /= abs(direction).max()
        return direction / np.linalg.norm(direction)

    def add_top_padding(self, fraction: float) -> Viewport:
        """Return a viewport in which at least the top `fraction` of the height is empty."""
        height = self.upper[1] - self.lower[1]
        used_height = height * (1 + VIEWPORT_PADDING) / (1 + 2 * VIEWPORT_PADDING)
        top = max(self.upper[1], self.lower[1] + used_height / (1 - fraction))
        return Viewport(self.lower, np.array([self.upper[0], top]), self.side_lengths)

    def scale_ranges(self, factor: float) -> Viewport:
        """Return a viewport with the same center, and each range multiplied by `factor`."""
        padding = (self.upper - self.lower) * (factor - 1) / 2
        return Viewport(self.lower - padding, self.upper + padding, self.side_lengths)


def compute_viewport(plots: Sequence[PlotData], limits: AxisLimits) -> Viewport:
    """Return one viewport for all of `plots`, which must have the same samples.

    The caller's axis `limits` take precedence where they are not None. The viewport contains the
    samples. It also contains each boundary and each intersection of boundaries that is near enough
    for the samples to remain legible.
    """
    points = np.vstack([plots[0].p, plots[0].new_inputs])
    if not len(points) or (points == points[0]).all():  # only the boundaries define a scale
        center = points[0] if len(points) else np.zeros(plots[0].R)
        neurons = [neuron for plot_data in plots for neuron in _select_viewport_neurons(plot_data)]
        distances = [abs(w @ center + b) / np.hypot.reduce(w, initial=0) for w, b in neurons]
        radius = 1.5 * max(distances, default=0) or abs(center).max() or 1.5
        points = center + np.array([[-1], [1]]) * radius

    center, span = _compute_extent(points)
    max_relative_span = 3.5 if len(points) <= MAX_ANNOTATED_SAMPLES else 1.5  # in units of `span`
    lower, upper = np.full(len(span), -0.5), np.full(len(span), 0.5)
    with np.errstate(all="ignore"):  # a point that overflows is too distant to be included
        reference_points = [
            point
            for plot_data in plots
            for point in _iter_reference_points(plot_data, center, span)
        ]
        for point in sorted(reference_points, key=lambda point: abs(point).max()):
            if (np.maximum(upper, point) - np.minimum(lower, point) <= max_relative_span).all():
                lower, upper = np.minimum(lower, point), np.maximum(upper, point)
    return fit_viewport(center + np.array([lower, upper]) * span, limits)


def _select_viewport_neurons(plot_data: PlotData) -> list[tuple[FloatArray, float]]:
    """Return the weight vector and bias `(w, b)` of each neuron that affects the axis limits.

    These are the neurons with nonzero weights among the first `MAX_FITTED_NEURONS` of `plot_data`.
    """
    weights = plot_data.model.weights.select_rows(slice(MAX_FITTED_NEURONS))
    return [(w, b) for w, [b] in zip(weights.W, weights.b, strict=True) if w.any()]


def _iter_reference_points(
    plot_data: PlotData, center: FloatArray, span: FloatArray
) -> Iterator[FloatArray]:
    """Yield the points on or near the boundaries of `plot_data` that its viewport should contain.

    For each boundary, yield its nearest point to `center`, and that point offset by the length of a
    weight arrow. With two inputs, also yield the intersection of each pair of boundaries. All
    coordinates are relative to `center`, in units of `span`, the range of each input.
    """
    lines = []
    for w, b in _select_viewport_neurons(plot_data):
        norm = np.hypot.reduce(w * span, initial=0)
        normal, distance = w * span / norm, -(w @ center + b) / norm
        lines.append((normal, distance))
        yield normal * distance
        yield normal * (distance + ARROW_PADDING * (1 + abs(distance)))
    if plot_data.R == 2:
        for (u, c), (v, d) in combinations(lines, 2):  # Cramer's rule for u·p = c and v·p = d
            yield np.array([c * v[1] - d * u[1], d * u[0] - c * v[0]]) / (u[0] * v[1] - u[1] * v[0])


def _compute_extent(points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return `(center, span)`: the midpoint and the range of each column of `points`.

    A range that is 0 or too small to resolve is replaced by a positive default. If the ranges are
    within a factor of `MAX_EQUAL_SCALE_RATIO`, each is increased to at least 0.75 of the largest.
    """
    minimum, maximum = points.min(axis=0), points.max(axis=0)
    span = maximum - minimum
    min_span = 1e-12 * np.maximum(abs(minimum), abs(maximum))  # floats cannot resolve a smaller one
    default_span = span.max() if (span > min_span).any() else 2 * abs(maximum).max() or 2.0
    span = np.where(span > min_span, span, np.maximum(default_span, 2 * min_span))
    if span.max() <= MAX_EQUAL_SCALE_RATIO * span.min():
        span = np.maximum(span, 0.75 * span.max())
    return minimum / 2 + maximum / 2, span


def fit_viewport(points: FloatArray, limits: AxisLimits = ()) -> Viewport:
    """Return a viewport that contains `points`, with `VIEWPORT_PADDING` on each side.

    The caller's axis `limits` take precedence where they are not None. If `points` has one column,
    the viewport has a short y axis around 0. Raise ValueError if `limits` are invalid.
    """
    center, span = _compute_extent(points)
    half_span = (0.5 + VIEWPORT_PADDING) * span
    lower, upper = center - half_span, center + half_span
    if len(span) == 1:
        lower, upper = np.append(lower, -1), np.append(upper, 1)

    for axis, (axis_name, (user_lower, user_upper)) in enumerate(zip("xy", limits, strict=False)):
        width = upper[axis] - lower[axis]
        if user_lower is not None:
            lower[axis] = scalars.validate_float(f"{axis_name}lo", user_lower)
        if user_upper is not None:
            upper[axis] = scalars.validate_float(f"{axis_name}hi", user_upper)
        if lower[axis] >= upper[axis] and user_upper is None:
            upper[axis] = lower[axis] + width
        elif lower[axis] >= upper[axis] and user_lower is None:
            lower[axis] = upper[axis] - width
        if lower[axis] >= upper[axis]:
            raise ValueError(
                f"{axis_name}lo must be less than {axis_name}hi; "
                f"got {axis_name}lo={user_lower} and {axis_name}hi={user_upper}."
            )

    side_lengths = (upper - lower) / (upper - lower).max()
    if len(span) == 1:
        if not lower[1] < 0 < upper[1]:
            ylo, yhi = limits[1]
            raise ValueError(
                "ylo and yhi must enclose 0, because one input is plotted along y = 0; "
                f"got ylo={ylo} and yhi={yhi}."
            )
        side_lengths = np.array([1, 0.3])
    elif side_lengths.min() < 1 / MAX_EQUAL_SCALE_RATIO:
        side_lengths = np.array([1, 0.85, 0.85])[: len(side_lengths)]
    return Viewport(lower, upper, side_lengths)
