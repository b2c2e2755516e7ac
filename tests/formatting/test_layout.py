import pickle

import numpy as np
import pandas as pd
import pytest

from rmle.formatting import (
    AnovaTable,
    HTest,
    coefficient_table_text,
    display_width,
    frame_text,
    list_text,
    matrix_text,
    pad_centre,
    vector_text,
)

COLUMNS = ["Estimate", "Std. Error", "t value", "Pr(>|t|)"]


def test_width_counts_columns():
    assert [display_width(text) for text in ("ab", "日本", "e\u0301", "\u1112\u1161")] == [
        2,
        4,
        1,
        2,
    ]
    assert pad_centre("日", 5) == " 日  "


def test_aliased_rows_show_na_and_others_nan():
    values = [[2.0, np.nan, np.nan, np.nan], [np.nan] * 4]
    table = pd.DataFrame(values, ["x", "z"], COLUMNS)
    assert coefficient_table_text(table, nan_cells=[[True], [False]]).splitlines() == [
        "  Estimate Std. Error t value Pr(>|t|)",
        "x        2        NaN     NaN      NaN",
        "z       NA         NA      NA       NA",
    ]


def test_printing_leaves_the_table_alone():
    table = pd.DataFrame([[1.0, 1e-20], [2.0, 1.0]], columns=["Df", "Sum Sq"])
    assert repr(AnovaTable([], table)).splitlines()[1] == "0  1      0"
    assert table.iloc[0, 1] == 1e-20


def test_frames_show_each_pandas_type_as_r_shows_its_own():
    frame = pd.DataFrame(
        {
            "n": pd.array([100000, None], dtype="Int64"),
            "x": pd.array([0.5, None], dtype="Float64"),
            "ok": pd.array([True, None], dtype="boolean"),
            "f": pd.Categorical([10, None]),
            "s": pd.array(["a", None], dtype="string"),
            "day": pd.to_datetime(["2020-01-02", None]),
        },
        index=[1, 2],
    )
    assert frame_text(frame).splitlines() == [
        "       n   x   ok    f    s        day",
        "1 100000 0.5 TRUE   10    a 2020-01-02",
        "2     NA  NA   NA <NA> <NA>       <NA>",
    ]


def test_empty_things():
    assert vector_text([]) == "numeric(0)"
    assert vector_text({}) == "named numeric(0)"
    assert matrix_text(np.empty((0, 0))) == "<0 x 0 matrix>"
    assert matrix_text(np.empty((0, 2))) == "     [,1] [,2]"
    assert list_text([]) == "list()"
    assert frame_text(pd.DataFrame(columns=["a"])) == "[1] a\n<0 rows> (or 0-length row.names)"


def test_python_values_are_vectors():
    assert vector_text({"function": 100000, "gradient": None}).split()[2:] == ["100000", "NA"]
    assert list_text({"a": [1, 2.5], "b": "text"}) == '$a\n[1] 1.0 2.5\n\n$b\n[1] "text"\n'


def test_labels_must_match_the_values():
    with pytest.raises(ValueError, match="'names' has 1 labels for 2"):
        vector_text([1, 2], ["a"])
    with pytest.raises(ValueError, match="shape"):
        matrix_text([1, 2])


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_matrix_fits_the_page_and_loses_nothing(seed):
    values = np.random.default_rng(seed).integers(-(10**6), 10**6, (3, 40))
    lines = matrix_text(values).splitlines()
    assert max(map(len, lines)) < 80
    first_row = [int(cell) for line in lines[1::4] for cell in line.split()[1:]]
    assert first_row == values[0].tolist()


def test_anova_table_gives_copies_of_its_columns():
    result = AnovaTable(["Title"], pd.DataFrame({"Res.Df": [3.0], "F": [2.0]}))
    frame = result.to_frame()
    frame.iloc[0, 0] = 99
    assert result["Res.Df"].tolist() == result.Res_Df.tolist() == [3.0]
    assert list(result) == ["Res.Df", "F"]
    assert not hasattr(result, "Deviance")


def test_results_pickle():
    table = AnovaTable(["Title"], pd.DataFrame({"Df": [3.0]}))
    test = HTest("Test", "m", {"BP": 3.2}, {"df": 2}, 0.03)
    assert "BP = 3.2, df = 2, p-value = 0.03" in str(test)
    for result in (table, test):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
