"""Dask frames, on threads and on a cluster of two processes."""

import os
import pickle
import signal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from distributed import Client, LocalCluster

import rmle
from rmle import coef, glm, lm, summary
from rmle.sources.opening import open_source
from rmle.sources.threads import add

FORMULA = "y ~ ns(x, 2) + gappy + region + grade + offset(log(z))"


def test_results_by_row_are_lazy_and_align_with_the_frame(claims):
    frame = dd.from_pandas(claims, npartitions=4)
    fit, expected = glm(FORMULA, "poisson", frame), glm(FORMULA, "poisson", claims)
    computations = []
    with Callback(start=computations.append):
        lazy = [rmle.fitted(fit), rmle.residuals(fit), rmle.predict(fit, frame)]
    assert not computations
    assert all(isinstance(each, dd.Series) for each in lazy)
    beside = frame.assign(mean=lazy[0]).compute()
    pd.testing.assert_series_equal(
        beside["mean"], rmle.fitted(expected).reindex(claims.index), check_names=False
    )


def test_only_the_columns_in_use_are_computed(claims):
    asked = set()

    def read(start, columns=None):
        asked.update(claims.columns if columns is None else columns)
        return claims.iloc[start : start + 200][claims.columns if columns is None else columns]

    fit = lm("y ~ x", dd.from_map(read, [0, 200, 400], meta=claims[:0]), weights="z")
    summary(fit)
    assert asked == {"y", "x", "z"}


def test_what_comes_back_does_not_grow_with_the_rows(claims):
    def most_bytes_returned(frame):
        sizes = []

        def scheduler(graph, keys, **options):
            result = dask.get(graph, keys, **options)
            sizes.append(len(pickle.dumps(result)))
            return result

        with dask.config.set(scheduler=scheduler):
            glm("y ~ x + region", "poisson", dd.from_pandas(frame, npartitions=3))
        return max(sizes)

    many = pd.concat([claims] * 30, ignore_index=True)
    assert most_bytes_returned(many) < most_bytes_returned(claims) + 50 < 3000


def test_partitions_are_combined_in_order(claims):
    source = open_source(dd.from_pandas(claims, npartitions=75))
    firsts = source.fold(lambda table: [table.index[0]], list.__iadd__, ["x"])
    assert firsts == list(range(0, 600, 8))


@pytest.mark.parametrize("values", [["b", "a", "c"], [True, False, False], [1, 2.5, 4]])
def test_an_object_column_that_is_missing_in_whole_partitions(claims, as_dask, values):
    column = np.array(values, dtype=object)[claims.w % 3]
    column[:250], column[500:] = None, None
    frame = claims[["y"]].assign(v=pd.Series(column, dtype=object))
    with dask.config.set({"dataframe.convert-string": False}):
        fit = lm("y ~ v", as_dask(frame, [0, 200, 400, 500]))
    pd.testing.assert_series_equal(coef(fit), coef(lm("y ~ v", frame)))


def test_partitions_of_different_kinds(claims, as_dask):
    frame = claims[["y"]].assign(v=pd.Series([1.5] * 300 + ["a"] * 300, dtype=object))
    with (
        dask.config.set({"dataframe.convert-string": False}),
        pytest.raises(TypeError, match="'v' is numeric in one partition and text in another"),
    ):
        lm("y ~ v", as_dask(frame, [300]))


def test_a_fit_is_a_snapshot_of_the_collection(claims):
    frame = dd.from_pandas(claims, npartitions=2)
    fit, expected = lm("y ~ x", frame), lm("y ~ x", claims)
    frame["y"] = frame.y * 2
    claims["x"] = 0.0
    assert np.allclose(summary(fit).shown_residuals, summary(expected).shown_residuals)


