"""Simulated data, and the job that every contender does with them."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Job:
    """A model. `terms` are in R's words, and `family` is `None` for `lm`.

    `task` is what is timed: "fit" (coefficients and standard errors), "summary" (a fit and its
    printed summary), or "predict one" and "predict all" from a fit made beforehand.
    """

    terms: list[str]
    family: str | None
    link: str | None = None
    response: str = "y"
    offset: str | None = None
    weights: str | None = None
    subset: str | None = None
    start: list[float] | None = None
    task: str = "fit"
    polars: bool = False
    levels: dict[str, list[str]] = field(default_factory=dict)
    text: list[str] = field(default_factory=list)

    @property
    def formula(self) -> str:
        return f"{self.response} ~ {' + '.join(self.terms)}"


def predictors(
    rng: np.random.Generator, n_rows: int, count: int
) -> tuple[pd.DataFrame, np.ndarray]:
    """Normal columns that correlate at 0.2, and a linear predictor made of them."""
    shared = np.sqrt(0.2) * rng.standard_normal(n_rows)
    columns = {
        f"x{i + 1}": shared + np.sqrt(0.8) * rng.standard_normal(n_rows) for i in range(count)
    }
    slopes = rng.standard_normal(count) * 0.5 / np.sqrt(count)
    eta = 0.3 + sum(slope * column for slope, column in zip(slopes, columns.values()))
    return pd.DataFrame(columns), eta


def add_factor(rng: np.random.Generator, frame: pd.DataFrame, name: str, count: int) -> np.ndarray:
    """Give `frame` a categorical column, and return its effect on each row."""
    codes = rng.permutation(np.arange(len(frame)) % count)
    frame[name] = pd.Categorical.from_codes(codes, [f"L{i:04}" for i in range(count)])
    return rng.normal(0, 0.2, count)[codes]


def draw(rng: np.random.Generator, family: str | None, eta: np.ndarray) -> np.ndarray:
    if family in ("poisson", "quasipoisson"):
        return rng.poisson(np.exp(eta)).astype(float)
    if family == "binomial":
        return (rng.random(len(eta)) < 1 / (1 + np.exp(-eta))).astype(float)
    if family in ("Gamma", "inverse.gaussian"):
        return rng.gamma(4, np.exp(eta) / 4)
    return eta + rng.standard_normal(len(eta))


def simulate(
    rng: np.random.Generator,
    n_rows: int,
    count: int,
    family: str | None,
    link: str | None = None,
    factors: tuple[int, ...] = (),
    offset: bool = False,
) -> tuple[pd.DataFrame, Job]:
    frame, eta = predictors(rng, n_rows, count)
    for i, n_levels in enumerate(factors):
        eta = eta + add_factor(rng, frame, f"f{i + 1}", n_levels)
    terms = list(frame.columns)
    if offset:
        frame["o"] = np.log(rng.uniform(0.5, 2, n_rows))
        eta = eta + frame["o"].to_numpy()
    frame["y"] = draw(rng, family, eta)
    return frame, Job(terms, family, link, offset="o" if offset else None)


def course() -> tuple[pd.DataFrame, Job]:
    from rmle import data

    job = Job(["pcnv", "avgsen", "tottime", "ptime86"], "poisson", "log", response="narr86")
    return data("crime1").astype(float), job


# Each has its usual number of rows, the ratio to reach, and the arguments of `simulate`.
HEADLINE = {
    "course": (2725, 2, None),
    "tiny": (100, 1.3, (3, "poisson", "log")),
    "tall": (1_000_000, 4, (20, "poisson", "log")),
    "logit": (1_000_000, 4, (20, "binomial", "logit")),
    "gamma": (500_000, 10, (10, "Gamma", "log", (10, 10))),
    "wide": (100_000, 3, (300, "poisson", "log")),
    "factors": (1_000_000, 10, (5, "poisson", "log", (10, 50, 200), True)),
    "ols": (2_000_000, 8, (20, None)),
}


def headline(name: str, seed: int, size: float = 1) -> tuple[pd.DataFrame, Job]:
    n_rows, _, arguments = HEADLINE[name]
    if arguments is None:
        return course()
    return simulate(np.random.default_rng(seed), round(n_rows * size), *arguments)


def save(folder: Path, frame: pd.DataFrame, job: Job) -> None:
    """Write the columns as raw doubles, which R and numpy both read at once."""
    spec = asdict(job) | {
        "formula": job.formula,
        "rows": len(frame),
        "columns": list(frame.columns),
    }
    with open(folder / "columns.bin", "wb") as file:
        for name, column in frame.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                spec["levels"][name] = list(column.cat.categories)
                column = column.cat.codes
            column.to_numpy(float).tofile(file)
    (folder / "job.json").write_text(json.dumps(spec))


def load(folder: Path) -> tuple[pd.DataFrame, Job]:
    spec = json.loads((folder / "job.json").read_text())
    columns = {}
    with open(folder / "columns.bin", "rb") as file:
        for name in spec.pop("columns"):
            column = np.fromfile(file, count=spec["rows"])
            if name in spec["levels"]:
                column = pd.Categorical.from_codes(column.astype(int), spec["levels"][name])
            columns[name] = pd.Series(column).astype(str) if name in spec["text"] else column
    del spec["rows"], spec["formula"]
    return pd.DataFrame(columns, copy=False), Job(**spec)
