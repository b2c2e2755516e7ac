"""Fit random awkward models with rmle and with a live R, and account for every disagreement.

    python scripts/compare_with_r.py --cases 5000 --seed 1
    python scripts/compare_with_r.py --seed 1 --show 17 230

Each fit is also audited without R's answer, by an optimiser and linear programs, since the two may
agree and both be wrong. The exit status is 1 if any case is a FAULT.
R is found by $RSCRIPT or PATH. Numbered kinds are the differences of docs/differences.md.
"""

import argparse
import difflib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from fit_audit import Audit, likelihood_of, numbers
from random_models import draw

import rmle
from rmle.conditions import FormulaError, RWarning

BATCH, SECONDS_TO_HANG = 250, 20
NUMBER = re.compile(r"-?\d+\.?\d*(?:e[-+]\d+)?")
CAVEATS = ("No finite maximum", "The maximum is on the boundary")


def ask_r(cases, answers):
    """R's answers to some cases, which are kept in the file `answers`."""

    def written(value):
        return value if isinstance(value, str) else None if value != value else value.hex()

    if not answers.exists():
        questions, unfinished = answers.with_suffix(".json"), answers.with_suffix(".part")
        asked = [
            {"call": c.r_call(), "data": {k: [*map(written, v)] for k, v in c.data.items()}}
            for c in cases
        ]
        questions.write_text(json.dumps(asked))
        script = Path(__file__).with_suffix(".R")
        subprocess.run(
            [os.environ.get("RSCRIPT", "Rscript"), script, questions, unfinished], check=True
        )
        unfinished.rename(answers)
    return [json.loads(line) for line in answers.read_text().splitlines()]


def run_rmle(case):
    """The fit, its printed text and the warnings of the fit itself."""
    signal.alarm(SECONDS_TO_HANG)
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("error")
            warnings.simplefilter("always", RWarning)
            fit = case.fit()
            warned = {str(each.message) for each in caught}
            return fit, f"{fit}\n{rmle.summary(fit)}", warned
    finally:
        signal.alarm(0)


def lines_of(text):
    """The lines that both programs should print alike: all but the calls and rmle's caveats."""
    text = re.sub(r"(?s)Call:.*?\n\n", "", text)
    text = re.split("|".join(CAVEATS), text)[0]
    return [line.rstrip() for line in text.rstrip().splitlines()]


def words_of(lines):
    """What is left of a text without all that rounding could change."""
    text = re.sub(r"---|Signif. codes.*|\[\d\d+\]|\[[2-9]\]", "", "\n".join(lines))
    return sorted(re.sub(r"-?Inf|NaN|NA|[<*.]", " ", NUMBER.sub(" ", text)).split())


def is_same_but_for_ties(ours, theirs):
    """Whether two texts differ only by a unit in the last digit of some numbers."""
    ours, theirs = " ".join(ours), " ".join(theirs)
    if NUMBER.sub("0", ours).split() != NUMBER.sub("0", theirs).split():
        return False

    def unit(text):
        digits, _, exponent = text.partition("e")
        return 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))

    pairs = zip(NUMBER.findall(ours), NUMBER.findall(theirs))
    return all(abs(float(a) - float(b)) <= 1.01 * max(unit(a), unit(b)) for a, b in pairs)


