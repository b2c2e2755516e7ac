"""The manual says what rmle does. `python scripts/manual.py PAGE` brings a page up to date."""

import difflib
import re

import nbclient
import nbformat
import pytest

import rmle
from scripts import manual

DOCS = manual.ROOT / "docs"
WITH_EXAMPLES = [page for page in manual.PAGES if manual.EXAMPLE.search(manual.read(page))]
LESSONS = [page for page in manual.PAGES if manual.has_notebook(page)]


def name(page):
    return page.name


def printed_by_cell(notebook):
    return [
        manual.visible("".join(out.text for out in cell.outputs if out.get("name") == "stdout"))
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=name)
def test_examples_print_what_the_page_shows(page):
    shown, printed = manual.read(page).splitlines(), manual.refreshed(page).splitlines()
    changes = "\n".join(difflib.unified_diff(shown, printed, "shown", "printed", lineterm=""))
    assert not changes, changes


def test_a_wrong_output_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    text = "```python\nx = 2\n```\nThen:\n```python\nprint(x + 1)\n```\n\n```text\n{}\n```\n"
    page.write_text(text.format(4))
    assert manual.refreshed(page) == text.format(3)


def test_notebooks_are_those_that_the_lessons_give():
    kept = {path.stem: manual.read(path) for path in DOCS.glob("*.ipynb")}
    assert kept
    assert kept == {page.stem: manual.notebook(page) for page in LESSONS}


@pytest.mark.parametrize("page", LESSONS, ids=name)
def test_notebook_prints_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(manual.ROOT))
    notebook = nbformat.read(page.with_suffix(".ipynb"), as_version=4)
    nbformat.validate(notebook)
    shown = printed_by_cell(notebook)
    assert printed_by_cell(nbclient.execute(notebook, cwd=tmp_path)) == shown


def test_the_reference_lists_each_public_name_once():
    listed = re.findall(r"^::: rmle\.(\w+)$", manual.read(DOCS / "reference.md"), re.MULTILINE)
    assert set(listed) == {*rmle.__all__, "df"}
    assert len(listed) == len(set(listed))


def test_each_public_name_has_a_docstring():
    assert [each for each in rmle.__all__ if not getattr(rmle, each).__doc__] == []


@pytest.mark.parametrize("contents", [manual.ROOT / "README.md", DOCS / "index.md"], ids=name)
def test_the_table_of_contents_links_to_every_page(contents):
    links = re.findall(r"\]\((?:docs/)?([\w-]+\.md)\)", manual.read(contents))
    assert {page.name for page in DOCS.glob("*.md")} - {"index.md", *links} == set()
