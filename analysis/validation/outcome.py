"""A validation's answers together: as tables, as figures for a program, and in words."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from exprism.analysis.core.verdict import LEVEL
from exprism.analysis.errors import Refusal
from exprism.analysis.stats import meta_analysis
from exprism.analysis.util.output import without_nan
from exprism.analysis.util.wording import counted, listed
from exprism.analysis.validation import links, modules, overlap, prediction
from exprism.analysis.validation import signature as signatures
from exprism.analysis.validation.prediction import Accuracy
from exprism.analysis.validation.prognosis import Prognosis
from exprism.analysis.validation.signature import Signature
from exprism.analysis.validation.study import Answers, Validation


def accuracy_table(accuracies: Mapping[str, Accuracy]) -> pd.DataFrame:
    """A row per cohort and, with several, a last for them all."""
    rows = [
        {"cohort": name, "n": own.n, "correct": own.correct, "patients": own.patients, "chance": own.chance}
        | {"p_value": own.p_value, "verdict": own.verdict.value}
        for name, own in accuracies.items()
    ]
    table = pd.DataFrame(rows)
    if len(table) > 1:
        together = {
            "cohort": "Pooled",
            "chance": np.average(table["chance"], weights=table["n"]),
            "verdict": "",
        }
        table = pd.DataFrame([*rows, together | table[["n", "correct", "patients"]].sum().to_dict()])
    accuracy = table["correct"] / table["n"]
    lower, upper = zip(*map(prediction.interval, accuracy, table["patients"]), strict=True)
    return table.assign(accuracy=accuracy, lower=lower, upper=upper)


def hazard_table(signature: Signature, prognoses: Mapping[str, Prognosis], discovery: str) -> pd.DataFrame:
    """Of high vs low risk: in the discovery's held-out patients, in each cohort and, with several, pooled."""
    compared = [(discovery, links.DISCOVERY, signature.held_out)] if signature.held_out else []
    compared += [(name, links.VALIDATION, own.comparison) for name, own in prognoses.items()]
    rows = [
        {"cohort": name, "role": role, "n": own.patients.n, "events": own.patients.events}
        | dict(
            zip(meta_analysis.INTERVAL, own.groups[["hazard_ratio", "lower", "upper"]].iloc[-1], strict=True)
        )
        | {"p_value": own.p_value, "concordance": own.concordance, "i_squared": np.nan}
        for name, role, own in compared
    ]
    new = pd.DataFrame(rows).query("role == @links.VALIDATION").dropna(subset=meta_analysis.INTERVAL)
    if len(new) > 1:
        pooled = meta_analysis.pooled(new, ratios=True)._asdict()
        rows.append({"cohort": "Pooled", "role": links.POOLED, **new[["n", "events"]].sum(), **pooled})
    return pd.DataFrame(rows)


def overall(hazards: pd.DataFrame) -> pd.Series:
    """The row of `hazard_table` that speaks for all the new cohorts."""
    new = hazards[hazards["role"] != links.DISCOVERY]
    return (new.dropna(subset="effect") if new["effect"].notna().any() else new).iloc[-1]


def signature_verdict(hazards: pd.DataFrame) -> tuple[bool, str]:
    """Whether it holds, and a sentence."""
    row = overall(hazards)
    if np.isnan(row["effect"]):
        return False, f"{links.CANNOT_TELL}: the new patients have too few events for a hazard ratio."
    holds = bool(row["p_value"] <= LEVEL and row["effect"] > 1)
    verdict = (
        "holds" if holds else "points the other way" if row["p_value"] <= LEVEL else "is not significant"
    )
    new = hazards[hazards["role"] == links.VALIDATION]
    alone = new["cohort"][(new["p_value"] <= LEVEL) & (new["effect"] > 1)]
    some = f" Taken one by one, it holds in {listed(alone) or 'no cohort'}." if len(new) > 1 else ""
    return holds, (
        f"The signature {verdict} in {counted(int(row['n']), 'new patient')}: hazard ratio "
        f"{row['effect']:.2f} ({row['lower']:.2f} to {row['upper']:.2f}) for high vs low risk, p = "
        f"{row['p_value']:.2g}.{some}"
    )


def signature_remarks(signature: Signature, prognoses: Mapping[str, Prognosis]) -> list[str]:
    lacking = {name: signature.lacking(signature.measured_in(own.cohort)) for name, own in prognoses.items()}
    return [
        *(
            [f"Not in the signature, as no such gene was measured: {listed(signature.unknown, 15)}."]
            * bool(signature.unknown)
        ),
        *(
            f"{name} lacks {listed(genes, 10)}, and was scored on the rest."
            for name, genes in lacking.items()
            if genes
        ),
    ]


def cohort_methods(validation: Validation) -> str:
    sentences = (f"{each.platform} {each.accounting}" for each in validation.cohorts)
    return " ".join([f"Nothing from {validation.discovery.name} was refitted.", overlap.METHODS, *sentences])


