"""Extract the Python code from the pages of the manual, and run it."""

import doctest
import re

from .cases import ROOT, call_without_warning

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES_PAGE = ROOT / "docs" / "recipes.md"


def read_python_blocks(page_path):
    """Return the text of each Python code block in the Markdown file `page_path`."""
    return re.findall(r"(?ms)^```python\n(.*?)^```", page_path.read_text(encoding="utf-8"))


def convert_to_script(block):
    """Return the Python code `block` without any doctest prompts."""
    return doctest.script_from_examples(block) if ">>>" in block else block


def find_python_block(page_path, text):
    """Return the code of the only Python block in `page_path` that contains `text`."""
    [block] = (block for block in read_python_blocks(page_path) if text in block)
    return convert_to_script(block)


def execute_code(code, **variables):
    """Run `code` with the global `variables`, and return the dict of its global variables."""
    call_without_warning(exec, code, variables)
    return variables


def run_page_doctests(page_path):
    """Run the doctests of `page_path` in the current directory, and return the number of failures.

    The examples of the recipes call the functions that the page defines for pasting.
    """
    variables = {}
    if page_path == RECIPES_PAGE:
        variables = execute_code(find_python_block(page_path, "def train_batch"))
    options = {"module_relative": False, "globs": variables, "encoding": "utf-8"}
    return call_without_warning(doctest.testfile, str(page_path), **options).failed