def test_data_that_are_drawn_anew_on_each_pass(claims):
    def jitter(partition):
        return partition.assign(x=np.random.default_rng().normal(size=len(partition)))

    frame = dd.from_pandas(claims, npartitions=2).map_partitions(jitter)
    with pytest.raises(ValueError, match=r"has changed.*see 'x'.*persist"):
        glm("y ~ x + z", "poisson", frame)
    assert glm("y ~ x + z", "poisson", frame.persist()).converged


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.assign(x=-frame.x),
        lambda frame: frame.assign(y=frame.y.to_numpy()[::-1]),
        lambda frame: frame.assign(region=frame.region.replace("east", "west")),
        lambda frame: frame[:-1],
    ],
)
def test_a_file_that_changes_before_a_later_summary(claims, as_parquet, change):
    path = as_parquet(claims, [200]) / "part.1.parquet"
    fit = glm("y ~ x + region", "poisson", dd.read_parquet(path.parent))
    change(pd.read_parquet(path)).to_parquet(path)
    with pytest.raises(ValueError, match=r"part\.1\.parquet' has changed"):
        summary(fit)


def test_a_file_at_fault_is_named(claims, as_parquet):
    path = as_parquet(claims, [200, 400]) / "part.1.parquet"
    claims.drop(columns="z").to_parquet(path)
    with pytest.raises(ValueError, match=r"part\.1\.parquet' has no column 'z'"):
        lm("y ~ z", dd.read_parquet(path.parent))
    os.truncate(path, 500)
    with pytest.raises(ValueError, match=r"part\.1\.parquet': it is damaged"):
        lm("y ~ x", dd.read_parquet(path.parent))


def test_a_pickle_holds_no_other_column(claims):
    pickled = pickle.dumps(lm("y ~ x", dd.from_pandas(claims, npartitions=3)))
    assert b"Centre" not in pickled
    assert rmle.fitted(pickle.loads(pickled)).known_divisions


def test_rows_may_come_in_another_order_on_each_pass(claims, assert_same_fit):
    frame = dd.from_pandas(claims, npartitions=2).map_partitions(lambda rows: rows.sample(frac=1))
    assert_same_fit(lm("y ~ x + region", frame), lm("y ~ x + region", claims))


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


def test_a_cluster(client, claims, as_parquet, assert_same_fit):
    frame = dd.read_parquet(as_parquet(claims, [0, 1, 200, 570]))
    fit, expected = glm(FORMULA, "poisson", frame), glm(FORMULA, "poisson", claims)
    assert_same_fit(fit, expected)
    pd.testing.assert_series_equal(rmle.residuals(fit).compute(), rmle.residuals(expected))
    processes = open_source(frame).fold(lambda table: {os.getpid()}, set.union, ["x"])
    assert processes <= set(client.run(os.getpid).values())
    assert open_source(frame.persist()).fold(lambda table: table.n_rows, add, []) == 600


def test_a_worker_killed_in_mid_fit(client, claims, tmp_path):
    calls, fuse, test_process = tmp_path / "calls", tmp_path / "fuse", os.getpid()

    def load(start):
        with calls.open("a") as log:
            log.write(".")
        if calls.stat().st_size > 40 and os.getpid() != test_process:
            try:
                fuse.unlink()
            except FileNotFoundError:
                pass
            else:
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return claims.iloc[start : start + 60]

    frame = dd.from_map(load, range(0, 600, 60), meta=claims[:0])
    calm = glm("y ~ x + region", "poisson", frame)
    before = set(client.run(os.getpid).values())
    calls.unlink()
    fuse.touch()
    disturbed = glm("y ~ x + region", "poisson", frame)
    assert not fuse.exists()
    assert before - set(client.run(os.getpid, on_error="ignore").values())
    assert coef(disturbed).tolist() == coef(calm).tolist()
    assert disturbed.deviance == calm.deviance


def test_objects_that_dask_made_text_are_no_factor_unasked(claims):
    claims["day"] = pd.to_datetime(claims.firm, unit="D").dt.date
    claims = claims.assign(w=claims.w.astype(object), code=claims.w.astype(str).astype(object))
    frame = dd.from_pandas(claims, npartitions=3)
    for name, mend in [("day", "as.Date"), ("w", "as.numeric")]:
        with pytest.raises(ValueError, match=rf"'{name}' into text.*{mend}\({name}\)"):
            lm(f"y ~ {name}", frame[frame.z > 2])
        mended = lm(f"y ~ {mend}({name})", frame)
        np.testing.assert_allclose(coef(mended), coef(lm(f"y ~ {name}", claims)))
    assert len(coef(lm("y ~ factor(day) + code", frame))) == 25 + 3
