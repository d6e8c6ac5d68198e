"""Training time and map errors on tcga_lusc. Name other SOM packages after DATA_DIR to run them too.

The peers are `kohonen`, `somoclu` and `minisom`, and each takes minutes. Each starts from the same principal
plane, narrows a Gaussian neighbourhood from σ = 12 to our final σ = 2, and is scored by our `map_errors`.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import fit, load, report, run, run_r, timed
from resampled import resampled

from exprism.analysis.core import Array
from exprism.analysis.som.baseline import Baseline
from exprism.analysis.som.lattice import coordinates
from exprism.analysis.som.training import map_errors, portray, train
from exprism.analysis.stats.pca import principal_components

GRID, FIRST_SIGMA, LAST_SIGMA, BATCH_EPOCHS, ONLINE_EPOCHS = 40, 12, 2, 10, 2

KOHONEN = f"""
library(kohonen)
m <- as.integer(commandArgs(TRUE)[1])
read <- function(file) matrix(readBin(file, "double", file.size(file) / 8), ncol = m, byrow = TRUE)
x <- read("x"); start <- read("start")
grid <- somgrid({GRID}, {GRID}, "rectangular", neighbourhood.fct = "gaussian")
# kohonen stops one step short of its last radius.
radius <- c({FIRST_SIGMA}, {LAST_SIGMA} - ({FIRST_SIGMA} - {LAST_SIGMA}) / ({BATCH_EPOCHS} - 1))
time <- system.time(map <- som(x, grid, rlen = {BATCH_EPOCHS}, radius = radius,
                               mode = "batch", init = start, keep.data = FALSE))
writeBin(as.vector(t(getCodes(map))), "codes")
cat(time[["user.self"]] + time[["sys.self"]])
"""


def kohonen(values: Array, start: Array) -> tuple[Array, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        values.astype(float).tofile(folder / "x")
        start.astype(float).tofile(folder / "start")
        seconds = run_r(KOHONEN, folder, values.shape[1])
        return np.fromfile(folder / "codes").reshape(start.shape), float(seconds)


def somoclu(values: Array, start: Array) -> tuple[Array, float]:
    from somoclu import Somoclu

    som = Somoclu(GRID, GRID, initialcodebook=start.copy(), compactsupport=False, std_coeff=1.0)
    options = {"radius0": FIRST_SIGMA, "radiusN": LAST_SIGMA, "scale0": 1.0, "scaleN": 1.0}
    _, seconds = timed(lambda: som.train(values, epochs=BATCH_EPOCHS, **options))
    return som.codebook.reshape(start.shape), seconds


def minisom(values: Array, start: Array) -> tuple[Array, float]:
    """Online, since an epoch of its batch mode costs as much and it would need five times as many."""
    from minisom import MiniSom

    som = MiniSom(GRID, GRID, values.shape[1], FIRST_SIGMA, 0.2, "linear_decay_to_zero", random_seed=0)
    som._sigma_decay_function = lambda first, step, steps: (
        first * (LAST_SIGMA / first) ** min(2 * step / steps, 1)
    )
    som._weights = start.reshape(GRID, GRID, -1).astype(float)
    _, seconds = timed(lambda: som.train(values, ONLINE_EPOCHS * len(values), random_order=True))
    return som.get_weights().reshape(start.shape), seconds


def exprism(values: Array) -> tuple[Array, float]:
    return timed(lambda: portray(values, train(values, GRID, LAST_SIGMA, 0), GRID, LAST_SIGMA), 5)


def principal_plane(values: Array) -> Array:
    _, singular, vt = principal_components(values, 2, 0)
    steps = np.linspace(-2, 2, GRID)[coordinates(GRID)]
    return (steps * singular / np.sqrt(len(values)) @ vt).astype(np.float32)


def main() -> None:
    cohort = load("tcga_lusc")
    som, whole = timed(lambda: fit(cohort), repeats=3)
    values = som.centred_values(cohort)
    weights, ours = exprism(values)
    qe, te = map_errors(values, weights, GRID)
    report(f"Training, {len(values):,} genes × {cohort.n_samples}", f"{ours:.2f} s", "2 s", ours <= 2)
    report("  quantisation error", f"{qe:.3f}", "14.6", qe <= 14.6)
    report("  topographic error", f"{te:.4f}", "0.015", te <= 0.015)
    report("  whole fit: with normalising, errors, spots, calibration", f"{whole:.2f} s", "3 s", whole <= 3)
    smoother = portray(values, train(values, GRID, 3, 0), GRID, 3)
    report("  with smoothing 1.5 (σ = 3)", "QE {:.3f}, TE {:.4f}".format(*map_errors(values, smoother, GRID)))
    larger = resampled(1000)
    seconds = exprism(Baseline.fit(larger, np.arange(larger.n_genes))[1])[1]
    report(
        f"Training, {larger.n_genes:,} genes × 1,000, resampled", f"{seconds:.2f} s", "1.5 s", seconds <= 1.5
    )

    start = principal_plane(values)
    for name in sys.argv[2:]:
        weights, seconds = {"kohonen": kohonen, "somoclu": somoclu, "minisom": minisom}[name](values, start)
        peer_qe, peer_te = map_errors(values, weights.astype(np.float32), GRID)
        measured = f"{seconds:.0f} s ({seconds / ours:.0f}×), QE {peer_qe:.3f}, TE {peer_te:.4f}"
        met = seconds >= 10 * ours and qe <= peer_qe and te <= peer_te
        report(name, measured, "10× at no worse errors", met)


if __name__ == "__main__":
    run(main)
