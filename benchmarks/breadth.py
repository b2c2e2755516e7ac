"""Time what else users call, beside R and statsmodels, at several sizes. It installs nothing.

    python benchmarks/breadth.py [--seed N] [--rows N ...] [CASE ...]

The ratio is the faster peer's time over rmle's. hard_fits.py has the designs that are hard to fit.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from race import referee, workloads


def family(name: str, link: str):
    """Small effects, so that R can start whatever the link."""

    def make(rng: np.random.Generator, n_rows: int):
        frame, eta = workloads.predictors(rng, n_rows, 10)
        shift = 0 if name == "binomial" else 3
        frame["y"] = workloads.draw(rng, name, shift + 0.2 * eta)
        if name == "gaussian":
            frame["y"] += 5
        return frame, workloads.Job(list(frame.columns[:-1]), name, link)

    return make


def poisson(count: int = 10, factors: tuple[int, ...] = (), alter=None, **changes):
    def make(rng: np.random.Generator, n_rows: int):
        frame, job = workloads.simulate(rng, n_rows, count, "poisson", "log", factors)
        frame["w"] = rng.integers(1, 4, n_rows).astype(float)
        if alter:
            alter(rng, frame)
        return frame, replace(job, **changes)

    return make


def with_gaps(rng: np.random.Generator, frame) -> None:
    for name in ("x1", "x2", "y"):
        frame.loc[rng.random(len(frame)) < 0.02, name] = np.nan


CASES = {
    "probit": family("binomial", "probit"),
    "cloglog": family("binomial", "cloglog"),
    "poisson-sqrt": family("poisson", "sqrt"),
    "poisson-identity": family("poisson", "identity"),
    "quasipoisson": family("quasipoisson", "log"),
    "Gamma-inverse": family("Gamma", "inverse"),
    "inverse.gaussian": family("inverse.gaussian", "log"),
    "gaussian-log": family("gaussian", "log"),
    "weights": poisson(weights="w"),
    "missing": poisson(alter=with_gaps),
    "subset": poisson(subset="x1 > 0"),
    "text": poisson(5, (10, 20), text=["f1", "f2"]),
    "factor:number": poisson(3, (10,), terms=["x3", "f1*x1", "f1*x2"]),
    "factor:factor": poisson(3, (5, 8), terms=["x1", "x2", "x3", "f1*f2"]),
    "splines": poisson(3, terms=["bs(x1, df=6)", "bs(x2, df=6)", "x3"]),
    "summary": poisson(task="summary"),
    "predict-one": poisson(5, (10,), task="predict one"),
    "predict-all": poisson(5, (10,), task="predict all"),
    "polars": poisson(polars=True),
}
COMMANDS = {
    "rmle": [sys.executable, "-m", "rmle", "glm", "{formula}", "{path}", "--family", "poisson"],
    "R": [referee.RSCRIPT, "-e", "summary(glm({formula}, poisson, read.csv('{path}')))"],
    "statsmodels": [
        sys.executable,
        "-c",
        "import pandas as pd, statsmodels.api as sm; print(sm.GLM.from_formula('{formula}', "
        "pd.read_csv('{path}'), family=sm.families.Poisson()).fit().summary())",
    ],
}


def command_line(rng: np.random.Generator, n_rows: int) -> dict[str, float]:
    """From the start of the process to the printed summary of a fit to a CSV file."""
    frame, job = poisson()(rng, n_rows)
    times = {name: float("inf") for name in COMMANDS if name in referee.installed()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        frame.to_csv(path, index=False)
        for name in [*times] * 2:
            command = [word.format(formula=job.formula, path=path) for word in COMMANDS[name]]
            began = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            times[name] = min(times[name], time.perf_counter() - began)
    return times


def measure(case: str, n_rows: int, options: argparse.Namespace) -> dict[str, float]:
    rng = np.random.default_rng(options.seed)
    if case == "command-line":
        return command_line(rng, n_rows)
    frame, job = CASES[case](rng, n_rows)
    found = referee.race(["rmle", *options.peers], frame, job, options.rounds, options.patience)
    referee.disqualify(found, job, tolerance=1e-4)
    for contender in (each for each in found.values() if each.out):
        print(f"  {contender.name} on {case}: {contender.out}")
    return {name: each.seconds for name, each in found.items() if not each.out}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=[*CASES, "command-line"])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, nargs="+", default=[100, 10_000, 1_000_000])
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--patience", type=float, default=60, help="seconds allowed for one fit")
    parser.add_argument("--peers", nargs="*", default=["R", "statsmodels"])
    options = parser.parse_args()
    for case in options.cases:
        for n_rows in options.rows:
            times = measure(case, n_rows, options)
            shown = ", ".join(f"{name} {1000 * seconds:.4g}" for name, seconds in times.items())
            ours = times.pop("rmle", float("nan"))
            ratio = min(times.values(), default=float("nan")) / ours
            print(f"{case:17}{n_rows:>10,} rows {ratio:6.1f}x   ms: {shown}", flush=True)


if __name__ == "__main__":
    main()
