import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def plants():
    """A numeric response `y` and three classes `kind`, which depend on `x`, `z` and `soil`."""
    rng = np.random.default_rng(5)
    n = 240
    frame = pd.DataFrame({"x": rng.normal(size=n), "soil": rng.choice(list("abcd"), n)})
    frame["z"] = frame.x + rng.normal(size=n)
    frame["y"] = 2 * frame.x + frame.z + 3 * frame.soil.isin(["a", "c"]) + rng.normal(size=n)
    frame["kind"] = pd.qcut(frame.y, 3, ["low", "mid", "top"]).cat.as_unordered()
    return frame.set_axis([f"p{row}" for row in range(n)])
