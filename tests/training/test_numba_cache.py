"""The numba backend in new processes: when it loads, its object cache, and its failure modes."""

import ast
import json
import os
import platform
import re
import shutil
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

from nnd._training.backend_selection import COMPILED_FILES

from ..cases import REFERENCE_DIRECTORY, ROOT, build_python_path

# These programs replace attributes with patch.object, which raises if an attribute is renamed.
TRAINING_PROGRAM = """
import json, sys, warnings
from unittest.mock import patch
import numpy as np
import nnd
from nnd._training import backend_selection, numpy_backend

def train_weights():
    p = np.random.default_rng(0).normal(size=(500, 20))
    return nnd.perceptron(p, p[:, 0] ** 2 > 1, max_passes=9).W.tobytes().hex()

def is_numba_selected():
    return backend_selection.select_backend() is not numpy_backend.train_block_with_numpy

def is_kernel_imported():
    return "nnd._training.numba_backend.kernel" in sys.modules

patch.object(backend_selection, "JIT_THRESHOLD_SECONDS", 1e-9).start()
stub_calls = []
{setup_code}
with warnings.catch_warnings(record=True) as caught_warnings:
    warnings.simplefilter("always")
    W = train_weights()
    assert train_weights() == W
print(json.dumps({{
    "W": W,
    "uses_numba": is_numba_selected(),
    "has_compiled": bool(stub_calls) or is_kernel_imported(),
    "warnings": [
        str(warning.message) for warning in caught_warnings if warning.category is RuntimeWarning
    ],
}}))
"""
# Compiling takes seconds. Tests of when it happens, and of where its result is stored, replace the
# compiler with a stub that returns the object code of one real compilation.
STUB_COMPILER_TEMPLATE = """
from pathlib import Path
from nnd._training.numba_backend import object_cache

def read_precompiled_kernel(machine):
    stub_calls.append(machine)
    return Path({cache_file!r}).read_bytes()[object_cache.CHECKSUM_SIZE :]

patch.object(object_cache, "_compile_kernel", read_precompiled_kernel).start()
"""
CHECK_CASES_CODE = f"for case in nnd.load_cases({str(REFERENCE_DIRECTORY)!r}): case.check()"


