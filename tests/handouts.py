"""A question sheet, a solution sheet and slides, built from nnd's unedited output.

`python -m tests.handouts OUTPUT_DIRECTORY` compiles them there, for visual inspection.
"""

import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import matplotlib

import nnd

from .cases import AND, GATE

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


def compile_latex(name, body, packages="amsmath", document_class="[a4paper]{article}"):
    """Compile `body` to `name`.pdf in the current directory, and return the TeX log.

    `packages` is comma-separated, and `document_class` contains the class and its options.
    """
    Path(f"{name}.tex").write_text(
        f"\\documentclass{document_class}\\usepackage{{{packages}}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
    command = ["pdflatex", "-halt-on-error", f"{name}.tex"]
    return subprocess.check_output(command, text=True, stdin=subprocess.DEVNULL)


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
    return [compile_latex(name, body, "amsmath,graphicx") for name, body in sheets.items()]


def compile_slides():
    """Compile slides.pdf, with one table per Beamer frame. Return the TeX log."""
    frames = ""
    for title, problem in HANDOUT_PROBLEMS.items():
        table = nnd.perceptron(**problem).table(updates_only=True, max_rows=6).to_latex()
        frames += f"\\begin{{frame}}{{{title}}}\\scriptsize\n{table}\\end{{frame}}\n"
    return compile_latex("slides", frames, document_class="{beamer}")


if __name__ == "__main__":
    matplotlib.use("Agg")
    os.makedirs(sys.argv[1], exist_ok=True)
    os.chdir(sys.argv[1])
    compile_handouts()
    compile_slides()
