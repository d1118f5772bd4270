"""The pickles of every release load with `pickle.load` and lose no state."""

import copy
import io
import pickle
import re
import subprocess
import sys
from dataclasses import fields, is_dataclass
from functools import cache, cached_property

import numpy as np
import pytest
from matplotlib.figure import Figure

import nnd

from ..cases import GATE, ROOT, call_without_warning, train_recorded_case
from .stored_values import FACTORIES, GATE_DATAFRAME, get_pickle_directory, parse_version

FIRST_RELEASE_BY_NAME = {
    "labels": "0.2.0",
    "case": "0.2.0",
    "exact": "0.4.0",
    "weight_labels": "0.4.0",
    "conventions": "0.5.0",
    "cycle": "0.6.0",
}
RELEASES = "0.1.0", "0.2.0", "0.3.0", "0.4.0", "0.5.0", "0.6.0", "0.7.0"
STORED_PICKLES = [
    (version, name)
    for version in RELEASES
    for name in FACTORIES
    if parse_version(version) >= parse_version(FIRST_RELEASE_BY_NAME.get(name, "0.1.0"))
]


def load_pickle(version, name):
    """Return the object in the pickle `name` of release `version`."""
    with (get_pickle_directory(version) / f"{name}.pickle").open("rb") as file:
        return pickle.load(file)


def extract_public_state(value):
    """Return the publicly observable state of `value`, in a form that compares by equality.

    A pickled table keeps the wording of its release, and had no column p in 0.1.0. So its headings,
    notes, initial row and column p are excluded.
    """
    if isinstance(value, dict):
        return {key: extract_public_state(item) for key, item in value.items()}
    if type(value) is tuple:
        return list(map(extract_public_state, value))
    if isinstance(value, nnd.Separability):
        return extract_public_state(value.neurons)
    if isinstance(value, nnd.Verdict):
        outputs = value.network.predict(GATE).tolist() if value else None
        return outputs, value.conflict, round(value.margin or 0, 9), str(value)[:13]
    if isinstance(value, nnd.Case):
        return value.check(), value.name, value.fields, value.line
    if hasattr(value, "to_latex"):
        assert value.to_latex().count(r"\smallskip \\") == value._repr_html_().count("<tr><td")
        rows = [line.split("|") for line in value.to_markdown().splitlines() if line[:1] == "|"]
        cells = [[cell.strip() for cell in row[1:3] + row[4:]] for row in rows[2:]]
        return [row for row in cells if row[0] != "start"]
    if hasattr(value, "columns"):
        return repr([list(value), value.columns()])
    if callable(value):
        return value(GATE).tolist()
    attributes = [type(value), value]
    if isinstance(value, nnd.PerceptronResult):
        attributes += value.p, value.t, value.table(), value.steps.columns(), value.updates_per_pass
        attributes += value.message, value.classes
    if isinstance(value, nnd.BatchResult):
        attributes += value.loss, value.confusion_matrix
    if hasattr(value, "predict"):
        ax = Figure().add_subplot()
        ax.set_axis_off()  # measuring the ticks would take most of the time
        nnd.perceptron_plot(value, ax=ax, legend=False)
        attributes += (
            value.predict(GATE_DATAFRAME),
            ax.get_xlabel(),
            [line.get_xydata() for line in ax.lines],
        )
    return repr(attributes)


@cache
def compute_expected_state(name):
    """Return the public state of a fresh object from the factory `name`."""
    return extract_public_state(call_without_warning(FACTORIES[name]))


@pytest.mark.parametrize(("version", "name"), STORED_PICKLES)
def test_loaded_object_has_public_state_of_fresh_object_and_can_be_pickled_again(version, name):
    expected, loaded = compute_expected_state(name), load_pickle(version, name)
    assert extract_public_state(loaded) == expected
    assert extract_public_state(pickle.loads(pickle.dumps(loaded))) == expected


def collect_fields(value):
    """Return the set of `(class, field_name)` pairs of all nnd objects nested in `value`."""
    is_named_tuple = hasattr(value, "_asdict")
    if type(value).__module__.startswith("nnd."):
        state = value._asdict() if is_named_tuple else vars(value)
        names = [
            name
            for name in state
            if not isinstance(getattr(type(value), name, None), cached_property)
        ]
        return {(type(value), name) for name in names} | collect_fields(state)
    if isinstance(value, dict):
        value = list(value.values())
    return set().union(*map(collect_fields, value)) if isinstance(value, list | tuple) else set()


@pytest.mark.parametrize(("version", "name"), STORED_PICKLES)
def test_loaded_object_has_the_same_fields_as_a_fresh_one(version, name):
    loaded = collect_fields(load_pickle(version, name))
    classes = {cls for cls, _ in loaded}
    expected = {
        pair for pair in collect_fields(call_without_warning(FACTORIES[name])) if pair[0] in classes
    }
    # Steps in old pickles reference an UpdateHistory, whereas fresh ones reference a TrainingRun.
    expected |= {(cls, field.name) for cls in classes if is_dataclass(cls) for field in fields(cls)}
    if version == "0.1.0":  # an Example pickles its __dict__; max_passes has a class default
        expected.discard((nnd.examples.Example, "max_passes"))
    assert loaded == expected != set()


