"""Run mypy on the manual's examples and the public annotations: `python -m tests.check_types`."""

import sys
import tempfile
from pathlib import Path

from mypy import api

from .manual import PAGES, convert_to_script, read_python_blocks

MYPY_OPTIONS = [
    "--config-file=",
    "--check-untyped-defs",
    "--ignore-missing-imports",
    "--follow-imports=silent",
]
# Each `type: ignore` marks an expected error: mypy fails if that line does not produce it.
PUBLIC_ANNOTATIONS_PROGRAM = """\
# mypy: warn-unused-ignores
from fractions import Fraction
from typing import assert_type

import nnd

p, t = [[0, 0], [1, 1]], [0, 1]

nnd.perceptron(p, t, transfer="hardlims")
nnd.perceptron(p, t, transfer="hardlimz")  # type: ignore[arg-type]
nnd.Network([1, 1], -1, transfer="hardlims")
nnd.Network([1, 1], -1, transfer="hardlimz")  # type: ignore[arg-type]

nnd.perceptron(p, t, b_0=Fraction(1, 2))
ans = nnd.perceptron(p, t, learning_rate=Fraction(1, 10))

step: nnd.Step = ans.steps[0]
table: nnd.Table = ans.table()
assert_type(ans.steps[0], nnd.Step)
assert_type(ans.table(), nnd.Table)
step = ans.table()  # type: ignore[assignment]
table = ans.steps[0]  # type: ignore[assignment]
"""

with tempfile.TemporaryDirectory() as source_directory:
    for page_path in PAGES:
        module_path = Path(source_directory, page_path.stem.replace("-", "_") + ".py")
        code = "".join(map(convert_to_script, read_python_blocks(page_path)))
        module_path.write_text(code, "utf-8")
    Path(source_directory, "public_annotations.py").write_text(PUBLIC_ANNOTATIONS_PROGRAM, "utf-8")
    stdout, stderr, exit_status = api.run([*MYPY_OPTIONS, source_directory])
print(stdout, stderr, sep="", end="")
sys.exit(exit_status)
