"""Verbose output on stdout and the progress line on stderr."""

import io
import re
import subprocess
import sys

import numpy as np
import pytest

import nnd
from nnd._training import reporting
from nnd._utils.installation import format_install_command

from ..cases import GATE, ROOT, XOR, call_without_warning, train_recorded_case


def test_verbose_lines_are_printed_during_training(monkeypatch):
    class InterruptingStream:
        def write(self, text):
            raise KeyboardInterrupt(text)

    monkeypatch.setattr(sys, "stdout", InterruptingStream())
    with pytest.raises(KeyboardInterrupt, match="1: via sample 1"):
        nnd.perceptron(GATE, XOR, True, max_iter=1e15)


def test_progress_overwrites_one_line_on_stderr(capsys):
    train_recorded_case("P4.5", progress=True)
    stdout, stderr = capsys.readouterr()
    assert stdout == ""
    assert re.fullmatch(r"(\rStep \d+, pass \d+: .*)+\rConverged at step 9 *\n", stderr)


def test_progress_numbers_passes_from_1_and_reports_stopped_status(capsys):
    train_recorded_case("XOR", max_iter=4, progress=True)
    stderr = capsys.readouterr().err
    assert re.fullmatch(r"\rStep 4, pass 1: 3 updates so far\rStopped at step 4 *\n", stderr)


class TerminalStream(io.StringIO):
    def isatty(self):
        return True


class NotebookStream(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.mark.parametrize(
    ("stream_class", "elapsed_seconds", "options", "is_displayed"),
    [
        (TerminalStream, 2.1, {}, True),
        (NotebookStream, 2.1, {}, True),
        (TerminalStream, 1.9, {}, False),
        (io.StringIO, 2.1, {}, False),
        (TerminalStream, 2.1, {"progress": False}, False),
        (TerminalStream, 2.1, {"verbose": True}, False),
    ],
)
def test_default_progress_requires_long_run_and_interactive_stderr(
    stream_class, elapsed_seconds, options, is_displayed, monkeypatch
):
    clock = iter([0])
    monkeypatch.setattr(reporting, "monotonic", lambda: next(clock, elapsed_seconds))
    monkeypatch.setattr(sys, "stderr", stream_class())
    train_recorded_case("XOR", **options)
    stderr = sys.stderr.getvalue()
    assert stderr.rstrip(" \n").endswith("Stopped at step 24") if is_displayed else stderr == ""


def test_progress_update_count_matches_result(capsys, monkeypatch):
    monkeypatch.setattr(reporting, "PROGRESS_INTERVAL_SECONDS", 0)
    p = np.random.default_rng(0).normal(size=(50, 2))
    ans = call_without_warning(nnd.perceptron, p, p**2 > 0.5, max_passes=20, progress=True)
    update_counts = re.findall(r"(\d+) updates so far", capsys.readouterr().err)
    assert len(update_counts) > 2
    assert int(update_counts[-1]) == ans.updates < sum(abs(step.e).sum() for step in ans.steps)


@pytest.mark.parametrize("progress", [None, False, True])
@pytest.mark.parametrize("close_statement", ["sys.stderr.close()", "sys.stderr = None"])
def test_closed_stderr_does_not_abort_training(close_statement, progress):
    program = (
        "import sys, nnd; from unittest.mock import patch;"
        f"patch('nnd._training.reporting.PROGRESS_DELAY_SECONDS', 0).start(); {close_statement};"
        f"print(nnd.perceptron({GATE}, {XOR}, progress={progress}).iterations)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True) == "12\n"


@pytest.mark.parametrize(
    ("numba_spec", "elapsed_seconds", "expected_hint_count"),
    [(None, 2.1, 1), (None, 1.9, 0), ("installed", 2.1, 0)],
)
def test_long_run_without_numba_prints_install_hint_once(
    numba_spec, elapsed_seconds, expected_hint_count, monkeypatch, capsys
):
    clock = iter([0])
    monkeypatch.setattr(reporting, "monotonic", lambda: next(clock, elapsed_seconds))
    monkeypatch.setattr(reporting, "PROGRESS_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(reporting, "find_spec", {"numba": numba_spec}.get)
    train_recorded_case("XOR", max_iter=1000, progress=True)
    hint = f"`fast` would speed this up: {format_install_command('numba')}"
    assert capsys.readouterr().err.count(hint) == expected_hint_count


def test_count_of_100000_is_spelled_as_in_r(capsys):
    nnd.perceptron(np.ones(100_000), np.zeros(100_000), verbose=True)
    assert capsys.readouterr().out.startswith("1: via sample 1: 1e+05 of 100000 classified")
