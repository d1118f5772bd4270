"""`ans.steps`: the sequence protocol and the export to columns."""

import pandas as pd
import pytest

from ..cases import train_recorded_case


def test_steps_support_indexing_slicing_and_reversal():
    steps = train_recorded_case("P4.5").steps
    assert (len(steps), steps[0].k, steps[-1].k, steps[8].sample) == (9, 1, 9, 1)
    assert [step.k for step in steps[1:7:2]] == [2, 4, 6]
    assert [step.correct for step in reversed(steps)] == [8, 6, 6, 6, 6, 6, 6, 4, 4]
    assert (steps.index(steps[2]), steps[0] != steps[1]) == (2, True)
    assert list(steps[5:2]) == []
    with pytest.raises(IndexError, match="from -9 to 8; got index 9"):
        steps[9]


def test_late_step_has_weights_of_run_stopped_at_that_step():
    step, stopped_run = (
        train_recorded_case("iris-sepals").steps[68_000],
        train_recorded_case("iris-sepals", max_iter=68_001),
    )
    assert (step.W.tolist(), step.b.tolist()) == (stopped_run.W.tolist(), stopped_run.b.tolist())


def test_step_columns_convert_to_dataframe():
    dataframe = pd.DataFrame(train_recorded_case("P4.5").steps.columns())
    assert dataframe.shape == (9, 18)
    third_row = dataframe.loc[2, ["k", "n1", "t2", "e1", "W1_1", "W1_2", "W2_1", "b2", "correct"]]
    assert third_row.tolist() == [3, 1, 1, -1, -2, 0, 1, 1, 6]
    assert dataframe["sample"].tolist() == [1, 2, 3, 4, 5, 6, 7, 8, 1]
    assert dataframe["pass"].tolist() == [1] * 8 + [2]


@pytest.mark.parametrize("step_slice", [slice(None), slice(None, None, -2), slice(5, 2)])
def test_step_columns_match_step_attributes(step_slice):
    steps = train_recorded_case("P4.5").steps[step_slice]
    assert pd.DataFrame(steps.columns()).to_numpy().tolist() == [
        [
            step.k,
            (step.k + 7) // 8,
            step.sample,
            *step.n,
            *step.a,
            *step.a + step.e,
            *step.e,
            *step.W.flat,
            *step.b.flat,
            step.correct,
        ]
        for step in steps
    ]
