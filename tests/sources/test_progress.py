"""A bar for long work, on a terminal only."""

import io
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from rmle import glm, summary
from rmle.sources import progress
from rmle.sources.progress import Progress, print_above, ticking


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0)


def shown_on(screen, work):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", screen)
        work()
    return screen.getvalue()


def nested_work():
    with Progress("step", "models", total=3), Progress("inner", "passes") as inner:
        inner.advance()


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr(progress, "monotonic", lambda: 0)
    assert shown_on(Terminal(), nested_work) == ""


def test_a_bar_appears_after_two_seconds(monkeypatch):
    screen, now = Terminal(), [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])

    def work():
        with Progress("profile", "coefficients", total=3) as bar:
            now[0] = 1.9
            bar.advance()
            assert not screen.getvalue()
            now[0] = 2.1
            bar.advance()

    assert "2/3 coefficients" in shown_on(screen, work)


def test_nested_work_shows_one_bar_and_erases_it(impatient):
    text = shown_on(Terminal(), nested_work)
    assert "0/3 models" in text
    assert "inner" not in text
    assert not text.split("\r")[-2].strip()


def test_a_pipe_gets_nothing(impatient):
    assert shown_on(io.StringIO(), nested_work) == ""


def test_a_notebook_is_watched(impatient, monkeypatch):
    import tqdm.auto  # noqa: F401 (it must not meet the stand-in for IPython as it loads)

    shell = SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    assert "step" in shown_on(io.StringIO(), nested_work)


def test_an_error_leaves_no_bar_behind(impatient):
    with pytest.raises(KeyboardInterrupt), Progress("broken", "models"):
        raise KeyboardInterrupt
    assert "step" in shown_on(Terminal(), nested_work)


def test_a_trace_goes_to_standard_output(impatient, capsys):
    def work():
        with Progress("step", "models") as bar:
            print_above("before")
            bar.advance()
            print_above("after")

    shown_on(Terminal(), work)
    assert capsys.readouterr().out == "before\nafter\n"


def test_the_clock_moves_while_the_work_is_elsewhere(impatient, monkeypatch):
    monkeypatch.setattr(progress, "_TICK", 0.001)
    drawn = threading.Event()

    class Watched(Terminal):
        def write(self, text):
            drawn.set()
            return super().write(text)

    def work():
        with Progress("glm", "passes"), ticking():
            assert drawn.wait(10)

    assert "glm" in shown_on(Watched(), work)


def test_streamed_fits_and_summaries_show_bars(impatient, claims, streamed):
    data = streamed(claims, [])
    text = shown_on(Terminal(), lambda: summary(glm("y ~ x", "poisson", data)))
    assert "glm: " in text
    assert "summary: " in text
    assert "reading" not in text


def test_a_quick_fit_imports_neither_tqdm_nor_dask():
    script = (
        "import sys, rmle; rmle.lm('y ~ x', {'x': [1, 2, 3], 'y': [1, 3, 2]});"
        "print(sorted({'tqdm', 'dask', 'pyarrow.parquet'} & sys.modules.keys()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
