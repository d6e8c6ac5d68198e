"""Validation on real cohorts: what holds, what must not, and finding the patients that two cohorts share."""

from dataclasses import replace

import numpy as np
from common import fit, load, report, run, timed

from exprism.analysis.core import Units
from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.method import Results, silent
from exprism.analysis.preprocess.expression import complete_logs
from exprism.analysis.preprocess.gene_filter import usable_rows
from exprism.analysis.programmes import PROGRAMMES, ProgrammeSettings, traits
from exprism.analysis.reference import Label, freeze
from exprism.analysis.signature import SIGNATURE, SignatureSettings
from exprism.analysis.som import fit_classifier
from exprism.analysis.survival.expression import standardised
from exprism.analysis.survival.screening import cox_z
from exprism.analysis.validation import Discovery, Offered, Outcome, Signature, Validation, links
from exprism.analysis.validation.overlap import shared
from exprism.analysis.validation.prognosis import Prognosis

SHUFFLES = 1000


def discovery_of(cohort, predict=None):
    results = {"som": fit(cohort), "programmes": PROGRAMMES.fit(cohort, ProgrammeSettings(), silent)}
    results |= {"classifier": fit_classifier(results["som"], cohort, predict)} if predict else {}
    label = Label(name="discovery", version=0, fingerprint="0" * 12)
    return Discovery(freeze(label, Results(cohort, results)), cohort)


def validation_in(discovery, **cohorts):
    def projected(cohort):
        try:
            return discovery.reference.gate.project_cohort(cohort, list(discovery.reference.scorers.values()))
        except Refusal as refusal:
            return str(refusal)

    return Validation.of(discovery, [Offered(name, each, projected(each)) for name, each in cohorts.items()])


def preserved(discovery, cohort):
    table = discovery.modules.preservation(cohort)
    return table["preserved"][table["kind"] == "programme"]


def top_signature(cohort, size=20):
    patients, rows = traits.usual_patients(cohort.samples)[0], usable_rows(cohort)
    best = rows[np.argsort(-np.abs(cox_z(standardised(cohort, patients, rows), patients)))[:size]]
    settings = SignatureSettings(genes=tuple(cohort.genes["gene"].iloc[best]), permutations=99)
    return Signature.fitted(SIGNATURE.fit(cohort, settings, silent), cohort)


def shuffled(samples, columns, rng):
    return samples.assign(**samples[columns].iloc[rng.permutation(len(samples))].set_axis(samples.index))


def gliomas():
    phillips, freije, rng = load("glioma_phillips"), load("glioma_freije"), np.random.default_rng(0)
    discovery, signature = discovery_of(phillips, "subtype"), top_signature(phillips)
    validation, seconds = timed(lambda: validation_in(discovery, freije=freije, tcga_gbm=load("tcga_gbm")))
    (tables, lines), more = timed(
        lambda: ((own := Outcome(validation, signature)).tables(), list(own.lines()))
    )
    report("Phillips in Freije and TCGA, given the models", f"{seconds + more:.1f} CPU s")
    print(*lines[-4:], tables["hazard_ratios"].round(3).to_string(), sep="\n")
    given = int((tables["samples"].query("cohort == 'freije'")["risk"] != "").sum())
    report("Freije patients given a risk", f"{given} of {freije.n_samples}", "80", given >= 80)
    real = preserved(discovery, freije)
    report(
        "Phillips' programmes preserved in Freije", f"{real.sum()} of {len(real)}", "70%", real.mean() >= 0.7
    )
    scrambled = np.concatenate(
        [
            preserved(discovery, replace(freije, values=freije.values[rng.permutation(freije.n_genes)]))
            for _ in range(20)
        ]
    )
    met = scrambled.mean() <= 0.05
    report("  with its gene names scrambled, 20 times", f"{scrambled.sum()} of {len(scrambled)}", "5%", met)
    for name, cohort in (
        ("12 of its samples", freije.select(range(12))),
        ("GEUVADIS cell lines", load("geuvadis")),
    ):
        report(f"  in {name}", f"{preserved(discovery, cohort).sum()} of {len(real)}")
    verdicts = tables["links"].query("kind == 'programme' and role == 'pooled'").groupby("trait")["verdict"]
    print(verdicts.value_counts().to_string())

    outcome, risks = ["os_months", "os_event"], signature.risks(freije)
    nulls = [replace(freije, samples=shuffled(freije.samples, outcome, rng)) for _ in range(SHUFFLES)]
    rate = np.mean([Prognosis.of(signature, each, risks).comparison.p_value < LEVEL for each in nulls])
    report(
        f"Signature p < 0.05, survival shuffled {SHUFFLES} times", f"{rate:.1%}", "3-7%", 0.03 <= rate <= 0.07
    )
    (known, scored), kinds = validation.scored, discovery.modules.about["kind"].to_numpy()
    traits_by_name = {trait.name: trait for trait in validation.traits}
    for name, columns in (("Overall survival", outcome), ("subtype", ["subtype"])):
        trait = traits_by_name[name]
        found = [
            links.links(
                trait, kinds, known, [scored[0]._replace(samples=shuffled(freije.samples, columns, rng))]
            ).query("role == 'pooled'")
            for _ in range(100)
        ]
        small, holds = (
            np.mean([test(each) for each in found])
            for test in (
                lambda each: (each["p_value"] < LEVEL).mean(),
                lambda each: (each["verdict"] == links.HOLDS).any(),
            )
        )
        report(
            f"Links with {trait.name} shuffled 100 times",
            f"p < 0.05 in {small:.1%}; any holds in {holds:.0%}",
        )