def explain(audit, text, warned, theirs):
    """Why a fit that passed its audit differs from R's, if it does."""
    fit, case = audit.fit, audit.case
    if "error" in theirs:
        return "2: R stops with an error"
    ours, r_lines = lines_of(text), lines_of(theirs["text"])
    r_estimates = numbers(theirs["coefficients"])
    if np.flatnonzero(~np.isnan(r_estimates)).tolist() != audit.kept:
        return "4: R aliases other columns"
    r_warned = {
        re.sub(r"x = .*", "", each) for each in theirs["warnings"]
        if not re.search("NaNs produced|stopped at boundary|null deviance", each)
    }  # fmt: skip
    warned = {re.sub(r"x = .*", "", each) for each in warned if not each.startswith(CAVEATS)}
    if ours == r_lines and warned == r_warned:
        if not is_numerically_same(audit, theirs):
            return "FAULT: same text, other numbers"
        if audit.infinite:
            return "3: R's table, and infinite coefficients named"
        return "2: R's table, and a boundary" if audit.boundary else "same"
    if audit.r_is_short(theirs):
        return "2: R is not at the maximum"
    if not theirs["converged"] and "maxit" not in case.arguments and not audit.infinite:
        return "2: R does not converge"
    if words_of(ours) != words_of(r_lines):
        return "FAULT: the layout differs"
    if audit.is_perfect and not audit.infinite:
        return "rounding: a perfect fit"
    if audit.boundary and audit.likelihood.nearness_to_edge(r_estimates[audit.kept]) < 1e-13:
        return "rounding: R lands on the boundary, to one side or the other"
    if getattr(fit, "iter", 0) != theirs["iterations"] or not is_numerically_same(audit, theirs):
        if theirs["wandered"]:
            return "rounding: R's deviance rises on the way, and both reach the maximum"
        return "FAULT: R is right, and the numbers differ"
    is_power, unshared = case.link == "mu^0.333", warned ^ r_warned
    if is_power and unshared and all("truncated" in each for each in unshared):
        return "minor: R's floor of 2e-16 under a mean"
    if warned != r_warned:
        return "FAULT: warnings differ"
    if is_same_but_for_ties(ours, r_lines):
        return "rounding: a last digit"

    def is_same_without(pattern):
        return is_same_but_for_ties(
            *([x for x in side if not re.search(pattern, x)] for side in (ours, r_lines))
        )

    if case.family == "gaussian" and not audit.whole.used.all() and is_same_without("AIC"):
        return "minor: R's AIC is infinite with zero weights"
    if case.family != "lm" and is_same_without("[Dd]eviance:"):
        if is_power and not np.isfinite(fit.null_deviance):
            return "minor: R's floor of 2e-16 under a mean"
        if audit.confirms_null_deviance(*numbers(theirs["null_deviance"])):
            return "2: R's null deviance is not the least"
    if audit.infinite:
        return "rounding: late digits of a table with infinite coefficients"
    if shows_noise(audit):
        return "rounding: a printed number is zero but for rounding"
    return "FAULT: text differs"


def is_numerically_same(audit, theirs):
    if audit.is_perfect or not audit.kept:
        return True
    with warnings.catch_warnings(action="ignore"):
        covariance = rmle.vcov(audit.fit, complete=False).to_numpy()
    errors = np.sqrt(covariance.diagonal())
    tolerance = np.full(len(errors), 1e-3 if audit.infinite or audit.boundary else 1e-5)
    if separation := audit.fit.solution.separation:
        # Weights near 1e-20 leave R's own table few digits for these.
        tolerance[np.isin(audit.kept, [*separation.infinite, *separation.undetermined])] = 0.2
    moved = np.abs(numbers(theirs["coefficients"])[audit.kept] - audit.estimates)
    gaps = np.abs(numbers(theirs["covariance"]).reshape(covariance.shape) - covariance)
    allowed = np.maximum.outer(tolerance, tolerance) * np.outer(errors, errors)
    return (moved <= tolerance * errors).all() and (gaps <= allowed).all()


def shows_noise(audit):
    """Whether an estimate or a shown residual is zero in exact arithmetic."""
    with warnings.catch_warnings(action="ignore"):
        summary = rmle.summary(audit.fit)
    residuals = summary.shown_residuals.abs()
    is_zero = (summary.coefficients.iloc[:, 2].abs() < 1e-7).any()
    return is_zero or (residuals < 1e-6 * residuals.max()).any() or audit.is_perfect


