"""Parquet's types, layouts and faults."""

import datetime
import decimal
import os
import pickle
import threading
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rmle
from rmle import coef, fitted, glm, lm, summary
from rmle.cli import main
from rmle.sources.opening import open_source
from rmle.sources.parquet import streaming
from rmle.sources.threads import add, set_threads


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(streaming, "_MOST_ROWS", 64)


@pytest.mark.parametrize("row_group_size", [7, 150, 10_000])
def test_row_groups_of_any_size(claims, as_parquet, assert_same_fit, small_batches, row_group_size):
    path = as_parquet(claims, row_group_size=row_group_size) / "part.0.parquet"
    formula = "y ~ gappy + region + size + grade"
    assert_same_fit(glm(formula, "poisson", str(path)), glm(formula, "poisson", claims))
    sizes = open_source(path).fold(lambda table: [table.n_rows], list.__add__, ["x"])
    assert (sum(sizes), max(sizes)) == (600, 64)


def test_the_number_of_threads_changes_no_digit(claims, as_parquet, small_batches):
    folder, found = as_parquet(claims, row_group_size=70), []
    try:
        for count in (1, 3):
            set_threads(count)
            found.append(coef(glm("y ~ x + region", "poisson", folder)).tolist())
    finally:
        set_threads(None)
    assert found[0] == found[1]


def typed_columns(rng, n):
    numbers, gaps = rng.integers(0, 50, n), np.arange(n) < 210
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(numbers, "D")
    words = np.array(["b", "C", "a"], dtype=object)[numbers % 3]
    return {
        "Int64": pd.Series(numbers, dtype="Int64").mask(gaps),
        "uint8": numbers.astype("uint8"),
        "float32": rng.normal(size=n).astype("float32"),
        "boolean": pd.Series(numbers > 20, dtype="boolean").mask(gaps),
        "object_logicals": pd.Series(np.where(gaps, None, numbers > 20), dtype=object),
        "object_text": pd.Series(np.where(gaps, None, words), dtype=object),
        "string": pd.Series(words, dtype="string").mask(gaps),
        "categories": pd.Series(pd.Categorical(words, ["b", "a", "C"])).mask(gaps),
        "numbered": pd.Series(pd.Categorical(numbers % 3 * 100_000)).mask(gaps),
        "ranked": pd.Categorical(numbers % 3 - 1.5, ordered=True),
        "date": pd.Series(np.where(gaps, None, days.date), dtype=object),
        "stamp": pd.Series(days).mask(gaps),
        "zoned": days.tz_localize("Asia/Tokyo"),
        "duration": pd.to_timedelta(numbers, "h"),
        "decimal": [decimal.Decimal(int(number)) / 10 for number in numbers],
        "a.b": rng.normal(size=n),
    }


@pytest.mark.parametrize("name", typed_columns(np.random.default_rng(0), 1))
def test_types(claims, as_parquet, name):
    """Some of them are wholly missing in the first file, where their type is then unknown."""
    frame = claims[["y"]].assign(**typed_columns(np.random.default_rng(0), 600))
    fit, expected = (lm(f"y ~ {name}", data) for data in (as_parquet(frame, [200]), frame))
    pd.testing.assert_series_equal(coef(fit), coef(expected), rtol=1e-7, atol=0)


def test_types_that_differ_between_files(tmp_path):
    def write(name, x):
        pq.write_table(pa.table({"y": [1.0, 2, 4], "x": x}), tmp_path / f"{name}.parquet")

    write("a", [1, 2, 3])
    write("b", [1.5, 2, 7])
    write("c", pa.array([None] * 3, pa.string()))
    assert rmle.nobs(lm("y ~ x", tmp_path)) == 6
    write("d", ["1", "2", "n/a"])
    with pytest.raises(ValueError, match=r"numbers in '.*a\.parquet'") as raised:
        lm("y ~ x", tmp_path)
    assert "d.parquet" in str(raised.value)


