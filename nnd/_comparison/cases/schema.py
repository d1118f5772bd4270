"""The schemas of recorded cases: their required, optional and reserved fields."""

import json
import re
import reprlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

CASE_FORMAT = 1


@dataclass(frozen=True)
class CaseSchema:
    """The field names in the cases of one learning rule."""

    name: str
    problem_fields: tuple[str, ...]
    result_fields: tuple[str, ...]
    optional_fields: tuple[str, ...] = ()

    @property
    def required_fields(self) -> tuple[str, ...]:
        """Return the names of the fields that every case of this schema must have."""
        return "name", *self.problem_fields, *self.result_fields

    @property
    def known_fields(self) -> set[str]:
        """Return the names of the required, optional and metadata fields."""
        return {*self.required_fields, *self.optional_fields, "format", "r_version", "blas"}


TEXTBOOK_SCHEMA = CaseSchema(
    "R's perceptron",
    ("p", "t", "W_0", "b_0", "max_iter"),
    ("W", "b", "iterations", "converged", "verbose_sha256"),
    ("misrounded",),
)
THRESHOLD_SCHEMA = CaseSchema(
    "the threshold rule",
    ("X", "t", "threshold", "learning_rate", "n_iter", "w_start"),
    ("w", "predictions"),
)
BATCH_SCHEMA = CaseSchema(
    "the batch rule",
    ("iris_rows", "iris_columns", "alpha", "epochs", "w_start", "b_start"),
    ("w", "b", "loss", "errors"),
)
CASE_SCHEMAS = TEXTBOOK_SCHEMA, THRESHOLD_SCHEMA, BATCH_SCHEMA


def _normalize_key(key: str) -> str:
    """Return `key` in lowercase and without separators.

    For example, "learning.rate" and "learningRate" both become "learningrate".
    """
    return re.sub(r"[\W_]", "", key).lower()


# A field with one of these names would appear to affect the result, so it cannot be user-defined.
# Format 1 fixes this set: reserving a further name would invalidate cases that users have stored.
RESERVED_FIELD_KEYS = {
    _normalize_key(key)
    for keys in (
        *(schema.known_fields for schema in CASE_SCHEMAS),
        ("classes", "max_passes", "bias", "transfer", "learning_rate", "exact"),
    )
    for key in keys
}


def detect_schema(fields: dict[str, Any]) -> CaseSchema:
    """Return the schema that has the most required fields in common with `fields`."""
    return max(CASE_SCHEMAS, key=lambda schema: len(fields.keys() & set(schema.required_fields)))


def parse_case_fields(line: str) -> dict[str, Any]:
    """Return the JSON object in `line` as a dict.

    Raise ValueError unless the object is a valid case. The caller prefixes the error message with
    the file and the line number.
    """
    try:
        fields = json.loads(line, object_pairs_hook=_reject_duplicate_keys)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(
            f"expected a complete JSON case on each line; got {reprlib.repr(line)} ({error})."
        ) from None
    if not isinstance(fields, dict):
        raise ValueError(f"expected a JSON object on each line; got {reprlib.repr(line)}.")
    if fields.get("format", CASE_FORMAT) != CASE_FORMAT:
        raise ValueError(f"format must be {CASE_FORMAT}; got {fields['format']!r}. Upgrade nnd.")

    schema = detect_schema(fields)
    for key in schema.required_fields:
        if key not in fields:
            raise ValueError(
                f"a case of {schema.name} requires the field {key!r}; got the fields "
                f"{list(fields)!r:.200}."
            )
    for key in fields:
        if key not in schema.known_fields and _normalize_key(key) in RESERVED_FIELD_KEYS:
            raise ValueError(
                f"expected only fields that nnd can check in a case of {schema.name}; got the "
                f"reserved field {key!r}. Remove it or, if it is user-defined metadata, rename it."
            )
    return fields


def _reject_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return the key-value `pairs` as a dict. Raise ValueError if a key is repeated."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the field {key!r} must occur once; got {count} occurrences.")
    return dict(pairs)
