"""Compile the kernel once for each installation, and load its object code in later processes.

numba's own cache takes half a second to load, since it imports all of numba and part of SciPy. The
kernel needs neither at run time. So its object code is cached, and loaded with llvmlite, which is a
dependency of numba.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from .bindings import KERNEL_PROTOTYPE, Kernel
lazy from .kernel import run_kernel

SYMBOL_NAME = "nnd_kernel"
CHECKSUM_SIZE = sha256().digest_size  # bytes at the start of a cache file
# Matches the environment variables that may affect code generation.
CODEGEN_VARIABLE = re.compile("NUMBA_(?!.*(CACHE|THREAD))")


def load_kernel(numba_path: str, source: bytes | None) -> Kernel:
    """Return the kernel as a callable, loaded from the object cache or else compiled and cached.

    The cache key includes `numba_path`, the location of the numba package, and `source`, the
    contents of the kernel's source files. If `source` is None, the cache is neither read nor
    written.
    """
    llvm.check_jit_execution()  # if memory is not executable, calling the kernel would crash
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = _select_target_cpu()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu, features, opt=3, jit=True)

    variables = sorted(item for item in os.environ.items() if CODEGEN_VARIABLE.match(item[0]))
    key = machine.triple, cpu, features, llvmlite.__version__, numba_path, variables, source
    file_name = f"kernel-{sha256(repr(key).encode()).hexdigest()[:32]}.bin"
    paths = [directory / file_name for directory in _list_cache_directories()] if source else []
    if not (code := _read_cache(paths)):
        code = _compile_kernel(machine)
        _write_cache(paths, code)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    kernel: Any = KERNEL_PROTOTYPE(engine.get_function_address(SYMBOL_NAME))
    kernel.engine = engine  # the machine code is freed with its execution engine
    return kernel


def _select_target_cpu() -> tuple[str, str]:
    """Return `(cpu, features)`: the LLVM name of the target CPU, and its comma-separated features.

    Both are those of the host, unless NUMBA_CPU_NAME, NUMBA_CPU_FEATURES or NUMBA_ENABLE_AVX
    overrides them.
    """
    host_features = []
    with suppress(RuntimeError):  # for some CPUs, LLVM detects only the name
        host_features = llvm.get_host_cpu_features().flatten().split(",")
    cpu, requested_features = llvm.get_host_cpu_name(), host_features
    if "NUMBA_CPU_NAME" in os.environ:  # use the named CPU, without features that the host lacks
        cpu = os.environ["NUMBA_CPU_NAME"]
        requested_features = [name for name in host_features if name[:1] == "-" or name == "+64bit"]
    features = os.environ.get("NUMBA_CPU_FEATURES", ",".join(requested_features))
    if os.environ.get("NUMBA_ENABLE_AVX") == "0" and "+avx" in host_features:
        features += ",-avx"  # this also disables the features that depend on AVX
    return cpu, features


def _compile_kernel(machine: llvm.TargetMachine) -> bytes:
    """Compile the kernel for the LLVM target `machine`, and return its object code.

    Raise RuntimeError if the object code references an external symbol.
    """
    module = llvm.parse_assembly(run_kernel.inspect_llvm())
    module.get_function(run_kernel.native_name).name = SYMBOL_NAME
    for function in module.functions:
        if function.name.startswith("NRT_") and not function.is_declaration:
            function.linkage = "available_externally"  # omit numba's unused runtime
    code: bytes = machine.emit_object(module)
    for function in module.functions:
        is_external = function.is_declaration or function.name.startswith("NRT_")
        if is_external and function.name.encode() in code:
            raise RuntimeError(f"the kernel must have no external symbols; got {function.name}")
    return code


def _list_cache_directories() -> list[Path]:
    """Return the directories for the object cache, in descending order of priority.

    NUMBA_CACHE_DIR is the only directory if it is set. Otherwise the user's cache directory
    precedes the package's __pycache__, because `pip uninstall` would not remove a cache file from
    the package.
    """
    if configured_directory := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(configured_directory)]
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    directories = Path(user_cache, "nnd"), Path(__file__).with_name("__pycache__")
    return [path for path in directories if path.is_absolute()]  # a user may have no home directory


def _read_cache(paths: list[Path]) -> bytes | None:
    """Return the object code in the first of `paths` that has a valid checksum, or None."""
    for path in paths:
        with suppress(OSError):
            contents = path.read_bytes()
            if sha256(contents[CHECKSUM_SIZE:]).digest() == contents[:CHECKSUM_SIZE]:
                return contents[CHECKSUM_SIZE:]
    return None


def _write_cache(paths: list[Path], code: bytes) -> None:
    """Write `code` atomically to the first of `paths` that is writable."""
    for path in paths:
        temporary_path = path.with_suffix(f".{os.urandom(8).hex()}")
        with suppress(OSError):
            try:
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                temporary_path.write_bytes(sha256(code).digest() + code)
                temporary_path.replace(path)
                return
            finally:
                temporary_path.unlink(missing_ok=True)