def test_a_column_of_lists_matters_only_if_used(tmp_path):
    path = tmp_path / "lists.parquet"
    pq.write_table(pa.table({"y": [1.0, 2, 4], "x": [1, 2, 3], "tags": [[1], [], [2]]}), path)
    assert lm("y ~ x", path).rank == 2
    with pytest.raises(TypeError, match="'tags' holds a value of type"):
        lm("y ~ tags", path)


def test_files_from_polars(claims, tmp_path, assert_same_fit):
    frame = pl.from_pandas(claims[["y", "region"]]).with_columns(
        pl.col("region").cast(pl.Categorical),
        size=pl.Series(claims["size"].tolist(), dtype=pl.Enum(["small", "medium", "large"])),
    )
    frame.write_parquet(tmp_path / "claims.parquet", row_group_size=100)
    formula = "y ~ region + size"
    assert_same_fit(lm(formula, tmp_path / "claims.parquet"), lm(formula, frame))


@pytest.mark.parametrize("key", ["region", "k", "flag", "day", "code", "kind"])
def test_hive_partitions(claims, tmp_path, assert_same_fit, key):
    claims = claims.assign(
        region=claims.region.replace("east", "east & 1/2").mask(claims.index % 50 == 0),
        day=[datetime.date(2020, 1, 1 + w) for w in claims.w],
        code="0" + claims.w.astype(str),
        kind=claims.k.astype("category"),
    )
    claims.to_parquet(tmp_path, partition_cols=[key])
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "notes.txt").write_text("not data")
    assert_same_fit(lm(f"y ~ x + {key}", tmp_path), lm(f"y ~ x + {key}", claims))
    assert_same_fit(lm(f"y ~ {key}", tmp_path), lm(f"y ~ {key}", claims))


def test_a_pattern_and_the_order_of_files(claims, as_parquet):
    folder = as_parquet(claims, range(50, 600, 50), index=False)
    pd.testing.assert_series_equal(fitted(lm("y ~ x", folder)), fitted(lm("y ~ x", claims)))
    assert rmle.nobs(lm("y ~ x", f"{folder}/part.1*.parquet")) == 150
    with pytest.raises(ValueError, match="no Parquet files"):
        lm("y ~ x", f"{folder}/other*.parquet")


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(10, 1210, 2, name="case"),
        pd.Index([f"case{i}" for i in range(600)]),
        pd.date_range("2020-01-01", periods=600, name="day", tz="UTC"),
        pd.MultiIndex.from_product([range(200), list("abc")], names=["unit", None]),
    ],
    ids=["range", "text", "days", "two levels"],
)
def test_the_stored_index_labels_rows_and_is_no_column(claims, as_parquet, small_batches, index):
    frame = claims[["y", "x", "gappy"]].set_axis(index)
    fit, expected = lm("y ~ .", as_parquet(frame, [100])), lm("y ~ .", frame)
    pd.testing.assert_series_equal(fitted(fit), fitted(expected), check_freq=False)


@pytest.mark.parametrize("stored", [None, True, False])
@pytest.mark.parametrize("first", [0, 1])
def test_read_file_orders_and_labels_rows_as_a_stream_does(claims, as_parquet, first, stored):
    claims.index += first
    folder = as_parquet(claims, range(50, 600, 50), index=stored)
    whole = rmle.read_file(folder)
    pd.testing.assert_series_equal(fitted(lm("y ~ x", folder)), fitted(lm("y ~ x", whole)))


def test_read_file_takes_columns_from_the_names_of_folders(claims, tmp_path):
    claims.to_parquet(tmp_path / "run=1", partition_cols=["region"], index=False)
    whole = rmle.read_file(tmp_path / "run=1")
    assert sorted(whole) == sorted(claims)
    fits = [lm("y ~ x + region", data) for data in (tmp_path / "run=1", whole)]
    pd.testing.assert_series_equal(*map(fitted, fits))


