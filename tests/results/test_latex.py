"""The LaTeX table and the handouts, compiled to PDF and checked by text extraction."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import nnd

from ..cases import AND, GATE, call_without_warning, train_recorded_case
from ..handouts import (
    HANDOUT_PROBLEMS,
    compile_handouts,
    compile_latex,
    compile_slides,
    generate_result,
    read_pdf_pages,
)
from .converters import (
    compile_to_pages,
    require_programs,
    requires_latex,
    requires_pandoc,
    write_notebook,
)

HEADER_PATTERN = r"step +sample +pT? +n +a +t +e +new ?W +new ?b"
LEARNING_RATE_NOTE = "Each update is multiplied by the learning rate, 2."
STATUS_NOTE_PATTERN = r"Did not converge \(stopped at step \d+\)\."


def compile_frames(tables):
    """Compile a slide for each LaTeX source in `tables`, and return the text of each slide."""
    frames = [rf"\begin{{frame}}{{Title}}\scriptsize {latex}\end{{frame}}" for latex in tables]
    pages = compile_to_pages("".join(frames), document_class=BEAMER_CLASS)
    assert len(pages) == len(tables)
    return pages


def make_single_input_table(step_count):
    """Return `(latex, expected_rows)` for a run of `step_count` steps on a problem with one input.

    `latex` is the source of the training table. `expected_rows` has the nine numbers of each step:
    k, sample, p, n, a, t, e, W and b.
    """
    p, t = [1, 2, 3, 4, 5], [0, 1, 0, 1, 1]
    ans = call_without_warning(nnd.perceptron, p, t, max_iter=step_count, learning_rate=2)
    return ans.table(max_rows=None).to_latex(), [
        [
            step.k,
            step.sample,
            step.sample,
            *step.n,
            *step.a,
            *step.a + step.e,
            *step.e,
            step.W.item(),
            step.b.item(),
        ]
        for step in ans.steps
    ]


def parse_step_rows(text):
    """Return the nine integers of each line of `text` that is a step row."""
    lines = [line.split() for line in text.splitlines()]
    return [list(map(int, line)) for line in lines if len(line) == 9 and line[0].isdigit()]


def read_word_boxes(name):
    """Return a dict from each word in `name`.pdf to its first box (left, top, right, bottom)."""
    html = subprocess.check_output(["pdftotext", "-bbox", f"{name}.pdf", "-"], encoding="utf-8")
    matches = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)<', html)
    return {word: tuple(map(float, box)) for *box, word in reversed(matches)}


def test_vectors_render_as_columns_and_weights_as_one_row_per_neuron():
    table = train_recorded_case("P4.5").table(updates_only=True)
    [third_step_row] = (line for line in table.to_latex().splitlines() if line.startswith("3 & 3"))
    matrices = re.findall(r"\\begin{bmatrix} (.*?) \\end", third_step_row)
    p, n, a, t, e = r"2 \\ -1", r"1 \\ -2", r"1 \\ 0", r"0 \\ 1", r"-1 \\ 1"
    assert matrices == [p, n, a, t, e, r"-2 & 0 \\ 1 & -1", r"-1 \\ 1"]
    assert table._repr_latex_() == table.to_latex()


@pytest.mark.parametrize(
    ("p", "expected_latex"),
    [(1e-5, r"$1 \times 10^{-5}$"), (-5 / 3, r"$-\frac{5}{3}$"), (0.2, "$-0.2$")],
)
def test_numbers_render_in_scientific_fraction_or_decimal_notation(p, expected_latex):
    assert expected_latex in nnd.perceptron([p], [0]).table().to_latex()


def test_short_table_is_one_tabular_with_one_line_per_step_and_no_macros():
    latex = train_recorded_case("P4.5").table().to_latex()
    assert latex.count(r"\begin{tabular}") == 1
    assert re.findall(r"(?m)^(start|\d) &.*\\\\$", latex) == ["start", *"123456789"]
    assert not re.search(r"[#%]|\\def|command|size\b|\\small\b", latex)


def test_notes_follow_the_last_step_of_the_last_tabular():
    *earlier_tabulars, last_tabular = make_single_input_table(70)[0].split(r"\begin{tabular}")[1:]
    assert [LEARNING_RATE_NOTE in tabular for tabular in earlier_tabulars] == [False] * 3
    assert (
        last_tabular.index("\n70 &")
        < last_tabular.index(LEARNING_RATE_NOTE)
        < last_tabular.index(r"\end{tabular}")
    )


ARTICLE_CLASS, BEAMER_CLASS = "[a4paper]{article}", "{beamer}"
LATEX_CONTEXTS = {
    "frame": (BEAMER_CLASS, r"\begin{frame}{Title} TABLE Next\end{frame}"),
    "proof": (ARTICLE_CLASS, r"\begin{proof}[Label] TABLE Next\end{proof}"),
    "theorem": (ARTICLE_CLASS, r"\newtheorem{task}{Label}\begin{task} TABLE Next\end{task}"),
    "item": (ARTICLE_CLASS, r"\begin{description}\item[Label] TABLE Next\end{description}"),
    "resizebox": (ARTICLE_CLASS, r"\noindent\resizebox{\linewidth}{!}{TABLE}\par Next"),
    "float": (ARTICLE_CLASS, r"\begin{table}\centering TABLE \caption{Next}\end{table}"),
    "minipage": (ARTICLE_CLASS, r"\noindent\begin{minipage}{150pt}TABLE Next\end{minipage}"),
    "two columns": ("[twocolumn]{article}", "TABLE Next"),
    "multicols": (
        ARTICLE_CLASS,
        r"\begin{multicols}{2} TABLE Next\par\columnbreak~\end{multicols}",
    ),
}


@requires_latex
@pytest.mark.parametrize("context_name", LATEX_CONTEXTS)
def test_table_rows_are_aligned_and_separate_from_text_in_each_latex_context(context_name):
    (document_class, template), (table, expected_rows) = (
        LATEX_CONTEXTS[context_name],
        make_single_input_table(7),
    )
    [page] = compile_to_pages(
        template.replace("TABLE", table),
        "amsmath,amsthm,graphicx,multicol",
        document_class=document_class,
    )
    assert parse_step_rows(page) == expected_rows
    assert re.search(rf"(?m)^ *{HEADER_PATTERN}$", page)
    word_boxes = read_word_boxes("sheet")
    assert word_boxes["step"][2] == pytest.approx(word_boxes["start"][2], abs=1)
    assert (
        word_boxes["start"][3]
        < word_boxes["Each"][1]
        < word_boxes["Each"][3]
        < word_boxes["Next"][1]
    )
    if "Label" in template:
        [label_box] = (box for word, box in word_boxes.items() if "Label" in word)
        assert label_box[3] <= word_boxes["step"][1]


@requires_latex
def test_table_inherits_surrounding_font_size():
    table, expected_rows = make_single_input_table(7)
    for font_size in r"\normalsize", r"\tiny":
        [page] = compile_to_pages(
            rf"\begin{{frame}}{{Title}}{font_size} {table} Next\end{{frame}}",
            document_class=BEAMER_CLASS,
        )
        assert parse_step_rows(page) == expected_rows
        table_box, text_box = (read_word_boxes("sheet")[word] for word in ("start", "Next"))
        assert table_box[3] - table_box[1] == pytest.approx(text_box[3] - text_box[1], abs=0.01)


@requires_latex
def test_documented_beamer_recipe_fits_one_slide():
    p, t = nnd.examples.iris().measurements[50:], np.arange(100) % 2
    results = [call_without_warning(nnd.perceptron, p[:, :R], t, max_iter=77) for R in (2, 3, 4)]
    for page in compile_frames([ans.table(max_rows=6).to_latex() for ans in results]):
        assert len(re.findall(HEADER_PATTERN, page)) == 1
        assert "71 of 77 rows are left out" in page


@requires_latex
@pytest.mark.parametrize("class_options", ["12pt,landscape", "a5paper"])
def test_tabular_taller_than_page_is_scaled_to_fit(class_options):
    table, expected_rows = make_single_input_table(44)
    pages = compile_to_pages(
        table, "amsmath,graphicx", document_class=f"[{class_options}]{{article}}"
    )
    assert parse_step_rows("".join(pages)) == expected_rows
    assert all(map(parse_step_rows, pages))


@requires_latex
@pytest.mark.parametrize("document_class", [ARTICLE_CLASS, "[12pt]{article}"])
@pytest.mark.parametrize("template", ["{}", r"\begin{{enumerate}}\item Solve. {}\end{{enumerate}}"])
def test_header_precedes_step_rows_on_every_page(template, document_class):
    table, expected_rows = make_single_input_table(150)
    pages = compile_to_pages(
        rf"\section{{Half}}\vspace*{{3cm}} Text. {template.format(table)}",
        document_class=document_class,
    )
    assert len(pages) > 3
    assert parse_step_rows("".join(pages)) == expected_rows
    assert all(parse_step_rows(re.split(HEADER_PATTERN, page)[0]) == [] for page in pages)


@requires_latex
@pytest.mark.parametrize("step_count", [50, 100, 170])
def test_multicols_pages_have_no_orphan_step_row(step_count):
    table, _ = make_single_input_table(step_count)
    body = rf"\begin{{multicols}}{{2}}{table}\end{{multicols}}"
    compile_latex("sheet", body, "amsmath,graphicx,multicol")
    row_counts = [len(re.findall(r"(?:-?\d+ +){8}-?\d+", page)) for page in read_pdf_pages("sheet")]
    assert sum(row_counts) == step_count
    assert min(row_counts) > 15


@requires_latex
@pytest.mark.parametrize(("R", "S", "scale"), [(4, 3, 1), (8, 1, 1), (8, 3, 1e-6), (12, 12, 1)])
def test_wide_table_fits_margins_and_contains_every_weight(R, S, scale):
    p = np.random.default_rng(0).normal(size=(20, R)) * scale
    ans = call_without_warning(
        nnd.perceptron, p, np.arange(20 * S).reshape(20, S) % 7 < 3, max_iter=5
    )
    text = "".join(compile_to_pages(ans.table().to_latex(), "amsmath,graphicx"))
    for weight in ans.W[:10, :10].flat:
        assert f"{abs(weight):.7g}".partition("e")[0] in text


@requires_latex
@pytest.mark.parametrize("denominator", [1, 3])
def test_matrices_in_adjacent_rows_have_vertical_spacing(denominator):
    p = np.array([[1, 2, -1], [2, 1, -2], [-1, -2, 1], [1, 1, 1]]) / denominator
    ans = call_without_warning(nnd.perceptron, p, [[0, 1], [1, 0], [0, 0], [1, 1]], max_iter=4)
    compile_to_pages(r"\pagestyle{empty}" + ans.table().to_latex(), "amsmath,graphicx")
    subprocess.run(
        ["pdftoppm", "-gray", "-r", "200", "-singlefile", "sheet.pdf", "page"], check=True
    )
    with Image.open("page.pgm") as image:
        has_content = (np.asarray(image) < 255).any(axis=1)
    band_heights = np.diff(
        np.flatnonzero(np.diff(has_content))
    )  # alternating content and blank heights
    assert (band_heights[0::2] > 40).sum() == 5  # the initial weights and four steps
    assert band_heights[1::2][-5:].min() >= 5  # pixels


@requires_latex
@requires_pandoc
@pytest.mark.parametrize("output_format", ["latex", "beamer"])
def test_table_embedded_in_markdown_converts_to_pdf(output_format):
    table, expected_rows = make_single_input_table(60 if output_format == "latex" else 7)
    Path("sheet.md").write_text(f"# Title\n\nBefore.\n\n{table}\nAfter.\n")
    subprocess.run(["pandoc", "sheet.md", "-t", output_format, "-o", "sheet.pdf"], check=True)
    text = "".join(read_pdf_pages("sheet"))
    assert parse_step_rows(text) == expected_rows
    words = set(
        re.findall(
            r"[^\s\d-]+",
            re.sub(f"{HEADER_PATTERN}|{STATUS_NOTE_PATTERN}", "", text).replace(
                LEARNING_RATE_NOTE, ""
            ),
        )
    )
    assert words == {"Title", "Before.", "start", "After."}


@requires_latex
@requires_pandoc
def test_wide_table_converts_with_documented_pandoc_command():
    p, species, _ = nnd.examples.iris()
    ans = nnd.perceptron(p[:100:10], species[:100:10], classes="auto")
    Path("sheet.md").write_text(ans.table().to_latex())
    subprocess.run(["pandoc", "sheet.md", "-V", "graphics", "-o", "sheet.pdf"], check=True)
    assert re.search(HEADER_PATTERN, read_pdf_pages("sheet")[0])


@requires_pandoc
@pytest.mark.parametrize("suffix", ["docx", "html"])
def test_pandoc_converts_latex_to_native_tables_without_extra_text(suffix):
    ans = nnd.perceptron(np.divide(GATE, 3), AND, learning_rate=2)
    Path("sheet.tex").write_text(ans.table(max_rows=None).to_latex())
    subprocess.run(
        ["pandoc", "sheet.tex", "--quiet", "--mathml", "-o", f"sheet.{suffix}"], check=True
    )
    html = subprocess.check_output(["pandoc", f"sheet.{suffix}", "--mathjax"], encoding="utf-8")
    rows = [re.findall(r"(?s)<td.*?>(.*?)</td>", row) for row in html.split("<tr")]
    step_rows = [row for row in rows if row and row[0].isdigit()]
    assert [(int(row[0]), len(row)) for row in step_rows] == [(step.k, 9) for step in ans.steps]
    assert r"\frac{1}{3}" in step_rows[1][2]
    assert LEARNING_RATE_NOTE in " ".join(html.split())
    assert html.count("<table") > 1
    assert re.sub(r"(?s)<table.*?</table>|<.*?>|\s", "", html) == ""


@require_programs("xelatex", "pandoc", "pdftotext")
def test_notebook_with_table_exports_to_pdf():
    table, expected_rows = make_single_input_table(60)
    output = {"output_type": "display_data", "metadata": {}, "data": {"text/latex": table}}
    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "source": "ans.table()"}
    write_notebook([cell | {"outputs": [output]}])
    arguments = "--to", "pdf", "--PDFExporter.latex_count=1", "sheet.ipynb"  # it has no references
    subprocess.run([sys.executable, "-m", "nbconvert", *arguments], check=True)
    assert parse_step_rows("".join(read_pdf_pages("sheet"))) == expected_rows


@requires_latex
@pytest.mark.parametrize("name", ["slides-4-3", "slides-madrid-16-9"])  # narrowest, lowest
def test_each_slide_has_table_header_and_no_overfull_box(name):
    assert "Overfull" not in compile_slides(name)
    header_counts = [len(re.findall(r"sample +p", page)) for page in read_pdf_pages(name)]
    assert header_counts == [1] * 20


@requires_latex
def test_solution_sheet_has_tables_and_plots_that_question_sheet_omits():
    assert not any("Overfull" in log for log in compile_handouts())
    questions, solutions = ("".join(read_pdf_pages(name)) for name in ("questions", "solutions"))
    solutions = re.split("|".join(HANDOUT_PROBLEMS), solutions.partition("R = 1")[0])[1:]
    assert re.findall(r"Problem (\d)", questions) == list("123456")
    assert "neuron 1" not in questions
    for page, problem in zip(solutions, HANDOUT_PROBLEMS.values(), strict=True):
        assert re.search(HEADER_PATTERN, page)
        assert page.count("check") == len(problem["p"])
        assert "neuron 1" in page
        assert not re.search(r"\d{5}|×", page)  # no floating-point rounding artifacts
    assert ["decided a tie" in page for page in solutions] == [
        title == "Thirds" for title in HANDOUT_PROBLEMS
    ]


@requires_latex
def test_evaluation_compiles_with_its_header_rows_and_count():
    table = nnd.Network([0.1, 0.7], -0.8).evaluate([[1, 1], [0, 1]], [1, 1])
    [page] = compile_to_pages(table.to_latex())
    assert re.search(r"sample +pT +n +a +t +e\n", page)
    assert re.search(r"2 +\[0, 1\] +-0.1 +0 +1 +1\n", page)
    assert "1 of 2 samples is classified correctly." in page


@requires_latex
@pytest.mark.parametrize(
    ("options", "packages"),
    [({"by_epoch": True}, "amsmath,graphicx"), ({"final_check": True}, "amsmath")],
)
def test_five_epochs_of_and_fit_one_tabular_on_one_page(options, packages):
    ans = nnd.perceptron(GATE, AND, W_0=[0.3, -0.1], b_0=-0.2, bias="fixed", learning_rate=0.1)
    latex = ans.table(**options).to_latex()
    assert (latex.count(r"\begin{tabular}"), latex.count(r"$\mathbf{p}^T$")) == (1, 1)
    [page] = compile_to_pages(latex, packages, document_class="{article}")
    row_count = len(re.findall(r"(?m)^ *\w+ +\d +\[\d, \d\] ", page))
    assert row_count == (20 if "by_epoch" in options else 19)


@requires_latex
def test_adjacent_columns_are_at_least_one_em_apart():
    compile_to_pages(generate_result(2, 1, 1).table(by_epoch=True).to_latex(), "amsmath,graphicx")
    word_boxes = read_word_boxes("sheet")
    assert word_boxes["sample"][0] - word_boxes["epoch"][2] >= 9.9  # points, in type of 10 pt


@pytest.mark.parametrize(
    ("R", "S", "is_row"),
    [(1, 1, False), (2, 1, True), (2, 2, False), (3, 2, True), (2, 3, False), (13, 12, True)],
)
def test_p_is_a_row_in_every_table_only_with_more_inputs_than_neurons(R, S, is_row):
    ans = generate_result(R, S, 1)
    for table in ans.table(final_check=True), ans.table(by_epoch=True), ans.evaluate(ans.p, ans.t):
        latex = table.to_latex()
        assert (r"$\mathbf{p}^T$" in latex) == is_row
        # The cells before p are plain text, so p is the first formula of a sample's row.
        p_cells = re.findall(r"(?m)^(?:\w+ & )?\d & \$(.*?)\$", latex)
        assert {cell.startswith("[") for cell in p_cells} == {is_row}


def list_tabular_epochs(table):
    """Return, for each tabular of the by-epoch `table`, the epoch of each of its step rows."""
    tabulars = table.to_latex().split(r"\begin{tabular}")[1:]
    return [re.findall(r"(?m)^(\d+) & \d+ &", tabular) for tabular in tabulars]


@pytest.mark.parametrize("updates_only", [False, True])
@pytest.mark.parametrize(("Q", "S"), [(3, 1), (7, 1), (23, 1), (5, 2), (8, 3)])
def test_long_table_by_epoch_is_split_only_between_epochs(Q, S, updates_only):
    t = np.tile(np.arange(Q)[:, None] % 2, S)
    ans = call_without_warning(nnd.perceptron, np.arange(Q), t, max_passes=20)
    table = ans.table(by_epoch=True, updates_only=updates_only, max_rows=None)
    tabular_epochs = list_tabular_epochs(table)
    assert sum(map(len, tabular_epochs)) == (ans.updates if updates_only else ans.iterations)
    assert sum(len(set(epochs)) for epochs in tabular_epochs) == 20
    assert len(tabular_epochs) > 1
    assert max(map(len, tabular_epochs)) * S <= 25
    for epochs, next_epochs in pairwise(tabular_epochs):  # no two tabulars would fit in one
        assert len(epochs + next_epochs) * S > 18


def test_epoch_taller_than_a_page_is_split_into_equal_parts():
    ans = call_without_warning(nnd.perceptron, np.arange(40), np.arange(40) % 2, max_passes=2)
    tabular_epochs = list_tabular_epochs(ans.table(by_epoch=True, max_rows=None))
    assert tabular_epochs == [[epoch] * 20 for epoch in "1122"]


@requires_latex
def test_slide_of_six_steps_is_one_tabular_that_ends_within_the_frame():
    tables = [
        generate_result(R, S, 3).table(max_rows=6, by_epoch=by_epoch).to_latex()
        for R, S in [(5, 1), (2, 3), (6, 4)]
        for by_epoch in (False, True)
    ]
    for latex, page in zip(tables, compile_frames(tables), strict=True):
        assert latex.count(r"\begin{tabular}") == 1
        assert "learning rate" in page  # the notes follow the final weights


@pytest.mark.parametrize(("step_count", "tabular_count"), [(9, 1), (10, 2)])
def test_tall_table_is_split_only_above_ten_rows(step_count, tabular_count):
    t = np.tile([[0], [1], [1], [0]], 3)
    ans = call_without_warning(nnd.perceptron, GATE, t, max_iter=step_count)
    assert ans.table().to_latex().count(r"\begin{tabular}") == tabular_count
