import random
import string

import pytest

from rmle.formatting import collation_key, sort_text

ORDERS = [
    ["", " ", "_x", "-1", "(a)", "+", "$", "10", "2", "a", "A", "B", "é", "Z"],
    ["ad", "ae", "æ", "af", "l", "ł", "m", "o", "ø", "p", "ss", "ß", "st"],
    ["cote", "Cote", "coté", "côte", "côté"],
    ["z", "α", "Ω", "и", "ия", "й", "한", "あ", "ア", "か", "一", "日"],
]


@pytest.mark.parametrize("order", ORDERS)
def test_known_orders(order):
    assert sort_text(reversed(order)) == order


def test_texts_that_collate_alike_have_one_order():
    assert sort_text(["é", "e\u0301"]) == sort_text(["e\u0301", "é"])


@pytest.mark.parametrize("seed", range(5))
def test_the_ascii_shortcut_agrees_with_the_key(seed):
    rng = random.Random(seed)
    pool = "aAbB " + "".join(rng.sample(string.printable[:95], 6))
    texts = ["".join(rng.choices(pool, k=rng.randrange(5))) for _ in range(500)]
    assert sort_text(texts) == sorted(texts, key=collation_key)


def test_every_code_point_has_its_own_key():
    characters = [chr(code) for code in [*range(0, 0x110000, 257), 0xD800, 0x10FFFF]]
    assert len(set(map(collation_key, characters))) == len(set(characters))
    assert sort_text(["\U00020000", "日", "z"]) == ["z", "日", "\U00020000"]