@pytest.mark.parametrize("lacking", ["part.0.parquet", "part.1.parquet"])
def test_read_file_names_a_file_that_lacks_a_column(claims, as_parquet, lacking):
    folder = as_parquet(claims, [300])
    claims[:300].drop(columns="x").to_parquet(folder / lacking)
    with pytest.raises(ValueError, match=f"{lacking}' has no column 'x'"):
        rmle.read_file(folder)
    assert rmle.read_file(folder, columns=["y"]).shape == (600, 1)


@pytest.mark.parametrize("first", [[1, 2], np.float32([1, 2]), [None, None]])
def test_read_file_widens_the_first_files_type(first, tmp_path):
    for run, x in enumerate([first, [0.1, 3.7]]):
        (tmp_path / f"run={run}").mkdir()
        pd.DataFrame({"x": x}).to_parquet(tmp_path / f"run={run}" / "part.parquet")
    whole = rmle.read_file(tmp_path)
    assert whole.x.tolist()[2:] == [0.1, 3.7]
    assert whole.run.tolist() == [0, 0, 1, 1]
    pd.DataFrame({"x": ["a"]}).to_parquet(tmp_path / "run=0" / "part.parquet")
    with pytest.raises(ValueError, match=r"'x' holds .* in '.*part.parquet' but"):
        rmle.read_file(tmp_path)


def test_dates_that_the_first_file_has_none_of(claims, as_parquet, assert_same_fit):
    claims["day"] = pd.to_datetime(claims.firm * 4, unit="D").dt.date.mask(claims.index < 50, None)
    formula = "y ~ months(day)"
    assert_same_fit(lm(formula, as_parquet(claims, [50])), lm(formula, claims))


def test_only_the_columns_in_use_are_read(claims, as_parquet, monkeypatch):
    read, original = [], pq.ParquetFile.iter_batches

    def spy(file, size, groups, columns, **options):
        read.append(set(columns))
        return original(file, size, groups, columns, **options)

    monkeypatch.setattr(pq.ParquetFile, "iter_batches", spy)
    fit = glm("y ~ x + gappy", "poisson", as_parquet(claims.set_index("region")), subset="z > 2")
    assert set().union(*read) == {"y", "x", "gappy", "z"}
    read.clear()
    assert fit.null_deviance > fit.deviance
    assert set().union(*read) == {"y", "gappy", "z"}


def test_memory_does_not_grow_with_a_row_group(tmp_path):
    rng, n, path = np.random.default_rng(1), 2_000_000, tmp_path / "one.parquet"
    pq.write_table(pa.table({"x": rng.normal(size=n)}), path, row_group_size=n, compression=None)
    before = pa.total_allocated_bytes()
    tracemalloc.start()
    try:
        in_arrow = open_source(path).fold(
            lambda table: (table.column("x").sum(), pa.total_allocated_bytes())[1], max, ["x"]
        )
        in_numpy = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert in_arrow - before + in_numpy < 8 * n / 2


def test_a_result_past_the_limit_is_refused(claims, as_parquet, monkeypatch):
    monkeypatch.setattr(streaming, "MOST_COLLECTED", 500)
    folder = as_parquet(claims)
    with pytest.raises(ValueError, match=r"600 values.*bounded memory.*dask"):
        fitted(lm("y ~ x", folder))
    half = lm("y ~ x", folder, subset="x > 0")
    assert len(fitted(half)) == (claims.x > 0).sum()
    with pytest.raises(ValueError, match="bounded memory"):
        rmle.model_matrix(half)


def test_a_truncated_file(claims, as_parquet):
    path = as_parquet(claims, [200, 400]) / "part.1.parquet"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"cannot read '.*part\.1\.parquet': it is damaged"):
        lm("y ~ x", path.parent)


def test_a_file_damaged_in_the_middle(claims, as_parquet):
    path = as_parquet(claims[["x", "y"]], [200], write_page_checksum=True) / "part.1.parquet"
    content = path.read_bytes()
    path.write_bytes(content[:500] + bytes(40) + content[540:])
    with pytest.raises(ValueError, match=r"part\.1\.parquet': it is damaged"):
        lm("y ~ x", path.parent)


