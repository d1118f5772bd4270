"""The modules that `import nnd` loads, and nnd's behavior under `-X lazy_imports=all`."""

import subprocess
import sys

from ..cases import ROOT

PICKLE_FILES = [
    file
    for file in sorted((ROOT / "tests" / "results").glob("pickles_*/*.pickle"))
    if file.stem != "public_names"  # these include the plot functions
]
# Under `lazy_imports=all`, each pickle is loaded with no module of nnd imported, since an earlier
# one may have registered the classes that it needs. Plots are not tested: matplotlib fails there.
LOAD_PICKLES_PROGRAM = """
import functools, pickle, sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

SourceFileLoader.get_code = functools.cache(SourceFileLoader.get_code)  # compile each module once

for file in map(Path, sys.argv[1:]):
    if sys.get_lazy_imports() == "all":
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


def test_release_pickles_load_with_all_imports_lazy():
    arguments = "-c", LOAD_PICKLES_PROGRAM, *(file.relative_to(ROOT) for file in PICKLE_FILES)
    output = run_python("-X", "lazy_imports=all", *arguments)
    assert len(output.splitlines()) == len(PICKLE_FILES) > 100
    assert output == run_python(*arguments)
