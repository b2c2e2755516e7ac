"""Data, and the ways of splitting them, that the tests of streamed sources share."""

import io
from itertools import pairwise

import cloudpickle
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from rmle import AIC, coef, summary, vcov
from rmle.formulas.frame import Frame
from rmle.sources.dask_frames import _Job
from rmle.sources.source import Source


@pytest.fixture(scope="session")
def _claims():
    """Sorted by `region`, so that its baseline level is seen only in the last rows."""
    rng, n = np.random.default_rng(7), 600
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=n),
            "z": rng.uniform(1, 9, n),
            "gappy": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "k": rng.integers(-1, 3, n) * 5,
            "w": rng.integers(0, 4, n),
            "flag": rng.random(n) < 0.4,
            "region": np.repeat(["west", "North", "east", "Centre"], [250, 200, 120, 30]),
            "size": pd.Categorical.from_codes(
                rng.integers(0, 3, n), ["small", "medium", "large", "unseen"]
            ),
            "grade": pd.Categorical.from_codes(rng.integers(0, 3, n), ["lo", "mid", "hi"], True),
            "firm": rng.integers(0, 25, n),
        },
        index=pd.RangeIndex(n),
    )
    frame["y"] = rng.poisson(np.exp(0.3 * frame.x + 0.1 * frame.z))
    frame["cost"] = rng.gamma(3, np.exp(0.2 * frame.x))
    frame["sold"] = np.where(rng.random(n) < 1 / (1 + np.exp(-frame.x)), "yes", "no")
    return frame


@pytest.fixture
def claims(_claims):
    return _claims.copy()


@pytest.fixture
def as_parquet(tmp_path_factory):
    def write(frame, cuts=(), **options):
        folder = tmp_path_factory.mktemp("parquet")
        for number, (start, stop) in enumerate(pairwise([0, *cuts, len(frame)])):
            frame.iloc[start:stop].to_parquet(folder / f"part.{number}.parquet", **options)
        return folder

    return write


@pytest.fixture
def light_tasks(monkeypatch):
    """Fails a test in which a task for a cluster would carry a whole source or frame with it."""

    class Watchful(cloudpickle.Pickler):
        def reducer_override(self, held):
            assert not isinstance(held, (Source, Frame))
            return super().reducer_override(held)

    def checked(job, function, original=_Job.__init__):
        Watchful(io.BytesIO()).dump(function)
        original(job, function)

    monkeypatch.setattr(_Job, "__init__", checked)


@pytest.fixture
def as_dask(light_tasks):
    def split(frame, cuts=()):
        pieces = [frame.iloc[start:stop] for start, stop in pairwise([0, *cuts, len(frame)])]
        return dd.from_map(pd.DataFrame.copy, pieces, meta=frame.iloc[:0], enforce_metadata=False)

    return split


@pytest.fixture(params=["parquet", "dask"])
def streamed(request):
    """Splits a frame at the given rows. By default one piece is empty, and one has one row."""
    split = request.getfixturevalue(f"as_{request.param}")
    return lambda frame, cuts=(0, 1, 200, 200, 570): split(frame, cuts)


@pytest.fixture
def assert_same_fit():
    def check(fit, expected):
        pd.testing.assert_series_equal(coef(fit), coef(expected), rtol=1e-7, atol=1e-10)
        pd.testing.assert_frame_equal(vcov(fit), vcov(expected), rtol=1e-7, atol=1e-12)
        assert AIC(fit) == pytest.approx(AIC(expected), rel=1e-7, nan_ok=True)
        # The Call paragraph names the data as the caller did.
        texts = [str(summary(each)).split("\n\n", 1)[1] for each in (fit, expected)]
        assert texts[0] == texts[1]

    return check
