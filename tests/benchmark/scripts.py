"""Benchmarks of complete scripts in new processes: startup, imports, data loading and training."""

import os
import subprocess
import sys
import tempfile
from time import perf_counter

import numpy as np
from sklearn.datasets import load_digits

import nnd

from .data import generate_classes, generate_separable_data, load_iris_sepals
from .measuring import format_duration, format_ratio, measure_min_times, print_header, print_row

LOAD_DATA_CODE = "import numpy as np; p, y = np.load('p.npy'), np.load('y.npy')"
NND_TEMPLATE = "import nnd; nnd.perceptron(p, y, classes='auto', max_passes={})"
SKLEARN_TEMPLATE = (
    "from sklearn.linear_model import Perceptron;"
    "Perceptron(shuffle=False, tol=None, max_iter={}, n_jobs=-1).fit(p, y)"
)


def benchmark_scripts():
    """Print the time of each script with scikit-learn, with the numba backend and with numpy."""
    print_header("Script", "scikit-learn", "With `fast`", "numpy alone")
    problems = {
        "Iris sepals": (load_iris_sepals, 685),
        "Digits, 1,000 passes": (lambda: load_digits(return_X_y=True), 1000),
        "20,000 × 20, 10% flipped, 50 passes": (
            lambda: generate_separable_data(20_000, 20, 0, 0.1),
            50,
        ),
        "The same, 1,000 passes": (lambda: generate_separable_data(20_000, 20, 0, 0.1), 1000),
        "120,000 × 80, margin 0.1": (lambda: generate_separable_data(120_000, 80, 0.1), 25),
        "60,000 × 784, 10 classes, 10 passes": (
            lambda: generate_classes(60_000, 784, 10, 0.12),
            10,
        ),
    }
    with tempfile.TemporaryDirectory() as working_directory:

        def make_script_runner(program, **environment):
            """Return a function that runs `program` with the extra variables `environment`."""
            command = [sys.executable, "-W", "ignore", "-c", f"{LOAD_DATA_CODE}; {program}"]
            default_environment = {
                "NUMBA_CACHE_DIR": working_directory,
                "PYTHONPATH": os.path.dirname(nnd.__path__[0]),
            }
            options = {
                "cwd": working_directory,
                "env": os.environ | default_environment | environment,
            }
            return lambda: subprocess.run(command, check=True, **options)

        def save_data(p, y):
            """Save the inputs `p` and the labels `y` to the files that the scripts load."""
            np.save(f"{working_directory}/p.npy", p)
            np.save(f"{working_directory}/y.npy", y)

        save_data(*generate_separable_data(20_000, 20, 0, 0.1))
        start_time = perf_counter()
        make_script_runner(NND_TEMPLATE.format(50))()
        cold_cache_seconds = perf_counter() - start_time
        for name, (load_data, pass_count) in problems.items():
            save_data(*load_data())
            sklearn_seconds, *nnd_timings = measure_min_times(
                make_script_runner(SKLEARN_TEMPLATE.format(pass_count)),
                make_script_runner(NND_TEMPLATE.format(pass_count)),
                make_script_runner(NND_TEMPLATE.format(pass_count), NUMBA_DISABLE_JIT="1"),
                min_rounds=4,
            )
            print_row(
                name,
                format_duration(sklearn_seconds),
                *(
                    f"{format_duration(seconds)}, {format_ratio(sklearn_seconds, seconds)}"
                    for seconds in nnd_timings
                ),
            )
    print(f"\nThe third script, with a cold numba cache: {format_duration(cold_cache_seconds)}")
