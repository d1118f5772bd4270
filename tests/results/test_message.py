"""The convergence warning: its hints apply to the problem, and its length is bounded."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import nnd
from nnd._result.message import STOP_REASON_TEXTS, format_hints, format_status

from ..cases import call_without_warning, train_recorded_case

IRIS_MEASUREMENTS, SPECIES, _ = nnd.examples.iris()
STANDARDIZED_SEPALS = (
    IRIS_MEASUREMENTS[:, :2] - IRIS_MEASUREMENTS[:, :2].mean(axis=0)
) / IRIS_MEASUREMENTS[:, :2].std(axis=0)
SHUFFLE_HINT = "Shuffle the samples: they are grouped by class."


def test_sorted_samples_get_shuffle_hint_first_and_shuffling_improves_accuracy():
    def train_with_sample_order(sample_indices):
        """Return the result of training on the iris samples in the order `sample_indices`."""
        return call_without_warning(
            nnd.perceptron,
            STANDARDIZED_SEPALS[sample_indices],
            SPECIES[sample_indices],
            classes="auto",
            max_passes=50,
        )

    sorted_run, shuffled_run = (
        train_with_sample_order(np.arange(150)),
        train_with_sample_order(np.random.default_rng(0).permutation(150)),
    )
    assert sorted_run.message.endswith(
        f'. {SHUFFLE_HINT} If nnd.separability(p, t, classes="auto") is true, raise max_passes.'
    )
    assert "huffle" not in shuffled_run.message
    sorted_accuracy, shuffled_accuracy = (
        (ans.predict(STANDARDIZED_SEPALS) == SPECIES).mean() for ans in (sorted_run, shuffled_run)
    )
    assert shuffled_accuracy > sorted_accuracy + 0.1


@pytest.mark.parametrize(("transfer", "negative_output"), [("hardlim", 0), ("hardlims", -1)])
def test_shuffle_hint_applies_to_nearly_sorted_class_but_not_to_rare_class(
    transfer, negative_output
):
    t = np.where(SPECIES == "versicolor", 1, negative_output)
    t[[7, 130]] = 1
    assert (
        SHUFFLE_HINT
        in call_without_warning(
            nnd.perceptron, STANDARDIZED_SEPALS, t, transfer=transfer, max_passes=5
        ).message
    )
    rare_class_targets = np.where(
        np.arange(150) % 50 == 25, 1, negative_output
    )  # long runs even if shuffled
    assert (
        "huffle"
        not in call_without_warning(
            nnd.perceptron, STANDARDIZED_SEPALS, rare_class_targets, transfer=transfer, max_passes=5
        ).message
    )


def test_threshold_perceptron_warning_includes_shuffle_hint():
    with pytest.warns(nnd.ConvergenceWarning, match=SHUFFLE_HINT):
        nnd.ThresholdPerceptron(rng=0).train(STANDARDIZED_SEPALS, SPECIES == "virginica")


@pytest.mark.parametrize("name", ["XOR", "E4.12i"])
def test_textbook_problem_gets_no_shuffle_hint(name):
    assert "huffle" not in train_recorded_case(name).message


def test_repr_includes_status_and_omits_hints():
    assert repr(train_recorded_case("XOR")).splitlines()[1] == (
        "Stopped at step 24: the step limit was reached, and the weights repeat, so this run can "
        "never finish. 2 of 4 samples are misclassified, in neuron 1."
    )


@pytest.mark.parametrize(
    ("scale", "offset", "bias", "expected_hint"),
    [
        ([1, 500], 0, True, "Standardise the inputs: they differ widely in scale."),
        (
            [1, 500],
            0,
            False,
            "Divide each input by its standard deviation: they differ widely in scale.",
        ),
        (1, [0, -300], True, "have a large offset"),
        (1, [0, -300], False, None),
        (1000, 0, True, "scale far from 1"),
        (0.001, 0, True, "scale far from 1"),
        (1000, 0, False, None),
        ([1, 5], 3, True, None),
        ([1, 0], [0, 1e6], True, None),
    ],
)
def test_scaling_hint_depends_on_input_scale_offset_and_bias(scale, offset, bias, expected_hint):
    p = np.random.default_rng(0).normal(size=(40, 2)) * scale + offset
    message = call_without_warning(
        nnd.perceptron, p, np.arange(40) % 2, max_passes=3, bias=bias
    ).message
    assert expected_hint in message if expected_hint else ": they" not in message


def test_message_length_is_below_350_characters():
    lengths = []
    for scale, uses_labels, bias in itertools.product([1, [1, 500]], [False, True], [False, True]):
        t = SPECIES if uses_labels else SPECIES[:, None] == np.unique(SPECIES)
        options = {"classes": "auto" if uses_labels else None, "bias": bias, "max_passes": 70}
        ans = call_without_warning(nnd.perceptron, STANDARDIZED_SEPALS * scale, t, **options)
        cycle_flags = [(reason, reason == "repeat") for reason in STOP_REASON_TEXTS]
        for stop_reason, has_cycle in [*cycle_flags, ("max_passes", True)]:
            stopped_run = replace(ans._run, stop_reason=stop_reason, has_cycle=has_cycle)
            label_encoding = ans._layout.label_encoding
            status = format_status(stopped_run, label_encoding)
            lengths.append(len(f"{status} {format_hints(stopped_run, label_encoding)}"))
    assert 200 < max(lengths) < 350


@pytest.mark.parametrize(
    "input_range", [(165, 185), (150, 200), (1.65, 1.85), (36, 41), (-185, -165)]
)
def test_offset_inputs_get_scaling_hint_and_converge_once_standardized(input_range):
    unit_samples = np.random.default_rng(0).uniform(size=(40, 2))
    unit_samples = unit_samples[abs(unit_samples[:, 0] - unit_samples[:, 1]) > 0.1]
    min_value, range_width = input_range[0], input_range[1] - input_range[0]
    p, t = unit_samples * range_width + [min_value, 0], unit_samples[:, 0] > unit_samples[:, 1]
    assert (
        "Standardise the inputs"
        in call_without_warning(nnd.perceptron, p, t, max_passes=10).message
    )
    assert nnd.perceptron((p - p.mean(axis=0)) / p.std(axis=0), t, max_passes=10).converged


@pytest.mark.parametrize("limit_options", [{}, {"max_iter": 3}])
def test_single_requested_pass_gets_no_hint_to_raise_the_limit(limit_options):
    with pytest.warns(nnd.ConvergenceWarning, match="one pass that was requested"):
        ans = nnd.examples.load("E4.8").solve(**limit_options)
    assert "raise" not in ans.message
