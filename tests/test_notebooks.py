"""In a real Jupyter kernel, results show as R's text and formulas see the notebook's variables."""

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")
pytest.importorskip("ipykernel")
pytest.importorskip("matplotlib")

SETUP = """
%matplotlib inline
import numpy as np, pandas as pd
from rmle import *
set_seed(1)
x, z = rnorm(40), runif(40)
y = rnbinom(40, 2, mu=np.exp(1 + x / 2))
visits = pd.DataFrame({"x": x, "z": z, "y": y})
W = (np.roll(np.eye(40), 1, 0) + np.roll(np.eye(40), -1, 0)) / 2
m = glm("y ~ x + z", family=poisson, data=visits)
def loss(a=0.0):
    return ((x - a) ** 2).sum() / 2
def inside():
    local = z * 2
    return lm("y ~ local + x")
"""
# Each expression, with a part of what R prints for it.
RESULTS = {
    "m": "glm(formula = y ~ x + z, family = poisson, data = visits)",
    'lm("y ~ x + np.sqrt(z)")': "Coefficients:",
    "update(inside(), '. ~ . - x')": "lm(formula = y ~ local)",
    "summary(m)": "Number of Fisher Scoring iterations",
    "summary(glm_nb('y ~ x'))": "Theta:",
    "poisson()": "Link function: log",
    "logLik(m)": "'log Lik.'",
    "anova(m)": "Analysis of Deviance Table",
    "drop1(m)": "Single term deletions",
    "predict(m, visits.head(2), se_fit=True)": "$residual.scale",
    "influence_measures(m)": "Influence measures of",
    "coeftest(m)": "z test of coefficients:",
    "lrtest(m)": "Likelihood ratio test",
    "Anova(m)": "Type II tests",
    "bptest(lm('y ~ x'))": "studentized Breusch-Pagan test",
    "nlm(lambda p: loss(p[0]), [1])": "$minimum",
    "optim([1], lambda p: loss(p[0]), method='BFGS')": "$convergence",
    "optimize(loss, [-1, 1])": "$objective",
    "mle(loss, start={'a': 1})": "Coefficients:",
    "summary(mle(loss, start={'a': 1}))": "Maximum likelihood estimation",
    "arima(x, order=(1, 0, 0))": "sigma^2 estimated as",
    "predict(arima(x, order=(1, 0, 0)), n_ahead=2)": "$pred",
    "acf(x, plot=False)": "Autocorrelations of series",
    "rpart('y ~ x', visits)": "node), split, n, deviance, yval",
    "summary(lagsarlm('y ~ x', visits, listw=W))": "Rho:",
    "impacts(lagsarlm('y ~ x', visits, listw=W))": "Impact measures",
}


@pytest.fixture(scope="module")
def outputs():
    sources = [SETUP, "plot(m)", *(f"print({code})\n{code}" for code in RESULTS)]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbclient.NotebookClient(notebook, timeout=120, allow_errors=True).execute()
    return dict(zip(["setup", "plot", *RESULTS], (cell.outputs for cell in notebook.cells)))


@pytest.mark.parametrize("code", RESULTS)
def test_a_result_that_ends_a_cell_shows_as_it_prints(outputs, code):
    *printed, shown = outputs[code]
    assert shown.output_type == "execute_result", shown.get("evalue")
    assert list(shown.data) == ["text/plain"]
    assert RESULTS[code] in shown.data["text/plain"]
    assert shown.data["text/plain"].strip() == "".join(each.text for each in printed).strip()


def test_a_plot_shows_once(outputs):
    assert sum("image/png" in each.get("data", ()) for each in outputs["plot"]) == 1
