"""Class labels stay text in every format of the evaluation table."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import nnd

from ..cases import AND, GATE
from ..handouts import read_pdf_pages
from .converters import (
    compile_to_pages,
    read_table_cells,
    render_r_markdown,
    require_programs,
    requires_latex,
    requires_pandoc,
    run_pandoc,
    serve_jupyterlab,
    write_notebook,
)

PLAIN_LABELS = [
    *("R&D_50%", "<b>", "a|b", "two\nlines", "é", "a...", "$x$", "*a*", "_a_", "`a`", "[a](b)"),
    *(r"\input{a}", "a\\|b", "&amp;", "a--b", "~x^y~", "#1", '"a"', "?`", "<50", "[0,5]"),
    *("$10-$20", r"\(a\)", r"\begin{a}b\end{a}", "`r 1+1`", "a---b"),
]
SIGN_LABELS = ["≥50", "≤50K", "−5", "x≥−5"]  # the signs become formulas
LABELS = [*PLAIN_LABELS, *SIGN_LABELS, "..."]


def escape_newlines(labels):
    """Return the text that a table shows for each of `labels`."""
    return [label.replace("\n", r"\n") for label in labels]


def evaluate_labels(labels):
    """Return an evaluation with a row for each of `labels`, which is also its predicted label."""
    p = np.arange(len(labels))
    classes = {label: (p[1:] <= index).astype(int).tolist() for index, label in enumerate(labels)}
    ans = nnd.perceptron(p, labels, W_0=np.ones((len(p) - 1, 1)), b_0=-p[1:], classes=classes)
    return ans.evaluate(p, labels)


def evaluate_label(label):
    """Return an evaluation of one neuron on one sample, with `label` in both label columns."""
    ans = nnd.perceptron([0, 1], ["other", label], classes={"other": 0, label: 1})
    return ans.evaluate([1], [label])


def assert_label_columns(html, labels, allowed_tags=frozenset({"span"})):
    """Assert that the last two cells of each row of `html` have its element of `labels` as text."""
    rows, tags = read_table_cells(html)
    assert [row[-2:] for row in rows] == [[text] * 2 for text in escape_newlines(labels)]
    assert tags <= allowed_tags


def assert_each_label_is_printed_twice(text, labels):
    """Assert that the sample rows of the PDF's `text` end with each of `labels` twice."""
    rows = re.findall(r"(?m)^ *1 +1 +\S+ +1 +1 +0 (.*)$", text)
    expected = [2 * label.replace(" ", "").replace("−", "-") for label in escape_newlines(labels)]
    assert [row.replace(" ", "") for row in rows] == expected


def test_text_has_one_line_for_each_label():
    lines = str(evaluate_labels(LABELS)).splitlines()[1:-1]
    for line, text in zip(lines, escape_newlines(LABELS), strict=True):
        assert line.endswith(f"  {text}")


def test_html_contains_labels_as_text():
    html = evaluate_labels(LABELS)._repr_html_()
    assert_label_columns(html, LABELS, allowed_tags=set())
    assert "mathjax_ignore" in html


@requires_pandoc
@pytest.mark.parametrize(
    "dialect", ["gfm+tex_math_dollars", "markdown", "markdown+tex_math_single_backslash"]
)
def test_pandoc_renders_markdown_labels_as_text(dialect):
    labels = [*PLAIN_LABELS, *SIGN_LABELS]
    html = run_pandoc(evaluate_labels(labels).to_markdown(), "--from", dialect)
    assert_label_columns(html, labels)


@require_programs("Rscript", "pandoc")
def test_r_markdown_renders_labels_as_text():
    render_r_markdown(evaluate_labels(PLAIN_LABELS).to_markdown(), "html_fragment")
    html = Path("sheet.html").read_text(encoding="utf-8")
    assert_label_columns(re.sub(r"\s+", " ", html), PLAIN_LABELS)


@require_programs("chromium")
def test_jupyterlab_renders_labels_as_text_and_headings_as_formulas():
    sync_api = pytest.importorskip("playwright.sync_api")
    evaluation, by_epoch = evaluate_labels(PLAIN_LABELS), nnd.perceptron(GATE, AND).table
    tables = evaluation, evaluate_labels(SIGN_LABELS), by_epoch(by_epoch=True, max_rows=2)
    source = "\n\n".join(table.to_markdown() for table in tables)
    write_notebook([{"cell_type": "markdown", "metadata": {}, "source": source}])
    with serve_jupyterlab() as (url, token), sync_api.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(f"{url}lab/tree/sheet.ipynb?token={token}")
        # MathJax typesets the whole cell at once, so the headings show that it has finished.
        page.wait_for_selector("th mjx-container", state="attached", timeout=120_000)
        html_tables = [table.inner_html() for table in page.locator(".jp-Cell table").all()]
    assert_label_columns(html_tables[0], PLAIN_LABELS)
    assert [html.count("<mjx-container") for html in html_tables] == [0, 10, 2]


@requires_latex
def test_pdflatex_typesets_labels_as_text():
    latex = "".join(evaluate_label(label).to_latex() for label in LABELS)
    compile_to_pages(latex)  # with the default font encoding, some glyphs cannot be extracted
    pages = compile_to_pages(latex, "amsmath,lmodern}\\usepackage[T1]{fontenc")
    assert_each_label_is_printed_twice("".join(pages), LABELS)


@require_programs("xelatex", "pdftotext")
def test_xelatex_typesets_mathematical_signs():
    latex = "".join(evaluate_label(label).to_latex() for label in SIGN_LABELS)
    pages = compile_to_pages(latex, engine="xelatex")
    assert_each_label_is_printed_twice("".join(pages), SIGN_LABELS)


@requires_latex
@requires_pandoc
def test_pandoc_converts_markdown_labels_to_pdf():
    labels = [*SIGN_LABELS, "<50", "[0,5]", "$10-$20"]
    markdown = "\n\n".join(evaluate_label(label).to_markdown() for label in labels)
    run_pandoc(markdown, "-o", "sheet.pdf")
    assert_each_label_is_printed_twice("".join(read_pdf_pages("sheet")), labels)


@requires_pandoc
def test_pandoc_converts_latex_labels_to_text():
    latex = "".join(evaluate_label(label).to_latex() for label in LABELS)
    rows, _ = read_table_cells(run_pandoc(latex, "--from", "latex-smart"))
    label_cells = ["".join(row[-2:]) for row in rows if row[0] == "1"]
    assert label_cells == [2 * text for text in escape_newlines(LABELS)]
