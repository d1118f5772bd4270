"""Settings of the test run, and fixtures that isolate each test and select the backend."""

import compileall
import gc
import itertools
import os
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode

import matplotlib
import pytest
from matplotlib import pyplot

from nnd._training import backend_selection, numpy_backend

from .cases import ROOT

matplotlib.use("Agg")


def pytest_configure(config):
    """Reduce the start-up time of the workers, and of the many subprocesses that import nnd."""
    # Idle OpenBLAS threads then sleep instead of spinning. This is the minimum: 2^4 cycles.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # With PYTHONDONTWRITEBYTECODE, as in many containers, each would compile the source again.
    if not hasattr(config, "workerinput"):
        mode = PycInvalidationMode.CHECKED_HASH
        compileall.compile_dir(ROOT / "nnd", quiet=2, invalidation_mode=mode)


def pytest_collection_finish():
    """Make garbage collections rare, and exclude the imported modules and the tests from them."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """Run each file on one worker, so that its compiled kernels and oracles are computed once."""
    from xdist.scheduler import LoadFileScheduling  # pytest-xdist is optional

    return LoadFileScheduling(config, log)


@pytest.fixture
def tmp_path(tmp_path_factory):
    """Return a new directory. pytest's own fixture lists all earlier ones, in quadratic time."""
    return Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp()))


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Run each test in the directory `tmp_path`, and close its figures afterwards.

    `monkeypatch` sets the working directory, and disables the switch to the numba backend.
    """
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(backend_selection, "JIT_THRESHOLD_SECONDS", float("inf"))
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def numba_backend():
    """Return the numba backend. Skip if numba is not installed, and fail if it does not compile."""
    pytest.importorskip("numba")
    loaded_backend = backend_selection.load_fastest_backend()
    assert loaded_backend is not numpy_backend.train_block_with_numpy
    return loaded_backend


@pytest.fixture
def fastest_backend(monkeypatch):
    """Train with numba if it is installed, for a test that only needs the result of a long run."""
    monkeypatch.setattr(backend_selection, "JIT_THRESHOLD_SECONDS", 0)


@pytest.fixture(params=["numpy", "numba", "alternating"])
def backend(request, monkeypatch):
    """Use `monkeypatch` to select the training backend that `request.param` names.

    The value is "numpy", "numba", or a third value that alternates the two backends during a run.
    """
    backends = [] if request.param == "numba" else [numpy_backend.train_block_with_numpy] * 2
    if request.param != "numpy":
        backends.append(request.getfixturevalue("numba_backend"))
    monkeypatch.setattr(backend_selection, "JIT_THRESHOLD_SECONDS", 0)
    monkeypatch.setattr(
        backend_selection, "load_fastest_backend", itertools.cycle(backends).__next__
    )
