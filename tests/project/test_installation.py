"""The command that a hint gives for installing an optional dependency."""

import subprocess
import sys

import pytest

from nnd._utils.installation import format_install_command


@pytest.mark.skipif(sys.platform == "win32", reason="requires a POSIX shell")
def test_shell_runs_pip_with_the_current_interpreter(tmp_path, monkeypatch):
    interpreter_path = tmp_path / "it's $my python"
    interpreter_path.write_text('#!/bin/sh\necho "$@"\n')
    interpreter_path.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(interpreter_path))
    output = subprocess.check_output(format_install_command("scipy"), shell=True, text=True)
    assert output == "-m pip install scipy\n"


@pytest.mark.parametrize(
    ("path", "expected_text"),
    [(r"C:\nnd\python.exe", r"C:\nnd\python.exe"), (r"C:\a b\py.exe", r'"C:\a b\py.exe"')],
)
def test_windows_path_is_quoted_only_if_it_has_a_space(path, expected_text, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "executable", path)
        command = format_install_command("numba")
    assert command == f"{expected_text} -m pip install numba"
