"""Compare every set that data() offers with R's: values, types, levels, row names and times.

Needs what make_data_table.py needs. Exits with 1 if any set differs.
"""

import sys
from collections import Counter, defaultdict

from r_datasets import difference, reference_sets

from rmle import data
from rmle.datasets.recipes import recipes


def main():
    counts = defaultdict(Counter)
    unseen = {(package, name) for name, holders in recipes().items() for package in holders}
    for package, name, reference in reference_sets():
        unseen.discard((package, name))
        recipe = recipes().get(name, {}).get(package)
        if recipe is None or recipe.withheld:
            outcome = "not offered"
        elif fault := difference(data(name, package), reference):
            outcome = "differ"
            print(f"{package}::{name}: {fault}")
        else:
            outcome = "agree"
        counts[package][outcome] += 1
    for package, name in sorted(unseen):
        print(f"{package}::{name}: this R has no such set")
    total = sum(counts.values(), Counter())
    for package, count in [*counts.items(), ("all", total)]:
        outcomes = ("agree", "differ", "not offered")
        print(f"{package:12}" + ", ".join(f"{count[outcome]} {outcome}" for outcome in outcomes))
    return 1 if total["differ"] or unseen else 0


if __name__ == "__main__":
    sys.exit(main())
