"""Seeded comparisons with the reference loop: every optimization must be bitwise identical."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

import nnd
from nnd._training import trainer
from nnd._utils import arrays

from ..benchmark.measuring import measure_peak_bytes
from ..cases import call_without_warning
from . import reference_loop

pytestmark = pytest.mark.usefixtures("backend")

INPUT_GENERATORS = {
    "integers": lambda rng, shape: rng.integers(-2, 3, shape) * 1.0,
    "decimals": lambda rng, shape: rng.integers(-9, 10, shape) / 10,
    "sparse decimals": lambda rng, shape: rng.choice([0, 0, 0, 0.1, 0.2, -0.3], shape),
    "reals": lambda rng, shape: rng.normal(size=shape),
    "any scale": lambda rng, shape: rng.normal(size=shape) * 10.0 ** rng.integers(-100, 101),
    "above float32": lambda rng, shape: rng.integers(-9, 10, shape) * 1e39,
    "near float32 limit": lambda rng, shape: rng.integers(-9, 10, shape) * 1e13,
    "below float32": lambda rng, shape: rng.integers(-9, 10, shape) * 1e-47,
    "tiny columns": lambda rng, shape: rng.normal(size=shape) * rng.choice([1e-50, 1], shape[1]),
    "huge columns": lambda rng, shape: rng.normal(size=shape) * rng.choice([1e50, 1], shape[1]),
    "offset": lambda rng, shape: rng.integers(-9, 10, shape) / 10 + 1e8,
    "outliers": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
}


def generate_problem(rng, distribution, Q, R, S):
    """Return `(p, t, W, b)`: the inputs, targets, initial weights and biases of a random problem.

    The problem has `Q` samples, `R` inputs and `S` neurons. `distribution` is a key of
    `INPUT_GENERATORS`, and `rng` is the random generator.
    """
    p = INPUT_GENERATORS[distribution](rng, (Q, R))
    t = (p - p.mean(axis=0)) @ rng.normal(size=(R, S)) >= 0
    t ^= rng.random((Q, S)) < rng.choice([0, 0, 0.002, 0.2])
    initial_weights = INPUT_GENERATORS[distribution](rng, (S, R + 1)) * rng.choice([0, 1])
    return p, t * 1.0, initial_weights[:, :R], initial_weights[:, R]


@cache  # every backend has the same problems
def run_reference_loop(pickled_arguments):
    """Return `(result, outputs)`: that of `reference_loop.train_network`, and its final outputs.

    `pickled_arguments` is the tuple of that function's arguments, pickled to make it hashable.
    """
    p, t, W, b, max_iter, negative_output, learning_rate, bias = pickle.loads(pickled_arguments)
    p, t, W, b = (array.tolist() for array in (p, t, W, b))
    result = reference_loop.train_network(
        p, t, W, b, max_iter, negative_output, learning_rate, bias
    )
    W, b = result[:2]
    return result, [reference_loop.compute_outputs(W, b, sample, negative_output) for sample in p]


def assert_matches_reference_loop(
    p, t, W, b, max_iter, transfer="hardlim", learning_rate=1.0, bias=True
):
    """Assert that `perceptron` and the reference loop agree on `p` and `t`, starting at `W`, `b`.

    `max_iter`, `transfer`, `learning_rate` and `bias` are passed to both.
    """
    negative_output = {"hardlim": 0.0, "hardlims": -1.0}[transfer]
    t, b = np.where(t == 1, 1.0, negative_output), b * bias
    options = {
        "max_iter": max_iter,
        "transfer": transfer,
        "learning_rate": learning_rate,
        "bias": bias,
    }
    ans = call_without_warning(nnd.perceptron, p, t.tolist(), False, W, b, exact=False, **options)
    arguments = p, t, W, b, max_iter, negative_output, learning_rate, bias
    expected, expected_outputs = run_reference_loop(pickle.dumps(arguments))
    W, b = ans.W.tolist(), ans.b.ravel().tolist()
    assert (W, b, ans.iterations, ans.updates, ans.converged) == expected
    assert ans.predict(p).tolist() == expected_outputs
    assert ans.steps[-1].W.tolist() == W


@pytest.mark.parametrize("distribution", INPUT_GENERATORS)
def test_small_problems_match_reference_loop(distribution):
    rng = np.random.default_rng(1)
    for _ in range(40):
        problem = generate_problem(rng, distribution, *rng.integers(1, [14, 9, 4]))
        assert_matches_reference_loop(*problem, int(rng.integers(1, 300)))


@pytest.mark.parametrize("distribution", ["integers", "decimals", "any scale"])
def test_transfer_learning_rate_and_bias_options_match_reference_loop(distribution):
    rng = np.random.default_rng(2)
    for _ in range(60):
        problem = generate_problem(
            rng, distribution, rng.choice([5, 12, 700]), *rng.integers(1, [9, 4])
        )
        transfer, learning_rate = (
            str(rng.choice(["hardlim", "hardlims"])),
            rng.choice([1, 0.5, 0.1, 3]),
        )
        assert_matches_reference_loop(
            *problem, int(rng.integers(1, 900)), transfer, float(learning_rate), rng.random() < 0.5
        )


@pytest.mark.parametrize("distribution", INPUT_GENERATORS)
@pytest.mark.parametrize("shape", [(4000, 3, 2), (1500, 12, 1), (300, 70, 2), (900, 30, 2)])
def test_large_problems_match_reference_loop(distribution, shape, monkeypatch):
    # Lower the limits, so that these problems span several blocks, chunks and threads.
    monkeypatch.setattr(trainer, "MAX_BLOCK_STEPS", 700)
    monkeypatch.setattr(arrays, "CHUNK_SIZE", 1000)
    rng = np.random.default_rng([3, *shape, list(INPUT_GENERATORS).index(distribution)])
    assert_matches_reference_loop(
        *generate_problem(rng, distribution, *shape), int(shape[0] * rng.uniform(2, 5))
    )


def test_input_count_too_large_for_float32_sums_matches_reference_loop():
    assert_matches_reference_loop(
        *generate_problem(np.random.default_rng(4), "decimals", 6, 20_000, 1), 20
    )


@pytest.mark.parametrize("scale", [1e-60, 1e-42, 1e-22, 1, 1e12, 1e36, 1e60])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_single_misclassification_is_detected_among_near_ties(scale, offset):
    """Use net inputs that are zero up to rounding, and R's output as every target but one."""
    rng = np.random.default_rng(5)
    p = rng.normal(size=(3000, 8)) + offset
    w = rng.normal(size=8) * scale
    p[:, -1] = -(p[:, :-1] @ w[:-1]) / w[-1] * (1 + rng.choice([0, 1e-15, 1e-8, -1e-7], 3000))
    t = np.array(
        [reference_loop.compute_outputs([w.tolist()], [0.0], sample) for sample in p.tolist()]
    )
    assert nnd.perceptron(p, t, W_0=w).updates == 0
    for q in rng.integers(0, 3000, 5):
        t[q] = 1 - t[q]
        assert call_without_warning(nnd.perceptron, p, t, W_0=w, max_iter=q + 1).updates == 1
        t[q] = 1 - t[q]


