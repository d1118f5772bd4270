"""Select the backend: numpy, then numba once the process has trained for `JIT_THRESHOLD_SECONDS`.

Both backends give bitwise identical results, so the backend may change during a run.
"""

import os
import pkgutil
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec

from .._utils.arrays import FloatArray
from .._utils.threads import call_on_thread
from .._utils.warnings import issue_warning
from .numba_backend.bindings import train_block_with_numba
from .numpy_backend import train_block_with_numpy
from .passes import StepBlock
from .workspace import Workspace
lazy from .numba_backend.object_cache import load_kernel

# The training time before the numba kernel is loaded, which approximately equals the time to load
# it.
JIT_THRESHOLD_SECONDS = 0.03
COMPILED_FILES = [
    "_rule.py",
    "_rule_options.py",
    "_utils/arrays.py",
    "_numerics/activation.py",
    "_numerics/arithmetic.py",
    "_numerics/error_bounds.py",
    "_training/passes.py",
    *(f"_training/numba_backend/{name}.py" for name in ("bindings", "kernel", "object_cache")),
]
type Backend = Callable[[Workspace, int, FloatArray, StepBlock], int]


def _read_kernel_source() -> bytes | None:
    """Return the contents of `COMPILED_FILES`, or None in a frozen program without source."""
    try:
        return b"".join(pkgutil.get_data("nnd", file) or b"" for file in COMPILED_FILES) or None
    except OSError:
        return None


total_training_seconds = 0.0
_fastest_backend: Backend | None = None
_source_at_import = _read_kernel_source()


def select_backend() -> Backend:
    """Return the backend for the next block of steps."""
    if total_training_seconds >= JIT_THRESHOLD_SECONDS:
        return load_fastest_backend()
    return train_block_with_numpy


def load_fastest_backend() -> Backend:
    """Return the numba backend if it loads, and otherwise the numpy backend."""
    global _fastest_backend
    if not _fastest_backend:
        # Other threads and forked processes use this during the load.
        _fastest_backend = train_block_with_numpy
        try:
            call_on_thread(_load_numba_backend)  # on this thread, numba could suppress Ctrl-C
        except Exception as error:  # an incompatible numba raises many kinds of exception
            reason = f"{type(error).__name__}: {' '.join(str(error).split()):.300}"
            issue_warning(
                f"numba is installed but did not load ({reason}). Training continues with numpy, "
                "with the same results but more slowly. NUMBA_DISABLE_JIT=1 silences this.",
                RuntimeWarning,
            )
    return _fastest_backend


def _load_numba_backend() -> None:
    """Set `_fastest_backend` to the numba backend, if numba is installed and enabled."""
    global _fastest_backend
    numba_spec = find_spec("numba")
    if numba_spec and os.environ.get("NUMBA_DISABLE_JIT", "0") in ("0", ""):
        # After an edit, this process may run both old and new source, so it must not be cached.
        source = _source_at_import if _read_kernel_source() == _source_at_import else None
        kernel = load_kernel(str(numba_spec.origin), source)
        _fastest_backend = partial(train_block_with_numba, kernel)
