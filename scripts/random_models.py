"""Random formulas, families and small awkward data sets, each written for R and for rmle."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import special

import rmle

PROBABILITY_LINKS = ["logit", "probit", "cloglog", "cauchit"]
OTHER_LINKS = ["identity", "log", "sqrt", "inverse", "1/mu^2"]
# Each family's variance and usual links, of which the first is drawn most often.
FAMILIES = {
    "lm": ("constant", ["identity"]),
    "gaussian": ("constant", ["log", "identity", "inverse"]),
    "poisson": ("mu", ["log", "identity", "sqrt"]),
    "quasipoisson": ("mu", ["log", "identity", "sqrt"]),
    "negative.binomial": ("mu + mu^2/theta", ["log", "identity", "sqrt"]),
    "binomial": ("mu(1-mu)", [*PROBABILITY_LINKS, "log", "identity"]),
    "quasibinomial": ("mu(1-mu)", [*PROBABILITY_LINKS, "log"]),
    "Gamma": ("mu^2", ["inverse", "log", "identity"]),
    "inverse.gaussian": ("mu^3", ["1/mu^2", "inverse", "log", "identity"]),
    "quasi": (None, ["log", "identity", "sqrt", "inverse", "mu^0.333"]),
}
HOW_OFTEN = np.array([3, 2, 4, 1, 1.5, 6, 1, 2.5, 1.5, 1.5])
TERMS = [
    "x", "x", "x", "z", "z", "k", "f", "f", "f", "g", "g", "x:z", "f:x", "f*g", "f:g", "g*x",
    "I(x^2)", "log(t)", "poly(z,2)", "factor(k)", "I(x>0)", "ordered(k)", "g/z", "scale(z)",
    "ns(z,2)",
]  # fmt: skip
ALIASED = ["x + z + I(x - 2 * z)", "f + I(f == 'b')", "k + I(k / 3 + 1)", "I(0 * x)", "g + g:f + f"]


@dataclass
class Case:
    family: str
    link: str
    variance: str
    theta: float
    formula: str
    data: pd.DataFrame
    arguments: dict = field(default_factory=dict)

    def r_call(self):
        parts = [self.formula, "data = d"]
        if self.family != "lm":
            link = "power(1/3)" if self.link == "mu^0.333" else f'"{self.link}"'
            extra = "".join(f", {k} = {v!r}" for k, v in self._family_arguments().items())
            parts.append(f"family = {self.family}(link = {link}{extra})")
        for name, value in self.arguments.items():
            if isinstance(value, list):
                value = f"c({', '.join(map(repr, value))})"
            elif isinstance(value, dict):
                value = f"list({', '.join(f'{k} = {v!r}' for k, v in value.items())})"
            parts.append(f"{name.replace('_', '.')} = {value}")
        return f"{'lm' if self.family == 'lm' else 'glm'}({', '.join(parts)})"

    def fit(self):
        if self.family == "lm":
            return rmle.lm(self.formula, self.data, **self.arguments)
        link = rmle.power(1 / 3) if self.link == "mu^0.333" else self.link
        family = getattr(rmle, self.family.replace(".", "_"))(link=link, **self._family_arguments())
        return rmle.glm(self.formula, family, self.data, **self.arguments)

    def _family_arguments(self):
        own = {"quasi": {"variance": self.variance}, "negative.binomial": {"theta": self.theta}}
        return own.get(self.family, {})


def draw(seed, number):
    """Case `number` of the series `seed`."""
    rng = np.random.default_rng([seed, number])

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    family = str(rng.choice(list(FAMILIES), p=HOW_OFTEN / HOW_OFTEN.sum()))
    variance, links = FAMILIES[family]
    variance = variance or pick("constant", "mu", "mu^2", "mu^3", "mu(1-mu)")
    link = pick(links[0], pick(*links), pick(*links))
    if family != "lm" and rng.random() < 0.05:
        link = pick(*OTHER_LINKS, *PROBABILITY_LINKS)
    data = _predictors(
        rng, pick(rng.integers(2, 9), *rng.integers(9, 41, 4), rng.integers(41, 150))
    )
    terms = list(dict.fromkeys(rng.choice(TERMS, pick(0, 1, 1, 1, 2, 2, 2, 3, 3, 4))))
    terms += [pick(*ALIASED)] * (rng.random() < 0.08)
    terms += ["0"] * (rng.random() < 0.1)
    case = Case(family, link, variance, pick(0.5, 2.0, 30.0), "", data)
    response = _add_response(rng, pick, case)
    if rng.random() < 0.15:
        offset = "log(t)" if link in ("log", *PROBABILITY_LINKS) else "t / 20"
        if rng.random() < 0.5:
            terms.append(f"offset({offset})")
        else:
            case.arguments["offset"] = offset
    case.formula = f"{response} ~ {' + '.join(terms) or '1'}"
    _add_twists(rng, pick, case)
    return case


def _predictors(rng, n):
    def factor(letters):
        shares = rng.dirichlet(np.full(len(letters), 4.0))
        return rng.permutation([*letters[:2], *rng.choice(list(letters), n - 2, p=shares)])

    columns = {
        "x": rng.normal(size=n).round(rng.choice([1, 3, 3])),
        "z": (rng.lognormal(size=n) if rng.random() < 0.3 else rng.uniform(0, 4, n)).round(3),
        "k": rng.integers(0, 4, n).astype(float),
        "t": rng.uniform(0.5, 5, n).round(2),
        "f": factor("abcde"[: rng.integers(2, 6)]),
        "g": factor("uvw"[: rng.integers(2, 4)]),
    }
    return pd.DataFrame(columns)


def _add_response(rng, pick, case):
    d, n = case.data, len(case.data)
    by_level = rng.normal(size=5)[d.f.map("abcde".index).to_numpy(int)]
    signal = rng.normal() * d.x + 0.4 * rng.normal() * (d.z - 2) + by_level
    signal = np.clip(pick(0.1, 0.3, 0.3, 0.7, 2) * signal.to_numpy(), -6, 6)
    flat = (d.f == pick("a", "b")).to_numpy() & (rng.random() < 0.12)
    if case.variance == "mu(1-mu)":
        chance = np.where(flat, pick(0, 1), special.expit(pick(1, 1, 5) * signal + pick(-1.5, 0)))
        form = pick("binary", "binary", "counts", "proportions")
        if form == "binary":
            d["y"] = rng.binomial(1, chance).astype(float)
            return pick("y", "y", "y > 0")
        d["m"] = rng.integers(form == "proportions", pick(4, 12, 500), n).astype(float)
        d["y"] = rng.binomial(d.m.astype(int), chance).astype(float)
        if form == "counts" and case.family != "quasi":
            return "cbind(y, m - y)"
        d["y"] /= np.maximum(d.m, 1)
        case.arguments["weights"] = "m"
        return "y"
    mean = np.exp(signal + pick(-0.5, 1, 1, 3))
    if case.variance == "constant":
        y = mean + pick(0.05, 0.3, 1) * mean.mean() * rng.normal(size=n)
    elif case.variance in ("mu^2", "mu^3"):
        shape = pick(0.7, 3, 3, 30)
        y = mean * rng.gamma(shape, 1 / shape, n)
    else:
        y = rng.poisson(mean * pick(1, rng.gamma(2, 0.5, n))) * ~flat
    if case.link in PROBABILITY_LINKS:
        y = np.minimum(y, 1) if case.variance.startswith("mu ") else y / (1.1 * np.abs(y).max() + 1)
    d["y"] = [float(f"{value:.5g}") for value in y]
    return "y"


def _add_twists(rng, pick, case):
    d, n, arguments = case.data, len(case.data), case.arguments
    if "weights" not in arguments and rng.random() < 0.25:
        whole = rng.integers(1, 4, n).astype(float)
        d["w"] = pick(whole, whole - 1, 10.0 ** rng.integers(0, 7, n), whole * 1e6, whole / 1e3)
        arguments["weights"] = "w"
    if rng.random() < 0.12 and "poly" not in case.formula:
        for name in rng.choice(d.columns, 2):
            d.loc[rng.integers(n), name] = np.nan
        if rng.random() < 0.3:
            arguments["na_action"] = "na.exclude"
    if rng.random() < 0.05:
        arguments["subset"] = pick("k > 0", "f != 'a'", "t < 4")
    if rng.random() < 0.1:
        d[pick("x", "z")] *= pick(1e-9, 1e-4, 1e4, 1e9)
    if rng.random() < 0.03:
        d["x"] += pick(2000, 1e5)
    is_amount = case.family in ("lm", "gaussian", "Gamma", "inverse.gaussian", "quasipoisson")
    if is_amount and case.link in OTHER_LINKS and rng.random() < 0.15:
        d["y"] *= pick(1e-9, 1e-4, 1e4, 1e9)
    if " f " in f"{case.formula} " and rng.random() < 0.15:
        arguments["contrasts"] = {"f": pick("contr.sum", "contr.helmert", "contr.poly")}
    if case.family == "lm":
        return
    if rng.random() < 0.04:
        arguments["maxit"] = pick(1, 2, 3, 10, 100)
    if rng.random() < 0.04:
        arguments["epsilon"] = pick(1e-3, 1e-5, 1e-11)
    if rng.random() < 0.08:
        try:
            width = rmle.model_matrix(case.formula, d).shape[1]
        except ValueError:
            return
        start = np.append(pick(0.5, 1, -1), pick(0, 0.1, 1) * rng.normal(size=width))[:width]
        arguments.update({"start": start.round(2).tolist()} if width else {})
