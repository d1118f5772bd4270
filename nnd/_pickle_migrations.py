"""Load the pickles of earlier releases.

This module refers to stored state by its frozen tags and keys, never by current attribute names.

Format 0 (release 0.1.0) stores the `__dict__` of each object. Format 1 (0.2.0) stores a version
number and built-in containers for the public classes, and equals format 0 for the other classes.
Format 2 (0.3.0) is format 3 without exact weights. Formats 3 (0.4.0) and 4 (0.5.0) have a key for
each option of the rule. An earlier format may also lack the keys in `DEFAULT_STATES`.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pkgutil import resolve_name
from typing import Any, NamedTuple

from ._numerics.activation import NEGATIVE_OUTPUTS
from ._pickles import STORED_CLASSES, create, resolve_tag
from ._tables.table import MAX_ROWS_HINT

type StoredState = dict[str, Any]

# Modules under `nnd` in which old pickles look up classes and functions. Parents precede children.
REMOVED_MODULES = (
    *("_arithmetic", "_inputs", "_reporting", "_steps", "_table"),
    *("_base", "_base.alerts", "_base.arithmetic"),
    *("_tutorials", "_tutorials.batch", "_tutorials.threshold"),
    *("_comparison.logs.outcome", "_plotting.axes", "_plotting.frames"),
    *("_result.table", "_result.typesetting", "_separability._verdict"),
    *("comparison", "comparison._cases", "comparison._compare", "comparison._fields"),
    *("comparison._files", "comparison._outcome"),
    *("plotting", "plotting._axes", "plotting._boundaries", "plotting._charts", "plotting._frames"),
    *("tutorials", "tutorials._batch", "tutorials._threshold"),
)
MODULES_WITH_RENAMED_CLASSES = "_history", "_training"
RENAMED_CLASS_PATHS = {  # of the classes without a tag
    "Numbers": "nnd._pickle_migrations:_Format1Cell",
    "Rule": "nnd._pickle_migrations:_Format1Schema",
    "ShownOnce": "nnd._plotting.figures:AutoClosingFigure",
}

# By tag: the values of the keys that an earlier format lacks.
DEFAULT_STATES: dict[str, StoredState] = {
    "Layout": {"columns": None, "classes": None, "weight_labels": None, "target_columns": None},
    "Table": {"_header": ("step", "sample", "p", "n", "a", "t", "e", "new W", "new b")},
    "Verdict": {"widest": False, "digits": 17, "shares": (), "_evidence": ""},
}
ELLIPSIS_CELL = "..."
OLD_MAX_ROWS_HINT = "; table(max_rows=None) has all"


class _Format1Cell(NamedTuple):
    """A cell in a table of 0.2.0."""

    rows: list[list[str]]
    is_column: bool
    has_tie: bool


class _Format1Schema:
    """The schema that a case of 0.2.0 stored. It is discarded."""


def register_old_modules() -> None:
    """Make the module paths in old pickles resolve to the current classes and functions."""
    for path in REMOVED_MODULES:
        module = module_from_spec(ModuleSpec(f"nnd.{path}", None, is_package=True))
        sys.modules[module.__name__] = module
    for path in REMOVED_MODULES + MODULES_WITH_RENAMED_CLASSES:
        vars(import_module(f"nnd.{path}"))["__getattr__"] = _resolve_old_name


def _resolve_old_name(name: str) -> Any:
    """Return the current class or function for `name`, a global name in an old pickle.

    The result does not depend on the module that the pickle specifies. Raise AttributeError if
    `name` is unknown.
    """
    package = sys.modules["nnd"]
    if name in package.__all__:
        return getattr(package, name)
    if name in STORED_CLASSES:
        return resolve_tag(name)
    if name in RENAMED_CLASS_PATHS:
        return resolve_name(RENAMED_CLASS_PATHS[name])
    raise AttributeError(
        f"This module of nnd has no attribute {name!r}; expected the name of a class or function "
        "that a pickle of nnd can reference.",
        name=name,
    )


def migrate_state(tag: str, pickled: StoredState) -> StoredState:
    """Return the state `pickled` converted from any pickle format to the current format.

    `tag` is the key of the object's class in `STORED_CLASSES`.
    """
    is_versioned = pickled.keys() == {"format", "state"}
    format_version = pickled["format"] if is_versioned else 0
    state = DEFAULT_STATES.get(tag, {}) | (pickled["state"] if is_versioned else pickled)
    if format_version < 2:
        state = _migrate_to_format_2(tag, state, is_versioned)
    if format_version < 5:
        _migrate_to_format_5(tag, state)
    return state


def _migrate_to_format_5(tag: str, state: StoredState) -> None:
    """Convert `state`, of the class with `tag`, in place from format 2, 3 or 4 to format 5."""
    if tag == "Table":
        state["_notes"] = [
            note.replace(OLD_MAX_ROWS_HINT, MAX_ROWS_HINT) for note in state["_notes"]
        ]
    if tag == "Run":
        state["has_cycle"] = state["stop"] == "repeat"
    if tag in ("Network", "PerceptronResult"):
        outputs = NEGATIVE_OUTPUTS[state.pop("_transfer")], state.pop("_output_at_zero", 1.0)
        state["_activation"] = create(0, "Activation", *outputs)
    if tag == "Problem":
        outputs = NEGATIVE_OUTPUTS[state.pop("transfer")], state.pop("output_at_zero", 1.0)
        adds_target = state.pop("update", "error") == "target"
        learns_bias = state.pop("bias")
        has_bias = learns_bias or bool(state["start"][1].any())
        state["options"] = create(
            0, "Options", *outputs, state.pop("alpha"), adds_target, learns_bias, has_bias
        )


def _migrate_to_format_2(tag: str, state: StoredState, is_versioned: bool) -> StoredState:
    """Return `state`, of the class with `tag`, converted from format 0 or 1 to format 2.

    `is_versioned` is whether the pickle has a version number. Nested objects are converted to the
    current format.
    """
    if tag == "Problem":
        state["start"] = _migrate_weights(state["start"])
    if tag == "Run":
        state = _migrate_run(state)
    if tag in ("Network", "PerceptronResult"):
        state["_weights"] = _migrate_weights(state.pop("_weights" if is_versioned else "_x"))
        state.pop("_problem", None)
    if is_versioned and "_layout" in state:
        encoding = state["_layout"]["classes"]
        encoding = encoding and _build_object("Classes", encoding)
        state["_layout"] = _build_object("Layout", state["_layout"] | {"classes": encoding})
    if is_versioned and "_run" in state:
        state["_run"] = _build_object("Run", state["_run"])
    if tag == "Table":
        state["_rows"] = [_migrate_row(row) for row in state["_rows"]]
    if tag == "Case":
        del state["_rule"]
    return state


def _build_object(tag: str, state: StoredState) -> Any:
    """Return an instance of the stored class with `tag`, restored from `state` in format 0."""
    value = create(0, tag)
    value.__setstate__(state)
    return value


def _migrate_weights(old: Any) -> Any:
    """Return the stored weights `old` as a `Weights`.

    `old` is either a tuple (W, b), or the single array [W, b] that release 0.1.0 stored.
    """
    W, b = old[:2] if isinstance(old, tuple) else (old[:, :-1], old[:, -1:])
    return create(0, "Weights", W, b)


def _migrate_run(old: StoredState) -> StoredState:
    """Return `old`, the state of a `TrainingRun` in format 0 or 1, in the current format.

    The keys of the nested history become top-level keys. For release 0.1.0, which stored no stop
    reason, the stop reason is inferred.
    """
    state = dict(old)
    history = state.pop("history")
    if isinstance(history, dict):
        state |= history | {"problem": _build_object("Problem", history["problem"])}
    else:
        state |= history.__reduce__()[2]["state"]
    if "x" in state:
        stop_reason = "repeat" if state.pop("repeats") else "max_iter"
        state |= {
            "weights": state.pop("x"),
            "stop": stop_reason if state["wrong_samples"] else None,
        }
    return state | {"weights": _migrate_weights(state["weights"])}


def _migrate_row(old: list[Any]) -> list[Any]:
    """Return `old`, a table row in format 0 or 1, as a list of cells in the current format.

    In release 0.1.0, each cell was a string and there was no column p. Up to release 0.2.0, the
    asterisk for a tie marked the entire cell n, and not the element of one neuron.
    """
    if len(old) == 8 and old[0] == ELLIPSIS_CELL:
        return [ELLIPSIS_CELL, *old]
    if len(old) == 8:
        k, sample, *texts = old
        named_texts = zip("nateWb", texts, strict=True)
        old = [k, sample, "", *(_parse_cell(text, name != "W") for name, text in named_texts)]
    row = [cell if isinstance(cell, str) else create(0, "Entries", *cell[:2]) for cell in old]
    if isinstance(n := old[3], _Format1Cell) and n.has_tie:
        pairs = zip(n.rows[0], old[4].rows[0], strict=True)
        marked = ["0*" if n_i == "0" and a_i != "1" else n_i for n_i, a_i in pairs]
        row[3] = create(0, "Entries", [marked], True)
    return row


def _parse_cell(text: str, is_column: bool) -> _Format1Cell:
    """Return the cell that `text`, such as "[1, 0; 0, 1]", represents in a table of 0.1.0."""
    rows = [row.split(", ") for row in text.strip("[]*").split("; ")]
    return _Format1Cell(rows, is_column, text.endswith("*"))
