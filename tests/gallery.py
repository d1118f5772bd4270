"""Regenerate docs/images and their digests, with `python -m tests.gallery`.

Pixels depend on the fonts and on matplotlib's version. The digest file therefore has a digest of
each figure's artists, in data coordinates, and a digest of each image file.
"""

import json
import os
from functools import wraps
from hashlib import sha256
from unittest import mock

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from .cases import ROOT
from .manual import run_page_doctests
from .plots.figure_inspection import get_arrows

GALLERY_PAGES = [ROOT / "docs" / "gallery.md", ROOT / "docs" / "your-own-data.md"]
IMAGE_DIRECTORY = ROOT / "docs" / "images"
DIGEST_FILE = ROOT / "tests" / "plots" / "gallery.json"


def _round_values(values):
    """Return `values` rounded to 5 decimals, after an offset that avoids rounding ties."""
    return np.round(np.asarray(values, float) + np.pi * 1e-7, 5).tolist()


def _normalize_points(points):
    """Return `points` rounded, deduplicated and sorted."""
    return sorted(set(map(tuple, _round_values(points))))


def _format_colors(*colors):
    """Return `colors` as hexadecimal RGBA strings."""
    return [to_hex(color, keep_alpha=True) for color in colors]


def _describe_line(line):
    """Return `(points, sizes, colors, marker, line_style)` for the `Line2D` artist `line`.

    `points` are its normalized data coordinates. `sizes` are its marker size, marker edge width,
    line width and z-order. `colors` are its line, marker face and marker edge colors. `marker` and
    `line_style` are matplotlib's format codes.
    """
    points = np.transpose(line.get_data_3d()) if hasattr(line, "get_data_3d") else line.get_xydata()
    sizes = _round_values([line.get_ms(), line.get_mew(), line.get_lw(), line.get_zorder()])
    colors = _format_colors(line.get_color(), line.get_mfc(), line.get_mec())
    return _normalize_points(points), sizes, colors, line.get_marker(), line.get_linestyle()


def _describe_text(text):
    """Return the string, font size and color of the artist `text`."""
    return text.get_text(), _round_values(text.get_fontsize()), _format_colors(text.get_color())


def _get_text_position(text):
    """Return the coordinates of `text`, preceded by its anchor point if it is an annotation."""
    if hasattr(text, "get_position_3d"):
        return text.get_position_3d()
    return (*getattr(text, "xy", ()), *text.get_position())


def _describe_figure(figure):
    """Yield JSON-serializable descriptions of the legends, axes and artists of `figure`."""
    for parent in *figure.legends, *(ax.get_legend() for ax in figure.axes), figure:
        yield [_describe_text(text) for text in parent.texts] if parent else []
    for ax in figure.axes:
        yield _round_values([*ax.get_xlim(), *ax.get_ylim(), getattr(ax, "azim", 0)])
        yield ax.get_title(), ax.get_xlabel(), ax.get_ylabel()
        yield [_describe_line(line) for line in ax.lines]
        yield [(_describe_text(text), _round_values(_get_text_position(text))) for text in ax.texts]
        yield [
            _normalize_points(patch.get_xy()) for patch in ax.patches if isinstance(patch, Polygon)
        ]
        yield [
            (_format_colors(patch.get_facecolor()), patch.get_linewidth()) for patch in ax.patches
        ]
        yield [_round_values(arrow) for arrow in get_arrows(ax)]
        yield [(_round_values(image.get_array()), image.get_cmap().name) for image in ax.images]


def _compute_digest(data):
    """Return the first 16 hexadecimal digits of the SHA-256 of the bytes `data`."""
    return sha256(data).hexdigest()[:16]


def run_gallery_doctests():
    """Run the doctests of `GALLERY_PAGES` in the current directory.

    Return a dict from the file name of each saved figure to the digest of its artists.
    """
    digest_by_name, original_savefig = {}, Figure.savefig

    @wraps(Figure.savefig)  # pyplot checks the name when it is first imported
    def record_digest_and_save_figure(figure, file, **options):
        """Add the artists of `figure` to the digest for `file`, then save `figure` to `file`.

        `options` are passed to `Figure.savefig`.
        """
        name = file if isinstance(file, str) else "frames"
        digest_by_name[name] = _compute_digest(
            json.dumps([digest_by_name.get(name), *_describe_figure(figure)]).encode()
        )
        original_savefig(figure, file, **options)

    with (
        mock.patch.object(Figure, "savefig", record_digest_and_save_figure),
        matplotlib.rc_context(),
    ):
        matplotlib.rcdefaults()
        for page in GALLERY_PAGES:
            assert run_page_doctests(page) == 0
    return digest_by_name


def compute_file_digests():
    """Return the digest of each file in `IMAGE_DIRECTORY`, by file name."""
    return {
        path.name: _compute_digest(path.read_bytes()) for path in sorted(IMAGE_DIRECTORY.iterdir())
    }


if __name__ == "__main__":
    matplotlib.use("Agg")
    os.chdir(IMAGE_DIRECTORY)
    digests = {"drawings": run_gallery_doctests(), "files": compute_file_digests()}
    DIGEST_FILE.write_text(json.dumps(digests, indent=1) + "\n")
