"""Time `lagsarlm` beside spreg and R on a lattice: coefficients and standard errors out.

Target: at least twice as fast as spreg on 100 x 100. There spreg inverts a matrix of 10,000 rows,
which takes a minute or more and several GB; pass a smaller --side for a quick look.
"""

import argparse
import contextlib
import io
import os
import shutil
import subprocess
import time
import warnings

import libpysal
import numpy as np
import pandas as pd
import spreg
from scipy import sparse

import rmle

TARGET = 2
# R's default method needs all the eigenvalues; "Matrix" is its quickest, with a numerical Hessian.
R_FIT = """
suppressMessages(library(spatialreg))
d <- read.csv(file("stdin"))
lw <- spdep::nb2listw(spdep::cell2nb({side}, {side}))
fit <- function() lagsarlm(y ~ x1 + x2, d, lw, method = "Matrix")
seconds <- replicate({rounds}, system.time(m <<- fit())[["elapsed"]])
cat(min(seconds), coef(m))
"""


def simulate(side, seed):
    weights = libpysal.weights.lat2W(side, side)
    weights.transform = "r"
    x1, x2, noise = np.random.default_rng(seed).normal(size=(3, side**2))
    filtered = sparse.csc_array(sparse.eye_array(side**2) - 0.5 * weights.sparse)
    y = sparse.linalg.spsolve(filtered, 1 + 2 * x1 - x2 + noise)
    return pd.DataFrame({"y": y, "x1": x1, "x2": x2}), weights


def with_rmle(data, weights):
    fit = rmle.lagsarlm("y ~ x1 + x2", data, weights)
    return rmle.coef(fit).to_numpy(), np.sqrt(np.diag(rmle.vcov(fit)))


def with_spreg(data, weights):
    y, x = data[["y"]].to_numpy(), data[["x1", "x2"]].to_numpy()
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        fit = spreg.ML_Lag(y, x, weights, method="LU", spat_impacts=None)
    return np.roll(fit.betas.ravel(), 1), np.roll(fit.std_err, 1)


def timed(contender, rounds, *job):
    best = np.inf
    for _ in range(rounds):
        start = time.perf_counter()
        answer = contender(*job)
        best = min(best, time.perf_counter() - start)
    return best, answer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--side", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=2, help="for rmle and R; spreg runs once")
    args = parser.parse_args()
    data, weights = simulate(args.side, args.seed)
    ours, answer = timed(with_rmle, args.rounds, data, weights)
    print(f"rmle  {ours:8.2f} s", flush=True)
    if rscript := os.environ.get("RSCRIPT") or shutil.which("Rscript"):
        command = [rscript, "-e", R_FIT.format(side=args.side, rounds=args.rounds)]
        run = subprocess.run(
            command, input=data.to_csv(index=False), capture_output=True, text=True, check=True
        )
        seconds, *estimates = map(float, run.stdout.split())
        np.testing.assert_allclose(answer[0], estimates, rtol=1e-5)
        print(f"R     {seconds:8.2f} s, {seconds / ours:.1f} times as long", flush=True)
    seconds, theirs = timed(with_spreg, 1, data, weights)
    np.testing.assert_allclose(answer, theirs, rtol=1e-4)
    print(f"spreg {seconds:8.2f} s, {seconds / ours:.1f} times as long (target {TARGET})")
    raise SystemExit(0 if seconds / ours >= TARGET else "the target was missed")


if __name__ == "__main__":
    main()
