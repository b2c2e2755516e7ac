"""Run the manual's examples and write down what they print: `python scripts/manual.py [PAGE...]`.

A `text` block right after a `python` or `sh` block holds its output. A page that links to a
notebook of its own name is the source of that notebook, which is written too.
`tests/test_docs.py` fails when a page or a notebook is out of date.
"""

import contextlib
import io
import json
import multiprocessing
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^```(?P<language>python|sh)\n(?P<code>.*?)^```\n(?:\s*^```text\n(?P<output>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


def read(path):
    return path.read_text(encoding="utf-8")


def visible(text):
    """The text less the blanks that a reader cannot see: at the ends of lines, above and below."""
    return "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")


def outputs(page):
    """What each example of a page prints, in a new process and a temporary folder."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run_page, page).result()


def _run_page(page):
    os.environ |= {"MPLBACKEND": "agg", "PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    sys.path.insert(0, str(ROOT))
    namespace, printed = {"__name__": "__main__"}, []
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for example in EXAMPLE.finditer(read(page)):
            with contextlib.redirect_stdout(io.StringIO()) as output:
                if example["language"] == "sh":
                    _run_commands(example["code"])
                else:
                    # Padding makes the line numbers of a traceback those of the page.
                    padding = "\n" * example.string.count("\n", 0, example.start("code"))
                    exec(compile(padding + example["code"], str(page), "exec"), namespace)
            printed.append(visible(output.getvalue()))
    return printed


def _run_commands(script):
    """Run the lines that call rmle. The others install or measure, which is no job for a test."""
    for line in script.replace("\\\n", "").splitlines():
        if line.startswith("rmle "):
            words = shlex.split(line, comments=True)
            _supply_files(words)
            command = [sys.executable, "-m", *words]
            print(subprocess.check_output(command, encoding="utf-8"), end="")


def _supply_files(words):
    """Make up the files that stand for the reader's own in a command."""
    row = np.arange(1, 41)
    if "policies.xlsx" in words:
        policies = {"claims": row % 3, "region": np.where(row % 2, "east", "west"), "years": row}
        pd.DataFrame(policies).to_excel("policies.xlsx", index=False)
    if "wages.csv" in words:
        people = {"wage": 9 + row % 7, "educ": 9 + row % 5, "exper": row // 2, "age": 20 + row}
        pd.DataFrame(people).assign(hours=40).to_csv("wages.csv", index=False)


def refreshed(page):
    """The page's text, with what its examples print now."""
    printed = iter(outputs(page))

    def refresh(example):
        output = next(printed)
        if example["output"] is None or visible(example["output"]) == output:
            return example[0]
        return f"{example.string[example.start() : example.start('output')]}{output}\n```\n"

    return EXAMPLE.sub(refresh, read(page))


def has_notebook(page):
    return f"({page.stem}.ipynb)" in read(page)


def notebook(page):
    """The page as a Jupyter notebook, with the outputs that it shows."""
    text, cells, position = read(page), [], 0

    def add(kind, source, **fields):
        if source.strip():
            lines = source.strip().splitlines(keepends=True)
            cell = {"cell_type": kind, "id": f"cell-{len(cells)}", "metadata": {}, "source": lines}
            cells.append(cell | fields)

    examples = (each for each in EXAMPLE.finditer(text) if each["language"] == "python")
    for count, example in enumerate(examples, 1):
        add("markdown", text[position : example.start()])
        lines = (example["output"] or "").splitlines(keepends=True)
        shown = [{"name": "stdout", "output_type": "stream", "text": lines}] if lines else []
        add("code", example["code"], execution_count=count, outputs=shown)
        position = example.end()
    add("markdown", text[position:])
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    book = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(book, indent=1, ensure_ascii=False, sort_keys=True) + "\n"


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        page.write_text(refreshed(page), encoding="utf-8")
        if has_notebook(page):
            page.with_suffix(".ipynb").write_text(notebook(page), encoding="utf-8")
