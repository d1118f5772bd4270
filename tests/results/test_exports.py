"""nnd's own headings and notes survive each converter, under every convention."""

import re
from functools import cache
from unicodedata import normalize

import numpy as np
import pytest

import nnd

from ..cases import AND, GATE, XOR, call_without_warning
from ..handouts import read_pdf_pages
from ..training.reference_conventions import CONVENTIONS, compute_reference_outputs
from .converters import (
    compile_to_pages,
    render_r_markdown,
    require_programs,
    requires_latex,
    requires_pandoc,
    run_pandoc,
)


@cache
def build_tables():
    """Return a table by epoch for each convention, and tables with every other heading and note."""
    tables = []
    for options in CONVENTIONS:
        t = compute_reference_outputs(np.subtract(XOR, 0.5), options)
        b_0 = -0.5 * bool(options["bias"])
        arguments = {"b_0": b_0, "learning_rate": 1 / 3, "max_iter": 5}
        ans = call_without_warning(nnd.perceptron, GATE, t, **arguments, **options)
        tables.append(ans.table(by_epoch=True, max_rows=2))
    tie_run = nnd.perceptron([[5 / 3, 4 / 3], [1, -2]], [0, 1])
    label_run = call_without_warning(nnd.perceptron, GATE, list("abca"), classes="auto", max_iter=9)
    return [
        *tables,
        tie_run.table(by_epoch=True),
        tie_run.table(final_check=True),
        label_run.table(final_check=True, max_rows=2),
        label_run.evaluate(GATE, list("abca"), max_rows=2),
        nnd.Network([0.1, 0.7], -0.8, exact=False).evaluate(GATE, AND),
    ]


def join_exports(method_name):
    """Return the results of the export method `method_name` for all tables, as one document."""
    return "\n\n".join(getattr(table, method_name)() for table in build_tables())


def assert_text_has_headings_and_notes(text):
    """Assert that the converted `text` has the headings and notes of all tables, in order."""
    # PDF fonts have another code point for Δ, and a formula in Word has bold letters of its own.
    text = normalize("NFKC", text).replace("\N{INCREMENT}", "Δ")
    text = re.sub(r"\s", "", text)
    position = 0
    for table in build_tables():
        headings = [name for name in table._header if name.startswith(("Δ", "epoch", "step"))]
        for expected in *headings, *table._get_export_notes():
            expected = expected.replace(" ", "")
            assert expected in text[position:]
            position = text.index(expected, position) + len(expected)


@pytest.mark.parametrize(
    "engine",
    [
        pytest.param(name, marks=require_programs(name, "pdftotext"))
        for name in ("pdflatex", "xelatex")
    ],
)
def test_latex_compiles(engine):
    pages = compile_to_pages(join_exports("to_latex"), "amsmath,graphicx", engine=engine)
    assert_text_has_headings_and_notes("".join(pages))


@requires_pandoc
@pytest.mark.parametrize(
    ("method_name", "input_format"), [("to_latex", "latex"), ("to_markdown", "markdown")]
)
def test_pandoc_converts_to_word(method_name, input_format):
    run_pandoc(join_exports(method_name), "--from", input_format, "--quiet", "-o", "sheet.docx")
    html = run_pandoc("", "sheet.docx", "--quiet")
    assert html.count("<table") == len(build_tables())
    assert_text_has_headings_and_notes(re.sub("<.*?>", "", html))


@requires_latex
@requires_pandoc
def test_pandoc_converts_markdown_to_pdf():
    run_pandoc(join_exports("to_markdown"), "-o", "sheet.pdf")
    assert_text_has_headings_and_notes("".join(read_pdf_pages("sheet")))


@require_programs("Rscript", "pandoc", "pdflatex", "pdftotext")
def test_r_markdown_converts_markdown_to_pdf():
    render_r_markdown(join_exports("to_markdown"), "pdf_document")
    assert_text_has_headings_and_notes("".join(read_pdf_pages("sheet")))


@requires_latex
@requires_pandoc
def test_pandoc_pdf_keeps_a_step_on_one_line_and_a_sign_with_its_number():
    ans = nnd.perceptron(GATE, AND, W_0=[0.3, -0.1], b_0=-0.2, bias="fixed", learning_rate=0.1)
    p = nnd.examples.iris().measurements[35:65:5]
    wide_table = nnd.perceptron(p, [0, 0, 0, 1, 1, 1]).table(by_epoch=True)
    tables = ans.table(by_epoch=True, max_rows=6), wide_table
    run_pandoc("\n\n".join(table.to_markdown() for table in tables), "-o", "sheet.pdf")
    text = "".join(read_pdf_pages("sheet"))
    assert "1 3 [1, 0] 0.1 1 0 -1 [-0.1, 0] 0 [0.2, -0.1] -0.2\n" in re.sub(" +", " ", text)
    assert not re.search(r"-\s", text)