@pytest.mark.parametrize("lacking", [0, 2])
def test_a_file_that_lacks_a_column(claims, as_parquet, lacking):
    path = as_parquet(claims[["y", "x", "z"]], [200, 400]) / f"part.{lacking}.parquet"
    pd.read_parquet(path, columns=["y", "x"]).to_parquet(path)
    assert rmle.nobs(lm("y ~ x", path.parent)) == 600
    for formula in ("y ~ z", "y ~ ."):
        with pytest.raises(ValueError, match=rf"part\.{lacking}\.parquet' has no column 'z'"):
            lm(formula, path.parent)


def rewrite_in_disguise(path):
    status, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:500] + bytes(8) + content[508:])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "rewritten": (lambda path: pd.read_parquet(path)[::-1].to_parquet(path), "1.parquet' has chan"),
    "disguised": (rewrite_in_disguise, "1.parquet' has changed"),
    "truncated": (lambda path: os.truncate(path, 1000), "1.parquet' has changed"),
    "removed": (os.remove, "1.parquet' has been removed"),
    "added": (
        lambda path: path.with_stem("new").write_bytes(path.read_bytes()),
        "new.parquet' has",
    ),
}


@pytest.mark.parametrize(("change", "message"), CHANGES.values(), ids=CHANGES)
def test_a_change_before_a_later_summary(claims, as_parquet, change, message):
    folder = as_parquet(claims, [200, 400])
    fit = glm("y ~ x", "poisson", folder)
    revived = pickle.loads(pickle.dumps(fit))
    change(folder / "part.1.parquet")
    for each in (fit, revived):
        with pytest.raises(ValueError, match=message):
            summary(each)


@pytest.mark.parametrize(("change", "message"), CHANGES.values(), ids=CHANGES)
def test_a_change_during_a_pass(claims, as_parquet, change, message):
    folder, once = as_parquet(claims, [200]), threading.Lock()
    source = open_source(folder)
    lm("y ~ x", source)

    def meddle(table):
        if once.acquire(blocking=False):
            change(folder / "part.1.parquet")
        return table.n_rows

    with pytest.raises(ValueError, match=message):
        source.fold(meddle, add, ["x"])


def test_a_relative_path_outlives_a_change_of_folder(claims, as_parquet, monkeypatch, tmp_path):
    monkeypatch.chdir(as_parquet(claims))
    fit = lm("y ~ x", "part.0.parquet")
    monkeypatch.chdir(tmp_path)
    assert len(fitted(fit)) == 600


def test_an_interrupt_stops_other_threads_within_their_row_groups(claims, as_parquet, monkeypatch):
    monkeypatch.setattr(streaming, "_MOST_ROWS", 10)
    source, main_thread = open_source(as_parquet(claims, [300])), threading.current_thread()
    began, interrupted, went_on = threading.Event(), threading.Event(), threading.Semaphore(0)

    def task(table):
        if threading.current_thread() is main_thread:
            began.wait(10)
            raise KeyboardInterrupt
        if began.is_set():
            went_on.release()
        began.set()
        interrupted.wait(10)

    set_threads(2)
    try:
        with pytest.raises(KeyboardInterrupt):
            source.fold(task, add, ["x"])
    finally:
        set_threads(None)
        interrupted.set()
    assert began.is_set()
    assert not went_on.acquire(timeout=0.2)


def test_the_command_line(claims, as_parquet, capsys):
    folder = as_parquet(claims, [200])
    expected = str(summary(glm("y ~ x + region", "poisson", claims, weights="z")))
    for data in (str(folder), f"{folder}/*.parquet"):
        assert main(["glm", "y ~ x + region", data, "--family", "poisson", "--weights", "z"]) == 0
        assert capsys.readouterr().out.split("\n\n", 1)[1].strip() in expected
    os.truncate(folder / "part.1.parquet", 100)
    assert main(["lm", "y ~ x", str(folder)]) == 1
    assert "part.1.parquet" in capsys.readouterr().err
