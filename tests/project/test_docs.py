"""Doctests of the docstrings, the README and docs/, and checks of the manual's links."""

import doctest
import importlib
import pkgutil
import re

import pytest

import nnd

from ..cases import ROOT, call_without_warning

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    module.name
    for module in pkgutil.walk_packages(nnd.__path__, "nnd.")
    # These two modules require numba, and have no examples.
    if not module.name.endswith((".kernel", ".object_cache"))
]


def test_docstring_examples_pass():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.attempted for result in results) > 40
    assert not any(result.failed for result in results)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_examples_pass_and_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    assert not call_without_warning(
        doctest.testfile, str(page), module_relative=False, encoding="utf-8"
    ).failed
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
