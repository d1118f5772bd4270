"""The modules that `import nnd` loads, and nnd's behavior under `-X lazy_imports=all`."""

import subprocess
import sys

import pytest

from ..cases import ROOT

PICKLE_DIRECTORIES = sorted((ROOT / "tests" / "results").glob("pickles_*"))
# Each pickle is loaded with no module of nnd imported, since an earlier one may have registered
# the classes that it needs. Plots are not tested: matplotlib fails under `lazy_imports=all`.
LOAD_PICKLES_PROGRAM = """
import functools, pickle, sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

SourceFileLoader.get_code = functools.cache(SourceFileLoader.get_code)  # compile each module once

for file in sorted(Path(sys.argv[1]).glob("*.pickle")):
    if file.stem == "public_names":  # these include the plot functions
        continue
    for name in [name for name in sys.modules if name.partition(".")[0] == "nnd"]:
        del sys.modules[name]
    value = pickle.loads(file.read_bytes())
    print(file.name, type(value).__name__, ascii(str(value)).partition(" at 0x")[0])
"""


def run_python(*arguments):
    """Run Python with `arguments`, assert that it succeeds, and return its stdout."""
    process = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, capture_output=True, encoding="utf-8"
    )
    assert process.returncode == 0, process.stderr
    return process.stdout


def test_import_loads_no_large_library():
    modules = set(run_python("-c", "import nnd, sys; print(*sys.modules)").split())
    assert "nnd" in modules
    assert not modules & {"matplotlib", "scipy", "numba", "llvmlite", "pandas"}


def test_list_command_output_is_unchanged_with_all_imports_lazy():
    output = run_python("-X", "lazy_imports=all", "-m", "nnd", "list")
    assert "P4.5" in output
    assert output == run_python("-m", "nnd", "list")


@pytest.mark.parametrize("directory", PICKLE_DIRECTORIES, ids=lambda directory: directory.name)
def test_release_pickles_load_with_all_imports_lazy(directory):
    output = run_python("-X", "lazy_imports=all", "-c", LOAD_PICKLES_PROGRAM, directory)
    assert len(output.splitlines()) == len(list(directory.glob("*.pickle"))) - 1 > 0
    assert output == run_python("-c", LOAD_PICKLES_PROGRAM, directory)
