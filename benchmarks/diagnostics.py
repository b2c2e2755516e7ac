"""Time `hatvalues` and `predict` beside R and statsmodels, given the fit.

Targets: `hatvalues` and `predict(se_fit=True)` at least 3 times as fast as R on 200,000 rows and
15 terms, and no slower on crime1; `predict` on one new row and on a million no slower than either.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import timeit
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from comparison import CRIME, FAMILIES, simulate

import rmle

R_SCRIPT = """
d <- read.csv("data.csv", stringsAsFactors = TRUE)
m <- glm({formula}, poisson, d)
one <- d[1, ]
many <- as.data.frame(lapply(d, rep_len, {n_new}))
for (verb in expression({verbs})) {{
  once <- system.time(answer <- eval(verb))[["elapsed"]]
  calls <- ceiling(0.1 / max(once, 0.001))
  seconds <- replicate(3, system.time(for (i in 1:calls) eval(verb), FALSE)[["elapsed"]])
  cat(format(c(min(seconds) / calls, sum(answer^2)), digits = 15), "\\n")
}}
"""


def in_r(data, formula, n_new, verbs):
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript") or "Rscript"
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        script = R_SCRIPT.format(formula=formula, n_new=n_new, verbs=", ".join(verbs))
        output = subprocess.check_output([rscript, "-"], input=script, cwd=folder, text=True)
    return np.loadtxt(output.splitlines())


def measured(job):
    """The seconds of the best of three rounds, and the answer's sum of squares."""
    calls = int(0.1 / timeit.timeit(job, number=1)) + 1
    return min(timeit.repeat(job, number=calls, repeat=3)) / calls, np.square(job()).sum()


def compare(title, target, data, formula, n_new):
    """Print a line for each job, and return whether all met their targets."""
    m = rmle.glm(formula, rmle.poisson, data)
    peer = sm.GLM.from_formula(formula, data, family=sm.families.Poisson()).fit()
    one, many = data.head(1), data.iloc[np.arange(n_new) % len(data)].reset_index(drop=True)
    jobs = {
        "hatvalues(m)": (target, lambda: rmle.hatvalues(m), None),
        "predict(m, se.fit = TRUE)$se.fit": (
            target, lambda: rmle.predict(m, se_fit=True).se_fit, None,
        ),
        "predict(m, one, 'response')": (
            1, lambda: rmle.predict(m, one, "response"), lambda: peer.predict(one),
        ),
        "predict(m, many, 'response')": (
            1, lambda: rmle.predict(m, many, "response"), lambda: peer.predict(many),
        ),
    }  # fmt: skip
    print(f"{title}; many is {n_new:,} rows")
    met = True
    for name, in_r_result in zip(jobs, in_r(data, formula, n_new, jobs)):
        least, ours, theirs = jobs[name]
        seconds, answer = measured(ours)
        peers = {"R": in_r_result} | ({"statsmodels": measured(theirs)} if theirs else {})
        np.testing.assert_allclose([each for _, each in peers.values()], answer, rtol=1e-6)
        ratios = {who: taken / seconds for who, (taken, _) in peers.items()}
        shown = ", ".join(f"{ratio:.1f}x {who}" for who, ratio in ratios.items())
        print(f"  {name:34}{seconds * 1000:9.3f} ms   {shown} (target {least}x)", flush=True)
        met &= min(ratios.values()) >= least
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--new-rows", type=int, default=1_000_000)
    args = parser.parse_args()
    met = compare("crime1", 1, rmle.data("crime1"), CRIME, args.new_rows)
    data, formula = simulate(FAMILIES["poisson"], args.rows, args.seed)
    met &= compare(f"{args.rows:,} rows, 15 terms", 3, data, formula, args.new_rows)
    raise SystemExit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