def other_platform(cohort, rng, noise):
    """An array of 8,000 genes, each with its own offset and slope, and a floor."""
    rows = np.sort(rng.permutation(usable_rows(cohort))[:8000])
    logs = complete_logs(cohort, rows) * rng.uniform(0.3, 1, (len(rows), 1)) + rng.normal(
        0, 1, (len(rows), 1)
    )
    logs = np.logaddexp2(logs, np.quantile(logs, 0.2)) + rng.normal(3, noise, logs.shape)
    genes = cohort.genes.iloc[rows].reset_index(drop=True)
    return replace(cohort, values=logs.astype(np.float32), genes=genes, units=Units.LOG)


def by_expression(som, known, new):
    """Without any names: given the discovery cohort, and given only its map."""
    new = replace(new, samples=new.samples[[]].reset_index(drop=True).rename(str))
    return np.array([shared(som, each, new) != "" for each in (known, None)])


def report_found(what, flags, twice):
    for own, source in zip(flags, ("", ", by a reference alone"), strict=True):
        found = f"{own[twice].sum()} of {twice.sum()}; others {own[~twice].sum()} of {(~twice).sum():,}"
        report(what + source, found)


def overlap():
    rng, flags, twice = np.random.default_rng(0), [], []
    for name in ("glioma_freije", "tcga_gbm", "tcga_lusc", "colon", "geuvadis", "multitissue"):
        cohort = load(name)
        people = cohort.samples.get("patient", cohort.samples.get("donor", cohort.samples.index.to_series()))
        order = rng.permutation(np.flatnonzero(~people.duplicated()))
        for size in (15, len(order) // 2):
            known, new = cohort.select(order[:size]), cohort.select(order[size - 5 : 2 * size])
            som, platforms = fit(known), (new, *(other_platform(new, rng, sd) for sd in (0.2, 0.5)))
            flags.append([by_expression(som, known, each) for each in platforms])
            twice.append(np.arange(size + 5) < 5)
    titles = "the same platform", "a simulated array", "a noisy one"
    for title, own in zip(titles, np.concatenate(flags, axis=-1), strict=True):
        report_found(f"Renamed samples on {title}", own, np.concatenate(twice))
    pairs = [("tcga_luad", "multitissue"), ("tcga_luad", "tcga_lusc")]
    pairs = [
        (load(a), load(b))
        for a, b in (*pairs, ("glioma_phillips", "glioma_freije"), ("glioma_phillips", "tcga_gbm"))
    ]
    report_found(
        "Real cohorts, with lungs through two pipelines",
        np.hstack([by_expression(fit(known), known, new) for known, new in pairs]),
        np.concatenate([new.samples.index.str[:15].isin(known.samples.index) for known, new in pairs]),
    )


def main():
    gliomas()
    overlap()


if __name__ == "__main__":
    run(main)
