"""Time aliased, ill-conditioned, separated and boundary fits beside R and statsmodels.

    python benchmarks/hard_fits.py --rows 10000 --levels 200
    python benchmarks/hard_fits.py --rows 1000000 --levels 5000 --alone

The data are built so that the aliased and the infinite coefficients are known, and each fit is
checked against that, and against any peer for a lower deviance. R is found by $RSCRIPT or PATH.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

import rmle

# For each fit: its formula, family and link, and what has to be true of it.
FITS = {
    "ordinary": ("count ~ x + z + f", "poisson", "log", lambda m, _: not m.infinite),
    "aliased": (
        "count ~ x + z + total + f + region", "poisson", "log", lambda m, _: aliased(m) == 5,
    ),
    "cubic": (
        "count ~ year + I(year^2) + I(year^3) + f", "poisson", "log", lambda m, _: not aliased(m),
    ),
    "zero levels": ("sparse ~ x + z + f", "poisson", "log", lambda m, zero: {*m.infinite} == zero),
    "zero first level": (
        "sparser ~ x + z + f", "poisson", "log",
        lambda m, zero: set(m.infinite) == set(m.coefficients.index) - zero - {"x", "z"},
    ),
    "separated": ("split ~ x + z + noise", "binomial", "logit", lambda m, _: m.infinite == ["x"]),
    "boundary": ("ramp ~ z + x + f", "poisson", "identity", lambda m, _: m.boundary),
    "relative risk": ("event ~ z + x", "binomial", "log", lambda m, _: m.boundary),
}  # fmt: skip
R_SCRIPT = """
a <- commandArgs(TRUE); d <- read.csv(a[1], stringsAsFactors = TRUE)
took <- system.time(m <- try(suppressWarnings(glm(as.formula(a[2]), get(a[3])(a[4]), d)), TRUE))
cat(took[[3]], if (is.list(m)) format(m$deviance, digits = 15) else "nan")
"""


def aliased(fit):
    return fit.coefficients.isna().sum()


def simulate(n_rows, n_levels, seed):
    """The data, and the coefficients of the levels that have only zero counts."""
    rng = np.random.default_rng(seed)
    level, names = rng.permutation(n_rows) % n_levels, [f"L{i:04}" for i in range(n_levels)]
    x, z = rng.normal(size=n_rows), rng.uniform(size=n_rows)
    count = rng.poisson(np.exp(0.5 + 0.2 * x + z + rng.normal(0, 0.3, n_levels)[level]))
    sparse = count * (level % 5 != 1)
    columns = {
        "x": x, "z": z, "total": x + z, "noise": rng.normal(size=n_rows),
        "year": rng.integers(2005, 2025, n_rows),
        "f": pd.Categorical.from_codes(level, names),
        "region": pd.Categorical.from_codes(level % 5, list("abcde")),
        "count": count, "sparse": sparse, "sparser": sparse * (level > 0), "split": 1 * (x > 0),
        "ramp": rng.poisson(8 * z**2), "event": rng.binomial(1, special.expit(8 * z - 3)),
    }  # fmt: skip
    return pd.DataFrame(columns), {f"f{name}" for name in names[1::5]}


def with_r(path, formula, family, link):
    command = [os.environ.get("RSCRIPT", "Rscript"), "-e", R_SCRIPT.replace("\n", ";")[1:]]
    done = subprocess.run([*command, path, formula, family, link], capture_output=True, check=True)
    return tuple(map(float, done.stdout.split()))


def with_statsmodels(data, formula, family, link):
    import statsmodels.api as sm

    family = getattr(sm.families, family.title())(getattr(sm.families.links, link.title())())
    start = time.perf_counter()
    try:
        fit = sm.GLM.from_formula(formula.replace("^", "**"), data, family=family).fit()
        is_valid = fit.mu.min() >= 0 and (fit.mu.max() <= 1 or fit.model.endog.max() > 1)
    except ValueError:
        is_valid = False
    return time.perf_counter() - start, fit.deviance if is_valid else np.nan


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--levels", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=FITS, default=FITS)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    options = parser.parse_args()
    data, zero = simulate(options.rows, options.levels, options.seed)
    warnings.simplefilter("ignore")
    rmle.glm("y ~ x", "binomial", {"x": [1, 2, 3, 4], "y": [0, 0, 1, 1]})  # loads scipy.optimize
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        if not options.alone:
            data.to_csv(path, index=False)
        for name in options.only:
            *model, is_right = FITS[name]
            formula, family, link = model
            start = time.perf_counter()
            fit = rmle.glm(formula, getattr(rmle, family)(link), data)
            took = time.perf_counter() - start
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
            line = f"{name:17}{took:7.3f} s {fit.iter:4} iterations, peak {peak:.1f} GB"
            line += "" if is_right(fit, zero) else "  WRONG"
            for peer, run, source in (("R", with_r, path), ("statsmodels", with_statsmodels, data)):
                if not options.alone:
                    seconds, deviance = run(source, *model)
                    excess = (deviance - fit.deviance) / (1e-3 + 1e-7 * fit.deviance)
                    verdict = (
                        "agrees" if abs(excess) < 1 else "IS BETTER" if excess < 0 else "fails"
                    )
                    line += f"; {peer} {seconds / took:.1f}x, {verdict}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
