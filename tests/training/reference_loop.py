"""R's function in plain Python, with no optimizations: the oracle for the property tests."""


def compute_net_input(w, b, p):
    """Return the net input `w` · `p` + `b`, summed from left to right as in R."""
    n = w[0] * p[0]
    for weight, value in zip(w[1:], p[1:], strict=True):
        n += weight * value
    return n + b


def compute_outputs(W, b, p, negative_output=0.0):
    """Return the output of each neuron of the layer `W`, `b` for the sample `p`.

    It is 1 if the net input is at least 0, and otherwise `negative_output`.
    """
    return [
        1 if compute_net_input(w, bias, p) >= 0 else negative_output
        for w, bias in zip(W, b, strict=True)
    ]


def iter_steps(p, t, W, b, max_iter, negative_output=0.0, learning_rate=1.0, bias=True):
    """Yield `(n, e, W, b)` for each step of training on the inputs `p` and the targets `t`.

    `n` and `e` are the net inputs and errors before the update. The yielded `W` and `b` are the
    weights and biases after the update, and the arguments `W` and `b` are their initial values.

    Stop when every sample is classified correctly, or after `max_iter` steps. `negative_output` is
    the output for n < 0, `learning_rate` scales each update, and `b` is updated only if `bias` is
    true.
    """
    misclassified_index = 0  # checked first, to avoid a full scan per update
    for k in range(max_iter):
        q = k % len(p)
        n = [compute_net_input(w, b_i, p[q]) for w, b_i in zip(W, b, strict=True)]
        e = [
            target - (1 if value >= 0 else negative_output)
            for target, value in zip(t[q], n, strict=True)
        ]
        if any(e):
            W = [
                [w + learning_rate * e[i] * value for w, value in zip(W[i], p[q], strict=True)]
                for i in range(len(W))
            ]
            b = [b_i + learning_rate * e[i] * bias for i, b_i in enumerate(b)]
        yield n, e, W, b
        if k == 0 or any(e):
            scan_order = (
                j % len(p) for j in range(misclassified_index, misclassified_index + len(p))
            )
            misclassified_index = next(
                (j for j in scan_order if compute_outputs(W, b, p[j], negative_output) != t[j]),
                None,
            )
            if misclassified_index is None:
                return


def count_correct_samples(p, t, W, b, negative_output=0.0):
    """Return how many samples of `p` the layer `W`, `b` maps to their targets in `t`.

    `negative_output` is the output for n < 0.
    """
    return sum(
        compute_outputs(W, b, sample, negative_output) == target
        for sample, target in zip(p, t, strict=True)
    )


def train_network(p, t, W, b, max_iter, negative_output=0.0, learning_rate=1.0, bias=True):
    """Train on inputs `p` and targets `t`, and return `(W, b, iterations, updates, converged)`.

    The returned `W` and `b` are the final weights and biases. `iterations` is the number of steps,
    `updates` is the number of steps with a nonzero error, and `converged` is whether every sample
    is classified correctly. The arguments `W`, `b`, `max_iter`, `negative_output`, `learning_rate`
    and `bias` are as for `iter_steps`.
    """
    iterations = updates = 0
    for step in iter_steps(p, t, W, b, max_iter, negative_output, learning_rate, bias):
        iterations += 1
        updates += any(step[1])
    W, b = step[2:]
    return W, b, iterations, updates, count_correct_samples(p, t, W, b, negative_output) == len(p)
