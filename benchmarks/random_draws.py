"""Time rmle's random draws beside R's, and check that they are the same draws.

python benchmarks/random_draws.py [--draws 1000000] [--seed 1] [--only rnorm]
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rmle import rng

# A call is a function and its arguments: numbers, or the names of the variables in `main`.
BULK = [
    ("runif", "n"),
    ("rnorm", "n"),
    ("rnorm", "n", "mu", 2),
    ("rlnorm", "n"),
    ("rlogis", "n"),
    ("rcauchy", "n"),
    ("rweibull", "n", 1.5),
    ("rexp", "n"),
    ("rexp", "n", "mu"),
    ("rgamma", "n", 0.5),
    ("rgamma", "n", 2),
    ("rgamma", "n", 2, "mu"),
    ("rgamma", "n", "mu"),
    ("rchisq", "n", 4),
    ("rt", "n", 5),
    ("rf", "n", 3, 10),
    ("rbeta", "n", 2, 5),
    ("rbeta", "n", 0.5, 0.5),
    ("rbeta", "n", "mu", 3),
    ("rpois", "n", 3),
    ("rpois", "n", 50),
    ("rpois", "n", "mu"),
    ("rpois", "n", "large"),
    ("rbinom", "n", 1, 0.3),
    ("rbinom", "n", 1, "p"),
    ("rbinom", "n", 20, "p"),
    ("rbinom", "n", 500, 0.3),
    ("rbinom", "n", 500, "p"),
    ("rgeom", "n", 0.2),
    ("rnbinom", "n", 2, 0.3),
    ("rnbinom", "n", 2, "p"),
    ("sample", "n"),
    ("sample", "n", "n", True),
    ("sample", 100, "n", True, "few"),
    ("sample", 1000, "n", True, "many"),
]
SINGLE = [
    ("runif", 1),
    ("rnorm", 1),
    ("rnorm", 30),
    ("rexp", 1),
    ("rpois", 1, 3),
    ("rbinom", 1, 10, 0.3),
    ("rgamma", 1, 2),
    ("sample", 10, 1),
    ("sample", 30, 30, True),
]
LOOP = 20_000
REPEATS = 3


def spelt_in_r(call: tuple) -> str:
    return f"{call[0]}({', '.join('TRUE' if each is True else str(each) for each in call[1:])})"


def run_in_r(call: tuple, times: int, seed: int, folder: Path) -> tuple[float, np.ndarray]:
    """The best time for `times` calls, and the last call's draws."""
    script = f"""
        for (file in dir(pattern = "input$"))
          assign(sub(".input", "", file), readBin(file, "double", file.size(file) / 8))
        best <- Inf
        for (again in 1:{REPEATS}) {{
          set.seed({seed}); start <- Sys.time()
          for (i in 1:{times}) x <- {spelt_in_r(call)}
          best <- min(best, as.double(Sys.time() - start, units = "secs"))
        }}
        writeBin(c(best, x), "output")"""
    subprocess.run([os.environ.get("RSCRIPT", "Rscript"), "-e", script], cwd=folder, check=True)
    output = np.fromfile(folder / "output")
    return output[0], output[1:]


def run_here(call: tuple, times: int, seed: int, variables: dict) -> tuple[float, np.ndarray]:
    function = getattr(rng, call[0])
    arguments = [variables.get(each, each) for each in call[1:]]
    best = np.inf
    for _ in range(REPEATS):
        rng.set_seed(seed)
        start = time.perf_counter()
        for _ in range(times):
            draws = function(*arguments)
        best = min(best, time.perf_counter() - start)
    return best, draws


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", help="the functions to time")
    options = parser.parse_args()

    generator = np.random.default_rng(options.seed)
    eta = generator.normal(size=options.draws)
    variables = {
        "n": options.draws,
        "mu": np.exp(1 + 0.7 * eta),
        "large": np.exp(4 + 0.7 * eta),
        "p": 1 / (1 + np.exp(-eta)),
        "few": generator.random(100),
        "many": generator.random(1000),
    }
    cases = [(call, 1) for call in BULK] + [(call, LOOP) for call in SINGLE]
    disagreements = 0
    print(f"{'':42}{'rmle ms':>9}{'R ms':>9}{'ratio':>7}  same draws")
    with tempfile.TemporaryDirectory() as folder:
        for name, values in variables.items():
            np.asarray(values, dtype=float).tofile(Path(folder, f"{name}.input"))
        for call, times in cases:
            if options.only and call[0] not in options.only:
                continue
            theirs, expected = run_in_r(call, times, options.seed, Path(folder))
            ours, draws = run_here(call, times, options.seed, variables)
            same = np.allclose(draws, expected, rtol=1e-12, atol=1e-14)
            disagreements += not same
            label = spelt_in_r(call) + (f", {times} times" if times > 1 else "")
            print(f"{label:42}{1e3 * ours:9.1f}{1e3 * theirs:9.1f}{ours / theirs:7.1f}  {same}")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
