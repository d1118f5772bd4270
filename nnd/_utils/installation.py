"""The command that installs an optional dependency."""

import sys
lazy import shlex
lazy import subprocess


def format_install_command(package: str) -> str:
    """Return the shell command that installs `package` for the running Python interpreter.

    A plain `pip` may belong to another interpreter, if a virtual environment is not activated.
    """
    arguments = [sys.executable or "python", "-m", "pip", "install", package]
    if sys.platform == "win32":
        return subprocess.list2cmdline(arguments)
    return shlex.join(arguments)