def test_misclassification_is_detected_when_a_weight_overflows_float32():
    p = np.array([[1.0, 0.0]] * 3000 + [[0.01, -1.0]])
    assert_matches_reference_loop(
        p, np.ones((3001, 1)), np.array([[1e39, 1e38]]), np.zeros(1), 3100
    )


def test_steps_match_reference_loop():
    rng = np.random.default_rng(6)
    for _ in range(40):
        p, t, W, b = (
            array.tolist()
            for array in generate_problem(rng, "decimals", *rng.integers(1, [9, 5, 4]))
        )
        ans = call_without_warning(nnd.perceptron, p, t, False, W, b, max_iter=60)
        for step, expected in zip(
            ans.steps, reference_loop.iter_steps(p, t, W, b, 60), strict=True
        ):
            assert (
                tuple(array.tolist() for array in (step.n, step.e, step.W, step.b.ravel()))
                == expected
            )
            assert (step.a + step.e).tolist() == t[step.sample - 1]
            assert step.correct == reference_loop.count_correct_samples(p, t, *expected[2:])


def test_concurrent_training_threads_give_identical_weights():
    p, t, _, _ = generate_problem(np.random.default_rng(7), "decimals", 20_000, 10, 2)
    t[0] = 1 - t[0]

    def train_weights(_):
        """Train on `p` and `t`, and return W as a list. The argument is ignored."""
        return nnd.perceptron(p, t, max_iter=50_000).W.tolist()

    with ThreadPoolExecutor(4) as pool:
        assert (
            call_without_warning(lambda: list(pool.map(train_weights, range(4))))
            == [call_without_warning(train_weights, 0)] * 4
        )


@pytest.mark.parametrize(
    "shape", [(400_000, 1, 1), (50_000, 40, 1), (20_000, 3, 60), (1500, 20, 300)]
)
def test_peak_memory_is_proportional_to_input_size(shape):
    p, t, _, _ = generate_problem(np.random.default_rng(8), "reals", *shape)
    peak_byte_count = measure_peak_bytes(
        lambda: call_without_warning(nnd.perceptron, p, t, max_iter=3000)
    )
    assert peak_byte_count < 2.5 * (p.nbytes + t.nbytes)


@pytest.mark.parametrize("R", [2, 20, 30, 120])
@pytest.mark.parametrize("flip_probability", [0, 0.2])
def test_each_neuron_of_a_layer_matches_single_neuron_training(R, flip_probability):
    """Cover each optimized path, with opposite targets to expose any swapped neuron index."""
    rng = np.random.default_rng(R)
    p = rng.normal(size=(2000, R))
    is_positive = (p[:, :2] > 0) ^ (rng.random((2000, 2)) < flip_probability)
    t = np.column_stack([is_positive[:, 0], ~is_positive[:, 0], is_positive[:, 1]])
    layer = call_without_warning(nnd.perceptron, p, t, max_passes=5)
    for i in range(3):
        single_neuron = call_without_warning(nnd.perceptron, p, t[:, i], max_passes=5)
        assert (layer.W[i].tolist(), layer.b[i]) == (
            single_neuron.W[0].tolist(),
            single_neuron.b[0],
        )
