"""Time `anova`, `drop1`, `step` and profile `confint` beside R, given the fit.

The verb `forward` is a forward `step` by `lm` through the same terms, from the intercept alone.
Targets: at least 10 times as fast as R on 200,000 rows and 15 terms, and no slower on crime1.
R takes about two minutes for the large model; --verbs and --profiled shorten that.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import rmle

CRIME = "narr86 ~ pcnv + avgsen + tottime + ptime86 + qemp86 + inc86 + black + hispan + born60"
FAMILIES = {
    "poisson": ("poisson", "log"),
    "logit": ("binomial", "logit"),
    "probit": ("binomial", "probit"),
    "gamma": ("Gamma", "log"),
}
# Each verb in R and in rmle, reduced to numbers on which the two have to agree.
VERBS = {
    "anova": ("anova(m)[['Resid. Dev']]", lambda m, parm: rmle.anova(m)["Resid. Dev"]),
    "drop1": ("drop1(m)$Deviance", lambda m, parm: rmle.drop1(m)["Deviance"]),
    "step": ("step(m, trace = 0)$anova$AIC", lambda m, parm: rmle.step(m, trace=0).anova["AIC"]),
    "forward": (
        "step(lm(update(formula(m), . ~ 1), d), formula(m), direction = 'f', trace = 0)$anova$AIC",
        lambda m, parm: forward_least_squares(m).anova["AIC"],
    ),
    "confint": ("t(suppressMessages(confint(m, parm)))", rmle.confint),
}
R_SCRIPT = """
d <- read.csv("data.csv", colClasses = c({classes}))
m <- glm({formula}, {family}("{link}"), d)
parm <- seq_len({profiled})
for (verb in expression({verbs})) {{
  seconds <- replicate({rounds}, system.time(answer <<- eval(verb))[["elapsed"]])
  cat(format(c(min(seconds), answer), digits = 15), "\\n")
}}
"""


def forward_least_squares(m):
    empty = rmle.lm(m.formula.partition("~")[0] + "~ 1", m.model)
    return rmle.step(empty, m, direction="forward", trace=0)


def simulate(family, n_rows, seed):
    """Thirteen numbers, of which three have no effect, and two factors."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 13)).round(4)
    data = pd.DataFrame(x, columns=[f"x{i}" for i in range(1, 14)])
    eta = x[:, :10] @ rng.uniform(-0.2, 0.2, 10)
    for name, levels in (("f", "abcd"), ("g", "pqr")):
        codes = rng.integers(len(levels), size=n_rows)
        data[name], eta = pd.Categorical.from_codes(codes, list(levels)), eta + 0.1 * codes
    mean = getattr(rmle, family[0])(family[1]).linkinv(eta)
    draw = {
        "poisson": rng.poisson,
        "binomial": lambda mean: rng.binomial(1, mean),
        "Gamma": lambda mean: rng.gamma(5, mean / 5).round(6),
    }
    return data.assign(y=draw[family[0]](mean)), "y ~ " + " + ".join(data.columns)


def in_r(data, formula, family, verbs, profiled, rounds):
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("R was not found: put Rscript on the PATH, or set RSCRIPT")
    classes = ('"factor"' if kind == "category" else '"numeric"' for kind in data.dtypes)
    script = R_SCRIPT.format(
        classes=", ".join(classes), formula=formula, family=family[0], link=family[1],
        profiled=profiled, verbs=", ".join(VERBS[verb][0] for verb in verbs), rounds=rounds,
    )  # fmt: skip
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        Path(folder, "run.R").write_text(script)
        run = subprocess.run([rscript, "run.R"], cwd=folder, capture_output=True, check=True)
    return [np.array(line.split(), dtype=float) for line in run.stdout.decode().splitlines()]


def compare(title, target, data, formula, family, args, rounds_in_r):
    """Print a line for each verb, and return whether all met the target."""

    def fit():
        return rmle.glm(formula, getattr(rmle, family[0])(family[1]), data)

    n_coefficients = len(rmle.coef(fit()))
    profiled = min(args.profiled or n_coefficients, n_coefficients)
    print(f"{title}, {profiled} of {n_coefficients} coefficients profiled (target {target}x)")
    ratios = []
    results = in_r(data, formula, family, args.verbs, profiled, rounds_in_r)
    for verb, (theirs, *expected) in zip(args.verbs, results):
        ours = np.inf
        for _ in range(args.rounds):
            model, start = fit(), time.perf_counter()
            answer = VERBS[verb][1](model, range(1, profiled + 1))
            ours = min(ours, time.perf_counter() - start)
        np.testing.assert_allclose(np.ravel(answer), expected, rtol=1e-7, atol=1e-6)
        ratios.append(theirs / ours)
        print(f"  {verb:8} rmle {ours:8.4f} s   R {theirs:8.3f} s   {ratios[-1]:6.1f}x", flush=True)
    return min(ratios) >= target


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--family", choices=FAMILIES, default="poisson")
    parser.add_argument("--verbs", nargs="+", choices=VERBS, default=list(VERBS))
    parser.add_argument("--profiled", type=int, help="how many coefficients; by default all")
    parser.add_argument("--rounds", type=int, default=3, help="R runs the large model once")
    args = parser.parse_args()
    crime1 = rmle.data("crime1")
    met = compare("crime1", 1, crime1, CRIME, FAMILIES["poisson"], args, args.rounds)
    family = FAMILIES[args.family]
    data, formula = simulate(family, args.rows, args.seed)
    met &= compare(f"{args.family}, {args.rows:,} rows", 10, data, formula, family, args, 1)
    raise SystemExit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
