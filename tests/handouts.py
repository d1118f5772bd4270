"""A question sheet, a solution sheet and slides, built from nnd's unedited output.

`python -m tests.handouts OUTPUT_DIRECTORY` compiles them there, for visual inspection.
"""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import matplotlib
import numpy as np

import nnd

from .cases import AND, GATE, call_without_warning

HANDOUT_PROBLEMS = {
    "Integers": {"p": [[1, 3], [2, -1], [-2, 1], [-1, -2]], "t": [1, 1, 0, 0], "W_0": [-2, 1]},
    "Tenths": {"p": [[-0.3, 0.6], [0.5, -0.6], [0.6, 0.3]], "t": [0, 1, 0]},
    "Thirds": {"p": [[5 / 3, 4 / 3], [1, -2], [-2 / 3, 1 / 3]], "t": [0, 1, 1]},
    "An AND gate": {"p": GATE, "t": AND, "learning_rate": 0.1},
    "Two neurons": {
        "p": [[2, 1], [-1, 2], [-2, -1], [1, -2]],
        "t": [[1, 1], [0, 1], [0, 0], [1, 0]],
        "W_0": [[-2, 1], [1, -1]],
    },
    "Three inputs": {
        "p": [[0.5, -1, 1], [1, 0.5, -0.5], [-1, 1, 0.5], [-0.5, -0.5, -1]],
        "t": [1, 0, 0, 1],
        "W_0": [0.5, 0.5, -1],
    },
}

# By file name: the class options and the theme of each set of slides.
SLIDE_STYLES = {
    "slides-4-3": ("", "default"),
    "slides-16-9": ("aspectratio=169", "default"),
    "slides-madrid-4-3": ("", "Madrid"),
    "slides-madrid-16-9": ("aspectratio=169", "Madrid"),
}


def generate_result(R, S, denominator):
    """Return a run of up to 12 steps of `S` neurons, on `R` multiples of 1/`denominator`."""
    rng = np.random.default_rng([R, S])
    p = rng.integers(-2 * denominator, 2 * denominator + 1, (4, R)) / denominator
    t = rng.permuted(np.tile([[0], [1], [0], [1]], S), axis=0)
    return call_without_warning(nnd.perceptron, p, t, max_iter=12, learning_rate=2)


def build_extra_tables():
    """Return a dict from title to table, with 1 to 6 inputs, 1 to 4 neurons, epochs and labels."""
    tables = {}
    for R, S, denominator in (1, 1, 1), (5, 1, 10), (6, 1, 100), (2, 3, 3), (4, 4, 1), (6, 2, 3):
        ans = generate_result(R, S, denominator)
        tables[f"R = {R}, S = {S}"] = ans.table(max_rows=6)
        tables[f"R = {R}, S = {S}, by epoch"] = ans.table(max_rows=6, by_epoch=True)
    labels = ["R&D_50%", "<b> a|b", "café"]
    ans = nnd.perceptron([[2, 0], [0, 2], [-2, -2]], labels, classes="auto")
    tables["Labels"] = ans.evaluate([[3, 1], [0, 2], [-1, 0]], labels)
    p, labels = nnd.examples.iris().measurements[35:65:5], ["<50"] * 3 + ["≥50"] * 3
    tables["Four inputs"] = nnd.perceptron(p, labels, classes="auto").evaluate(p, labels)
    return tables


def compile_latex(
    name, body, packages="amsmath", document_class="[a4paper]{article}", engine="pdflatex"
):
    """Compile `body` to `name`.pdf in the current directory, and return the TeX log.

    `packages` is comma-separated, and `document_class` contains the class and its options. `engine`
    is the name of the program.
    """
    Path(f"{name}.tex").write_text(
        f"\\documentclass{document_class}\\usepackage{{{packages}}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n",
        encoding="utf-8",
    )
    command = [engine, "-halt-on-error", f"{name}.tex"]
    return subprocess.check_output(command, encoding="latin-1", stdin=subprocess.DEVNULL)


def read_pdf_pages(name):
    """Return the text of each page of `name`.pdf, with its layout preserved."""
    text = subprocess.check_output(["pdftotext", "-layout", f"{name}.pdf", "-"], encoding="utf-8")
    return text.replace("\N{MINUS SIGN}", "-").split("\f")[:-1]


def _format_problem_statement(problem):
    """Return a LaTeX question that lists the arguments in `problem`, formatted without nnd."""

    def format_values(values):
        """Return the number or nested list `values` as decimals or fractions."""
        if isinstance(values, list):
            return f"[{', '.join(map(format_values, values))}]"
        return str(values if round(values, 1) == values else Fraction(values).limit_denominator())

    assignments = ", ".join(
        f"${name} = {format_values(values)}$" for name, values in problem.items()
    )
    assignments = assignments.replace("learning_rate", r"\alpha")
    return f"\\raggedright Apply the perceptron rule to {assignments}. Other weights start at 0.\n"


def _embed_plot(ax, name):
    """Save the figure of `ax` as `name`.pdf, and return the LaTeX that includes it."""
    ax.figure.savefig(f"{name}.pdf")
    return f"\n\\begin{{center}}\\includegraphics[scale=0.55]{{{name}}}\\end{{center}}\n"


def compile_handouts():
    """Compile questions.pdf and solutions.pdf in the current directory, and return the TeX logs."""
    sheets = {"questions": "", "solutions": ""}
    for problem_number, (title, problem) in enumerate(HANDOUT_PROBLEMS.items(), 1):
        ans, heading = nnd.perceptron(**problem), f"\\section{{{title}}}\n"
        question_ax = nnd.perceptron_plot(None, p=ans.p, t=ans.t, title=f"Problem {problem_number}")
        question = (
            heading
            + _format_problem_statement(problem)
            + _embed_plot(question_ax, f"question-{problem_number}")
        )
        sheets["questions"] += (
            f"\\noindent\\begin{{minipage}}{{\\linewidth}}{question}\\end{{minipage}}\n\n"
        )
        solution_ax = nnd.perceptron_plot(ans, title=f"Solution {problem_number}")
        sheets["solutions"] += heading + ans.table(final_check=True).to_latex()
        sheets["solutions"] += (
            _embed_plot(solution_ax, f"solution-{problem_number}") + "\\clearpage\n"
        )
    for title, table in build_extra_tables().items():
        sheets["solutions"] += f"\\section*{{{title}}}\n{table.to_latex()}"
    long_table = nnd.perceptron(GATE, AND).table(by_epoch=True, max_rows=None)
    sheets["solutions"] += f"\\section*{{Six epochs}}\n{long_table.to_latex()}"
    return [compile_latex(name, body, "amsmath,graphicx") for name, body in sheets.items()]


def compile_slides(name):
    """Compile `name`.pdf in that style of `SLIDE_STYLES`, with a table on each Beamer frame.

    Return the TeX log.
    """
    tables = {
        title: nnd.perceptron(**problem).table(updates_only=True, max_rows=6)
        for title, problem in HANDOUT_PROBLEMS.items()
    }
    frames = "".join(
        f"\\begin{{frame}}{{{title}}}\\scriptsize\n{table.to_latex()}\\end{{frame}}\n"
        for title, table in (tables | build_extra_tables()).items()
    )
    class_options, theme = SLIDE_STYLES[name]
    document_class = f"[{class_options}]{{beamer}}\\usetheme{{{theme}}}"
    return compile_latex(name, frames, document_class=document_class)


if __name__ == "__main__":
    matplotlib.use("Agg")
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])
    compile_handouts()
    for style_name in SLIDE_STYLES:
        compile_slides(style_name)
