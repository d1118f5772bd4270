"""The code of the manual's recipes, run on other data than that of their examples."""

from fractions import Fraction

import numpy as np
import pandas
import pytest

import nnd

from ..cases import AND, GATE, ROOT, XOR, call_without_warning
from ..manual import RECIPES_PAGE, execute_code, find_python_block
from ..training.reference_conventions import compute_reference_outputs, for_each_convention

UPDATE_RULES_CODE = find_python_block(RECIPES_PAGE, "def train_batch")
NEGATIVE_TARGETS = {"train_batch": 0, "train_first_misclassified": -1}
MAX_UPDATES = 25


def run_recipe(text, page_path=RECIPES_PAGE, **variables):
    """Run the code block that contains `text` with `variables`, and return its global variables."""
    code = find_python_block(page_path, text)
    return execute_code(code, nnd=nnd, np=np, pandas=pandas, **variables)


def load_update_rule(name, code=UPDATE_RULES_CODE):
    """Return the function `name` that `code` defines, limited to `MAX_UPDATES` updates."""
    variables = execute_code(code)
    variables["MAX_UPDATES"] = MAX_UPDATES
    return variables[name]


def train_in_fractions(name, p, t, x, rate):
    """Return `(x, update_count, tie_count)` for the rule `name`, from the weights `x` = [W, b]."""
    z, tie_count = np.column_stack([p, [1] * len(p)]), 0
    for update_count in range(MAX_UPDATES):
        n = z @ x.T
        tie_count += (n == 0).sum()
        factors = t - (n >= 0) if name == "train_batch" else t * (t * n <= 0)
        indices = np.flatnonzero(factors.any(axis=1))
        if not len(indices):
            return x, update_count, tie_count
        for q in indices if name == "train_batch" else indices[:1]:
            x = x + rate * np.outer(factors[q].astype(object), z[q])
    return x, MAX_UPDATES, tie_count


@pytest.mark.parametrize("name", NEGATIVE_TARGETS)
@pytest.mark.parametrize(
    ("unit", "rate", "offset"),
    [
        ("1", "1", "0"),
        ("1", "0.1", "0"),
        ("0.1", "1", "0"),
        ("0.1", "0.3", "0"),
        ("1/3", "1/7", "0"),
        ("1e-11", "1", "0"),
        ("0.1", "0.1", "1000000.1"),
    ],
)
def test_update_rule_equals_a_loop_in_fractions(name, unit, rate, offset):
    train, rng = load_update_rule(name), np.random.default_rng(0)
    unit, rate, offset = map(Fraction, (unit, rate, offset))
    update_counts, total_tie_count = set(), 0
    for _ in range(14):
        Q, R, S = rng.integers([2, 1, 1], [6, 4, 4])
        p = rng.integers(-2, 3, (Q, R)).astype(object) * unit
        x = rng.integers(-1, 2, (S, R + 1)).astype(object) * rate
        x[:, :R] *= unit
        x[:, 0] += offset
        t = rng.choice([NEGATIVE_TARGETS[name], 1], (Q, S))
        expected_x, expected_count, tie_count = train_in_fractions(name, p, t, x, rate)
        arguments = [values.astype(float).tolist() for values in (p, t, x[:, :R], x[:, R])]
        W, b, update_count = call_without_warning(train, *arguments, float(rate))
        assert np.hstack([W, b]).tolist() == expected_x.astype(float).tolist()
        assert update_count == expected_count
        update_counts.add(update_count)
        total_tie_count += tie_count
    assert min(update_counts) < MAX_UPDATES == max(update_counts)
    assert total_tie_count >= 14


@pytest.mark.parametrize("name", NEGATIVE_TARGETS)
def test_update_rule_accepts_frames_flat_inputs_booleans_and_fractions(name):
    train = load_update_rule(name)
    t = np.where(AND, 1, NEGATIVE_TARGETS[name])
    expected = train(GATE, t, [0, 0], 0, 0.1)
    for p in pandas.DataFrame(GATE), np.array(GATE, bool), np.reshape(GATE, (4, 2, 1)):
        actual = train(p, pandas.Series(t), np.zeros((1, 2)), [[0]], Fraction(1, 10))
        np.testing.assert_equal(actual, expected)
    W, b, _ = train([-2, -1, 0, 1], t, 0, 0)
    assert nnd.Network(W, b).predict([-2, -1, 0, 1]).tolist() == AND


@pytest.mark.parametrize("name", NEGATIVE_TARGETS)
def test_update_rule_warns_without_a_solution_and_rejects_other_targets(name):
    train, negative_target = load_update_rule(name), NEGATIVE_TARGETS[name]
    with pytest.warns(nnd.ConvergenceWarning, match=f"after {MAX_UPDATES} updates"):
        train(GATE, np.where(XOR, 1, negative_target), [0, 0], 0)
    with pytest.raises(ValueError, match=f"t must contain only {negative_target} and 1"):
        train(GATE, np.where(AND, 1, -1 - negative_target), [0, 0], 0)


