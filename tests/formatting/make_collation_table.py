"""Rewrite the weights in rmle/formatting/collation.txt from ICU. Needs the PyICU package."""

import unicodedata
from pathlib import Path

import icu

TABLE = Path(__file__).parents[2] / "rmle" / "formatting" / "collation.txt"
# The Basic Multilingual Plane without its rare Han characters and Arabic display forms; emoji.
BLOCKS = [(0, 0x3400), (0x4E00, 0xD800), (0xFB00, 0xFB50), (0xFE00, 0xFE70), (0xFEFF, 0xFFEF)]
BLOCKS += [(0x1F1E6, 0x1F200), (0x1F300, 0x1FB00)]
COLLATOR = icu.Collator.createInstance(icu.Locale("en_US"))


def elements(text):
    """The primary, secondary and tertiary weight of each collation element."""
    found = []
    for half in COLLATOR.createCollationElementIterator(text):
        weights = [(half >> 16) & 0xFFFF, (half >> 8) & 0xFF, half & 0x3F]
        if half & 0xC0 == 0xC0:
            found[-1] = [high | low for high, low in zip(found[-1], weights)]
        elif half:
            found.append([weight << 16 for weight in weights])
    return found


def main():
    weights = {}
    for code in (code for block in BLOCKS for code in range(*block)):
        parts = unicodedata.normalize("NFD", chr(code))
        own = elements(chr(code))
        implied = parts != chr(code) and own == [each for part in parts for each in elements(part)]
        if icu.Char.isdefined(code) and not implied:
            weights[code] = own
    ranks = []
    for level in range(3):
        used = {0} | {element[level] for each in weights.values() for element in each}
        ranks.append({weight: rank for rank, weight in enumerate(sorted(used))})
    runs = []
    for code, each in weights.items():
        ranked = [[ranks[level][element[level]] for level in range(3)] for element in each]
        if runs and code == runs[-1][0] + runs[-1][1]:
            _, length, first = runs[-1]
            if ranked == [[primary + length, *others] for primary, *others in first]:
                runs[-1][1] += 1
                continue
        runs.append([code, 1, ranked])
    lines = [line for line in TABLE.read_text("utf-8").splitlines() if line.startswith("#")]
    for code, length, ranked in runs:
        texts = (".".join(f"{weight:x}" for weight in element) for element in ranked)
        lines.append(" ".join([f"{code:05x}", f"{length:x}", *texts]))
    TABLE.write_text("\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
