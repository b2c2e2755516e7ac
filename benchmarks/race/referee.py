"""Starts the contenders that are installed, has them take turns, and checks their answers."""

from __future__ import annotations

import json
import math
import os
import select
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from race.workloads import Job, save

HERE = Path(__file__).parent
RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")
IN_PYTHON = ("rmle", "statsmodels", "rustystats", "glum", "pyfixest")
IN_R = ("R", "fastglm", "speedglm", "fixest")
THREADS = ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA", "RMLE")
ENVIRONMENT = (
    os.environ | {f"{name}_NUM_THREADS": "2" for name in THREADS} | {"POLARS_MAX_THREADS": "2"}
)


@cache
def installed() -> list[str]:
    found = [name for name in IN_PYTHON if find_spec(name)]
    if RSCRIPT:
        listing = [RSCRIPT, "-e", "cat(.packages(TRUE))"]
        packages = subprocess.run(
            listing, capture_output=True, text=True, check=True
        ).stdout.split()
        found += [name for name in IN_R if "jsonlite" in packages and name in ("R", *packages)]
    return found


class Contender:
    """One process. After a failure, or a round that outlasts the patience, it is `out`."""

    def __init__(self, name: str, folder: str, patience: float) -> None:
        self.name, self.patience, self.out = name, patience, ""
        self.seconds, self.estimates = math.inf, {}
        script = [RSCRIPT, HERE / "contenders.R"]
        command = script if name in IN_R else [sys.executable, "-m", "race.contenders"]
        paths = os.pathsep.join([str(HERE.parent), str(HERE.parent.parent)])
        self.process = subprocess.Popen(
            [*command, name, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if name == "rmle" else subprocess.DEVNULL,
            text=True,
            env=ENVIRONMENT | {"PYTHONPATH": paths},
        )
        self._answer(patience + 30)

    def _answer(self, patience: float) -> str:
        if not select.select([self.process.stdout], [], [], patience)[0]:
            self.out = f"over {patience:g} s"
        elif line := self.process.stdout.readline():
            return line
        else:
            self.out = "failed"
        self.stop()
        return ""

    def ask(self, request: str) -> dict:
        if self.out:
            return {}
        time.sleep(0.05)  # the last contender's idle threads spin for a moment
        print(request, file=self.process.stdin, flush=True)
        return json.loads(self._answer(self.patience) or "{}")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def started(names: list[str], frame: pd.DataFrame, job: Job, patience: float):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        save(Path(folder), frame, job)
        contenders = {}
        for name in (name for name in installed() if name in names):
            contenders[name] = Contender(name, folder, patience)
            stack.callback(contenders[name].stop)
        yield contenders


def race(
    names: list[str], frame: pd.DataFrame, job: Job, rounds: int, patience: float
) -> dict[str, Contender]:
    """Each contender's best round. One that is far behind after two rounds runs no more."""
    with started(names, frame, job, patience) as contenders:
        for turn in range(rounds):
            leader = min((c.seconds for c in contenders.values() if c.name != "rmle"), default=0)
            for contender in contenders.values():
                if turn > 0 and contender.seconds > max(2, (2 if turn > 1 else 4) * leader):
                    continue
                if answer := contender.ask("time"):
                    contender.seconds = min(contender.seconds, answer["seconds"])
                    contender.estimates = answer["estimates"]
    return contenders


def disqualify(contenders: dict[str, Contender], job: Job, tolerance: float = 1e-5) -> None:
    """Put out those whose slopes are not R's or, where R did not finish, not rmle's."""
    judge = next(c for c in map(contenders.get, ("R", "rmle")) if c and not c.out)
    slopes = [name for name in job.terms if judge.estimates.get(name) is not None]
    for contender in contenders.values():
        gaps = (
            abs(contender.estimates.get(name, math.nan) - judge.estimates[name]) for name in slopes
        )
        if not contender.out and not all(gap <= tolerance for gap in gaps):
            contender.out = "disagrees"


def milliseconds(contender: Contender) -> str:
    value = 1000 * contender.seconds
    return contender.out or (f"{value:,.0f}" if value >= 100 else f"{value:.3g}")
