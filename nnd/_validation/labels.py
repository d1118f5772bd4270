"""The encoding of class labels as targets, and its validation."""

import re
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from difflib import get_close_matches
from itertools import combinations
from numbers import Number
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from .._numerics.activation import NEGATIVE_OUTPUTS, infer_transfer
from .._pickles import register_stored_class
from .._utils.arrays import FloatArray, IntArray
from .._utils.warnings import issue_warning
from .argument import Argument
from .array_conversion import convert_to_real_array, copy_finite_array, is_missing_value
from .factorization import factorize_labels

MAX_AUTO_CLASSES = 100  # for classes="auto"
MAX_DISCRETE_VALUES = 10  # more distinct numbers than this may be continuous values
MIN_SAMPLES_PER_CLASS = 5  # on average; with fewer, numeric labels may be continuous values
MAX_TYPO_SAMPLES = 2  # a label this rare may be a typo for one that is three times as frequent
LABEL_SIMILARITY_CUTOFF = 0.65  # just below difflib's ratio for "cta" and "cat"


@register_stored_class
@dataclass(frozen=True)
class LabelEncoding:
    """The K class labels and the target of each label.

    `is_automatic` is whether the encoding was created by `classes="auto"`.
    """

    labels: tuple[Any, ...]
    targets: FloatArray  # shape (K,) for one neuron, or (K, S)
    is_automatic: bool

    @property
    def target_matrix(self) -> FloatArray:
        """The targets with shape K×S, also for one neuron."""
        return self.targets.reshape(len(self.labels), -1)

    def to_mapping(self) -> dict[Any, Any]:
        """Return a new dict from each label to its target, an int or a list of ints."""
        return dict(zip(self.labels, self.targets.astype(int).tolist(), strict=True))

    def to_class_names(self) -> dict[tuple[float, ...], str]:
        """Return a new dict from each target vector to the text of its label."""
        targets = map(tuple, self.target_matrix.tolist())
        return dict(zip(targets, map(str, self.labels), strict=True))

    def find_label_indices(self, labels: list[Any]) -> list[int | None]:
        """Return the index in `self.labels` of each of `labels`, or None for an unknown label."""
        indices = {label: index for index, label in enumerate(self.labels)}
        indices = {_normalize_label(label): index for label, index in indices.items()} | indices
        return [indices.get(label, indices.get(_normalize_label(label))) for label in labels]

    def to_label_array(self) -> NDArray[Any]:
        """Return `self.labels` as an array, with dtype object unless a native dtype is lossless."""
        label_type, *other_types = set(map(type, self.labels))
        if not other_types and (
            label_type in (str, int, float, bool) or issubclass(label_type, np.generic)
        ):
            array = np.array(self.labels)
            if array.dtype.kind in "mM" or array.tolist() == list(self.labels):
                return array
        return np.fromiter(self.labels, object)


def encode_labels(
    t: Argument, classes: Any, negative_output: float | None
) -> tuple[IntArray, LabelEncoding]:
    """Return `(class_indices, encoding)` for the class labels in the argument `t`.

    `encoding` is the `LabelEncoding` that was applied, and `class_indices` has each sample's index
    into its labels. `classes` is "auto", a mapping from label to target, or an existing encoding.
    Each element of a target is `negative_output` or 1. If `negative_output` is None, it is inferred
    from the mapping, or is 0 for "auto". Raise ValueError if a label is missing or unknown.
    """
    if isinstance(classes, LabelEncoding):
        encoding = classes
    elif isinstance(classes, str) and classes == "auto":
        encoding = None  # it is built below, from the labels in `t`
    else:
        encoding = _validate_class_mapping(classes, negative_output)
    max_count = len(encoding.labels) if encoding else MAX_AUTO_CLASSES
    distinct_labels, label_indices = factorize_labels(t.value, max_count)
    class_indices = (
        encoding.find_label_indices(distinct_labels) if encoding else [None] * len(distinct_labels)
    )
    for index, label in enumerate(distinct_labels):
        if class_indices[index] is None and (encoding or is_missing_value(label)):
            location = t.format_location(int(np.argmax(label_indices == index)))
            hint = "Add its target to classes, or drop the sample."
            if isinstance(label, bytes):
                hint = "These labels are bytes: decode them, as with [x.decode() for x in t]."
            raise ValueError(
                f"{location} has no label: expected a class label; got {label!r}. "
                "Supply one or drop the sample."
                if not encoding or is_missing_value(label)
                else f"{location} has the label {label!r:.60}; expected a key of classes, "
                f"{reprlib.repr(list(encoding.labels))}. {hint}"
            )
    if encoding is None:
        encoding = _build_automatic_encoding(distinct_labels, label_indices, negative_output or 0.0)
        class_indices = encoding.find_label_indices(distinct_labels)
    return np.array(class_indices).take(label_indices), encoding


def _normalize_label(label: Any) -> Any:
    """Return `label` in a canonical form for use as a dict key.

    Dates and datetimes become a naive `datetime`, in UTC if they had a time zone, and a timedelta64
    becomes a `timedelta`. Equal values of different types then have equal hashes. Any other label
    is returned unchanged.
    """
    if isinstance(label, datetime) and label.tzinfo:
        label = label.astimezone(UTC).replace(tzinfo=None)
    if isinstance(label, date | np.datetime64) and not is_missing_value(label):
        return np.array(label, "datetime64[us]").item()
    return np.array(label, "timedelta64[us]").item() if isinstance(label, np.timedelta64) else label


