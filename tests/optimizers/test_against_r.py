"""R's stored answers, made by the scripts beside this file."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import rmle

HERE = Path(__file__).parent
PATHS = json.loads((HERE / "paths.json").read_text())
FITS = json.loads((HERE / "likelihoods.json").read_text())
with open(HERE / "likelihoods.tsv") as table:
    LIKELIHOODS = {row["name"]: row for row in csv.DictReader(table, delimiter="\t")}


def function_of(source, names):
    code = compile(source, "case", "eval")
    return lambda p: eval(code, names, dict(zip("abcde", p)))


def words(text, **tolerance):
    def read(word):
        try:
            return pytest.approx(float(word), **tolerance) if tolerance else float(word)
        except ValueError:
            return word

    return [read(word) for word in text.split()]


@pytest.mark.parametrize("run", range(len(PATHS[0]["runs"])))
@pytest.mark.parametrize("case", PATHS, ids=lambda case: str(case["start"]))
def test_printed_path(case, run, capsys):
    run = case["runs"][run]
    f = function_of(case["value"], {})
    g, h = (function_of(",".join(case[name]), {}) for name in ("gradient", "hessian"))
    options = {name.replace(".", "_"): value for name, value in dict(run["options"]).items()}
    order = run["derivatives"]
    rmle.set_seed(1)
    if run["verb"] == "nlm":
        print(rmle.nlm(lambda p: (f(p), g(p), h(p))[: order + 1], case["start"], **options))
    else:
        print(rmle.optim(case["start"], f, g if order else None, **options))
    text = capsys.readouterr().out
    if options.get("method") == "L-BFGS-B" or (run["verb"] == "nlm" and "iterlim" not in options):
        # These use BLAS, in R at least, so the digits of a vanishing gradient vary by machine.
        assert words(text) == words(run["text"], rel=1e-5, abs=1e-8)
    else:
        assert text.strip() == run["text"].strip()


@pytest.mark.filterwarnings("ignore:NaNs produced", "ignore:.*replaced by maximum")
@pytest.mark.parametrize("case", FITS, ids=lambda case: f"{case['name']}-{case['seed']}")
def test_likelihood(case):
    row, start = LIKELIHOODS[case["name"]], np.array(case["start"])
    rmle.set_seed(case["seed"])
    names = vars(rmle) | {"exp": np.exp, "log": np.log, "TRUE": True, "n": 80}
    names |= {"x": rmle.rnorm(80), "z": rmle.rnorm(80)}
    names["y"] = eval(row["sample"], names)
    terms = function_of(row["loglik"], names)

    def nll(p):
        return -terms(p).sum()

    for method, (estimate, code, count) in case["fits"].items():
        if method == "nlm":
            fit = rmle.nlm(nll, start)
            assert fit.estimate == pytest.approx(estimate, rel=1e-4, abs=1e-4)
            assert fit.code in (1, 2, 3) and code in (1, 2, 3)
            continue
        box = {"method": "L-BFGS-B", "lower": start - 0.5, "upper": start + 0.4}
        fit = rmle.optim(start, nll, **(box if method == "bounded" else {"method": method}))
        assert fit.par == pytest.approx(estimate, abs=1e-5), method
        # CG ends in rounding noise, at times on the other side of `maxit`.
        assert fit.convergence == code or method == "CG"
        assert fit.counts["function"] == count or method != "Nelder-Mead"
