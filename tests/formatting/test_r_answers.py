"""Each formatter against what R printed for random inputs (see r_answers.R)."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmle import formatting

SOURCE = Path(os.environ.get("RMLE_FORMAT_CASES", Path(__file__).with_name("r_answers.jsonl")))
CASES = [json.loads(line) for line in SOURCE.read_bytes().splitlines()]


def decode(value):
    if value is None:
        return None
    data = value["data"]
    if value["type"] == "frame":
        return pd.DataFrame({name: decode(x) for name, x in data.items()}, index=value["rows"])
    if value["type"] == "list":
        if isinstance(data, dict):
            return {name: decode(x) for name, x in data.items()}
        return [decode(x) for x in data]
    array = np.array(data, dtype=float if value["type"] == "double" else object)
    if "dim" in value:
        return array.reshape(value["dim"], order="F")
    return pd.Series(array, index=value["names"]) if "names" in value else array


def answer(case):
    kind, x, options = case["kind"], decode(case["x"]), case["options"] or {}
    labels = case["x"].get("rows"), case["x"].get("columns")
    if kind == "anova":
        return repr(formatting.AnovaTable(options["heading"], x))
    if kind == "htest":
        parts = {name.replace(".", "_"): value for name, value in x.items()}
        for name in parts.keys() & {"method", "data_name", "alternative", "p_value"}:
            parts[name] = parts[name][0]
        return repr(formatting.HTest(**parts))
    function = getattr(formatting, kind)
    if kind == "matrix_text":
        return function(x, *labels, **options)
    if kind == "coefficient_table_text":
        return function(pd.DataFrame(x, *labels), **options)
    if kind in ("round", "signif", "zapsmall"):
        return [
            f"{value + 0:.17g}".replace("i", "I")
            for value in function(x, **options)
            if value == value
        ]
    if kind == "format_c":
        options = {"width": None, **options}
    if kind in ("format_number", "as_character", "format_c", "quote_string", "wrap"):
        return function(x[0], **options)
    return function(x, **options)


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in CASES}))
def test_matches_r(kind):
    for case in CASES:
        if case["kind"] == kind:
            assert answer(case) == case["answer"], case