def read_stored_keys(data):
    """Return a set with a pair `(tag, key)` for each attribute in the pickle bytes `data`.

    `tag` identifies the class, and `key` is the stored name of the attribute. nnd's loader is not
    used.
    """
    keys = set()

    class KeyRecorder:
        def __init__(self, format_number, tag, *items):
            self.tag = tag

        def __getattr__(self, name):
            return None  # for the bound method `predict`

        def __setstate__(self, pickled):
            keys.update((self.tag, key) for key in pickled["state"] if key != "update_steps")

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            return KeyRecorder if name == "create" else super().find_class(module, name)

    Unpickler(io.BytesIO(data)).load()
    return keys


@pytest.mark.parametrize("name", sorted(FACTORIES.keys() - {"others"}))
def test_new_pickle_has_the_tags_and_keys_of_the_latest_release(name):
    expected = read_stored_keys(
        (get_pickle_directory(RELEASES[-1]) / f"{name}.pickle").read_bytes()
    )
    assert (
        read_stored_keys(pickle.dumps(call_without_warning(FACTORIES[name]))) == expected != set()
    )


@pytest.mark.parametrize("version", RELEASES)
def test_public_names_and_iris_data_load_by_their_old_module_paths(version):
    values, iris = load_pickle(version, "public_names")
    assert values.keys() >= {"perceptron", "perceptron_plot", "Network", "Example", "Iris"}
    for name, value in values.items():
        assert value is getattr(nnd if name in nnd.__all__ else nnd.examples, name)
    assert type(iris) is nnd.examples.Iris
    assert all(map(np.array_equal, iris, nnd.examples.iris(), strict=True))


@pytest.mark.parametrize("name", FACTORIES)
def test_copies_and_pickle_protocols_preserve_public_state(name):
    original = call_without_warning(FACTORIES[name])
    round_tripped = [pickle.loads(pickle.dumps(original, protocol)) for protocol in (0, 5)]
    for value in *round_tripped, copy.copy(original), copy.deepcopy(original):
        assert extract_public_state(value) == compute_expected_state(name)


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_old_pickles_load_before_nnd_is_imported(version):
    program = (
        "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).first_difference);"
        "print(pickle.load(open(sys.argv[2], 'rb'))['step'].k)"
    )
    pickle_paths = (
        get_pickle_directory(version) / f"{name}.pickle" for name in ("comparison", "parts")
    )
    stdout = subprocess.check_output([sys.executable, "-c", program, *pickle_paths], cwd=ROOT)
    assert stdout.split() == [b"1", b"1"]


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_old_tables_keep_notes_and_render_in_every_format(version):
    table = load_pickle(version, "tie")
    assert "[0, 0*]" in table._repr_html_()
    assert "Step 1, neuron 2: rounding decided a tie" in str(table)
    assert r"\begin{bmatrix} 1 & -1 \\ 1.1 & 1.7 \end{bmatrix}" in table.to_latex()


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_old_models_keep_column_names_and_resume_training(version):
    with pytest.raises(ValueError, match="same order"):
        load_pickle(version, "repeat").predict(GATE_DATAFRAME[["y", "x"]])
    model = load_pickle(version, "threshold").train(GATE, [0, 0, 0, 1])
    assert model.predict(GATE).tolist() == [0, 0, 0, 1]
    assert not load_pickle(version, "batch").w.flags.writeable


@pytest.mark.parametrize("name", sorted(FACTORIES.keys() - {"others"}))
def test_new_pickle_references_no_nnd_global_except_create(name):
    referenced_globals = set()

    class RecordingUnpickler(pickle.Unpickler):
        def find_class(self, module, name):
            referenced_globals.add(f"{module}.{name}")
            return super().find_class(module, name)

    RecordingUnpickler(io.BytesIO(pickle.dumps(call_without_warning(FACTORIES[name])))).load()
    assert {
        global_name for global_name in referenced_globals if re.match(r"nnd\b", global_name)
    } == {"nnd._pickles.create"}


class NetworkSubclass(nnd.Network):
    """A user-defined subclass of Network."""


def test_pickle_preserves_user_attributes_and_subclass():
    network = NetworkSubclass([1, 1], -2)
    network.note, network.self_reference = "week 3", network
    loaded = pickle.loads(pickle.dumps(network))
    assert (type(loaded), loaded.note, loaded.self_reference, loaded.b) == (
        NetworkSubclass,
        "week 3",
        loaded,
        -2,
    )


def test_newer_pickle_format_raises_value_error(monkeypatch):
    with monkeypatch.context() as patcher:
        patcher.setattr("nnd._pickles.FORMAT_VERSION", 99)
        data = pickle.dumps(train_recorded_case("P4.5"))
    with pytest.raises(ValueError, match=r"format 99\. Upgrade nnd"):
        pickle.loads(data)


@pytest.mark.parametrize("module", ["nnd.plotting._axes", "nnd._plotting.axes"])
def test_figure_class_of_steps_plot_loads_by_its_old_name(module):
    figure = nnd.steps_plot(train_recorded_case("P4.4"))
    assert pickle.loads(f"c{module}\nShownOnce\n.".encode()) is type(figure)
