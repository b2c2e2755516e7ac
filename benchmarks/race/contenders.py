"""The Python contenders, each called in its fastest documented way.

Run as `python -m race.contenders NAME FOLDER`, this answers each line of input with one round.
"""

from __future__ import annotations

import json
import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from race.workloads import Job, load

ROUND_SECONDS = 0.2


def rmle(job: Job):
    import rmle as r

    options = {"weights": job.weights, "subset": job.subset, "offset": job.offset}

    def fit(frame):
        if job.family is None:
            return r.lm(job.formula, frame, **options)
        return r.glm(job.formula, r.families.FAMILIES[job.family](job.link), frame, **options)

    return fit, lambda m: (r.coef(m), r.vcov(m)), lambda m: str(r.summary(m)), r.predict


def statsmodels(job: Job):
    import statsmodels.api as sm

    links = sm.families.links
    link = {"log": links.Log, "logit": links.Logit, "probit": links.Probit, "sqrt": links.Sqrt}
    link |= {"cloglog": links.CLogLog, "identity": links.Identity, "inverse": links.InversePower}
    family = {"poisson": sm.families.Poisson, "quasipoisson": sm.families.Poisson}
    family |= {"binomial": sm.families.Binomial, "Gamma": sm.families.Gamma}
    family |= {"gaussian": sm.families.Gaussian, "inverse.gaussian": sm.families.InverseGaussian}
    formula = re.sub(r"\^", "**", job.formula)

    def fit(frame):
        frame = frame.to_pandas() if job.polars else frame
        frame = frame.query(job.subset) if job.subset else frame
        if job.family is None:
            return sm.OLS.from_formula(formula, frame).fit(method="qr")
        given = {"offset": job.offset, "var_weights": job.weights}
        columns = {key: frame[name] for key, name in given.items() if name}
        model = sm.GLM.from_formula(
            formula, frame, family=family[job.family](link[job.link]()), **columns
        )
        return model.fit(start_params=job.start)

    return (
        fit,
        lambda m: (m.params, m.bse),
        lambda m: str(m.summary()),
        lambda m, new: m.predict(new),
    )


def rustystats(job: Job):
    import rustystats as rs

    terms = {t: {"type": "categorical" if t in job.levels else "linear"} for t in job.terms}
    options = {"family": (job.family or "gaussian").lower(), "link": job.link, "offset": job.offset}

    def fit(frame):
        return rs.glm_dict(job.response, terms, frame, **options).fit()

    return (
        fit,
        lambda m: (dict(zip(m.feature_names, m.params)), m.bse()),
        lambda m: m.summary(),
        None,
    )


def glum(job: Job):
    from glum import GeneralizedLinearRegressor

    def fit(frame):
        model = GeneralizedLinearRegressor(
            family=(job.family or "normal").lower(),
            link=job.link or "identity",
            alpha=0,
            drop_first=True,
            robust=False,
            gradient_tol=1e-6,
        )
        offset = frame[job.offset].to_numpy() if job.offset else None
        return model.fit(
            frame[job.terms], frame[job.response], offset=offset, store_covariance_matrix=True
        )

    return (
        fit,
        lambda m: (dict(zip(m.feature_names_, m.coef_)), m.covariance_matrix_),
        lambda m: str(m.coef_table()),
        None,
    )


def pyfixest(job: Job):
    import pyfixest as pf

    options = {"vcov": "iid", "copy_data": False, "store_data": False, "lean": True}

    def fit(frame):
        if job.family is None:
            return pf.feols(job.formula, frame, **options)
        if job.family == "poisson":
            return pf.fepois(job.formula, frame, offset=job.offset, separation_check=[], **options)
        return pf.feglm(job.formula, frame, family=job.link, separation_check=[], **options)

    return fit, lambda m: (m.coef(), m.se()), lambda m: str(m.tidy()), None


CONTENDERS = {each.__name__: each for each in (rmle, statsmodels, rustystats, glum, pyfixest)}


def _peak_bytes() -> int:
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def main(name: str, folder: Path) -> None:
    warnings.simplefilter("ignore")
    frame, job = load(folder)
    fit, estimates, summarise, predict = CONTENDERS[name](job)
    if job.polars or name == "rustystats":
        import polars as pl

        frame = pl.from_pandas(frame)
    fresh = frame.clone if hasattr(frame, "clone") else lambda: frame.copy(deep=False)
    model = fit(fresh()) if job.task.startswith("predict") else None
    print("ready", flush=True)
    for line in sys.stdin:
        if line.strip() == "memory":
            summarise(fit(frame[:5000]))  # so that what is imported on first use does not count
            Path("/proc/self/clear_refs").write_text("5")
            before = _peak_bytes()
            summarise(fit(frame))
            print(json.dumps({"bytes": _peak_bytes() - before}), flush=True)
            continue
        times, end = [], time.perf_counter() + ROUND_SECONDS
        while not times or time.perf_counter() < end:
            data = frame[:1] if job.task == "predict one" else fresh()
            start = time.perf_counter()
            if job.task.startswith("predict"):
                predict(model, data)
            else:
                model = fit(data)
                (summarise if job.task == "summary" else estimates)(model)
            times.append(time.perf_counter() - start)
        found = {key: float(value) for key, value in dict(estimates(model)[0]).items()}
        print(json.dumps({"seconds": float(np.median(times)), "estimates": found}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