def judge(case, answer, show):
    theirs, problem = answer["fit"], answer["problem"]
    if show:
        print(case.r_call(), case.data.to_string(max_rows=30), sep="\n")
        print("R:", theirs.get("error") or theirs["warnings"])
    try:
        fit, text, warned = run_rmle(case)
    except (ValueError, TypeError) as error:
        return judge_refusal(case, answer, error, show)
    if show:
        changes = difflib.unified_diff(
            lines_of(theirs.get("text", "")), lines_of(text), "R", "rmle", n=99, lineterm=""
        )
        print("rmle:", warned, "\n".join(changes) or text, sep="\n")
    if "error" in problem:
        return "FAULT: R refuses the formula"
    audit = Audit(case, fit, likelihood_of(case, problem))
    if show:
        print("optimiser:", audit.least, audit.best, "rmle:", fit.deviance, audit.estimates)
        print("linear programs:", audit.likelihood.infinite_columns(audit.best))
    fault = audit.fault()
    if not fault and audit.is_beaten_elsewhere():
        return "LIMIT: a local maximum, and a higher one exists"
    if fault:
        is_extreme = audit.likelihood.condition() > 1e11
        return f"LIMIT: {fault}, at a condition over 1e11" if is_extreme else f"FAULT: {fault}"
    kind = explain(audit, text, warned, theirs)
    if kind.startswith("FAULT") and r_depends_on_row_order(case, theirs):
        return "rounding: R's own output changes with the order of the rows"
    if kind.startswith("FAULT") and r_drops_a_column_on_the_way(case, theirs):
        return "minor: R drops a column on the way, and both reach the maximum"
    return kind


def r_depends_on_row_order(case, theirs):
    def shown(fit):
        return sorted(" ".join(lines_of(fit.get("text", ""))).split()), set(fit.get("warnings", ()))

    shuffled = [replace(case, data=case.data.sample(frac=1, random_state=k)) for k in range(5)]
    return any(shown(fit) != shown(theirs) for fit in r_fits(shuffled))


def r_drops_a_column_on_the_way(case, theirs):
    def n_dropped(fit):
        return fit.get("coefficients", []).count("NA")

    limits = range(1, theirs["iterations"])
    cut_short = [replace(case, arguments=case.arguments | {"maxit": most}) for most in limits]
    return any(n_dropped(fit) > n_dropped(theirs) for fit in r_fits(cut_short))


def r_fits(cases):
    with tempfile.TemporaryDirectory() as folder:
        return [answer["fit"] for answer in ask_r(cases, Path(folder, "answers.jsonl"))]


def judge_refusal(case, answer, error, show):
    if (
        type(error) not in (ValueError, TypeError, FormulaError)
        or "rmle" not in traceback.extract_tb(error.__traceback__)[-1].filename
    ):
        raise error
    if show:
        print("rmle:", error)
    if "no valid set" in str(error):
        whole = likelihood_of(case, answer["problem"])
        if whole.on_columns(whole.independent_columns()).has_valid_point():
            return "FAULT: a valid start exists"
    if "weight of zero" in str(error) and not likelihood_of(case, answer["problem"]).used.any():
        return "minor: no row has weight, and rmle refuses"
    r_fails = "error" in answer["fit"] or not np.isfinite(numbers(answer["fit"]["deviance"]))
    return "both refuse" if r_fails else "FAULT: only rmle refuses"


def hang(*_):
    raise TimeoutError


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, nargs="+", help="print these cases in full")
    parser.add_argument("--keep", type=Path, help="a folder that keeps R's answers for another run")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, hang)
    wanted, kinds = set(options.show or range(options.cases)), defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        for first in sorted({number - number % BATCH for number in wanted}):
            batch = range(first, first + BATCH)
            cases = (draw(options.seed, number) for number in batch)
            answers = ask_r(cases, folder / f"{options.seed}-{first}.jsonl")
            for number in sorted(wanted.intersection(batch)):
                case = draw(options.seed, number)
                try:
                    with warnings.catch_warnings(action="ignore"):
                        kind = judge(case, answers[number - first], bool(options.show))
                except Exception as error:
                    kind = f"FAULT: {type(error).__name__}"
                    if options.show:
                        traceback.print_exc()
                kinds[kind].append(number)
    for kind, found in sorted(kinds.items()):
        listed = found[:25] if kind.startswith(("FAULT", "LIMIT")) else ()
        print(f"{len(found):6}  {kind}", *listed)
    return any(kind.startswith("FAULT") for kind in kinds)


if __name__ == "__main__":
    sys.exit(main())
