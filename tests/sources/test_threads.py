"""Work on threads: the order of results, errors, and how many threads there are."""

import multiprocessing
import os
import threading

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from rmle import coef, get_threads, glm, set_threads
from rmle.sources.threads import add, fold_items

PATIENCE = 30  # seconds, after which a wait that should end at once fails the test


@pytest.fixture(autouse=True)
def default_count(monkeypatch):
    monkeypatch.delenv("RMLE_NUM_THREADS", raising=False)
    yield
    set_threads(None)


def blas_threads():
    return [each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"]


def threads_at_work(n_items, **options):
    return fold_items(lambda _: {threading.get_ident()}, set.union, range(n_items), **options)


def on_each_of(count, task):
    """`task` on this many threads, none of which can end before all have begun."""
    set_threads(count)
    together = threading.Barrier(count, timeout=PATIENCE)

    def meet(_):
        together.wait()
        return [task()]

    return fold_items(meet, list.__add__, range(count))


def tall_fit():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(200_000, 5))
    return coef(glm("y ~ x", "poisson", {"x": x, "y": rng.poisson(np.exp(x[:, 0] / 3))})).tolist()


def test_results_are_combined_in_order_though_they_end_in_reverse():
    set_threads(4)
    ended = [threading.Event() for _ in range(4)]

    def task(item):
        assert item == 3 or ended[item + 1].wait(PATIENCE)
        ended[item].set()
        return None if item == 2 else str(item)

    assert fold_items(task, str.__add__, range(4)) == "013"


@pytest.mark.parametrize("n_items", [0, 1, 5])
def test_nothing_to_give_is_none(n_items):
    assert fold_items(lambda _: None, add, range(n_items)) is None


@pytest.mark.parametrize("in_caller", [True, False])
@pytest.mark.parametrize("kind", [ValueError, KeyboardInterrupt])
def test_an_error_on_any_thread_is_raised_and_blas_is_restored(kind, in_caller):
    before, caller = blas_threads(), threading.get_ident()

    def task():
        if (threading.get_ident() == caller) == in_caller:
            raise kind("this one")

    with pytest.raises(kind, match="this one"):
        on_each_of(2, task)
    assert blas_threads() == before
    assert fold_items(lambda item: item, add, range(5)) == 10


def test_threads_have_the_callers_floating_point_state_and_one_blas_thread():
    with np.errstate(divide="raise"):
        found = on_each_of(3, lambda: (np.geterr()["divide"], max(blas_threads(), default=1)))
    assert found == [("raise", 1)] * 3


def test_work_inside_work_stays_on_its_thread():
    assert all(on_each_of(2, lambda: threads_at_work(500) == {threading.get_ident()}))


def test_the_count_of_threads_is_obeyed():
    assert len(set(on_each_of(3, threading.get_ident))) == 3
    assert threads_at_work(500, most_threads=1) == {threading.get_ident()}
    set_threads(1)
    assert threads_at_work(500) == {threading.get_ident()}


def test_set_threads_comes_before_the_environment(monkeypatch):
    monkeypatch.setenv("RMLE_NUM_THREADS", "7")
    assert get_threads() == 7
    set_threads(3)
    assert get_threads() == 3
    set_threads(None)
    assert get_threads() == 7


@pytest.mark.parametrize("count", [0, -1, 1.5, "two"])
def test_a_bad_count_is_refused_and_changes_nothing(count, monkeypatch):
    set_threads(3)
    with pytest.raises(ValueError, match=f"whole number from 1, not {count!r}"):
        set_threads(count)
    assert get_threads() == 3
    set_threads(None)
    monkeypatch.setenv("RMLE_NUM_THREADS", str(count))
    with pytest.raises(ValueError, match=f"RMLE_NUM_THREADS.*'{count}'"):
        get_threads()


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_the_default_is_the_cores_that_the_process_may_use():
    cores = os.sched_getaffinity(0)
    assert get_threads() == len(cores)
    os.sched_setaffinity(0, {min(cores)})
    try:
        assert get_threads() == 1
    finally:
        os.sched_setaffinity(0, cores)


def test_a_fit_has_the_same_digits_on_any_number_of_threads():
    set_threads(1)
    alone = tall_fit()
    set_threads(3)
    assert tall_fit() == alone


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_a_forked_child_has_threads_of_its_own():
    set_threads(2)
    expected = tall_fit()

    def in_child():
        assert len(set(on_each_of(2, threading.get_ident))) == 2
        assert tall_fit() == expected

    child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
    child.start()
    child.join(PATIENCE)
    child.kill()
    assert child.exitcode == 0
