"""Time `vcovHC` and `vcovCL` beside R's sandwich package, given the fit.

Targets: at least 3 times as fast as R on 200,000 rows and 15 terms, and no slower on crime1.
"""

import argparse
import os
import shutil
import subprocess
import timeit

import numpy as np
from comparison import CRIME, FAMILIES, simulate

import rmle

# Each of these is valid in both languages, once the quotes around a formula are removed.
CALLS = [
    "vcovHC(m)",
    'vcovHC(m, type="HC1")',
    "vcovCL(m, cluster='~ firm')",
    "vcovCL(m, cluster='~ firm + year')",
]
R_SCRIPT = """
library(sandwich)
d <- read.csv(file("stdin"), stringsAsFactors = TRUE)
m <- glm({formula}, {family}("{link}"), d)
for (call in expression({calls})) {{
  seconds <- replicate({rounds}, system.time(for (i in 1:{repeats}) answer <<- eval(call))[[3]])
  cat(format(c(min(seconds) / {repeats}, diag(answer)), digits = 15), "\\n")
}}
"""


def compare(title, target, data, formula, family, repeats, args):
    """Print a line for each call, and return whether all met the target."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("R was not found: put Rscript on the PATH, or set RSCRIPT")
    rng = np.random.default_rng(args.seed)
    firm, year = rng.integers([len(data) // 20, 30], size=(len(data), 2)).T
    data = data.assign(firm=firm, year=year)
    script = R_SCRIPT.format(
        formula=formula, family=family[0], link=family[1], rounds=args.rounds, repeats=repeats,
        calls=", ".join(CALLS).replace("'", ""),
    )  # fmt: skip
    run = subprocess.run(
        [rscript, "-e", script], input=data.to_csv(index=False), capture_output=True, text=True,
        check=True,
    )  # fmt: skip
    names = vars(rmle) | {"m": rmle.glm(formula, getattr(rmle, family[0])(family[1]), data)}
    print(f"{title} (target {target}x)")
    ratios = []
    for call, line in zip(CALLS, run.stdout.splitlines(), strict=True):
        theirs, *variances = map(float, line.split())
        np.testing.assert_allclose(np.diag(eval(call, names)), variances, rtol=1e-7)
        ours = min(timeit.repeat(call, globals=names, number=repeats, repeat=args.rounds)) / repeats
        ratios.append(theirs / ours)
        print(f"  {call:36} rmle {ours:7.4f} s   R {theirs:7.4f} s   {ratios[-1]:5.1f}x")
    return min(ratios) >= target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--family", choices=FAMILIES, default="poisson")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    met = compare("crime1", 1, rmle.data("crime1"), CRIME, FAMILIES["poisson"], 20, args)
    family = FAMILIES[args.family]
    data, formula = simulate(family, args.rows, args.seed)
    met &= compare(f"{args.family}, {args.rows:,} rows", 3, data, formula, family, 1, args)
    raise SystemExit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
