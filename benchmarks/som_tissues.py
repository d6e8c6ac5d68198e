"""Is other tissue doubted and left without a class, and what does that cost samples of the right tissue?

The limits were chosen on the cases marked *. The other tissues and cohorts were held out.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from common import fit, load, report, run
from som_projection import split, where

from exprism.analysis.core import Cohort
from exprism.analysis.method import silent
from exprism.analysis.som import SomResult
from exprism.analysis.supersets import SUPERSETS

DRAWS = 10


def judged(som: SomResult, batch: Cohort, centre: bool = False) -> pd.DataFrame:
    """`before` is the verdict with no tissue check, which shows what that gains and costs."""
    samples, unchecked = som.apply(batch, centre=centre).samples, replace(som)
    vars(unchecked)["tissues"] = None
    return samples.assign(before=None if centre else unchecked.apply(batch).samples["verdict"])


def tally(what: str, samples: pd.DataFrame, target: str = "", met: bool = True) -> None:
    comparable, classed = (samples["verdict"] == "comparable").mean(), samples["classifiable"].mean()
    measured = f"{len(samples)}: {comparable:.1%} comparable, {classed:.1%} classed"
    if (before := samples["before"]).notna().all():
        measured += (
            f" (unchecked {(before == 'comparable').mean():.1%}, {(before != 'not comparable').mean():.1%})"
        )
    report(f"  {what}", measured, target, met)


def lungs(name: str) -> tuple[Cohort, Cohort]:
    cohort = load(name)
    tumour = cohort.samples["group"] == "tumour"
    return where(cohort, tumour), where(cohort, ~tumour)


def organ(name: str, study: str = "") -> Cohort:
    organs = load("multitissue")
    return where(organs, (organs.samples["tissue"] == name) & organs.samples["study"].str.startswith(study))


def small_maps(title: str, tumours: Cohort, normals: Cohort, size: int) -> None:
    print(f"{DRAWS} maps of {size} {title}")
    own, other = [], []
    for seed in range(DRAWS):
        order = np.random.default_rng(seed).permutation(tumours.n_samples)
        som = fit(tumours.select(order[:size]))
        own.append(judged(som, tumours.select(order[size : size + 200])))
        other.append(judged(som, normals))
    held, normal = pd.concat(own), pd.concat(other)
    tally("other tumours", held, "93% comparable", (held["verdict"] == "comparable").mean() >= 0.93)
    tally("normal tissue", normal, "25% at most", (normal["verdict"] == "comparable").mean() <= 0.25)


def main() -> None:
    (lusc, lusc_normals), (luad, luad_normals), colon = lungs("tcga_lusc"), lungs("tcga_luad"), load("colon")
    cases = {
        "tcga_lusc tumours *": (lusc, lusc_normals, luad, "lung"),
        "tcga_luad tumours *": (luad, luad_normals, lusc, "lung"),
        "colon tumours": (colon, organ("colon"), luad, "colon"),
    }
    for title, (tumours, normals, cancer, own) in cases.items():
        for size in (12, 24):
            small_maps(title, tumours, normals, size)
        reference, held = split(tumours)
        som = fit(reference)
        print(f"A map of {reference.n_samples} {title}")
        tally("held-out tumours", judged(som, held))
        tally("the same, centred", judged(som, held, True))
        tally(f"normal {own}", judged(som, normals))
        tally("the same, centred", judged(som, normals, True))
        tally("another cancer", judged(som, cancer))
        tally("the same, centred", judged(som, cancer, True))
        tally("normal stomach, centred" + " *" * (own == "colon"), judged(som, organ("stomach"), True))
        others = sorted(set(load("multitissue").samples["tissue"]) - {own, "stomach"})
        tally("ten other organs, each centred", pd.concat(judged(som, organ(o), True) for o in others))

    reference, held = split(luad)
    model = SUPERSETS.fit(reference, SUPERSETS.settings(epochs=1), silent)
    print("Comparable on the supersets of tcga_luad tumours, whose verdict owes nothing to training")
    for what, each in (
        ("checked", model),
        ("unchecked", replace(model, yardstick=replace(model.yardstick, tissues=None))),
    ):
        shares = [
            (each.apply(batch).samples["verdict"] == "comparable").mean() for batch in (held, luad_normals)
        ]
        report(f"  {what}: held-out tumours, normal lung", "{:.1%}, {:.1%}".format(*shares))

    print("Another platform or study of the same tissue, centred")
    gliomas = ("glioma_phillips", "glioma_freije", "tcga_gbm")
    for name in gliomas:
        som = fit(load(name))
        for other in (each for each in gliomas if each != name):
            mark = " *" * ("glioma_freije" not in (name, other) or other == "tcga_gbm")
            tally(f"{other} on {name}{mark}", judged(som, load(other), True))
    for name in ("kidney", "uterus"):
        tally(f"TCGA {name} on GTEx {name}", judged(fit(organ(name, "GTEx")), organ(name, "TCGA"), True))

    print("Normal tissue on a map of its own kind, and tumours on it")
    for title, normals, tumours in (("lung", lusc_normals, lusc), ("colon", organ("colon"), colon)):
        reference, held = split(normals)
        tally(f"held-out normal {title}", judged(som := fit(reference), held))
        tally(f"{title} tumours, centred", judged(som, tumours, True))

    print("References of other kinds, on their held-out fifth")
    for name in ("multitissue", "tcga_luad", "geuvadis"):
        reference, held = split(load(name))
        tally(name + " *" * (name == "multitissue"), judged(fit(reference), held))


if __name__ == "__main__":
    run(main)
