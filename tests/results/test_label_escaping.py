"""Class labels stay text in every format of the evaluation table."""

import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

import nnd

from .test_latex import compile_to_pages, requires_latex, requires_pandoc

LABELS = [
    *("R&D_50%", "<b>", "a|b", "two\nlines", "é", "...", "$x$", "*a*", "_a_", "`a`", "[a](b)"),
    *(r"\input{a}", "a\\|b", "&amp;", "a--b", "~x^y~", "#1", '"a"', "?`"),
]
EXPECTED_TEXTS = [label.replace("\n", r"\n") for label in LABELS]


@pytest.fixture(scope="module")
def table():
    """Return an evaluation with a row for each of `LABELS`, which is also its predicted label."""
    p = np.arange(len(LABELS))
    classes = {label: (p[1:] <= index).astype(int).tolist() for index, label in enumerate(LABELS)}
    ans = nnd.perceptron(p, LABELS, W_0=np.ones((len(p) - 1, 1)), b_0=-p[1:], classes=classes)
    return ans.evaluate(p, LABELS)


def read_label_columns(html):
    """Return the text of the last two cells of each row in `html`, and assert they have no tags."""
    rows = []

    class CellParser(HTMLParser):
        is_in_cell = False

        def handle_starttag(self, tag, attributes):
            assert not self.is_in_cell
            if tag == "tr":
                rows.append([])
            if tag == "td":
                self.is_in_cell = True
                rows[-1].append("")

        def handle_endtag(self, tag):
            self.is_in_cell = False

        def handle_data(self, data):
            if self.is_in_cell:
                rows[-1][-1] += data

    CellParser().feed(html)
    return [row[-2:] for row in rows if row]


def test_text_has_one_line_for_each_label(table):
    assert [line.split()[-1] for line in str(table).splitlines()[1:-1]] == EXPECTED_TEXTS


def test_html_contains_labels_as_text(table):
    assert read_label_columns(table._repr_html_()) == [[text] * 2 for text in EXPECTED_TEXTS]
    assert "mathjax_ignore" in table._repr_html_()


@requires_pandoc
@pytest.mark.parametrize("dialect", ["gfm", "markdown-smart"])
def test_markdown_renders_labels_as_text(table, dialect):
    command = ["pandoc", "--from", dialect, "--wrap=none"]
    html = subprocess.check_output(command, input=table.to_markdown(), encoding="utf-8")
    assert read_label_columns(html) == [[text] * 2 for text in EXPECTED_TEXTS]


@requires_latex
@pytest.mark.parametrize("label", LABELS)
def test_latex_typesets_label_as_text(label):
    ans = nnd.perceptron([0, 1], ["other", label], classes={"other": 0, label: 1})
    latex = ans.evaluate([1], [label]).to_latex()
    compile_to_pages(latex)  # with the default font encoding, some glyphs cannot be extracted
    [page] = compile_to_pages(latex, "amsmath,lmodern}\\usepackage[T1]{fontenc")
    assert page.count(label.replace("\n", r"\n")) == 2


@requires_pandoc
def test_pandoc_converts_latex_labels_to_text():
    for label in LABELS:
        ans = nnd.perceptron([0, 1], ["other", label], classes={"other": 0, label: 1})
        command = ["pandoc", "--from", "latex", "--to", "plain", "--wrap=none"]
        latex = ans.evaluate([1], [label]).to_latex()
        text = subprocess.check_output(command, input=latex, encoding="utf-8")
        assert text.count(label.replace("\n", r"\n")) == 2, label
