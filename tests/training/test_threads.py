"""Training on several threads gives the results of one thread, and keeps its guarantees."""

import os
import signal
import threading
import time

import numpy as np
import pytest

import nnd
from nnd._training import backend_selection
from nnd._utils import threads

from ..cases import AND, GATE, call_without_warning


@pytest.fixture
def thread_ids(numba_backend, monkeypatch):
    """Return a set that collects the ID of each thread that calls the backend.

    `monkeypatch` selects `numba_backend`, sets the CPU count to 4, and removes the environment
    variables that limit threads.
    """
    ids = set()

    def record_thread_id(*arguments):
        """Record the current thread, and return `numba_backend(*arguments)`."""
        ids.add(threading.get_ident())
        return numba_backend(*arguments)

    monkeypatch.setattr(backend_selection, "select_backend", lambda: record_thread_id)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    for name in threads.THREAD_LIMIT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return ids


def generate_labelled_samples(Q, R, class_count):
    """Return `(p, labels)`: `Q` random samples of `R` inputs, and the class index of each sample.

    There are `class_count` overlapping classes.
    """
    rng = np.random.default_rng(R)
    labels = rng.integers(class_count, size=Q)
    return rng.normal(size=(Q, R)) + 2 / R**0.5 * rng.normal(size=(class_count, R))[labels], labels


def compute_training_summary(p, labels, **options):
    """Train on `p` and `labels` with `options`, and return a tuple for comparing runs.

    The tuple contains the bytes of the final W, the bytes of the final b, the number of updates in
    each pass, and the bytes of W as replayed for the last step.
    """
    ans = call_without_warning(nnd.perceptron, p, labels, classes="auto", **options)
    return ans.W.tobytes(), ans.b.tobytes(), ans.updates_per_pass, ans.steps[-1].W.tobytes()


@pytest.mark.parametrize(("Q", "R", "class_count"), [(9000, 300, 6), (20_000, 16, 26)])
@pytest.mark.parametrize("variable", threads.THREAD_LIMIT_VARIABLES)
def test_weights_are_equal_on_one_thread_and_on_several(
    Q, R, class_count, variable, thread_ids, monkeypatch
):
    p, labels = generate_labelled_samples(Q, R, class_count)
    actual = compute_training_summary(p, labels, max_passes=4)
    assert len(thread_ids) > 1
    assert actual[0] == actual[3]
    thread_ids.clear()
    monkeypatch.setenv(variable, "1")
    assert compute_training_summary(p, labels, max_passes=4) == actual
    assert thread_ids == {threading.get_ident()}


def test_small_problem_starts_no_thread(thread_ids, monkeypatch):
    monkeypatch.setattr(threads, "Thread", None)
    nnd.perceptron(GATE, np.transpose([AND] * 50))
    compute_training_summary(*generate_labelled_samples(150, 4, 3), max_passes=50)
    assert thread_ids == {threading.get_ident()}


def test_overflow_in_any_neuron_raises_and_leaves_no_thread(thread_ids):
    p, thread_count = np.ones((40_000, 20)), threading.active_count()
    p[-1] = 1e200
    for index in range(8):
        W_0 = np.ones((8, 20))
        W_0[index] = 1e200
        with pytest.raises(OverflowError):
            nnd.perceptron(p, np.ones((len(p), 8)), W_0=W_0)
    assert (len(thread_ids) > 1, threading.active_count()) == (True, thread_count)


def test_keyboard_interrupt_cancels_the_remaining_items(monkeypatch):
    monkeypatch.setattr(threads, "get_thread_limit", lambda: 2)
    started_items, interrupted = [], threading.Event()

    def process_item(item):
        """Record `item`, then raise KeyboardInterrupt on the main thread, or block on a worker."""
        started_items.append(item)
        if threading.current_thread() is main_thread:
            threading.Timer(0.2, interrupted.set).start()
            signal.default_int_handler(signal.SIGINT, None)
        interrupted.wait(60)

    main_thread = threading.current_thread()
    with pytest.raises(KeyboardInterrupt):
        threads.map_in_threads(process_item, range(100), 2)
    assert len(started_items) <= 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="requires os.fork")
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_forked_process_trains_on_threads(thread_ids):
    p, labels = generate_labelled_samples(20_000, 16, 26)
    expected = compute_training_summary(p, labels, max_passes=2)
    if not (child_pid := os.fork()):
        status = 2
        try:
            signal.alarm(60)
            status = compute_training_summary(p, labels, max_passes=2) != expected
        finally:
            os._exit(status)
    assert os.waitpid(child_pid, 0)[1] == 0


@pytest.mark.parametrize(
    ("value", "expected"), [("2", 2), ("3,1", 3), ("64", 4), ("", 4), ("0", 4), ("many", 4)]
)
def test_thread_limit_is_the_lower_of_cpu_count_and_environment(value, expected, monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 4)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert threads.get_thread_limit() == expected


def test_exception_in_a_worker_cancels_the_remaining_items(monkeypatch):
    monkeypatch.setattr(threads, "get_thread_limit", lambda: 2)
    calling_thread, started_items = threading.current_thread(), []
    other_threads = set(threading.enumerate())

    def process_item(item):
        """Record `item`, then raise on the worker, or else wait until the worker has ended."""
        started_items.append(item)
        if threading.current_thread() is not calling_thread:
            raise ZeroDivisionError
        for worker in set(threading.enumerate()) - other_threads:
            worker.join(60)

    with pytest.raises(ZeroDivisionError):
        threads.map_in_threads(process_item, range(100), 2)
    assert len(started_items) <= 2


@pytest.mark.parametrize("failure", ["worker", "join", "start"])
def test_every_worker_is_joined_after_an_exception_or_interrupt(failure, monkeypatch):
    monkeypatch.setattr(threads, "get_thread_limit", lambda: 4)
    workers, interrupts = [], [KeyboardInterrupt] * 2

    class SlowThread(threading.Thread):
        """A thread that ends late, and whose `start` or `join` is interrupted."""

        def start(self):
            workers.append(self)
            super().start()
            if failure == "start" and len(workers) == 2:
                raise KeyboardInterrupt

        def run(self):
            super().run()
            time.sleep(0.05 * len(workers) if self is not workers[0] else 0)

        def join(self):
            if failure == "join" and interrupts:
                raise interrupts.pop()
            super().join()

    def process_item(item):
        """Raise on the first worker if `failure` requests that. `item` is unused."""
        if failure == "worker" and threading.current_thread() is workers[0]:
            raise KeyboardInterrupt
        time.sleep(0.001)

    monkeypatch.setattr(threads, "Thread", SlowThread)
    with pytest.raises(KeyboardInterrupt):
        threads.map_in_threads(process_item, range(200), 4)
    assert len(workers) > 1
    assert not any(worker.is_alive() for worker in workers)
