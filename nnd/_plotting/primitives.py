"""Draw markers, labels, boundaries and arrows, on either 2-D or 3-D axes."""

from typing import Any

import numpy as np
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import offset_copy

from .._utils.arrays import FloatArray
from .geometry import compute_view_direction, convert_to_plot_coordinates
from .style import ArtistProperties, Style
from .viewport import Viewport


def draw_markers(
    ax: Any, p: FloatArray, viewport: Viewport, marker: ArtistProperties, **overrides: Any
) -> None:
    """Draw a marker on `ax` at each row of `p`.

    `marker` contains the marker properties, and `overrides` replace or extend them. matplotlib does
    not clip in 3-D, so 3-D points outside `viewport` are omitted.
    """
    p = p[viewport.contains_points(p)] if p.shape[1] == 3 else convert_to_plot_coordinates(p)
    ax.plot(*p.T, **{"zorder": 4} | marker | overrides)


def draw_label(
    ax: Any, position: Any, text: str, offset: tuple[float, float], properties: ArtistProperties
) -> None:
    """Draw `text` on `ax` with the text `properties`, without clipping.

    `position` is the anchor in data coordinates, and `offset` is the displacement (x, y) from the
    anchor in typographic points.
    """
    if len(position) == 2:
        ax.annotate(
            text, position, offset, textcoords="offset points", in_layout=False, **properties
        )
    else:
        transform = offset_copy(ax.transData, ax.figure, *offset, units="points")
        ax.text(*position, text, transform=transform, in_layout=False, **properties)


def draw_boundary(ax: Any, vertices: FloatArray, **properties: Any) -> None:
    """Draw a line through `vertices` on `ax`, with the line `properties`.

    Two vertices give a segment, more give a closed polygon, and none give no artist.
    """
    if len(vertices) > 2:
        vertices = np.vstack([vertices, vertices[0]])
    if len(vertices):
        ax.plot(*vertices.T, **properties)


def draw_arrow(
    ax: Any, tail: FloatArray, tip: FloatArray, viewport: Viewport, style: Style, **properties: Any
) -> None:
    """Draw an arrow on `ax` from `tail` to `tip`, with `properties` and the line width of `style`.

    A 3-D arrowhead is computed in the screen coordinates of `viewport`. `quiver` would compute it
    in data units, whose scale may differ widely between the axes.
    """
    properties["linewidth"] = 1.8 * style.linewidth_scale
    if len(tail) == 3:
        scales, view_direction = viewport.scale_factors, compute_view_direction(ax.elev, ax.azim)
        normal = np.cross((tip - tail) * scales, view_direction) / scales
        left, right = (0.75 * tip + 0.25 * tail + offset * normal for offset in (0.08, -0.08))
        ax.plot(*np.transpose([tail, tip, left, tip, right]), gid="arrow", **properties)
    else:
        properties |= {"arrowstyle": "-|>", "mutation_scale": 13 * style.font_scale}
        ax.add_patch(FancyArrowPatch(tuple(tail), tuple(tip), shrinkA=0, shrinkB=0, **properties))
