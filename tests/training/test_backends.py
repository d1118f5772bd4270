"""The numpy and numba backends run the same loop and give identical results."""

import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest

import nnd
from nnd import _rule
from nnd._training import backend_selection, numpy_backend

from ..cases import REFERENCE_DIRECTORY, ROOT, call_without_warning, read_trace, train_recorded_case
from . import reference_loop

NONSEPARABLE_DATA_CODE = (
    "import numpy as np; p = np.random.default_rng(0).normal(size=(500, 3)); t = p[:, 0] ** 2 > 1;"
)

# patch.object raises AttributeError if the constant is renamed; an assignment would not.
ZERO_JIT_THRESHOLD_CODE = (
    "from unittest.mock import patch; from nnd._training import backend_selection;"
    "patch.object(backend_selection, 'JIT_THRESHOLD_SECONDS', 0).start();"
)


def run_python(program):
    """Run `program` in a subprocess and return its stdout, split at whitespace."""
    command = [sys.executable, "-W", "ignore", "-c", f"import sys; {program}"]
    return subprocess.check_output(command, cwd=ROOT, text=True).split()


@pytest.mark.parametrize("backend", ["numba", "alternating"], indirect=True)  # numpy: test_recorded
def test_recorded_cases_pass_on_every_backend(backend):
    cases = nnd.load_cases(REFERENCE_DIRECTORY)
    assert len(cases) == 189
    for case in cases:
        case.check()


@pytest.mark.parametrize("R", [2, 30, 300])
def test_rule_receives_the_ordered_net_input_of_every_update(R, monkeypatch):
    received_net_inputs, apply_hard_limit = set(), _rule.apply_hard_limit

    def record_net_input(n, *activation):
        """Record the net input `n`, and return `apply_hard_limit(n, *activation)`."""
        received_net_inputs.add(n)
        return apply_hard_limit(n, *activation)

    monkeypatch.setattr(_rule, "apply_hard_limit", record_net_input)
    p = np.random.default_rng(0).normal(size=(2000, R))
    ans = call_without_warning(nnd.perceptron, p, p[:, 0] > 0, max_passes=2)
    update_net_inputs = {step.n.item() for step in ans.steps if step.e}
    assert len(update_net_inputs) > 20
    assert update_net_inputs <= received_net_inputs
    assert len(received_net_inputs) < len(update_net_inputs) + 60  # few steps without an update


@pytest.mark.parametrize("R", [2, 30])
def test_backends_print_identical_verbose_output_before_overflow_error(
    R, numba_backend, monkeypatch, capsys
):
    p = np.random.default_rng(1).normal(size=(400, R))
    p[300:302] = 1e200
    t = np.arange(400) % 2
    verbose_outputs = []
    for train_block in numpy_backend.train_block_with_numpy, numba_backend:
        monkeypatch.setattr(
            backend_selection, "select_backend", lambda selected=train_block: selected
        )
        with pytest.raises(OverflowError, match="overflowed"):
            nnd.perceptron(p, t, verbose=True)
        verbose_outputs.append(capsys.readouterr().out)
    assert verbose_outputs[0] == verbose_outputs[1] != ""


@pytest.mark.parametrize("R", [3, 40])
def test_long_initial_sequence_of_ties_matches_reference_loop(R, backend):
    p = np.random.default_rng(2).integers(-9, 10, (3000, R)) / 10
    t = (np.arange(3000) < 2500)[:, None] * 1.0
    ans = call_without_warning(nnd.perceptron, p, t, max_iter=3200)
    W, b, *_ = reference_loop.train_network(p.tolist(), t.tolist(), [[0.0] * R], [0.0], 3200)
    assert (ans.W.tolist(), ans.b.ravel().tolist()) == (W, b)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGINT to a subprocess")
def test_sigint_interrupts_training_on_numba_backend(numba_backend):
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"import nnd; {ZERO_JIT_THRESHOLD_CODE} {NONSEPARABLE_DATA_CODE}"
        "nnd.perceptron(p, t, max_iter=1e15, progress=True)"
    )
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr.read(5) == b"\rStep"
            process.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


@pytest.mark.parametrize(
    "entry_code",
    [
        "threading.Thread(target=lambda: (threading.main_thread().join(), print_bias())).start()",
        "threading.Thread.start = lambda self: exec('raise RuntimeError'); print_bias()",
    ],
    ids=["after main thread exit", "thread start raises"],
)
def test_large_input_trains_when_threads_cannot_start(entry_code):
    program = (
        f"import threading, numpy as np, nnd; {ZERO_JIT_THRESHOLD_CODE}"
        "sys.modules['numba'] = None; p = np.ones((200_000, 10));"
        "print_bias = lambda: print(nnd.perceptron(p, np.zeros(len(p))).b.item());"
    )
    assert run_python(program + entry_code) == ["-1.0"]


def test_result_with_read_only_arrays_can_be_retrained(backend):
    """Simulate the read-only arrays that `joblib.load(..., mmap_mode="r")` returns."""
    buffers = []
    pickled = pickle.dumps(
        train_recorded_case("XOR", max_iter=None), 5, buffer_callback=buffers.append
    )
    ans = pickle.loads(pickled, buffers=[bytes(buffer) for buffer in buffers])
    assert not ans._run.problem.p.flags.writeable
    assert nnd.compare(ans, read_trace("XOR")).steps_compared == 24


def test_result_does_not_depend_on_blas_thread_count():
    program = (
        "import numpy as np, nnd; rng = np.random.default_rng(0);"
        "p = rng.integers(-9, 10, (20_000, 60)) / 10;"
        "ans = nnd.perceptron(p, p[:, :3] > 0.05, max_iter=50_000);"
        "print(ans.W.tolist(), ans.message, ans.predict(p).sum())"
    )
    command = [sys.executable, "-W", "ignore", "-c", program]
    one_thread_output, two_thread_output = (
        subprocess.check_output(
            command, cwd=ROOT, env=os.environ | {"OPENBLAS_NUM_THREADS": thread_count}
        )
        for thread_count in "12"
    )
    assert one_thread_output == two_thread_output
