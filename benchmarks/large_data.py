"""Time a Poisson fit to 20 predictors streamed from Parquet, beside bigglm and dask-glm.

Targets: under 1 GB at 50 million rows, a cost per row that is flat from 5 million, and there three
times the speed of the faster peer. Each contender has a process of its own. The data go to a
temporary folder (170 MB for each million rows) and are deleted. dask-glm runs under
$DASK_GLM_PYTHON, or this interpreter. bigglm is handed a data frame that is already in memory.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

TARGET_RATIO, TARGET_MB = 3, 1000
PREDICTORS = [f"x{i}" for i in range(1, 21)]
FORMULA = "y ~ " + " + ".join(PREDICTORS)
ROWS_PER_FILE = 1_000_000
R_FIT = """
suppressMessages(library(biglm))
names <- strsplit("{names}", ",")[[1]]
input <- file("{path}", "rb")
d <- as.data.frame(sapply(names, function(name) readBin(input, "double", {rows}), simplify = FALSE))
spent <- system.time(m <- bigglm({formula}, d, family = poisson(), chunksize = 20000, maxit = 25))
cat(sprintf('{{"wall": %f, "cpu": %f, "coefficients": [%s]}}', spent[[3]], sum(spent[1:2]),
            paste(format(coef(m), digits = 15), collapse = ",")))
"""


def write_files(folder, numbers, seed):
    slopes = np.linspace(-0.1, 0.1, len(PREDICTORS))
    for number in numbers:
        rng = np.random.default_rng([seed, number])
        x = rng.normal(size=(len(PREDICTORS), ROWS_PER_FILE))
        table = pa.table({"y": rng.poisson(np.exp(0.5 + slopes @ x)), **dict(zip(PREDICTORS, x))})
        pq.write_table(table, folder / f"part.{number}.parquet")


def write_columns(folder, names, path):
    with path.open("wb") as output:
        for name in names:
            pq.read_table(folder, columns=[name])[name].to_numpy().astype(float).tofile(output)


def apart(function, *arguments):
    """Keep this process small, since its children start with its peak memory as their own."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()


def with_rmle(folder, through_dask=False):
    import rmle

    if through_dask:
        import dask.dataframe as dd

    def fit():
        data = dd.read_parquet(folder, split_row_groups=False) if through_dask else folder
        model = rmle.glm(FORMULA, "poisson", data)
        return model.coefficients, lambda: str(rmle.summary(model))

    return fit


def with_dask_glm(folder, solver, keep):
    import dask.array as da
    import dask.dataframe as dd
    from dask_glm import algorithms, families

    def fit():
        frame = dd.read_parquet(folder, split_row_groups=False)
        rows = frame.to_dask_array(lengths=[ROWS_PER_FILE] * frame.npartitions)
        y, x = rows[:, 0], rows[:, 1:]
        x = da.hstack([da.ones((len(x), 1), chunks=(x.chunks[0], 1)), x]).rechunk({1: -1})
        if keep:
            x, y = x.persist(), y.persist()
        return getattr(algorithms, solver)(x, y, family=families.Poisson, tol=1e-6), None

    return fit


OURS = {"rmle": with_rmle, "rmle on Dask": lambda folder: with_rmle(folder, True)}
PEERS = {
    "dask-glm newton, streamed": lambda folder: with_dask_glm(folder, "newton", False),
    "dask-glm lbfgs, streamed": lambda folder: with_dask_glm(folder, "lbfgs", False),
    "dask-glm newton, in memory": lambda folder: with_dask_glm(folder, "newton", True),
    "dask-glm lbfgs, in memory": lambda folder: with_dask_glm(folder, "lbfgs", True),
}


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu}


def contend(name, folder):
    """Run in a process of its own, so that its peak memory is its own too."""
    (coefficients, summarise), costs = timed((OURS | PEERS)[name](folder))
    if summarise:
        costs["summary"] = timed(summarise)[1]["wall"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    costs["peak"] = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(json.dumps(costs | {"coefficients": list(map(float, coefficients))}))


def outcome(name, command):
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        print(f"{name}: skipped ({run.stderr.strip().splitlines()[-1]})")
        return None
    return json.loads(run.stdout.splitlines()[-1])


def in_python(name, folder):
    python = os.environ.get("DASK_GLM_PYTHON", sys.executable) if name in PEERS else sys.executable
    return outcome(name, [python, __file__, "--contender", name, str(folder)])


def with_bigglm(folder, n_rows):
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        return print("bigglm: skipped (no Rscript)")
    names, path = ["y", *PREDICTORS], folder.with_name("columns.bin")
    apart(write_columns, folder, names, path)
    script = R_FIT.format(names=",".join(names), path=path.as_posix(), rows=n_rows, formula=FORMULA)
    return outcome("bigglm", [rscript, "-e", script])


def report(name, n_rows, costs):
    line = f"{name:27} {n_rows / 1e6:4.0f}M {costs['wall']:7.2f} s {costs['cpu']:7.2f} s of CPU"
    line += f" {costs['cpu'] / n_rows * 1e9:6.0f} ns of CPU a row"
    line += f", peak {costs['peak']:.0f} MB" if "peak" in costs else ""
    print(line + (f", summary {costs['summary']:.2f} s" if "summary" in costs else ""), flush=True)


def compare(folder, n_rows, ours):
    for name in ("bigglm", *PEERS):
        costs = with_bigglm(folder, n_rows) if name == "bigglm" else in_python(name, folder)
        if costs:
            report(name, n_rows, costs)
            gap = np.abs(np.subtract(costs["coefficients"], ours["coefficients"])).max()
            assert gap < 1e-4, f"{name} disagrees by {gap:.1e}"
            print(
                f"  rmle is {costs['wall'] / ours['wall']:.1f} times as fast (target "
                f"{TARGET_RATIO}), {costs['cpu'] / ours['cpu']:.1f} by CPU; they agree to {gap:.0e}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, nargs="+", default=[5, 50], help="rows to fit")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--contender", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.contender:
        return contend(*arguments.contender)
    sizes, found = sorted(arguments.millions), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "rows")
        folder.mkdir()
        for written, millions in zip([0, *sizes], sizes):
            apart(write_files, folder, range(written, millions), arguments.seed)
            n_rows = millions * ROWS_PER_FILE
            # The better of two, since the first may run while the new files are being flushed.
            runs = [in_python("rmle", folder) for _ in range(2)]
            found.append(min(runs, key=lambda costs: costs["wall"]))
            report("rmle", n_rows, found[-1])
            if not written and (costs := in_python("rmle on Dask", folder)):
                report("rmle on Dask", n_rows, costs)
            if not written and not arguments.no_peers:
                compare(folder, n_rows, found[0])
    growth = found[-1]["cpu"] / sizes[-1] / (found[0]["cpu"] / sizes[0])
    print(f"peak {found[-1]['peak']:.0f} MB (target {TARGET_MB}); cost per row × {growth:.2f}")
    return None


if __name__ == "__main__":
    main()
