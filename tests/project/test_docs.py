"""Doctests of the docstrings, the README and docs/, and checks of the manual's links."""

import doctest
import importlib
import pkgutil
import re

import pytest
from matplotlib import pyplot

import nnd

from ..gallery import GALLERY_PAGES
from ..manual import PAGES, run_page_doctests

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


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in GALLERY_PAGES],  # test_gallery.py runs the others
    ids=lambda page: page.name,
)
def test_page_examples_pass(page, monkeypatch):
    def show_figures():
        """Assert that there is a figure to show, without opening a window."""
        assert pyplot.get_fignums()

    monkeypatch.setattr(pyplot, "show", show_figures)
    assert run_page_doctests(page) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_links_resolve(page):
    text = page.read_text(encoding="utf-8")
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
