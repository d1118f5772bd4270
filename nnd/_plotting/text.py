"""The text around a plot: title, subtitle and caption."""

import re
import textwrap
from typing import Any

from matplotlib import rcParams
from matplotlib.text import Text

from .style import get_font_scale

LINE_SPACING = 1.25  # between baselines, as a multiple of the font size
TITLE_FONT_SCALE, SMALL_FONT_SCALE = 1.3, 0.85  # relative to the current font size
NON_BREAKING_EQUALS = "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}"


def get_em_inches() -> float:
    """Return the current font size, in inches."""
    return get_font_scale() * 10 / 72


def wrap_text(text: object, width_inches: float, font_scale: float = 1) -> str:
    """Return `text` wrapped to `width_inches`, at `font_scale` times the current font size."""
    line_length = max(14, int(width_inches / (0.55 * font_scale * get_em_inches())))
    lines = ("" if text is None else str(text)).replace(" = ", NON_BREAKING_EQUALS).splitlines()
    wrapped_lines = (textwrap.fill(line, line_length, break_on_hyphens=False) for line in lines)
    return "\n".join(wrapped_lines).replace(NON_BREAKING_EQUALS, " = ")


def estimate_text_height(*texts: Text) -> float:
    """Return the approximate total height of `texts`, in inches."""
    return sum(
        LINE_SPACING * len(text.get_text().splitlines()) * float(text.get_fontsize()) / 72
        for text in texts
    )


def escape_mathtext(text: str) -> str:
    """Return `text` escaped so that matplotlib does not parse it as mathtext."""
    return text.replace("$", r"\$") if rcParams["text.parse_math"] else text


def escape_artist_text(text: Text) -> Text:
    """Escape the string of the matplotlib artist `text` so that it is rendered literally.

    Return the same artist. A string that the user sets later is still parsed as mathtext.
    """
    if re.search(r"[^A-Za-z0-9\s.,:;=()\[\]/+-]", text.get_text()):  # may be special in TeX
        text.set_usetex(False)
    text.set_text(escape_mathtext(text.get_text()))
    return text


def add_title(ax: Any, width_inches: float, title: str) -> Text:
    """Set `title`, wrapped to `width_inches`, as the title of `ax`, and return its artist."""
    text = wrap_text(title, width_inches, TITLE_FONT_SCALE)
    return escape_artist_text(ax.set_title(text, size=TITLE_FONT_SCALE * 72 * get_em_inches()))


def add_subtitle(ax: Any, width_inches: float, subtitle: str) -> Text:
    """Add `subtitle`, wrapped to `width_inches`, above `ax`, and return its artist.

    The artist is the x label of thin inset axes along the top of `ax`, so that matplotlib positions
    any title above the subtitle.
    """
    inset = ax.inset_axes((0, 0.999, 1, 0.001), frame_on=False, xticks=[], yticks=[])
    inset.xaxis.set_label_position("top")
    formatter = ax.yaxis.get_major_formatter()
    formatter.set_locs(ax.get_yticks())
    font_size = 72 * get_em_inches()
    # The offset text of the y axis, such as "1e8", occupies one line.
    padding = font_size * (0.4 + LINE_SPACING * bool(formatter.get_offset()))
    text = wrap_text(subtitle, width_inches)
    return escape_artist_text(inset.set_xlabel(text, labelpad=padding, size=font_size))


def add_caption(ax: Any, width_inches: float, caption: str) -> Text:
    """Add `caption`, wrapped to `width_inches`, below `ax`, and return its artist."""
    font_size = 72 * get_em_inches()
    annotation = ax.annotate(
        wrap_text(caption, width_inches, SMALL_FONT_SCALE),
        xy=(0.5, 0),
        xytext=(0, -font_size),
        xycoords="axes fraction" if ax.name == "3d" else ("axes fraction", ax.xaxis.label),
        textcoords="offset points",
        ha="center",
        va="top",
        size=SMALL_FONT_SCALE * font_size,
    )
    return escape_artist_text(annotation)