def start_training(setup_code="", **environment):
    """Start a subprocess that runs `setup_code` and then trains, and return its `Popen`.

    `environment` contains additional environment variables. The subprocess runs in the working
    directory, so a copy of nnd or numba in that directory shadows the installed package.
    """
    default_environment = {
        "PYTHONPATH": build_python_path(),
        "NUMBA_CACHE_DIR": "cache",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    command = [sys.executable, "-c", TRAINING_PROGRAM.format(setup_code=setup_code)]
    return subprocess.Popen(
        command, env=os.environ | default_environment | environment, stdout=subprocess.PIPE
    )


def wait_for_result(process):
    """Return the JSON result that `process` prints, after it exits."""
    return json.loads(process.communicate(timeout=300)[0])


def run_training(setup_code="", **environment):
    """Run `start_training(setup_code, **environment)` to completion, and return its JSON result."""
    return wait_for_result(start_training(setup_code, **environment))


def copy_package():
    """Copy nnd's source into the working directory, without its bytecode caches."""
    shutil.copytree(ROOT / "nnd", "nnd", ignore=shutil.ignore_patterns("__pycache__"))


@pytest.fixture(scope="module")
def numpy_result():
    """Return the result of a process in which numba cannot be imported."""
    return run_training("sys.modules['numba'] = None")


@pytest.fixture(scope="module")
def cold_cache_result(numpy_result, numba_backend):
    """Return `numpy_result` with the flags expected of a process that compiles the kernel.

    The fixture `numba_backend` skips the test if numba is not installed.
    """
    return numpy_result | {"uses_numba": True, "has_compiled": True}


@pytest.fixture
def warm_cache_result(cold_cache_result):
    """Return `cold_cache_result` with the flags expected when the kernel is already cached."""
    return cold_cache_result | {"has_compiled": False}


@pytest.fixture(scope="module")
def cache_file(cold_cache_result, tmp_path_factory):
    """Compile the kernel into a directory from `tmp_path_factory`, and return the cache file.

    The compiling process must return `cold_cache_result`.
    """
    cache_directory = tmp_path_factory.mktemp("cache")
    assert run_training(NUMBA_CACHE_DIR=str(cache_directory)) == cold_cache_result
    [cache_path] = cache_directory.iterdir()
    return cache_path


@pytest.fixture
def stub_code(cache_file):
    """Return setup code that replaces the compiler with a stub that reads `cache_file`."""
    return STUB_COMPILER_TEMPLATE.format(cache_file=str(cache_file))


def test_missing_or_disabled_numba_issues_no_warning(numpy_result):
    assert (numpy_result["uses_numba"], numpy_result["warnings"]) == (False, [])
    assert run_training(NUMBA_DISABLE_JIT="1") == numpy_result


def test_numba_loads_only_after_jit_threshold(cache_file):
    setup_code = """
patch.object(backend_selection, "JIT_THRESHOLD_SECONDS", 1).start()
for name in nnd.examples.names():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        nnd.examples.load(name).solve()
assert 0 < backend_selection.total_training_seconds < 1 and "llvmlite" not in sys.modules
backend_selection.total_training_seconds += 1
"""
    assert run_training(setup_code, NUMBA_CACHE_DIR=str(cache_file.parent))["uses_numba"]


def test_warm_cache_passes_recorded_cases_without_recompiling(cache_file, warm_cache_result):
    setup_code = f"{CHECK_CASES_CODE}\nassert not {{'numba', 'scipy'}} & set(sys.modules)"
    assert run_training(setup_code, NUMBA_CACHE_DIR=str(cache_file.parent)) == warm_cache_result


def test_cache_tolerates_concurrent_processes_and_corruption(
    cold_cache_result, warm_cache_result, stub_code
):
    for result in map(wait_for_result, [start_training(stub_code) for _ in range(3)]):
        assert result in (cold_cache_result, warm_cache_result)
    [cache_path] = Path("cache").iterdir()
    contents = cache_path.read_bytes()
    bit_flipped_contents = contents[:999] + bytes([contents[999] ^ 1]) + contents[1000:]
    for corrupt_contents in b"", bit_flipped_contents:
        cache_path.write_bytes(corrupt_contents)
        assert (run_training(stub_code), run_training()) == (cold_cache_result, warm_cache_result)


def test_unwritable_cache_directory_is_skipped(cold_cache_result, warm_cache_result, stub_code):
    copy_package()
    Path("cache").touch()  # unlike permissions, a file at this path also blocks the superuser
    assert run_training(stub_code) == cold_cache_result
    for cache_home, expected_directory in (
        ("home", "home/nnd"),
        ("cache", "nnd/_training/numba_backend/__pycache__"),
    ):
        environment = {"NUMBA_CACHE_DIR": "", "XDG_CACHE_HOME": os.path.abspath(cache_home)}
        assert not Path(expected_directory).exists()
        assert run_training(stub_code, **environment) == cold_cache_result
        assert run_training(**environment) == warm_cache_result
        assert len(list(Path(expected_directory).iterdir())) == 1


def test_source_edit_invalidates_cache_even_if_older_process_compiles_later(
    cold_cache_result, warm_cache_result, stub_code
):
    copy_package()
    assert run_training(stub_code) == cold_cache_result
    shutil.make_archive("unedited", "zip", ".", "nnd")
    edit_code = """
from pathlib import Path
rule_path = Path("nnd/_rule.py")
rule_path.write_bytes(rule_path.read_bytes().replace(b"b[0] += ", b"b[0] += 2 * "))
"""
    assert run_training(stub_code + edit_code) == cold_cache_result
    assert run_training()["W"] == run_training(NUMBA_DISABLE_JIT="1")["W"] != cold_cache_result["W"]
    shutil.rmtree("nnd")
    assert run_training(PYTHONPATH=build_python_path("unedited.zip")) == warm_cache_result


def iter_relative_imports(source_file):
    """Yield the files that `source_file` imports by relative name. Paths are relative to nnd/."""
    package = ".".join(Path("nnd", source_file).parent.parts)
    for node in ast.walk(ast.parse((ROOT / "nnd" / source_file).read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            path = ROOT.joinpath(*module.split("."))
            for module_path in (
                [path / item.name for item in node.names] if path.is_dir() else [path]
            ):
                yield module_path.with_suffix(".py").relative_to(ROOT / "nnd").as_posix()


def test_cache_key_includes_every_file_that_the_kernel_imports():
    imported_files = {
        imported_file
        for source_file in ("_training/numba_backend/kernel.py", "_training/passes.py", "_rule.py")
        for imported_file in iter_relative_imports(source_file)
    }
    assert {"_rule.py", "_training/passes.py"} < imported_files <= set(COMPILED_FILES)


@pytest.mark.parametrize("error_name", ["ImportError", "KeyError"])
def test_numba_import_failure_issues_one_warning_with_the_cause(
    error_name, numpy_result, numba_backend
):
    Path("numba.py").write_text(
        "import threading\n"
        "is_main_thread = threading.current_thread() is threading.main_thread()\n"
        f"raise {error_name}(f'main thread: {{is_main_thread}}')"
    )
    result = run_training()
    [warning] = result["warnings"]
    assert result | {"warnings": []} == numpy_result
    assert f"did not load ({error_name}: " in warning
    assert "main thread: False" in warning  # on the main thread, numba could suppress Ctrl-C


def test_kernel_with_external_symbols_falls_back_to_numpy(numpy_result, numba_backend):
    copy_package()
    Path("nnd/_training/numba_backend/kernel.py").write_text(
        "import numba\n"
        "@numba.cfunc('int64(voidptr)')\n"
        "def run_kernel(pointer):\n"
        "    print(1)  # this calls the Python interpreter\n"
        "    return 0\n"
    )
    result = run_training()
    assert (result["W"], result["uses_numba"]) == (numpy_result["W"], False)
    assert "no external symbols" in result["warnings"][0]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="requires os.fork")
def test_numba_load_survives_sigint_and_a_process_forked_during_it_trains_with_numpy(
    cold_cache_result, warm_cache_result
):
    interrupt_code = f"""
import os, signal, threading, time
warnings.simplefilter("ignore")
signal.signal(signal.SIGINT, signal.default_int_handler)

def send_sigint():
    while not is_kernel_imported():
        time.sleep(0.001)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

threading.Thread(target=send_sigint).start()
try:
    train_weights()
    sys.exit("expected KeyboardInterrupt, but train_weights() returned")
except KeyboardInterrupt:
    if not (child_pid := os.fork()):
        signal.alarm(60)
        os._exit(train_weights() != {cold_cache_result["W"]!r} or is_numba_selected())
    assert os.waitpid(child_pid, 0)[1] == 0
for thread in set(threading.enumerate()) - {{threading.main_thread()}}:
    thread.join()
"""
    assert run_training(interrupt_code) == cold_cache_result
    assert run_training() == warm_cache_result


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux's prctl")
def test_non_executable_memory_warns_and_falls_back_to_numpy(numpy_result, cache_file):
    # The arguments are PR_SET_MDWE and PR_MDWE_REFUSE_EXEC_GAIN.
    prctl_code = "import ctypes; prctl_status = ctypes.CDLL(None).prctl(65, 1, 0, 0, 0)"
    if subprocess.run([sys.executable, "-c", f"{prctl_code}; exit(prctl_status)"]).returncode:
        pytest.skip("requires a Linux kernel that supports PR_SET_MDWE")
    result = run_training(prctl_code, NUMBA_CACHE_DIR=str(cache_file.parent))
    assert result | {"warnings": []} == numpy_result
    assert "executable memory" in result["warnings"][0]


def test_kernel_stays_valid_after_object_cache_module_reload(cold_cache_result, stub_code):
    reload_code = """
import gc, importlib
backend_selection.load_fastest_backend()
importlib.reload(sys.modules["nnd._training.numba_backend.object_cache"])
gc.collect()
"""
    assert run_training(stub_code + reload_code) == cold_cache_result


def test_cached_kernel_for_different_cpu_is_not_loaded(cold_cache_result, stub_code):
    assert run_training(stub_code) == cold_cache_result
    for patch_code in (
        "patch.object(object_cache.llvm, 'get_host_cpu_name', lambda: 'generic').start()",
        "patch.object(object_cache.llvm, 'get_host_cpu_features', object_cache.llvm.FeatureMap)"
        ".start()",
    ):
        assert run_training(stub_code + patch_code) == cold_cache_result


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("objdump"),
    reason="requires x86-64 and objdump",
)
def test_numba_environment_variables_disable_avx_instructions(cold_cache_result):
    """Run numba once, which takes seconds, and generate the machine code under each variable."""
    setup_code = """
import os
for variable, value in (
    ("NUMBA_CPU_NAME", "generic"),
    ("NUMBA_CPU_NAME", "nehalem"),
    ("NUMBA_CPU_FEATURES", "-avx"),
    ("NUMBA_ENABLE_AVX", "0"),
):
    patch.object(backend_selection, "_fastest_backend", None).start()
    with patch.dict(os.environ, {variable: value}):
        backend_selection.load_fastest_backend()
    with warnings.catch_warnings(action="ignore"):
        assert train_weights() == %r and is_numba_selected()
"""
    assert run_training(setup_code % cold_cache_result["W"]) == cold_cache_result
    cache_paths = list(Path("cache").iterdir())
    assert len(cache_paths) == 4
    for cache_path in cache_paths:
        Path("kernel.o").write_bytes(cache_path.read_bytes()[32:])  # without the SHA-256 checksum
        disassembly = subprocess.check_output(["objdump", "-d", "kernel.o"], text=True)
        assert "\tmulsd" in disassembly
        assert not re.search(r"\tv[a-z]+|%[yz]mm", disassembly)


def test_cache_directory_is_private_and_failed_write_leaves_no_temporary_file(
    cold_cache_result, stub_code
):
    failure_code = "patch.object(Path, 'replace', side_effect=FileNotFoundError).start()"
    assert run_training(stub_code + failure_code) == cold_cache_result
    assert list(Path("cache").iterdir()) == []
    assert sys.platform == "win32" or Path("cache").stat().st_mode & 0o777 == 0o700
