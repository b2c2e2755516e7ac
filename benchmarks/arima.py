"""Time `arima` beside statsmodels and R: a series in, coefficients and standard errors out.

Target: at least twice as fast as statsmodels on ARMA(1, 1), at 100 and at 10,000 points.
"""

import argparse
import os
import shutil
import subprocess
import time
import warnings

import numpy as np
from statsmodels.tsa.arima.model import ARIMA

import rmle

TARGET = 2
# Name, length, order, seasonal order (period 12), share missing, and whether it has a target.
WORKLOADS = [
    ("ARMA(1, 1)", 100, (1, 0, 1), (0, 0, 0), 0, True),
    ("ARMA(1, 1)", 10_000, (1, 0, 1), (0, 0, 0), 0, True),
    ("5% missing", 100, (1, 0, 1), (0, 0, 0), 0.05, False),
    ("5% missing", 10_000, (1, 0, 1), (0, 0, 0), 0.05, False),
    ("airline", 144, (0, 1, 1), (0, 1, 1), 0, False),
    ("airline", 2_000, (0, 1, 1), (0, 1, 1), 0, False),
]
R_FIT = """
y <- scan(file("stdin"), quiet = TRUE)
seconds <- replicate({rounds}, {{
  start <- Sys.time()
  m <<- arima(y, c{order}, list(order = c{seasonal}, period = 12))
  as.numeric(Sys.time() - start, units = "secs")
}})
cat(min(seconds), coef(m)[1:2])
"""


def simulate(n, seasonal, missing):
    if any(seasonal):
        changes = rmle.arima_sim({"ma": [-0.4, *[0] * 10, -0.6, 0.24]}, n + 12)
        y = changes[: len(changes) // 12 * 12].reshape(-1, 12).cumsum(axis=0).cumsum()[:n]
    else:
        y = 1 + rmle.arima_sim({"ar": 0.6, "ma": 0.5}, n)
    return np.where(rmle.runif(n) < missing, np.nan, y)


def with_rmle(y, order, seasonal):
    fit = rmle.arima(y, order, {"order": seasonal, "period": 12})
    return rmle.coef(fit).to_numpy()[:2], np.sqrt(np.diag(rmle.vcov(fit)))[:2]


def with_statsmodels(y, order, seasonal):
    with warnings.catch_warnings(action="ignore"):
        fit = ARIMA(y, order=order, seasonal_order=(*seasonal, 12 * any(seasonal))).fit()
    return fit.params[-3:-1], fit.bse[-3:-1]


def with_r(rscript, rounds, y, order, seasonal):
    code = R_FIT.format(rounds=rounds, order=order, seasonal=seasonal)
    series = " ".join(map(repr, y.tolist())).replace("nan", "NA")
    run = subprocess.run(
        [rscript, "-e", code], input=series, capture_output=True, text=True, check=True
    )
    seconds, *estimates = map(float, run.stdout.split())
    return seconds, np.array(estimates)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3, help="more for the short series")
    args = parser.parse_args()
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    rmle.set_seed(args.seed)
    print(f"{'ms':12}{'n':>7}{'rmle':>9}{'statsmodels':>13}{'R':>9}{'statsmodels / rmle':>20}")
    met = True
    for name, n, order, seasonal, missing, has_target in WORKLOADS:
        job = simulate(n, seasonal, missing), order, seasonal
        best, answers = dict.fromkeys([with_rmle, with_statsmodels], np.inf), {}
        rounds = args.rounds * (10 if n < 1000 else 1)
        for _ in range(rounds):
            for contender in best:
                start = time.perf_counter()
                answers[contender] = contender(*job)
                best[contender] = min(best[contender], time.perf_counter() - start)
        estimates, errors = answers[with_rmle]
        r_seconds, in_r = with_r(rscript, rounds, *job) if rscript else (np.nan, estimates)
        for theirs in (answers[with_statsmodels][0], in_r):
            if (np.abs(theirs - estimates) > 0.1 * errors).any():
                raise SystemExit(f"{name}, n = {n}: the estimates {estimates} and {theirs} differ")
        ours, peer = best.values()
        met &= not has_target or peer / ours >= TARGET
        print(
            f"{name:12}{n:7}{1e3 * ours:9.1f}{1e3 * peer:13.1f}{1e3 * r_seconds:9.1f}"
            f"{peer / ours:20.1f}{f'  (target {TARGET})' * has_target}"
        )
    raise SystemExit(0 if met else "a target was missed")


if __name__ == "__main__":
    main()
