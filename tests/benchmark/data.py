"""Deterministic input data for the benchmark."""

import numpy as np

import nnd


def generate_separable_data(Q, R, margin, flip_probability=0.0):
    """Return `(p, t)`: `Q` standard normal samples of `R` inputs, labelled by a random hyperplane.

    The hyperplane contains the origin, and every sample is farther than `margin` from it. Each
    target is then inverted with probability `flip_probability`.
    """
    rng = np.random.default_rng([Q, R])
    w = rng.normal(size=R)
    w /= np.linalg.norm(w)
    p = rng.normal(size=(2 * Q, R))
    p = p[np.flatnonzero(abs(p @ w) > margin)[:Q]]
    return p, ((p @ w > 0) ^ (rng.random(Q) < flip_probability)) * 1


def generate_classes(Q, R, class_count, separation):
    """Return `(p, labels)`: `Q` samples of `R` inputs in `class_count` standard normal clusters.

    The clusters' centres are normal, with the standard deviation `separation`.
    """
    rng = np.random.default_rng(0)
    labels = rng.integers(class_count, size=Q)
    return rng.normal(size=(Q, R)) + separation * rng.normal(size=(class_count, R))[labels], labels


def generate_word_counts(Q, R, class_count):
    """Return `(p, labels)`: `Q` sparse samples of `R` inputs in 0 and 1, in `class_count` classes.

    Each class has its own word frequencies. After two passes, many samples have tied classes.
    """
    rng = np.random.default_rng(0)
    labels, frequencies = (
        rng.integers(class_count, size=Q),
        rng.exponential(0.022, (class_count, R)),
    )
    return (rng.random((Q, R)) < frequencies[labels]) * 1.0, labels


def load_iris_sepals():
    """Return `(p, t)`: the sepal sizes of setosa (target 1) and versicolor (target 0)."""
    measurements, species, _ = nnd.examples.iris()
    return measurements[:100, :2].copy(), (species[:100] == "setosa") * 1
