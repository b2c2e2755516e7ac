import numpy as np
import pytest

from rmle import formatting
from rmle.formatting import as_character, format_c, format_number, format_numbers, format_pval


@pytest.mark.parametrize(
    ("x", "text"),
    [
        (1.0, "1"),
        (0.1 + 0.2, "0.3"),
        (1e5, "1e+05"),
        (100000, "100000"),
        (123456.0, "123456"),
        (1e-4, "1e-04"),
        (-0.0, "0"),
        (5e-324, "4.94065645841247e-324"),
        (-np.inf, "-Inf"),
        (np.nan, "NA"),
    ],
)
def test_as_character(x, text):
    assert as_character(x) == text


def test_integers_stay_out_of_scientific_notation():
    assert format_numbers(np.array([100000, 200000])) == ["100000", "200000"]
    assert format_numbers([100000.0, 200000.0]) == ["1e+05", "2e+05"]


def test_fixed_notation_keeps_figures_that_rounding_would_carry():
    assert format_number(9996.0, 3) == "9996"
    assert format_numbers([9996.0, 1.0], 3) == ["9996", "   1"]


def test_missing_values_take_the_given_text():
    assert format_numbers([1.5, np.nan], na="NaN") == ["1.5", "NaN"]
    assert format_pval([np.nan, 0.0], na="NaN") == ["NaN", "< 2.22e-16"]
    assert format_numbers([]) == format_pval([]) == []


def test_format_c_pads_by_its_digits_when_the_width_is_none():
    assert [format_c(1.0, 4, width=width) for width in (None, 0, -2)] == ["    1", "1", "1 "]


def test_bad_options_are_named():
    with pytest.raises(ValueError, match=r"'digits'.*not 0"):
        format_number(1.5, 0)
    with pytest.raises(ValueError, match=r"'format'.*'fg'"):
        format_c(1.5, 2, format="fg")


def test_round_decides_ties_as_r_4_does():
    halves = [0.15, 0.25, 0.35, 0.45, 0.55, 0.65]
    assert formatting.round(halves, 1).tolist() == [0.1, 0.2, 0.3, 0.4, 0.6, 0.7]
    assert type(formatting.round(2.5)) is type(formatting.signif(2.5)) is float


@pytest.mark.parametrize("seed", range(5))
def test_a_formatted_vector_has_one_width_and_reads_back(seed):
    rng = np.random.default_rng(seed)
    for digits in range(1, 16):
        values = rng.normal(size=6) * 10.0 ** (rng.integers(-3, 4, 6) * rng.choice([1, 100]))
        texts = format_numbers(values, digits)
        assert len(set(map(len, texts))) == 1
        np.testing.assert_allclose(np.array(texts, float), values, rtol=0.6 * 10.0 ** (1 - digits))
