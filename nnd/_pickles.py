"""The pickle format, which is independent of nnd's private names and modules.

A pickle identifies a stored class by a tag, and its attributes by keys. Both are frozen, as are
the path of `create`, the order of a named tuple's fields, and the values of `StopReason`. To move
or rename a stored class or attribute, update `STORED_CLASSES`.
"""

from dataclasses import is_dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np

FORMAT_VERSION = 5


class StoredClass:
    """The current import path of a pickled class, and the current names of its renamed attributes.

    `path` has the form "module:class". `attribute_names` maps a key in the pickle to the current
    attribute name, and `keys` is the inverse mapping.
    """

    def __init__(self, path: str, **attribute_names: str) -> None:
        self.path, self.attribute_names = path, attribute_names
        self.keys = {name: key for key, name in attribute_names.items()}


# By tag. Loading imports each class from its path, so import order does not matter.
STORED_CLASSES = {
    "Activation": StoredClass("nnd._numerics.activation:Activation"),
    "BatchResult": StoredClass("nnd._variants.batch:BatchResult"),
    "Case": StoredClass("nnd._comparison.cases.case:Case"),
    "Classes": StoredClass(
        "nnd._validation.labels:LabelEncoding", codes="targets", automatic="is_automatic"
    ),
    "Comparison": StoredClass(
        "nnd._comparison.logs.result:Comparison", _both_sides="_difference_text"
    ),
    "Entries": StoredClass("nnd._tables.rendering:MatrixCell"),
    "Evaluation": StoredClass("nnd._tables.evaluation:Evaluation"),
    "History": StoredClass("nnd._history:UpdateHistory"),
    "Layout": StoredClass(
        "nnd._validation.layout:DataLayout", names="input_names", classes="label_encoding"
    ),
    "Network": StoredClass("nnd._network:Network"),
    "Options": StoredClass("nnd._rule_options:RuleOptions"),
    "PerceptronResult": StoredClass("nnd._result.result:PerceptronResult"),
    "Problem": StoredClass("nnd._problem:TrainingProblem", start="initial_weights"),
    "Run": StoredClass(
        "nnd._history:TrainingRun",
        stop="stop_reason",
        wrong_samples="misclassified_count",
        wrong_neurons="failing_neurons",
    ),
    "Separability": StoredClass("nnd._separability.verdict:Separability"),
    "Step": StoredClass("nnd._result.steps:Step"),
    "Steps": StoredClass("nnd._result.steps:Steps"),
    "Table": StoredClass("nnd._tables.table:Table"),
    "ThresholdPerceptron": StoredClass("nnd._variants.threshold:ThresholdPerceptron"),
    "Verdict": StoredClass("nnd._separability.verdict:Verdict", _evidence="_certificate_text"),
    "Weights": StoredClass("nnd._numerics.weights:Weights"),
}
_tags: dict[type, str] = {}


def register_stored_class[AnyClass: type](cls: AnyClass) -> AnyClass:
    """Set `__reduce__` and `__setstate__` of `cls` to use this pickle format, and return `cls`.

    `cls` must have an entry in `STORED_CLASSES`.
    """
    path = f"{cls.__module__}:{cls.__name__}"
    _tags[cls] = {entry.path: tag for tag, entry in STORED_CLASSES.items()}[path]
    decorated: Any = cls
    decorated.__reduce__, decorated.__setstate__ = _reduce_object, _set_state
    return cls


def resolve_tag(tag: str) -> Any:
    """Return the class that `tag` identifies."""
    return resolve_name(STORED_CLASSES[tag].path)


def create(format_version: int, tag: str | type, *items: Any) -> Any:
    """Return a new, uninitialized instance of a stored class. Pickles call this function.

    `tag` is a key of `STORED_CLASSES`, or a user-defined subclass. `items` are the field values if
    the class is a named tuple. Raise ValueError if `format_version` is greater than
    `FORMAT_VERSION`.
    """
    if format_version > FORMAT_VERSION:
        raise ValueError(
            f"Expected a pickle of format {FORMAT_VERSION} or earlier; got format "
            f"{format_version}. Upgrade nnd to load it."
        )
    cls = resolve_tag(tag) if isinstance(tag, str) else tag
    return cls.__new__(cls, *items)


def _find_tag(value: object) -> str:
    """Return the tag of the class of `value`, or of its nearest base class that has a tag."""
    return next(_tags[cls] for cls in type(value).__mro__ if cls in _tags)


def _reduce_object(self: Any) -> tuple[Any, ...]:
    """Return the tuple `(create, arguments[, state])` that `__reduce__` must return for `self`.

    `arguments` has the format version, the class tag and, for a named tuple, the field values. For
    any other class, `state` has the attributes. A user-defined subclass has no tag, so it is
    pickled by its module path.
    """
    arguments = FORMAT_VERSION, _tags.get(type(self), type(self))
    if isinstance(self, tuple):
        return create, (*arguments, *self)
    keys = STORED_CLASSES[_find_tag(self)].keys
    state = {keys.get(name, name): value for name, value in vars(self).items()}
    return create, arguments, {"format": FORMAT_VERSION, "state": state}


def _set_state(self: Any, pickled: dict[str, Any]) -> None:
    """Set the attributes of `self` from `pickled`, a stored state in any pickle format."""
    tag = _find_tag(self)
    # `_pickle_migrations` imports this module, so a top-level import would be circular.
    state = resolve_name("nnd._pickle_migrations:migrate_state")(tag, pickled)
    names = STORED_CLASSES[tag].attribute_names
    vars(self).update({names.get(key, key): value for key, value in state.items()})
    for value in vars(self).values() if is_dataclass(self) else ():
        if isinstance(value, np.ndarray):
            value.flags.writeable = False  # the dataclass is frozen, but pickle drops this flag
