"""Run the programs that convert a table's exports, and read the HTML that they produce."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path

import pytest

from ..handouts import compile_latex, read_pdf_pages

SERVER_START_TIMEOUT_SECONDS = 60


def require_programs(*programs):
    """Return a marker that skips a test unless all of `programs` are on PATH."""
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"requires {programs}")


requires_latex = require_programs("pdflatex", "pdftotext")
requires_pandoc = require_programs("pandoc")


def compile_to_pages(body, packages="amsmath", **options):
    """Compile `body` with `packages` to sheet.pdf, and return the text of each page.

    Assert that no box is overfull and no character is missing. `options` are passed to
    `compile_latex`.
    """
    compile_latex("sheet", body, packages, **options)
    log = Path("sheet.log").read_text(encoding="latin-1")
    assert "Overfull" not in log
    assert "Missing character" not in log
    return read_pdf_pages("sheet")


def run_pandoc(text, *arguments):
    """Run pandoc with `arguments` on the input `text`, and return its output.

    A formula in the output has only its displayed text, which pandoc 3 surrounds with MathML.
    """
    command = ["pandoc", "--wrap=none", *arguments]
    output = subprocess.check_output(command, input=text, encoding="utf-8")
    return re.sub(r"<annotation.*?</annotation>|</?(math|semantics|mo|mi)\b.*?>", "", output)


def render_r_markdown(markdown, output_format):
    """Render `markdown` as sheet.Rmd in `output_format`, or skip if R lacks rmarkdown."""
    front_matter = f"---\ntitle: Title\noutput: {output_format}\n---\n\n"
    Path("sheet.Rmd").write_text(front_matter + markdown, encoding="utf-8")
    code = (
        'if (!requireNamespace("rmarkdown")) quit(status = 77);'
        'rmarkdown::render("sheet.Rmd", quiet = TRUE)'
    )
    process = subprocess.run(["Rscript", "-e", code], env=os.environ | {"LC_ALL": "C.UTF-8"})
    if process.returncode == 77:
        pytest.skip("requires the R package rmarkdown")
    process.check_returncode()


def write_notebook(cells):
    """Write the list of dicts `cells` to sheet.ipynb."""
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    Path("sheet.ipynb").write_text(json.dumps(notebook))


@contextmanager
def serve_jupyterlab():
    """Serve the current directory with JupyterLab on a loopback port, and yield its URL and token.

    The server uses no settings of the user, and makes no request to the internet.
    """
    token, state_directory = secrets.token_hex(), Path("jupyter").resolve()
    directory_variables = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"
    environment = os.environ | dict.fromkeys(directory_variables, str(state_directory))
    options = "--no-browser --allow-root --ip=127.0.0.1 --port=0 --LabApp.news_url=None"
    options += " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    options += " --LabApp.extension_manager=readonly"
    command = [sys.executable, "-m", "jupyterlab", *options.split()]
    with subprocess.Popen(command, env=environment | {"JUPYTER_TOKEN": token}) as server:
        try:
            deadline = time.monotonic() + SERVER_START_TIMEOUT_SECONDS
            while not list(state_directory.glob("jpserver-*-open.html")):  # written after the JSON
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.1)
            [info_path] = state_directory.glob("jpserver-*.json")
            yield json.loads(info_path.read_text())["url"], token
        finally:
            server.kill()


def read_table_cells(html):
    """Return `(rows, tags)` for the tables in `html`.

    `rows` has the text of each `td` element, by row. `tags` is the set of the elements inside them.
    """
    rows, tags = [], set()

    class CellParser(HTMLParser):
        is_in_cell = False

        def handle_starttag(self, tag, attributes):
            if self.is_in_cell:
                tags.add(tag)
            if tag == "tr":
                rows.append([])
            if tag == "td":
                self.is_in_cell = True
                rows[-1].append("")

        def handle_endtag(self, tag):
            if tag == "td":
                self.is_in_cell = False

        def handle_data(self, data):
            if self.is_in_cell:
                rows[-1][-1] += data

    CellParser().feed(html)
    return [row for row in rows if row], tags
