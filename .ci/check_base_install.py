"""Check an installation of rmle that has no extra. Run it outside the checkout."""

from importlib.resources import files

import pandas as pd

import rmle

for name in ("formatting/collation.txt", "datasets/table.json", "py.typed"):
    assert (files("rmle") / name).is_file(), f"the wheel lacks {name}"

counts = pd.DataFrame({"y": [2, 4, 5, 7, 9, 15], "group": ["é", "é", "a", "a", "Z", "Z"]})
text = str(rmle.summary(rmle.glm("y ~ group", rmle.poisson, counts)))
assert "groupé       -0.6931" in text, text

try:
    rmle.data("crime1")
except ModuleNotFoundError as error:
    assert "pip install" in str(error) and "[data]" in str(error), error
else:
    raise AssertionError("data() found a set without the extra that holds it")
