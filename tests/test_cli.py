import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rmle import binomial, cli, data, glm, lm, poisson, summary

ARRESTS = "narr86 ~ pcnv + avgsen + tottime + ptime86"
ROOT = Path(__file__).parents[1]


@pytest.fixture
def run(capsys):
    def main(*arguments):
        try:
            status = cli.main(arguments)
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return main


@pytest.fixture
def plots(tmp_path, monkeypatch):
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(
        {
            "y": rng.poisson(3, 30),
            "x": rng.normal(size=30),
            "g": rng.choice(["a", "None"], 30),
            "w": rng.integers(1, 4, 30),
        }
    )
    monkeypatch.chdir(tmp_path)
    frame.to_csv("plots.csv", index=False)
    return frame


def below_call(text):
    return str(text).split("\n\n", 1)[1].strip()


def test_the_command_prints_what_python_does(run):
    crime1 = data("crime1")
    fit = glm(ARRESTS, family=poisson(link="log"), data=crime1)
    status, out, err = run("glm", ARRESTS, "crime1", "--family", "poisson")
    assert (status, out, err) == (0, f"{summary(fit)}\n", "")
    assert "AIC: 4852.4" in out
    assert 'family = poisson(link = "log"), \n    data = crime1)' in out


def test_link_and_expressions(run, plots):
    fit = glm(
        "y > 2 ~ x + g",
        binomial(link="probit"),
        "plots.csv",
        weights="w",
        subset="x < 1",
        offset="w/9",
    )
    options = ["--family=binomial", "--link=probit", "--weights=w", "--subset=x < 1"]
    assert run("glm", "y > 2 ~ x + g", "plots.csv", *options, "--offset=w/9") == (
        0,
        f"{summary(fit)}\n",
        "",
    )


@pytest.mark.parametrize("file", ["plots.csv", "plots.parquet", "plots.xlsx", "plots.dta"])
def test_a_dot_sees_every_column_of_any_file(run, plots, file):
    plots.to_parquet("plots.parquet")
    plots.to_excel("plots.xlsx", index=False)
    plots.to_stata("plots.dta", write_index=False)
    status, out, _ = run("lm", "y ~ .", file)
    assert (status, below_call(out)) == (0, below_call(summary(lm("y ~ .", plots))))


def test_the_flags_that_messages_name_mend_the_file(run, plots):
    text = "Été\n" + plots.to_csv(index=False, decimal=",")
    Path("odd.csv").write_text(text, encoding="cp1252")
    flags = []
    for flag, value in [("--encoding", "cp1252"), ("--skip", "1"), ("--decimal", ",")]:
        status, _, err = run("lm", "y ~ x", "odd.csv", *flags)
        assert (status, flag in err) == (1, True)
        flags += [flag, value]
    mended = run("lm", "y ~ x", "odd.csv", *flags)[1]
    assert below_call(mended) == below_call(run("lm", "y ~ x", "plots.csv")[1])


def test_a_column_that_the_model_leaves_out_is_not_read(run, plots):
    plots.assign(price="1,234").to_csv("plots.csv", index=False)
    assert run("lm", "y ~ x", "plots.csv")[0] == 0


def test_a_file_comes_before_a_data_set_and_a_folder_after(run, plots):
    plots.to_csv("cars", index=False)
    Path("trees").mkdir()
    assert run("lm", "y ~ x", "cars")[0] == 0
    assert run("lm", "dist ~ speed", "cars", "--package", "datasets")[0] == 0
    assert run("lm", "Volume ~ Girth", "trees")[0] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "required"),
        (["lm", "y", "~", "x", "plots.csv"], "quotes around a formula"),
        (["lm", "y ~ x", "plots.csv", "--family", "poisson"], "unrecognized arguments: --family"),
        (["lm", "y ~ x +", "plots.csv"], "y ~ x +"),
        (["lm", "Y ~ x", "plots.csv"], "Did you mean 'y'"),
        (["lm", "y ~ arguments", "plots.csv"], "arguments"),
        (["lm", "y ~ x", "plot.csv"], "Did you mean 'plots.csv'"),
        (["lm", "y ~ x", "plot.parquet"], "no file 'plot.parquet'"),
        (["lm", "y ~ x", "crime11"], "Did you mean 'crime1'"),
        (["lm", "y ~ x", "Pima.tra"], "Did you mean 'Pima.tr'"),
        (["lm", "y ~ x", "cement"], "--package"),
        (["lm", "y ~ x", "Nile"], "not a data frame"),
        (["lm", "y ~ x", "crime1", "--skip", "1"], "--skip is for files"),
        (["glm", "y ~ x", "plots.csv", "--family", "poison"], "Did you mean 'poisson'"),
        (["glm", "y ~ x", "plots.csv", "--link", "lgo"], "lgo"),
        (["glm", "y ~ x", "plots.csv", "--variance", "mu"], "--family quasi"),
        (["glm", "y ~ x", "plots.csv", "--family", "negative.binomial"], "glm_nb"),
        (["glm", "x ~ y", "plots.csv", "--family", "poisson"], "negative"),
    ],
)
def test_a_mistake_is_one_message(run, plots, arguments, message):
    status, out, err = run(*arguments)
    assert (status > 0, out, err.count("rmle: error: ")) == (True, "", 1)
    assert message in err


def test_a_warning_is_a_plain_line(run, plots):
    status, out, err = run("glm", "I(y / 20) ~ x", "plots.csv", "--family", "binomial")
    assert (status, "Coefficients:" in out) == (0, True)
    assert err == "rmle: warning: non-integer #successes in a binomial glm!\n"


def test_ctrl_c_is_quiet(run, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(cli, "data", interrupt)
    assert run("lm", ARRESTS, "crime1") == (130, "", "")


def test_version(run, monkeypatch):
    monkeypatch.setattr(cli.metadata, "version", {"rmle": "1.2.3"}.get)
    assert run("--version") == (0, "rmle 1.2.3\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX pipes")
def test_standard_input_and_a_closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "rmle", "lm", "y ~ x", "-"]
    table = b"y,x\n1,1\n3,2\n4,4\n"
    done = subprocess.run(command, input=table, stdout=writing, stderr=subprocess.PIPE, cwd=ROOT)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
