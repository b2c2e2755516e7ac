"""Draw the chart of docs/speed.md from the times that `glm.py --json FILE` wrote.

python benchmarks/chart.py FILE docs/speed.svg
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from race.workloads import HEADLINE


def main(times_file: str, picture: str) -> None:
    times = json.loads(Path(times_file).read_text())
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(7, 3.4), layout="constrained")
    for row, (name, seconds) in enumerate(times.items()):
        ours = seconds.pop("rmle")
        peer = min(seconds, key=seconds.get)
        ratio, target = seconds[peer] / ours, HEADLINE[name][1]
        axes.barh(row, ratio, 0.6, color="#3b6ea5")
        mark = axes.vlines(target, row - 0.42, row + 0.42, color="black")
        axes.text(max(ratio, target) + 0.3, row, f"{ratio:.1f}× {peer}", va="center")
    axes.set_yticks(range(len(times)), list(times))
    axes.invert_yaxis()
    axes.set_xlim(0, 1.25 * axes.get_xlim()[1])
    axes.set_xlabel("Time of the fastest peer over rmle's")
    axes.legend([mark], ["target"], frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
