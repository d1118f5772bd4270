"""Call the machine code of `kernel.py` through ctypes. This module does not import numba."""

import ctypes
from collections.abc import Callable
from typing import Any

from ..._numerics.arithmetic import OVERFLOW_MESSAGE
from ..._rule_options import RuleOptions
from ..._utils.arrays import FloatArray
from ..passes import StepBlock
from ..workspace import FLOAT32_MIN_INPUT_COUNT, Workspace

FLOAT32_MIN_UPDATE_INTERVAL = 8  # steps per update, from which the float32 samples are faster
OVERFLOW_STATUS = -1
C_TYPES: dict[type, Any] = {float: ctypes.c_double, bool: ctypes.c_bool}
_EMPTY_ARRAY_TYPE = ctypes.c_char * 0


class KernelOptions(ctypes.Structure):
    """`RuleOptions` as a C struct. The compiled rule reads its fields by the same names."""

    _fields_ = tuple(
        (name, C_TYPES[field_type]) for name, field_type in RuleOptions.__annotations__.items()
    )


class KernelArguments(ctypes.Structure):
    """The argument of `kernel.run_kernel`. Fields are accessed by name, and default to 0."""

    __slots__ = ()  # so that assigning to a misspelt name raises AttributeError
    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("p", "t", "x", "z", "scales")),
        *((name, ctypes.c_size_t) for name in ("update_steps", "pass_end_weights")),
        *((name, ctypes.c_int64) for name in ("Q", "R", "S", "D", "i", "z_row_count")),
        *((name, ctypes.c_int64) for name in ("previous_step", "last_step", "last_update")),
        ("pass_count", ctypes.c_int64),
        *((name, ctypes.c_double) for name in ("step_size", "max_z_norm")),
        ("options", KernelOptions),
    )


KERNEL_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.POINTER(KernelArguments))
type Kernel = Callable[[KernelArguments], int]


def train_block_with_numba(
    kernel: Kernel, workspace: Workspace, i: int, x: FloatArray, block: StepBlock
) -> int:
    """Train neuron `i` of `workspace` for the steps of `block`, and return the number of updates.

    `x` contains the neuron's weights [w; b], and is updated in place. The compiled function
    `kernel` receives only addresses, so the other arguments keep the arrays alive until it returns.
    Raise OverflowError if a net input overflows.
    """
    args = KernelArguments()
    with workspace.lock:
        p, t = workspace.contiguous_samples
    args.p, args.t, args.x, args.i = _get_address(p), _get_address(t), _get_address(x), i
    args.Q, args.R, args.S, args.D = *p.shape, t.shape[1], len(x)
    args.options = workspace.problem.options
    args.previous_step, args.last_step, args.last_update, update_steps, pass_end_weights = block
    args.update_steps = _get_address(update_steps)
    args.pass_end_weights, args.pass_count = _get_address(pass_end_weights), len(pass_end_weights)
    has_rare_updates = workspace.update_intervals[i] >= FLOAT32_MIN_UPDATE_INTERVAL
    if has_rare_updates and workspace.R >= FLOAT32_MIN_INPUT_COUNT:
        with workspace.lock:
            z, scales, args.max_z_norm = workspace.row_major_samples
        args.z, args.scales, args.z_row_count = _get_address(z), _get_address(scales), len(z)
        args.step_size = workspace.problem.options.step_size
    update_count = kernel(args)
    if update_count == OVERFLOW_STATUS:
        raise OverflowError(OVERFLOW_MESSAGE)
    return update_count


def _get_address(array: Any) -> int:
    """Return the memory address of the data of `array`.

    This is three times as fast as `array.ctypes.data`. Raise TypeError if `array` is not
    contiguous.
    """
    return ctypes.addressof(_EMPTY_ARRAY_TYPE.from_buffer(array))
