from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def d():
    """The rows that answers.R simulates."""
    return pd.read_csv(Path(__file__).parent / "rows.csv")