def signature_methods(signature: Signature, prognoses: Mapping[str, Prognosis]) -> str:
    each = [f"{name}: {own.comparison.methods_paragraph()}" for name, own in prognoses.items()]
    random = [own.random_methods for own in prognoses.values()][:1]
    pooling = [meta_analysis.METHODS] * (len(prognoses) > 1)
    return " ".join([signature.origin, signatures.METHODS, *each, *random, *pooling])


class Outcome:
    """What the command writes."""

    def __init__(self, validation: Validation, signature: Signature | None) -> None:
        self.validation, self.signature = validation, signature
        self.accuracies = validation.accuracies if validation.discovery.classes else Answers({}, {})
        self.prognoses = validation.prognoses(signature) if signature else Answers({}, {})

    @cached_property
    def hazards(self) -> pd.DataFrame | None:
        if not (self.signature and self.prognoses.found):
            return None
        table = hazard_table(self.signature, self.prognoses.found, self.validation.discovery.name)
        percentiles = {name: own.percentile for name, own in self.prognoses.found.items()}
        return table.assign(
            random_percentile=table["cohort"].map(percentiles).where(table["role"] == links.VALIDATION)
        )

    @cached_property
    def links(self) -> pd.DataFrame:
        tables = []
        for trait in self.validation.traits:
            with suppress(Refusal):
                tables.append(self.validation.links(trait))
        return pd.concat(tables)[links.EXPORTED] if tables else pd.DataFrame(columns=links.EXPORTED)

    def tables(self) -> dict[str, pd.DataFrame]:
        validation, preservation = self.validation, self.validation.preservation
        columns = [
            "id",
            "name",
            "cohort",
            *preservation.columns.drop(["id", "name", "cohort", "kind", "position"]),
        ]
        tables = {
            f"{kind}s": preservation.loc[preservation["kind"] == kind, columns].rename(columns={"id": kind})
            for kind in (modules.PROGRAMME, modules.SPOT)
        }
        tables["samples"], tables["links"] = validation.samples(self.signature), self.links
        tables["left_out"] = validation.left_out
        if found := self.accuracies.found:
            tables["accuracy"] = accuracy_table(found)
            counts = {name: own.confusion.stack() for name, own in found.items()}
            tables["confusion"] = pd.concat(counts, names=["cohort"]).reset_index(name="samples")
        if self.signature:
            tables["genes"] = self.signature.genes[["gene", "symbol", "coefficient"]]
        if self.hazards is not None:
            tables["hazard_ratios"] = self.hazards.rename(columns={"effect": "hazard_ratio"})
            curves = {name: own.comparison.curves for name, own in self.prognoses.found.items()}
            tables["curves"] = pd.concat(curves, names=["cohort", ""]).reset_index("cohort")
        return tables

    def summary(self) -> dict[str, Any]:
        validation, figures = self.validation, dict[str, Any]()
        methods = [cohort_methods(validation), modules.METHODS, links.METHODS]
        notes = [*validation.usable.reasons, *self.accuracies.reasons, *self.prognoses.reasons]
        if found := self.accuracies.found:
            row = accuracy_table(found).iloc[-1]
            figures |= {"accuracy": row["accuracy"], "accuracy_interval": [row["lower"], row["upper"]]}
            figures |= {"chance": row["chance"], "predict": validation.discovery.classifier.variable}
            methods.append(prediction.METHODS)
        if self.signature and self.hazards is not None:
            row = overall(self.hazards)
            names = {"hazard_ratio": "effect", "p_value": "p_value", "concordance": "concordance"}
            figures |= {name: without_nan(row[column]) for name, column in names.items()}
            figures["hazard_ratio_interval"] = [without_nan(row["lower"]), without_nan(row["upper"])]
            methods.append(signature_methods(self.signature, self.prognoses.found))
            notes += signature_remarks(self.signature, self.prognoses.found)
        notes += dict.fromkeys(each for trait in validation.traits for each in validation.stand_ins(trait))
        cohorts = [
            {"cohort": each.name, "samples": each.cohort.n_samples, "left_out": len(each.left_out)}
            | {"input_hash": each.cohort.expression_hash, "platform": each.platform}
            for each in validation.cohorts
        ]
        about = {"discovery": validation.discovery.reference.label.model_dump(), "cohorts": cohorts}
        return figures | about | {"notes": notes, "methods": " ".join(methods)}

    def lines(self) -> Iterator[str]:
        for each in self.validation.cohorts:
            yield f"{each.platform} {each.accounting}"
            for kind, own in self.validation.preservation.query("cohort == @each.name").groupby("kind"):
                yield f"Of the {kind}s in {each.name}: {modules.tally(own)}."
        for row in accuracy_table(found).itertuples() if (found := self.accuracies.found) else ():
            yield (
                f"{row.cohort}: {row.correct:,} of {row.n:,} predicted correctly, {row.accuracy:.0%} "
                f"({row.lower:.0%} to {row.upper:.0%}). The baseline, always predicting the largest group, "
                f"is {row.chance:.0%}."
            )
        if self.hazards is not None:
            yield signature_verdict(self.hazards)[1]
