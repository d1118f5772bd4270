"""Concentric markers for the points at which samples of several classes coincide.

A *marker set* is the sequence of concentric markers at such a point. A network has one output at a
point, so at most one of the coincident classes is classified correctly. That class has the
outermost marker. The error marker lies inside that marker, and encloses only the misclassified
classes.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.arrays import BoolArray, FloatArray, IntArray
from .plot_data import PlotData
from .sample_groups import SampleGroup, group_samples
from .style import MAX_ERROR_MARKERS, Style

SQUARE_DIAGONAL = 1.42  # the largest diameter of any marker, relative to its matplotlib size
MAX_GROWTH_STEPS = 4  # a set with more size increments divides this total among its layers


@dataclass(frozen=True)
class MarkerSet:
    """One sequence of concentric markers, and the points at which it is drawn."""

    sample_indices: IntArray  # one row of `PlotData.p` for each point
    layers: list[SampleGroup | None]  # innermost first; None is the error marker
    sizes: list[float]  # of each layer's marker, in points


def find_coincident_samples(plot_data: PlotData, style: Style) -> BoolArray:
    """Return a mask of the samples of `plot_data` that coincide with a sample of another class.

    Two samples coincide if their elements of `style.point_indices` are equal.
    """
    t, point_indices = plot_data.t, style.point_indices
    is_coincident_point = np.zeros(style.point_count, bool)
    if t is not None:
        first_samples = np.unique(point_indices, return_index=True)[1]
        has_other_target = (t != t[first_samples[point_indices]]).any(axis=1)
        is_coincident_point[point_indices[has_other_target]] = True
    return is_coincident_point[point_indices]


def select_error_marker_samples(
    plot_data: PlotData, style: Style, is_coincident: BoolArray
) -> IntArray:
    """Return the indices of the misclassified samples of `plot_data` that get an error marker.

    At most one sample is selected for each distinct point in `style.point_indices`, and at most
    `MAX_ERROR_MARKERS` in total. The samples in the mask `is_coincident` are selected first.
    """
    selected_indices = np.empty(0, int)
    for mask in is_coincident, ~is_coincident:
        indices = np.flatnonzero(plot_data.is_misclassified & mask)
        indices = indices[np.sort(np.unique(style.point_indices[indices], return_index=True)[1])]
        marker_count = min(len(indices), MAX_ERROR_MARKERS - len(selected_indices))
        positions = np.linspace(0, len(indices) - 1, marker_count).astype(int)
        selected_indices = np.append(selected_indices, indices[positions])
    return selected_indices


def build_concentric_markers(plot_data: PlotData, style: Style) -> list[MarkerSet]:
    """Return the concentric markers for the coincident samples of `plot_data`, sized by `style`.

    Points belong to the same `MarkerSet` if they have the same classes, the same misclassified
    classes, and either all have an error marker or none has.
    """
    is_coincident = find_coincident_samples(plot_data, style)
    if not is_coincident.any():
        return []
    groups, is_misclassified = group_samples(plot_data), plot_data.is_misclassified
    circled_points = set(
        style.point_indices[select_error_marker_samples(plot_data, style, is_coincident)]
    )
    layers_by_point = defaultdict[int, list[int | None]](list)
    sample_by_point: dict[int, int] = {}
    for mask in is_misclassified, ~is_misclassified:
        for group_index, group in enumerate(groups):
            indices = np.flatnonzero(group.sample_mask & is_coincident & mask)
            points = dict(zip(style.point_indices[indices].tolist(), indices.tolist(), strict=True))
            sample_by_point |= points
            for point in points:
                layers_by_point[point].append(group_index)
        if mask is is_misclassified:
            for point in circled_points & layers_by_point.keys():
                layers_by_point[point].append(None)

    samples_by_layers = defaultdict[tuple[int | None, ...], list[int]](list)
    for point, layer_indices in layers_by_point.items():
        samples_by_layers[tuple(layer_indices)].append(sample_by_point[point])
    inner_size = style.compute_inner_marker_size(len(layers_by_point))
    marker_sets = []
    for group_indices, sample_indices in samples_by_layers.items():
        layers = [None if index is None else groups[index] for index in group_indices]
        marker_sets.append(
            MarkerSet(np.array(sample_indices), layers, _compute_marker_sizes(layers, inner_size))
        )
    return marker_sets


def _compute_marker_sizes(layers: list[SampleGroup | None], inner_size: float) -> list[float]:
    """Return a marker size in points for each of `layers`, so that every marker is visible.

    The sizes ascend from `inner_size`, the size of the innermost marker.
    """
    increment = inner_size * min(1, MAX_GROWTH_STEPS / max(len(layers) - 1, 1))
    sizes = [inner_size]
    for index, layer in enumerate(layers[1:]):
        if layer is None:
            sizes.append(SQUARE_DIAGONAL * sizes[-1] + 0.6 * inner_size)
        else:
            sizes.append(sizes[-1] + (1.3 * inner_size if layers[index] is None else increment))
    return sizes


def get_outer_marker_size(
    marker_sets: list[MarkerSet], plot_data: PlotData, point: Sequence[float] | FloatArray
) -> float:
    """Return the size, in points, of the outermost concentric marker at the input `point`.

    `marker_sets` are the concentric markers of the samples of `plot_data`. Return 0 if none is at
    `point`.
    """
    for marker_set in marker_sets:
        if (plot_data.p[marker_set.sample_indices] == point[: plot_data.R]).all(axis=1).any():
            return marker_set.sizes[-1]
    return 0