def _validate_class_mapping(classes: Any, negative_output: float | None) -> LabelEncoding:
    """Return the encoding that the mapping `classes` defines.

    Raise ValueError unless its targets are distinct and contain only `negative_output` and 1. If
    `negative_output` is None, it is inferred from the targets.
    """
    if not isinstance(classes, Mapping) or not classes:
        raise ValueError(
            'classes must be "auto", or a mapping from each label to its target, such as '
            f'{{"a": [0, 1], "b": [1, 0]}}; got {reprlib.repr(classes)}.'
        )
    argument = Argument("classes", list(classes.values()))
    try:
        targets = copy_finite_array(argument, convert_to_real_array(argument))
    except ValueError:
        targets = None
    if targets is None or targets.shape[2:] not in ((), (1,)):
        raise ValueError(
            "classes must map each label to its target, which is a number or a list "
            f"with one number for each neuron; got {reprlib.repr(dict(classes))}."
        )
    if negative_output is None:
        negative_output = NEGATIVE_OUTPUTS[infer_transfer(targets)]
    label_by_target: dict[tuple[float, ...], Any] = {}
    for label, target in zip(classes, targets.reshape(len(targets), -1).tolist(), strict=True):
        if not set(target) <= {negative_output, 1}:
            example = f"[{negative_output:g}, 1]"
            hint = f"More than two classes need a list for each target, such as {example}."
            if set(target) <= {-1 - negative_output, 1}:
                hint = 'Use -1 and 1 with transfer="hardlims", and 0 and 1 with transfer="hardlim".'
            raise ValueError(
                f"The targets in classes must contain only {negative_output:g} and 1, but "
                f"{label!r} has {classes[label]!r}. {hint}"
            )
        if (first_label := label_by_target.setdefault(tuple(target), label)) is not label:
            raise ValueError(
                f"classes must map each label to a distinct target; got {classes[label]!r} for "
                f"both {first_label!r} and {label!r}. Change one target, or merge the two labels."
            )
    return LabelEncoding(tuple(classes), targets.reshape(targets.shape[:2]), is_automatic=False)


def _build_automatic_encoding(
    distinct_labels: list[Any], label_indices: IntArray, negative_output: float
) -> LabelEncoding:
    """Return the `LabelEncoding` that `classes="auto"` defines for `distinct_labels`.

    The labels are sorted. Two classes use one neuron, whose target is 1 for the second class. Three
    or more classes use one neuron each, whose target is 1 for its own class. All other targets are
    `negative_output`. `label_indices` has each sample's index into `distinct_labels`. Raise
    ValueError if the labels are unsuitable as classes.
    """
    Q = len(label_indices)
    if isinstance(distinct_labels[0], Number) and _has_continuous_values(distinct_labels, Q):
        raise ValueError(
            "t must contain class labels, but appears to be continuous; got "
            f"{reprlib.repr(distinct_labels)}. "
            "Pass the column of labels as t or, if these values are labels, pass classes as a "
            "mapping."
        )
    if len(distinct_labels) > MAX_AUTO_CLASSES:
        raise ValueError(
            f'classes="auto" supports up to {MAX_AUTO_CLASSES} classes in t; got more than '
            f"{MAX_AUTO_CLASSES} distinct labels: {reprlib.repr(distinct_labels)}. If t is the "
            "intended column, pass classes as a mapping."
        )
    if len(distinct_labels) == 1:
        raise ValueError(
            'classes="auto" requires at least two classes in t; got only one class, '
            f"{distinct_labels[0]!r}. "
            "Add samples of another class, or pass classes as a mapping."
        )
    try:
        labels = tuple(sorted(distinct_labels))
    except TypeError:
        raise ValueError(
            f'classes="auto" requires sortable labels in t; got {reprlib.repr(distinct_labels)}. '
            "Convert them all to strings, or pass classes as a mapping."
        ) from None
    if isinstance(labels[0], str):
        _warn_similar_labels(distinct_labels, np.bincount(label_indices))
    indicators = np.eye(len(labels)) if len(labels) > 2 else np.arange(2)
    return LabelEncoding(labels, np.where(indicators, 1.0, negative_output), is_automatic=True)


def _has_continuous_values(numbers: list[Any], Q: int) -> bool:
    """Return whether `numbers`, the distinct values of `Q` samples, appear to be continuous."""
    has_non_integer = any(isinstance(number, float) and number % 1 for number in numbers)
    if len(numbers) > MAX_DISCRETE_VALUES:
        return has_non_integer or MIN_SAMPLES_PER_CLASS * len(numbers) > Q
    return has_non_integer and 3 < len(numbers) == Q


def _warn_similar_labels(labels: list[str], counts: IntArray) -> None:
    """Warn if two of `labels` differ only in whitespace or case, or if one is probably a typo.

    `counts` has the number of samples with each label. A label is probably a typo if it is similar
    to another label that has at least three times as many samples, and has at most
    `MAX_TYPO_SAMPLES` samples itself.
    """
    normalized = ["".join(normalize("NFKC", label).casefold().split()) for label in labels]
    pair_texts = []
    for i, j in combinations(np.argsort(counts, kind="stable").tolist(), 2):
        rare_label, common_label = normalized[i], normalized[j]
        # With only two classes, neither label can be a typo for the other.
        is_rare = len(labels) > 2 and counts[i] <= min(MAX_TYPO_SAMPLES, counts[j] / 3)
        words = re.split(r"\W", labels[i].casefold())
        close_matches = is_rare and get_close_matches(
            common_label, [rare_label, *words], cutoff=LABEL_SIMILARITY_CUTOFF
        )
        if rare_label == common_label or close_matches:
            pair_texts.append(f"{labels[i]!r:.60} and {labels[j]!r:.60}")
    if pair_texts:
        issue_warning(
            "t has similar labels that are treated as separate classes: "
            f"{'; '.join(pair_texts[:5])}. "
            "Correct the typo or, if the classes are distinct, pass classes as a mapping."
        )
