"""An animation that saves as a GIF, and plays in a notebook without internet access."""

import io
from base64 import b64encode
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.animation import FuncAnimation
from matplotlib.figure import Figure
lazy from matplotlib import pyplot

from .figures import close_inline_figure

PLAYER_BUTTONS = "First", "Back", "Play", "Next", "Last"
# The handler queries only its own player's elements, so a page can have any number of players.
PLAYER_EVENT_HANDLER = """
const frames = this.querySelectorAll('img'), slider = this.querySelector('input');
const playButton = this.querySelector('[value=Play]'), lastIndex = frames.length - 1;
const getIndex = () => Number(slider.value);
const showFrame = index => {
  slider.value = index;
  frames.forEach((frame, i) => { frame.style.display = i == getIndex() ? 'block' : 'none'; });
  this.querySelector('output').textContent = getIndex() + 1;
};
const stopPlayback = () => {
  clearInterval(this.timer);
  this.timer = null;
  playButton.textContent = 'Play';
};
if (!event.target.matches('button, input')) return;
const wasPlaying = this.timer;
stopPlayback();
const indexByButton = {First: 0, Back: getIndex() - 1, Next: getIndex() + 1, Last: lastIndex};
showFrame(indexByButton[event.target.value] ?? getIndex());
if (event.target == playButton && !wasPlaying) {
  if (getIndex() == lastIndex) showFrame(0);
  playButton.textContent = 'Pause';
  const showNextFrame = () => {
    showFrame(getIndex() + 1);
    if (getIndex() == lastIndex) stopPlayback();
  };
  this.timer = setInterval(showNextFrame, this.dataset.interval);
}
"""
# An untrusted notebook runs no scripts, so it displays this hint with the last frame.
UNTRUSTED_NOTEBOOK_HINT = "To play this animation, trust the notebook or run its cell again."
REMOVE_HINT_SCRIPT = "this.parentNode.querySelector('p').remove()"


class PerceptronAnimation(FuncAnimation):
    """A matplotlib animation that plays in a notebook, and writes GIFs without ffmpeg."""

    def __init__(self, figure: Figure, draw_frame: Any, alt_texts: list[str]) -> None:
        """Create an animation of `figure`, with a frame for each description in `alt_texts`.

        `draw_frame(index)` draws the frame at `index`.
        """
        # `_draw_frame` is a method of the base class.
        self.figure, self._frame_callback, self._alt_texts = figure, draw_frame, alt_texts
        self._fps = 1 if len(alt_texts) < 20 else 2
        super().__init__(figure, draw_frame, len(alt_texts), interval=1000 // self._fps)
        if close_inline_figure(figure):
            figure.draw_without_rendering()  # otherwise matplotlib warns if the cell is run again

    def save(self, filename: str | Path, writer: Any = None, *args: Any, **kwargs: Any) -> None:
        """Save the animation to `filename`. For a GIF, `writer` defaults to Pillow.

        `args` and `kwargs` are passed to `matplotlib.animation.Animation.save`.
        """
        if writer is None and Path(filename).suffix.lower() == ".gif":
            writer = "pillow"
        super().save(filename, writer, *args, **kwargs)

    def to_jshtml(self, fps: float | None = None) -> str:  # type: ignore[override]
        """Return a self-contained HTML player that shows every frame, at `fps` frames per second.

        This overrides matplotlib's player, which drops frames above a size limit and downloads its
        icons.
        """
        frame_count, handler = len(self._alt_texts), escape(PLAYER_EVENT_HANDLER)
        frames = [b64encode(png).decode("ascii") for png in self._render_frames(range(frame_count))]
        tag_prefixes = ['<img style="display: none; max-width: 100%"'] * (frame_count - 1)
        tag_prefixes.append(
            f'<img style="display: block; max-width: 100%" onload="{REMOVE_HINT_SCRIPT}"'
        )
        images = "".join(
            f'{prefix} alt="{escape(alt_text)}" src="data:image/png;base64,{png}">'
            for prefix, alt_text, png in zip(tag_prefixes, self._alt_texts, frames, strict=True)
        )
        buttons = " ".join(
            f'<button type="button" value="{name}" style="min-width: 4.5em">{name}</button>'
            for name in PLAYER_BUTTONS
        )
        return (
            f'<div data-interval="{1000 / (fps or self._fps):g}" onclick="{handler}" '
            f'oninput="this.onclick(event)"><p>{UNTRUSTED_NOTEBOOK_HINT}</p>{images}{buttons} '
            f'<input type="range" aria-label="Frame" min="0" max="{frame_count - 1}" '
            f'value="{frame_count - 1}" autocomplete="off"> '
            f"Frame <output>{frame_count}</output> of {frame_count}</div>"
        )

    def __repr__(self) -> str:
        return f"<An animation of {len(self._alt_texts)} frames>"

    def _repr_html_(self) -> str:
        """Return the HTML player, for a notebook, and close the figure."""
        html = self.to_jshtml()
        pyplot.close(self.figure)  # an interactive backend would display it as well as the player
        return html

    def _repr_png_(self) -> bytes:
        """Return the last frame as a PNG, for a notebook that is exported to PDF."""
        return next(self._render_frames([len(self._alt_texts) - 1]))

    def _render_frames(self, frame_indices: Iterable[int]) -> Iterator[bytes]:
        """Yield the PNG data of the frame at each of `frame_indices`."""
        self.figure.draw_without_rendering()  # the first draw event resets the animation to frame 0
        for frame_index in frame_indices:
            self._frame_callback(frame_index)
            with rc_context({"savefig.bbox": None}):  # so that all frames have the same size
                self.figure.savefig(buffer := io.BytesIO(), format="png")
            yield buffer.getvalue()
