"""Time `nlm` on the Cobb-Douglas likelihood beside scipy's BFGS and R's `nlm`.

    python benchmarks/nlm.py [--seed 3]

The targets: no slower than scipy at n = 500, and 90% of the time inside the objective at 100,000.
"""

import argparse
import os
import shutil
import subprocess
import time
import warnings

import numpy as np
from scipy.optimize import minimize

from rmle import dnorm, nlm, rlnorm, rnorm, set_seed

START = [1, 0.5, 0.5, 1]
R_PROGRAM = """
arguments <- as.integer(commandArgs(TRUE)); set.seed(arguments[1]); n <- arguments[2]
l <- log(rlnorm(n, 3, 2)); k <- log(rlnorm(n, 4, 2))
y <- log(3) + 0.3 * l + 0.7 * k + rnorm(n, 0, 2)
nll <- function(b) -sum(dnorm(y, b[1] + b[2] * l + b[3] * k, b[4], log = TRUE))
options(warn = -1); best <- Inf
for (i in seq_len(arguments[3])) {
  began <- Sys.time(); fit <- nlm(nll, c(1, .5, .5, 1)); best <- min(best, Sys.time() - began)
}
cat(best, fit$estimate)
"""


def likelihoods(seed, n):
    """The same negative log-likelihood as a course writes it, and as cheaply as numpy can."""
    set_seed(seed)
    labour, capital = np.log(rlnorm(n, 3, 2)), np.log(rlnorm(n, 4, 2))
    output = np.log(3) + 0.3 * labour + 0.7 * capital + rnorm(n, 0, 2)

    def with_dnorm(b):
        return -dnorm(output, b[0] + b[1] * labour + b[2] * capital, b[3], log=True).sum()

    def with_numpy(b):
        errors = output - b[0] - b[1] * labour - b[2] * capital
        return n * np.log(2 * np.pi * b[3] ** 2) / 2 + errors @ errors / (2 * b[3] ** 2)

    return {"dnorm": with_dnorm, "numpy": with_numpy}


def timed(search, objective):
    """The seconds that a search takes, the share of them inside the objective, and its estimate."""
    inside = 0.0

    def watched(b):
        nonlocal inside
        began = time.perf_counter()
        value = objective(b)
        inside += time.perf_counter() - began
        return value

    began = time.perf_counter()
    estimate = search(watched)
    seconds = time.perf_counter() - began
    return seconds, inside / seconds, estimate.tolist()


def in_r(seed, n, rounds):
    """R's best time and its estimate, or None without R."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        return None
    command = [rscript, "-", str(seed), str(n), str(rounds)]
    done = subprocess.run(command, input=R_PROGRAM, capture_output=True, text=True, check=True)
    seconds, *estimate = map(float, done.stdout.split())
    return seconds, estimate


def against(ours, seconds, estimate):
    """A peer's time and its ratio to ours. The sign of the standard deviation is immaterial."""
    agrees = np.allclose(np.abs(estimate), np.abs(ours[2]), atol=1e-3)
    return f"{1e3 * seconds:8.2f} ms, {seconds / ours[0]:.2f}x" + ("" if agrees else " (DISAGREES)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=3)
    seed = parser.parse_args().seed
    warnings.simplefilter("ignore")
    searches = (lambda f: nlm(f, START).estimate, lambda f: minimize(f, START, method="BFGS").x)
    for n, rounds in ((500, 100), (100_000, 4)):
        r_result = in_r(seed, n, rounds)
        for name, objective in likelihoods(seed, n).items():
            turns = [[timed(search, objective) for search in searches] for _ in range(rounds)]
            ours, theirs = map(min, zip(*turns))
            print(f"n = {n}, objective written with {name}")
            print(f"  rmle nlm   {1e3 * ours[0]:8.2f} ms, {ours[1]:.0%} inside the objective")
            print(f"  scipy BFGS {against(ours, theirs[0], theirs[2])}")
            if r_result and name == "dnorm":
                print(f"  R nlm      {against(ours, *r_result)}")


if __name__ == "__main__":
    main()
