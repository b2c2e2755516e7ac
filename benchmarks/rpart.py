"""Time rpart beside R's, with the default settings, after checking that the trees agree."""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rmle

FACTOR_LEVELS = 8

R_PROGRAM = """
library(rpart)
arguments <- commandArgs(TRUE)
factors <- strsplit(arguments[4], "")[[1]] == "1"
d <- as.data.frame(matrix(readBin(arguments[1], "double", 1e9), ncol = length(factors)))
names(d) <- c("y", paste0("x", seq_len(ncol(d) - 1)))
d[factors] <- lapply(d[factors], function(v) factor(ifelse(is.na(v), NA, v)))
set.seed(as.integer(arguments[2]))
seconds <- system.time(tree <- rpart(y ~ ., d))[["elapsed"]]
writeBin(c(seconds, t(tree$cptable)), arguments[3])
print(tree)
"""


def workloads(rng, rows, columns):
    """Each workload by name: a frame whose first column is the response."""
    names = [f"x{j + 1}" for j in range(columns)]
    x = pd.DataFrame(rng.normal(size=(rows, columns)), columns=names)
    y = x.x1 + x.x2 * x.x3 + np.sin(2 * x.x4) + (x.x5 > 0) + rng.normal(size=rows)

    def groups(values, count):
        return pd.qcut(values, count, labels=[str(k) for k in range(count)]).cat.as_unordered()

    with_factors = x.assign(**{name: groups(x[name], FACTOR_LEVELS) for name in names[::2]})
    with_gaps = x.mask(rng.uniform(size=x.shape) < 0.1)
    cases = {
        "regression": (y, x),
        "two classes": (groups(y, 2), x),
        "five classes": (groups(y, 5), x),
        "ties": (y, x.round(1)),
        "factors": (y, with_factors),
        "missing values": (y, with_gaps),
    }
    return {name: pd.concat([y.rename("y"), x], axis=1) for name, (y, x) in cases.items()}


def run_r(frame, seed, folder):
    """R's time, complexity table and printed tree."""
    program, data, answer = (Path(folder, name) for name in ("fit.R", "data", "answer"))
    program.write_text(R_PROGRAM)
    frame.astype(float).to_numpy().T.tofile(data)
    factors = "".join(str(int(dtype == "category")) for dtype in frame.dtypes)
    command = [os.environ.get("RSCRIPT", "Rscript"), program, data, str(seed), answer, factors]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    numbers = np.fromfile(answer)
    return numbers[0], numbers[1:].reshape(-1, 5), printed.rstrip("\n")


def run_rmle(frame, seed):
    rmle.set_seed(seed)
    start = time.perf_counter()
    tree = rmle.rpart("y ~ .", frame)
    return time.perf_counter() - start, tree.cptable.to_numpy(), str(tree)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--columns", type=int, default=10, help="five or more")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    frames = workloads(np.random.default_rng(options.seed), options.rows, options.columns)
    print(f"{'workload':16}{'rmle, s':>9}{'R, s':>9}{'times as fast':>15}")
    for name, frame in frames.items():
        times = []
        for _ in range(options.rounds):
            with tempfile.TemporaryDirectory() as folder:
                r_seconds, r_table, r_text = run_r(frame, options.seed, folder)
            seconds, table, text = run_rmle(frame, options.seed)
            if text != r_text or not np.allclose(table, r_table, rtol=1e-8):
                raise SystemExit(f"{name}: the trees differ\n{text}\n{table}\n{r_text}\n{r_table}")
            times.append((seconds, r_seconds))
        ours, theirs = np.min(times, axis=0)
        print(f"{name:16}{ours:9.3f}{theirs:9.3f}{theirs / ours:15.1f}", flush=True)


if __name__ == "__main__":
    main()
