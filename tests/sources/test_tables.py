"""Every kind of data and of column gives the fit of the plain columns."""

import datetime as dt
import importlib.util
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from rmle import coef, fitted, lm, model_matrix, predict, update

N = 24
RNG = np.random.default_rng(4)
Y = RNG.normal(size=N)
K = RNG.permutation(np.arange(N) % 6 * 25)
G = RNG.permutation(np.array(["b", "A", "c"] * (N // 3)))
FLAG = K > 50
DAYS = np.datetime64("2021-03-01") + K
GAP = np.arange(N) == 5
PLAIN = pd.DataFrame({"y": Y, "k": K.astype(float), "g": G.astype(object), "flag": FLAG})
FORMULA = "y ~ k + I(k * k * k) + g + flag"

needs_arrow = pytest.mark.skipif(not importlib.util.find_spec("pyarrow"), reason="needs pyarrow")


def same_fit(first, second):
    pd.testing.assert_series_equal(coef(first), coef(second), rtol=1e-9)


def with_gap(values):
    return [None if gap else value for gap, value in zip(GAP, values.tolist())]


@pytest.mark.parametrize(
    "dtype",
    ["int8", "uint8", "uint64", "float16", "float32", ">f8", "object", "Sparse[float]", "UInt8"],
)
def test_numbers_of_any_type_are_float64(dtype):
    data = PLAIN.assign(k=pd.Series(K).astype(dtype))
    same_fit(lm(FORMULA, data), lm(FORMULA, PLAIN))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("k", each) for each in ("Int8", "UInt16", "Float32", "object")]
    + [("flag", each) for each in ("boolean", "object")]
    + [("g", each) for each in ("string[python]", "object", "category")],
)
def test_missing_values_of_pandas(name, dtype):
    data = PLAIN.assign(**{name: pd.Series(with_gap(PLAIN[name]), dtype=dtype)})
    same_fit(lm(FORMULA, data), lm(FORMULA, PLAIN[~GAP]))


@needs_arrow
@pytest.mark.parametrize("name", ["k", "g", "flag"])
def test_arrow_columns_in_pandas(name):
    import pyarrow as pa

    column = pa.array(with_gap(PLAIN[name]))
    data = PLAIN.assign(**{name: pd.arrays.ArrowExtensionArray(column)})
    same_fit(lm(FORMULA, data), lm(FORMULA, PLAIN[~GAP]))


def test_numbers_of_mixed_python_types_are_numbers():
    makers = [int, float, Decimal, Fraction, np.float32]
    mixed = [makers[i % 5](k) if k else False for i, k in enumerate(K.tolist())]
    same_fit(lm(FORMULA, PLAIN.assign(k=pd.Series(mixed, dtype=object))), lm(FORMULA, PLAIN))


def as_kind(kind, columns):
    if kind == "dict":
        return columns
    if kind == "rows":
        return [dict(zip(columns, row)) for row in zip(*columns.values())]
    if kind == "structured":
        return pd.DataFrame(columns).to_records(index=False)
    if kind == "pyarrow":
        return pytest.importorskip("pyarrow").table(columns)
    frame = pytest.importorskip("polars").DataFrame(columns)
    return frame.lazy() if kind == "lazy" else frame


KINDS = ["dict", "rows", "structured", "pyarrow", "polars", "lazy"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("gap_in", ["k", "g", "flag"])
def test_other_kinds_of_data(kind, gap_in):
    columns = PLAIN.to_dict("list") | {gap_in: with_gap(PLAIN[gap_in])}
    model, plain = lm(FORMULA, as_kind(kind, columns)), lm(FORMULA, PLAIN[~GAP])
    same_fit(model, plain)
    same_fit(pickle.loads(pickle.dumps(model)), plain)
    expected = np.where(GAP, np.nan, predict(plain, PLAIN))
    np.testing.assert_allclose(predict(plain, as_kind(kind, columns)), expected)


def test_an_order_of_levels_is_kept_where_there_is_one():
    pl = pytest.importorskip("polars")
    order = ["c", "A", "b"]

    def names(column):
        return list(model_matrix("~ g", {"g": column}).columns[1:])

    assert names(pd.Categorical(G, order)) == ["gA", "gb"]
    assert names(pd.Categorical(G, order, ordered=True)) == ["g.L", "g.Q"]
    assert names(pl.Series(G.tolist(), dtype=pl.Enum(order))) == ["gA", "gb"]
    assert names(pl.Series(G.tolist(), dtype=pl.Categorical)) == ["gb", "gc"]
    assert names(G.astype("S")) == names(G.astype(np.dtypes.StringDType())) == ["gb", "gc"]


@needs_arrow
def test_an_arrow_dictionary_keeps_its_order():
    import pyarrow as pa

    table = pa.Table.from_pandas(PLAIN.assign(g=pd.Categorical(G, list("cAb"))))
    for data in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert list(model_matrix("~ g", data).columns[1:]) == ["gA", "gb"]


def test_intervals_are_levels_in_their_own_order():
    cells = pd.Series(pd.cut(K, [-1, 9, 100, 200])).astype("interval[int64]")
    assert list(model_matrix("~ c", {"c": cells}).columns[1:]) == ["c(9, 100]", "c(100, 200]"]


def dates_as(kind):
    stamps = pd.Series(DAYS.astype("M8[s]"))
    if kind.startswith("polars"):
        dates = pytest.importorskip("polars").Series(DAYS)
        zoned = kind == "polars zoned"
        return dates.cast(dt.datetime).dt.replace_time_zone("Asia/Tokyo") if zoned else dates
    if kind == "arrow":
        return pytest.importorskip("pyarrow").chunked_array([DAYS])
    return {
        "numpy": DAYS,
        "objects": DAYS.tolist(),
        "stamps": stamps,
        "stamp objects": stamps.astype(object),
        "zoned": stamps.dt.tz_localize("Asia/Tokyo"),
        "zoned objects": stamps.dt.tz_localize("Asia/Tokyo").astype(object),
        "periods": stamps.dt.to_period("D"),
    }[kind]


DATES = ["numpy", "objects", "periods", "polars", "arrow"]
STAMPS = ["stamps", "stamp objects", "zoned", "zoned objects", "polars zoned"]


@pytest.mark.parametrize("kind", DATES + STAMPS)
def test_dates_count_days_and_stamps_seconds(kind):
    slope = coef(lm("k ~ t", {"k": K, "t": dates_as(kind)}))["t"]
    assert slope == pytest.approx(1 if kind in DATES else 1 / 86_400)


@pytest.mark.parametrize("kind", DATES + STAMPS)
def test_times_meet_dates_and_text_on_the_local_calendar(kind):
    formula = (
        "~ 0 + as.numeric(t >= as.Date('2021-04-20')) + as.numeric(t == '2021-04-20')"
        " + as.numeric(as.Date(t) - as.Date('2021-03-01')) + as.numeric(format(t, '%j'))"
    )
    matrix = model_matrix(formula, {"t": dates_as(kind)})
    np.testing.assert_array_equal(matrix, np.column_stack([K >= 50, K == 50, K, K + 60]))
    assert model_matrix("~ factor(t)", {"t": dates_as(kind)}).columns[1] == "factor(t)2021-03-26"


@pytest.mark.parametrize("fitted_as", ["numpy", "stamps", "zoned"])
def test_new_times_are_counted_as_the_old_were(fitted_as):
    model = lm("y ~ t", {"y": Y, "t": dates_as(fitted_as)})
    for new in (DAYS, dates_as("stamps"), dates_as("zoned"), DAYS.astype(str)):
        if not (fitted_as == "stamps" and getattr(new.dtype, "tz", None)):
            np.testing.assert_allclose(predict(model, {"t": new}), fitted(model), atol=1e-9)


def test_a_stamp_less_a_date_is_refused():
    with pytest.raises(ValueError, match="date counts days and a time stamp seconds"):
        model_matrix("~ I(t - as.Date('2021-01-01'))", {"t": dates_as("stamps")})


def test_codes_too_long_for_a_float_are_not_merged():
    with pytest.raises(ValueError, match="store the column as text"):
        lm("y ~ factor(id)", {"y": Y, "id": 2**60 + K * 9})


@pytest.mark.parametrize("column", [[[1]] * (N - 1) + [[1, 2]], [{}] * N, K * 1j, [10**400] * N])
def test_a_column_that_is_no_variable_matters_only_if_used(column):
    data = {"y": Y, "k": K, "odd": column}
    same_fit(lm("y ~ k", data), lm("y ~ k", PLAIN))
    with pytest.raises((TypeError, ValueError), match="'odd'"):
        lm("y ~ odd", data)


@pytest.mark.parametrize("values", [["1.5", "2", "n/a"], [str(i) for i in range(N)]])
def test_numbers_read_as_text_are_refused(values):
    with pytest.raises(ValueError, match=r"factor\(t\)"):
        lm("y ~ t", {"y": Y, "t": np.resize(values, N)})


def test_column_names_need_not_be_strings_or_unique():
    data = PLAIN.set_axis(["y", 2020, "g", "g"], axis=1)
    assert list(coef(lm("y ~ `2020`", data)).index) == ["(Intercept)", "`2020`"]
    with pytest.raises(ValueError, match="more than one column named 'g'"):
        lm("y ~ .", data)
    with pytest.raises(ValueError, match="more than one column named 'g'"):
        lm("data$y ~ data$g")
    nested = PLAIN[["y", "k"]].set_axis(pd.MultiIndex.from_tuples([("a", 1), ("a", 2)]), axis=1)
    with pytest.raises(ValueError, match=r"The data have '\('a', 1\)'"):
        lm("a ~ .", nested, env={})


@pytest.mark.parametrize("index", [[7] * N, RNG.permutation(N), pd.MultiIndex.from_arrays([G, K])])
def test_rows_go_by_position_and_keep_their_labels(index):
    data = PLAIN.assign(y=np.where(GAP, np.nan, Y)).set_axis(index)
    model = lm(FORMULA, data, na_action="na.exclude")
    same_fit(model, lm(FORMULA, PLAIN[~GAP]))
    assert fitted(model).index.equals(data.index)
    assert predict(model, data).index.equals(data.index)


def test_a_series_in_another_order_is_refused():
    shuffled = PLAIN["k"].sample(frac=1, random_state=1)
    with pytest.raises(ValueError, match="another order"):
        lm("y ~ w", PLAIN, env={"w": shuffled})
    with pytest.raises(ValueError, match="another order"):
        lm("y ~ w", {"y": PLAIN["y"], "w": shuffled})


def test_one_new_row_in_any_form():
    model = lm(FORMULA, PLAIN)
    records = PLAIN.to_records(index=False)
    for row in (PLAIN.iloc[3], PLAIN.iloc[3].to_dict(), PLAIN.iloc[[3]], records[3]):
        assert predict(model, row).item() == pytest.approx(fitted(model)[3])


def test_new_columns_of_another_type_mean_the_same():
    data = PLAIN.assign(t=K.astype(str), c=pd.Categorical(K * 4000))
    model = lm("y ~ as.numeric(t) + as.numeric(c) + g", data)
    new = data.assign(
        t=data["t"].astype("category"), c=K * 4000.0, g=pd.Categorical(G, list("cbA"))
    )
    np.testing.assert_allclose(predict(model, new), fitted(model))


@pytest.mark.parametrize("kind", ["pandas", "dict", "structured"])
def test_a_fit_is_a_snapshot(kind):
    data = PLAIN.assign(g=pd.Categorical(G)) if kind == "pandas" else PLAIN.to_records(index=False)
    data = {name: data[name] for name in PLAIN} if kind == "dict" else data
    model = lm("y ~ k", data)
    for name, value in {"y": 0.0, "k": 1.0, "g": "b", "flag": True}.items():
        if kind == "pandas":
            data.loc[:9, name] = value
        else:
            data[name][:10] = value
    same_fit(update(model, FORMULA), lm(FORMULA, PLAIN))


def test_a_pickle_holds_only_the_variables_of_the_model():
    data = PLAIN.assign(private="do not share")
    saved = pickle.dumps(lm("y ~ k + data$flag + log(data[['k']] + 1)", data))
    assert b"do not share" not in saved
    with pytest.raises(ValueError, match="pass data="):
        update(pickle.loads(saved), ". ~ . + g", env={})
