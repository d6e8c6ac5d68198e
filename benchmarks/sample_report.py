"""What a sample report says of real samples that its reference never saw.

usage: python benchmarks/sample_report.py DATA_DIR [unusual | behind | core | runs | centred]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from common import fit, load, report, run

from exprism.analysis.core import Cohort
from exprism.analysis.core.verdict import NOT_COMPARABLE
from exprism.analysis.method import Results, silent
from exprism.analysis.outliers import OUTLIERS
from exprism.analysis.outliers.genome import Genome
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import PROGRAMMES
from exprism.analysis.programmes.core import core_sets
from exprism.analysis.programmes.fit import score_sets
from exprism.analysis.readers import Reading, Source, read_cohort
from exprism.analysis.reference import Label, Reference, SampleReport, freeze
from exprism.analysis.reference import report as report_on
from exprism.analysis.shipped import PRECOMPUTED
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.som.classification.classifier import fit_classifier
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.survival.patients import select_patients
from exprism.analysis.sweep import SWEEP

LABEL = Label(name="benchmark", version=1, fingerprint="0" * 12)
RECEIPT = read_cohort([Source(PRECOMPUTED / "try" / "colon_one_tumour.tsv", "new.tsv")]).receipt
FAMILIES = ("core_programmes", "programmes", "genes_of_interest", "features", "supersets")
COLMAN = ("AQP1", "CHI3L1", "EMP3", "GPNMB", "IGFBP2", "LGALS3", "OLIG2", "PDPN", "RTN1")
"""The nine-gene signature of glioblastoma of Colman et al. 2010."""
MARKERS = {"Immune": "CD53", "Stromal": "THBS2", "Proliferation": "CCNA2"}
"""None is in its programme."""


def tumours(name: str) -> Cohort:
    cohort = load(name)
    groups = cohort.samples.get("group", pd.Series("", cohort.samples.index))
    return cohort.select(np.flatnonzero(groups != "normal"))


def halves(cohort: Cohort, size: int, seed: int = 0) -> tuple[Cohort, Cohort]:
    order = np.random.default_rng(seed).permutation(cohort.n_samples)
    return cohort.select(order[:size]), cohort.select(order[size : size + 220])


def frozen(cohort: Cohort, *methods, by: str = "", others=()) -> Reference:
    fits = {"som": fit(cohort)} | {m.name: m.fit(cohort, m.settings(), silent) for m in methods}
    if by:
        fits["classifier"] = fit_classifier(fits["som"], cohort, by)
    return freeze(LABEL, Results(cohort, fits, others=others))


def reported(reference: Reference, new: Cohort, genes=(), centre: bool = False) -> SampleReport:
    return report_on(reference, Reading(new, RECEIPT), genes, centre=centre)


def some_genes(cohort: Cohort) -> list[str]:
    return cohort.genes["gene"].iloc[np.random.default_rng(0).choice(usable_rows(cohort), 20)].tolist()


def called_unusual(title: str, made: SampleReport) -> None:
    tables, n = made.tables(), (made.samples["verdict"] != NOT_COMPARABLE).sum()
    called = {
        name: set(table["sample"][table["unusual"].astype(bool)])
        for name in FAMILIES
        if len(table := tables.get(name, ()))
    }
    each = ", ".join(f"{name} {len(samples)}" for name, samples in called.items())
    every = len(set().union(*called.values()))
    report(f"{title}: any score unusual", f"{every} of {n} ({every / max(n, 1):.1%}); {each}")


def unusual() -> None:
    for name in ("colon", "tcga_lusc", "tcga_luad", "geuvadis"):
        for size in (30, cohort_size := tumours(name).n_samples * 3 // 5):
            known, new = halves(tumours(name), size, seed=1)
            methods = (PROGRAMMES, SWEEP, SUPERSETS) if size == cohort_size else (PROGRAMMES,)
            called_unusual(
                f"{name}, reference of {size}", reported(frozen(known, *methods), new, some_genes(known))
            )


def behind() -> None:
    cohort, rows = load("colon"), []
    mlh1 = log_expression(cohort)[cohort.genes["symbol"] == "MLH1"][0]
    low = pd.Series(mlh1 < np.median(mlh1) - 1, cohort.samples.index)
    for fold in range(3):
        held_out = np.arange(cohort.n_samples) % 3 == fold
        known, new = (cohort.select(np.flatnonzero(side)) for side in (~held_out, held_out))
        tables = reported(frozen(known, by="subtype"), new).tables()
        named = tables["group_genes"].query("gene == 'MLH1' and z < 0")["sample"]
        rows.append(tables["samples"].assign(named=tables["samples"]["sample"].isin(named)))
    msi = pd.concat(rows).query("predicted == 'MSI'")
    for is_low, own in msi.groupby(msi["sample"].map(low)):
        title = f"Predicted MSI, MLH1 {'under' if is_low else 'over'} half its median: MLH1 named"
        report(title, f"{own['named'].sum()} of {len(own)}")


def core() -> None:
    for name in (
        "colon",
        "tcga_lusc",
        "tcga_luad",
        "tcga_gbm",
        "glioma_phillips",
        "glioma_freije",
        "geuvadis",
    ):
        found, parts = score_sets(cohort := tumours(name), core_sets(), ""), []
        for programme, scores in zip(found.programmes.itertuples(), found.scores, strict=True):
            marker = log_expression(cohort)[cohort.genes["symbol"] == MARKERS[programme.name]]
            r = np.corrcoef(scores, marker)[0, 1] if len(marker) else np.nan
            parts.append(f"{programme.name} {r:.2f} ({programme.coherence:.2f})")
        report(f"{name}: r with an outside marker (coherence)", ", ".join(parts))


def runs() -> None:
    rng, tissues = np.random.default_rng(0), load("multitissue")
    cohorts = {name: tumours(name) for name in ("geuvadis", "tcga_lusc", "tcga_luad")}
    cohorts["normal tissues"] = tissues
    for name, cohort in cohorts.items():
        known, new = halves(cohort, cohort.n_samples * 3 // 5)
        reference = frozen(known, OUTLIERS)
        tables = reported(reference, new).tables()
        searched, calls = tables["samples"]["searched"].sum(), tables["calls"]
        bands = ", ".join(tables["runs"]["run"].value_counts().index[:6])
        report(f"{name}: samples with a run", f"{tables['runs']['sample'].nunique()} of {searched}; {bands}")

        caller = reference.scorers["outliers"]
        genome = Genome.of(caller.tested)
        higher = [(own["count"] > own["expected"]).to_numpy() for _, own in calls.groupby("sample")]
        false = [
            bool(
                genome.runs(rng.choice(genome.places, len(own), False), own, genome.bands["genes"].to_numpy())
            )
            for own in higher * 50
            if len(own) >= 3
        ]
        report("  with 3 calls or more, moved to random genes", f"{sum(false)} of {len(false):,}")

        some = new.select(np.arange(min(new.n_samples, 40)))
        values, planted = some.values.copy(), rng.choice(np.flatnonzero(genome.bands["genes"] >= 20), 40)
        for column in range(some.n_samples):
            values[caller.tested.index[genome.places == planted[column]], column] *= 4
        found = reported(reference, replace(some, values=values)).sections["outliers"].calls
        band = genome.bands["band"].to_numpy()[planted][found["position"].to_numpy(int)]
        hits = found[(found["band"] == band) & (found["run"] != "")]["position"].nunique()
        report("  a band of 20 genes or more, raised fourfold", f"{hits} of {some.n_samples} found as a run")


def centred() -> None:
    from lifelines.utils import concordance_index

    known = load("glioma_phillips")
    settings = SIGNATURE.settings(genes=COLMAN, time="os_months", event="os_event")
    reference = frozen(known, PROGRAMMES, by="subtype", others=(SIGNATURE.fit(known, settings, silent),))
    for name, time in (("glioma_freije", "os_months"), ("tcga_gbm", "os_days")):
        new = load(name)
        for centre in (False, True):
            made = reported(reference, new, some_genes(known), centre)
            given = (risk := made.samples["risk_percentile"].to_numpy()) >= 0
            outcome = new.samples[given]
            measured = f"{given.sum()} of {len(given)}"
            if given.sum() >= 10:
                measured += f"; C = {concordance_index(outcome[time], -risk[given], outcome['os_event']):.2f}"
            target = "80" if centre and name == "glioma_freije" else ""
            report(f"{name}{', centred' * centre}: given a risk", measured, target, given.sum() >= 80)
        called_unusual(f"{name}, centred", made)
    risk, logs = reference.scorers["clinical/risk"], log_expression(known)
    patients, rng = select_patients(known.samples, settings).positions, np.random.default_rng(0)
    whole = risk.percentiles(known.genes, logs)[patients] > 0.5
    for missing in (1, 2, 4):
        same = []
        for _ in range(30):
            kept = ~known.genes["gene"].isin(rng.choice(risk.genes["gene"], missing, False)).to_numpy()
            own = risk.percentiles(known.genes[kept], logs[kept])[patients]
            same += list(((own > 0.5) == whole)[~np.isnan(own)])
        report(f"Same risk group without {missing} of its {len(risk.genes)} genes", f"{np.mean(same):.0%}")


def main() -> None:
    for part in (unusual, behind, core, runs, centred):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()


if __name__ == "__main__":
    run(main)
