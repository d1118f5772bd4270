"""The HTML animation player, run in Chromium."""

import json
import os
import re
import shutil
import subprocess
from html import unescape
from pathlib import Path

import pytest
from matplotlib import rc_context

import nnd

from ..cases import train_recorded_case

BROWSER_PATH = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not BROWSER_PATH, reason="Chromium is not installed")

# After each action, record the visible frames of each player, and the first player's counter.
ACTION_SCRIPT = """
window.onload = async () => {
  const players = [...document.querySelectorAll('[data-interval]')], states = [];
  const getVisibleFrames = player => [...player.querySelectorAll('img')]
    .flatMap((frame, i) => frame.offsetHeight ? [i + 1] : []);
  for (const action of ACTIONS) {
    if (action == 'wait') await new Promise(resolve => setTimeout(resolve, 1100));
    else if (typeof action == 'number') {
      const slider = players[0].querySelector('input');
      slider.value = action - 1;
      slider.dispatchEvent(new Event('input', {bubbles: true}));
    } else [...players[0].querySelectorAll('button')].find(b => b.innerText == action).click();
    const counter = players[0].querySelector('output').innerText;
    states.push([...players.map(getVisibleFrames), counter]);
  }
  document.title = JSON.stringify(states);
};
"""


def run_page_in_browser(html):
    """Load `html` in headless Chromium, and return the JSON value that it writes to its title."""
    Path("page.html").write_text(html, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --virtual-time-budget=20000 --dump-dom"
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags += " --no-sandbox"
    profile_directory, page_path = Path("profile").resolve(), Path("page.html").resolve()
    command = [
        BROWSER_PATH,
        *flags.split(),
        f"--user-data-dir={profile_directory}",
        page_path.as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    return json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))


@pytest.fixture(scope="module")
def player_html():
    """Return the HTML player of a low-resolution animation of problem P4.4."""
    with rc_context({"savefig.dpi": 20}):
        return nnd.perceptron_animation(train_recorded_case("P4.4")).to_jshtml()


def test_controls_select_expected_frame_in_their_own_player_only(player_html):
    actions_and_frames = [
        ("First", 1),
        ("Back", 1),
        ("Next", 2),
        ("Next", 3),
        ("Back", 2),
        ("Last", 4),
        ("Next", 4),
        (3, 3),
        ("Last", 4),
        ("Play", 1),
        ("wait", 2),
        ("Pause", 2),
        ("wait", 2),
        ("Play", 2),
        *(("wait", frame) for frame in (3, 4, 4)),
        ("Play", 1),
    ]
    script = ACTION_SCRIPT.replace(
        "ACTIONS", json.dumps([action for action, _ in actions_and_frames])
    )
    actual = run_page_in_browser(f"{player_html}{player_html}<script>{script}</script>")
    assert actual == [[[frame], [4], str(frame)] for _, frame in actions_and_frames]


@pytest.mark.parametrize("is_trusted", [True, False])
def test_player_opens_on_last_frame_and_shows_hint_only_if_untrusted(player_html, is_trusted):
    if not is_trusted:  # remove the event handlers, as Jupyter's sanitizer does
        player_html = re.sub(r' on\w+="[^"]*"', "", player_html)
    script = """window.onload = () => { document.title = JSON.stringify([
      [...document.images].map(frame => frame.offsetHeight > 0), document.body.innerText]) }"""
    frame_visibility, text = run_page_in_browser(f"{player_html}<script>{script}</script>")
    assert frame_visibility == [False, False, False, True]
    assert ("trust the notebook" in text) != is_trusted
