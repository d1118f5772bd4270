"""The coordinates of boundaries, regions, weight arrows and the 3-D camera."""

from itertools import product

import numpy as np

from .._numerics.weights import Weights, compute_net_inputs
from .._utils.arrays import FloatArray
from .viewport import Viewport

CAMERA_ELEVATIONS = 20.0, 12.0  # degrees
CAMERA_AZIMUTHS = -60.0, -70.0, -82.0, -45.0, -30.0, -20.0, -8.0, 8.0, 20.0, 45.0, 70.0
TARGET_VIEW_COSINE = 0.12  # of the angle between the view direction and a plane's normal


def convert_to_plot_coordinates(vectors: FloatArray) -> FloatArray:
    """Return the input or weight `vectors`, with a second column of zeros if they have one column.

    A number line is drawn as a plane whose second input is 0.
    """
    return np.column_stack([vectors, np.zeros(len(vectors))]) if vectors.shape[1] == 1 else vectors


def get_plot_neurons(weights: Weights) -> list[tuple[FloatArray, float]]:
    """Return a pair `(w, b)` for each neuron of `weights`.

    `w` is the neuron's weight vector in plot coordinates, and `b` is its bias.
    """
    return list(zip(convert_to_plot_coordinates(weights.W), weights.b.ravel(), strict=True))


def clip_half_space(w: FloatArray, b: float, viewport: Viewport) -> tuple[FloatArray, FloatArray]:
    """Return `(boundary, region)` for the half-space `w`·p + `b` >= 0, clipped to `viewport`.

    `boundary` contains the vertices of the line or plane `w`·p + `b` = 0: two for a line, and none
    if it is outside `viewport`. `region` contains the vertices of the clipped half-space. The
    vertices of a polygon are in cyclic order.
    """
    axis_count = len(viewport.lower)
    corners = np.array(list(product(*zip(viewport.lower, viewport.upper, strict=True))))
    n = compute_net_inputs(Weights(w[None], np.array([[b]])), corners)[:, 0]
    intersections = [
        corners[i] + (corners[j] - corners[i]) * (n[i] / (n[i] - n[j]))
        for i in range(len(corners))
        for j in (i ^ 2**axis for axis in range(axis_count))  # the corners adjacent to corner i
        if n[i] > 0 > n[j]
    ]
    boundary = np.vstack([*intersections, corners[n == 0]])
    region = np.vstack([*intersections, corners[n >= 0]])
    if len(boundary) < axis_count or not n.any():
        boundary = boundary[:0]
    return _sort_vertices(boundary, viewport), _sort_vertices(region, viewport)


def _sort_vertices(vertices: FloatArray, viewport: Viewport) -> FloatArray:
    """Return the `vertices` of a convex polygon, sorted by their angle about its center.

    The angles are measured in the screen coordinates of `viewport`.
    """
    if len(vertices) < 4:
        return vertices
    offsets = viewport.transform_to_screen(vertices)
    offsets -= offsets.mean(axis=0)
    x, y = np.linalg.svd(offsets)[2][:2] @ offsets.T  # coordinates in the polygon's plane
    sorted_vertices: FloatArray = vertices[np.arctan2(y, x).argsort()]
    return sorted_vertices


def compute_arrow_points(
    w: FloatArray, boundary: FloatArray, viewport: Viewport, obstacles: FloatArray, font_size: float
) -> FloatArray:
    """Return the positions of the tail, tip and label of the arrow for the weights `w`.

    The arrow touches `boundary`, lies within `viewport`, and avoids the points in `obstacles`.
    `font_size` is that of the label, as a fraction of the viewport's longest side.
    """
    center, normal = boundary.mean(axis=0), viewport.compute_screen_normal(w)
    offsets = np.linspace(0, 0.9, 10)[:, None, None] * (np.unique(boundary, axis=0) - center)
    anchors = viewport.transform_to_screen(center + offsets.reshape(-1, len(w)))  # center first
    full_length = min(3 * font_size, 0.25) if len(w) == 2 else 0.25
    lengths, label_offset = (full_length, 0.6 * full_length), 1.1 * font_size
    # Each variant has the signed distances of the tail, tip and label from the boundary. If even a
    # short arrow does not fit on the positive side, the arrow ends at the boundary instead.
    variants = [(0.0, length, length + label_offset) for length in lengths]
    variants += [(-length, 0.0, -length - label_offset) for length in lengths]
    # The axes of `candidates` are variant, anchor, point (tail, tip or label) and coordinate.
    candidates = anchors[:, None] + np.array(variants)[:, None, :, None] * normal
    edge_distances = np.minimum(candidates, viewport.side_lengths - candidates).min(axis=-1)
    edge_clearances = (edge_distances - [0, 0, 0.9 * font_size]).min(axis=-1)
    is_inside = edge_clearances >= -1e-9
    if is_inside.any():
        variant_index = is_inside.any(axis=1).argmax()
        arrows = candidates[variant_index, is_inside[variant_index]]
        test_points = np.concatenate([arrows, arrows[:, :2].mean(axis=1, keepdims=True)], axis=1)
        displacements = test_points[:, :, None] - viewport.transform_to_screen(obstacles)
        clearances = np.linalg.norm(displacements, axis=-1).min(axis=(1, 2), initial=2 * font_size)
        best_arrow = arrows[clearances.round(9).argmax()]  # rounding error must not break ties
    else:  # the axes are very small relative to the font
        best_arrow = candidates.reshape(-1, 3, len(w))[edge_clearances.argmax()]
    points: FloatArray = viewport.lower + best_arrow / viewport.scale_factors
    return points


def compute_view_direction(elevation: float, azimuth: float) -> FloatArray:
    """Return the unit vector towards a 3-D camera at `elevation` and `azimuth`, in degrees."""
    phi, theta = np.radians([elevation, azimuth])
    return np.array([np.cos(phi) * np.cos(theta), np.cos(phi) * np.sin(theta), np.sin(phi)])


def select_camera_angles(w: FloatArray, viewport: Viewport) -> tuple[float, float]:
    """Return the `(elevation, azimuth)`, in degrees, of the 3-D camera for `viewport`.

    The camera views the boundary plane with the weights `w` almost edge-on, so that the samples on
    both sides of the plane are visible.
    """
    candidates = list(product(CAMERA_ELEVATIONS, CAMERA_AZIMUTHS))
    directions = np.array([compute_view_direction(*angles) for angles in candidates])
    normal = viewport.compute_screen_normal(w) if w.any() else np.zeros(3)
    return candidates[abs(abs(directions @ normal) - TARGET_VIEW_COSINE).argmin()]