def test_documented_replacement_selects_random_samples_and_finds_solutions(monkeypatch):
    old_text, new_text = "misclassified[0]", "np.random.choice(misclassified)"
    assert f"replace `{old_text}` by `{new_text}`" in RECIPES_PAGE.read_text(encoding="utf-8")
    monkeypatch.setattr(np.random, "choice", np.random.default_rng(0).choice)
    code = UPDATE_RULES_CODE.replace(old_text, new_text)
    train = load_update_rule("train_first_misclassified", code)
    p, t = np.array([[1, 2], [3, -1], [-2, 1], [-1, -3]]), np.array([1, 1, -1, -1])
    results = [train(p, t, [0, 0], 0) for _ in range(10)]
    assert all((t * (p @ W[0] + b[0]) > 0).all() for W, b, _ in results)
    assert len({W.tobytes() for W, _, _ in results}) > 1


def generate_separable_data():
    """Return `(p, t)` for 30 samples that two neurons can classify with a wide margin."""
    p = np.random.default_rng(0).choice([-3, -2, 2, 3], (30, 3))
    return p, (p[:, :2] > 0).astype(int)


def test_shuffling_recipe_trains_on_every_sample():
    p, t = generate_separable_data()
    fit = run_recipe("rng.permutation", p=p, t=t)["fit"]
    assert sorted(fit.p.tolist()) == sorted(p.tolist())
    assert fit.score(p, t) == 1


def test_epoch_recipe_has_the_weights_at_the_end_of_each_pass():
    p = [[1, 2], [2, 1], [3, 3], [0, 1], [2, 2]]
    t = [[0, 1], [0, 1], [1, 0], [0, 1], [1, 0]]
    epochs = run_recipe("groupby", p=p, t=t)["epochs"]
    assert len(epochs) == nnd.perceptron(p, t).passes > 2
    for pass_number, row in epochs.iterrows():
        ans = call_without_warning(nnd.perceptron, p, t, max_passes=pass_number)
        assert row.filter(regex="^[Wb]").tolist() == [*ans.W.flat, *ans.b.flat]


@for_each_convention
def test_pocket_classifies_as_many_samples_as_its_step(options):
    code = find_python_block(RECIPES_PAGE, "pocket =")
    code = code[code.index("best =") :]  # the test supplies the run
    rng = np.random.default_rng(0)
    for exact in [False, True] * 5:
        p = rng.integers(-3, 4, (6, 2)) / 10
        t = compute_reference_outputs(rng.choice([-1, 1], 6), options)
        run = call_without_warning(nnd.perceptron, p, t, max_passes=3, exact=exact, **options)
        variables = execute_code(code, nnd=nnd, run=run)
        assert variables["pocket"].evaluate(p, t).correct == variables["best"].correct


def test_pocket_keeps_the_floating_point_arithmetic_of_its_run():
    code = find_python_block(RECIPES_PAGE, "pocket =")
    run = nnd.perceptron([[1, 1]], [0], W_0=[0.1, 0.7], b_0=-0.8)  # by hand, n = 0
    pocket = execute_code(code[code.index("best =") :], nnd=nnd, run=run)["pocket"]
    assert pocket.score(run.p, run.t) == 1


def make_frame_with_a_rare_input():
    """Return `(frame, labels)` for 33 samples. One column differs from 0.1 only in the last row."""
    labels = np.resize(["setosa", "versicolor", "virginica"], 33)
    sizes = np.resize([0, 5, 10], 33) + np.random.default_rng(0).uniform(size=33)
    return pandas.DataFrame({"size": sizes, "rare": [0.1] * 32 + [0.2]}), labels


def test_cross_validation_recipe_tests_every_sample_despite_a_constant_column():
    frame, labels = make_frame_with_a_rare_input()
    code = find_python_block(RECIPES_PAGE, "def standardise")
    standardise = execute_code(code[code.index("def standardise") :])["standardise"]
    assert abs(standardise(frame, frame[:30])["rare"]).max() == pytest.approx(0.1)
    scores = run_recipe("for fold", frame=frame, labels=labels, standardise=standardise)["scores"]
    assert scores == [1] * 5


def test_own_data_page_splits_and_standardises_a_frame_of_another_size():
    page_path = ROOT / "docs" / "your-own-data.md"
    frame, _ = make_frame_with_a_rare_input()
    variables = run_recipe("sample(frac", page_path, flowers=frame)
    assert (len(variables["train"]), len(variables["test"])) == (22, 11)
    code = find_python_block(page_path, ".mean()")
    variables = execute_code(
        code[code.index("mean =") :], train=frame[:30], test=frame[30:], inputs=["size", "rare"]
    )
    assert variables["p_test"]["rare"].tolist() == pytest.approx([0, 0, 0.1])
