"""The time, memory and held-out error of training supersets, and a step beside the dense masked layer."""

import resource
from collections.abc import Callable
from typing import Any

import numpy as np
from common import report, run, timed
from supersets_common import fit, tumours

from exprism.analysis.core import Array
from exprism.analysis.supersets import SupersetResult
from exprism.analysis.supersets.autoencoder.wiring import Wiring


def errors(what: str, model: SupersetResult, judged: bool = True) -> None:
    own, pca, dead = model.error("supersets"), model.error("pca"), model.dead.mean()
    others = " ".join(f"{value:.3f}" for value in model.errors["heldout_mse"][:-1])
    title = f"{what}: error (means, PCA 10, 50, 200)"
    report(title, f"{own:.3f} ({others})", "below PCA 10" * judged, own < pca)
    report(f"{what}: dead", f"{dead:.1%} after {len(model.history)} epochs", "5%" * judged, dead <= 0.05)


def dense_twin(network: Any, wiring: Wiring, batch: Any) -> tuple[Callable[[], float], list[Any], Any]:
    """The network as masked dense layers in plain torch: its step, weights and edges."""
    import torch

    from exprism.analysis.supersets.autoencoder.network import HEADROOM
    from exprism.analysis.supersets.autoencoder.training import RATES

    mask = torch.tensor(wiring.matrix().toarray())
    edges = mask.nonzero(as_tuple=True)
    weights = [
        torch.zeros_like(mask).index_put(edges, p.detach()) if p.ndim == 1 else p.detach().clone()
        for p in network.parameters()
    ]
    grouped = network.supersets
    a, a0, b, b0, c, c0, d, d0 = (values.requires_grad_() for values in weights)
    layers = [{"params": weights[2 * i : 2 * i + 2], "lr": rate} for i, rate in enumerate(RATES)]
    optimiser = torch.optim.Adam(layers, fused=True)

    def dense_step() -> float:
        optimiser.zero_grad()
        sets = ((a * mask).T @ batch * network.sets.scale + a0).relu()
        set_weights = torch.zeros(len(b), len(sets)).scatter_add(1, grouped.sets, b * grouped.used)
        again = (c @ ((set_weights @ (sets - HEADROOM) + b0).relu() - HEADROOM) + c0).relu()
        loss = torch.nn.functional.mse_loss((d * mask) @ (again - HEADROOM) + d0, batch)
        loss.backward()
        optimiser.step()
        return loss.item()

    return dense_step, weights, edges


def steps(model: SupersetResult, inputs: Array) -> None:
    """Forward, backward and fused Adam on 32 samples, from the same weights."""
    import torch

    from exprism.analysis.supersets.autoencoder.network import Autoencoder
    from exprism.analysis.supersets.autoencoder.training import BATCH, optimiser_for, step

    network = Autoencoder(model.wiring, len(model.scores), inputs)
    optimiser, batch = optimiser_for(network), torch.tensor(inputs[:, :BATCH].copy())
    # The decoder starts at zero, and until it has moved the encoder has no gradient.
    step(network, optimiser, batch)
    dense_step, weights, edges = dense_twin(network, model.wiring, batch)
    dense_step()
    step(network, optimiser, batch)
    worst = max(
        float(
            (ours.grad - (theirs.grad[edges] if ours.ndim == 1 else theirs.grad)).abs().max()
            / ours.grad.abs().max()
        )
        for ours, theirs in zip(network.parameters(), weights, strict=True)
    )
    report("Largest difference in gradient, relative", f"{worst:.1e}", "equal", worst < 1e-4)
    # In turns, so that a busy machine slows both alike.
    turns = [(timed(dense_step)[1], timed(lambda: step(network, optimiser, batch), 15)[1]) for _ in range(7)]
    dense, sparse = np.median(turns, axis=0)
    measured = f"{sparse * 1000:.1f} ms against {dense * 1000:.0f}: {dense / sparse:.0f} times"
    report(f"A step, {len(edges[0]):,} edges", measured, "40 times", dense / sparse >= 40)


def main() -> None:
    cohort = tumours("tcga_lusc")
    model, seconds = timed(lambda: fit(cohort))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    report(
        "Genes, sets, samples", f"{len(model.wiring.genes):,}, {len(model.wiring.sets):,}, {cohort.n_samples}"
    )
    report("The whole fit, with loading torch and numba", f"{seconds:.1f} s", "15 s", seconds <= 15)
    report("Peak memory of the process", f"{peak:.2f} GB", "2 GB", peak < 2)
    errors("Seed 0", model)
    for seed in (1, 2):
        again, seconds = timed(lambda seed=seed: fit(cohort, seed=seed))
        report(f"Seed {seed}: the whole fit, libraries loaded", f"{seconds:.1f} s")
        errors(f"Seed {seed}", again)
    errors("The dense preset", fit(cohort, preset="dense"))
    errors("The paper's optimiser", fit(cohort, preset="paper"), judged=False)
    steps(model, (model.levels(cohort) - model.encoder.means[:, None]) / np.float32(model.encoder.spread))


if __name__ == "__main__":
    run(main)
