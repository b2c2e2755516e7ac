"""Properties of the stream that hold whatever the seed."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special, stats

from rmle import rng
from rmle.rng.normal import normal_deviates

CALLS = [
    (rng.runif, 2, 5),
    (rng.rnorm, 1, 2),
    (rng.rlogis,),
    (rng.rcauchy,),
    (rng.rweibull, 1.5),
    (rng.rexp, 3),
    (rng.rgamma, 0.3),
    (rng.rgamma, 1.5, 3),
    (rng.rchisq, 2, 25),
    (rng.rt, 3),
    (rng.rf, 1, 9),
    (rng.rbeta, 0.4, 2),
    (rng.rbeta, 4, 2),
    (rng.rpois, 4),
    (rng.rpois, 11),
    (rng.rbinom, 12, 0.7),
    (rng.rbinom, 300, 0.7),
    (rng.rgeom, 0.1),
    (rng.rnbinom, 2, 0.1),
]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"{call[0].__name__}{call[1:]}")
def test_any_split_into_calls_gives_the_same_bits(call):
    function, *parameters = call
    seed = CALLS.index(call)
    sizes = np.random.default_rng(seed).permutation([0, 1, 1, 2, 5, 31, 32, 257, 1999, 2100])
    rng.set_seed(seed)
    whole, after = function(sizes.sum(), *parameters), rng.runif(2)
    rng.set_seed(seed)
    assert np.array_equal(np.concatenate([function(size, *parameters) for size in sizes]), whole)
    assert np.array_equal(rng.runif(2), after)


@pytest.mark.parametrize("function", [rng.rpois, rng.rexp, rng.rgamma, rng.rt])
def test_vector_parameters_give_the_draws_of_a_loop(function):
    parameters = np.random.default_rng(1).lognormal(1.5, 1, 500)
    rng.set_seed(1)
    together = function(500, parameters)
    rng.set_seed(1)
    assert np.array_equal(np.concatenate([function(1, each) for each in parameters]), together)


def test_recycling_and_lanes_carry_on_across_blocks():
    rng.set_seed(2)
    whole = rng.rexp(140_000, [1, 2, 4])
    rng.set_seed(2)
    assert np.array_equal(np.concatenate([rng.rexp(n, [1, 2, 4]) for n in (60_000, 80_000)]), whole)


def test_the_normal_quantile_holds_in_the_far_tails():
    fine = np.geomspace(2.0**-33, 0.999, 200)
    assert normal_deviates(np.zeros(200), fine) == pytest.approx(special.ndtri(fine / 2**27), 1e-14)


def test_huge_binomials_have_the_right_tails():
    # R's draws are too widely spread here: their standard deviation is several percent too large.
    rng.set_seed(1)
    z = (rng.rbinom(20_000, 2e9, 0.5) - 1e9) / np.sqrt(5e8)
    assert z.std() == pytest.approx(1, abs=0.015)
    assert stats.kstest(z, "norm").pvalue > 0.01


def test_changing_a_result_leaves_the_stream_alone():
    rng.set_seed(4)
    expected = rng.rnorm(20)
    rng.set_seed(4)
    rng.rnorm(10)[:] = 0
    assert np.array_equal(rng.rnorm(10), expected[10:])


def test_each_call_in_a_thread_gets_an_unbroken_run():
    rng.set_seed(5)
    expected = {rng.rgamma(300, 2).tobytes() for _ in range(100)}
    rng.set_seed(5)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: rng.rgamma(300, 2).tobytes(), range(100))) == expected


def test_no_seed_means_fresh_entropy():
    draws = set()
    for _ in range(3):
        rng.set_seed(1)
        rng.set_seed(None)
        draws.add(rng.runif(4).tobytes())
    assert len(draws) == 3


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_unseeded_forked_workers_draw_differently():
    script = (
        "import os; from rmle.rng import runif; runif(1); child = os.fork()\n"
        "os.write(1, runif(4).tobytes()); child and os.wait()"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert len(output) == 64
    assert output[:32] != output[32:]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"seed": 2**31}, ValueError, "not a valid integer: 2147483648"),
        ({"seed": np.nan}, ValueError, "not a valid integer"),
        ({"seed": "abc"}, TypeError, "not a valid integer: 'abc'"),
        ({"seed": np.array([1, 2])}, TypeError, "give one whole number"),
        ({"seed": 1, "kind": "L'Ecuyer-CMRG"}, ValueError, "'kind' should be"),
        ({"seed": 1, "normal_kind": "Box-Muller"}, ValueError, "'normal_kind' should be"),
        ({"seed": 1, "sample_kind": "R"}, ValueError, "'sample_kind' should be"),
    ],
)
def test_a_bad_seed_is_refused_and_changes_nothing(arguments, error, message):
    rng.set_seed(6.9)
    with pytest.raises(error, match=message):
        rng.set_seed(**arguments)
    after = rng.runif(2)
    rng.set_seed(np.int64(6))
    assert np.array_equal(after, rng.runif(2))
