"""Real files against their right readings. DATA_DIR holds the files and `expected.json`."""

import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import report, run

from exprism.analysis.core.outcomes import PER_YEAR
from exprism.analysis.errors import Refusal
from exprism.analysis.genes.identifiers import plain_id
from exprism.analysis.readers import Reading, Source, read_cohort, read_gene_sets, read_samples, sources
from exprism.analysis.readers.samples.matching import key
from exprism.analysis.survival import OutcomeSettings, select_patients

Expected = dict[str, Any]
UNITS = {"counts": "counts", "log ratio": "log_ratio", "log2": "log", "": "linear"}
CAUSES = {"10": "B301 (SELENOF, ieILC1_D1)", "11": "p_val", "18": "transcript-to-gene", "24": "12 samples"}
# expected.json counts rows before any are merged or set aside, as these many are.
MERGED = {"12": 4, "16": 1, "19": 2}


def file(prefix: str) -> Source:
    return sources(Path(sys.argv[1]).glob(f"{prefix}*"))[0]


def with_expression(names: list[str], *tables: Source) -> Reading:
    """A clinical table is read through a matrix that has a column for each of its samples."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "counts.tsv"
        pd.DataFrame(500, pd.Index(["TP53", "EGFR"], name="gene"), names).to_csv(path, sep="\t")
        return read_cohort(sources([path]), tables)


def matrix(source: Source, expected: Expected) -> dict[str, tuple[Any, Any]]:
    number = source.name[:2]
    answers = {"strand": "unstranded"}
    reading = read_cohort([source], file("31") if number == "d2" else None, answers)
    cohort, asked = reading.cohort, [q.id for q in read_cohort([source]).receipt.open_questions]
    table = pd.DataFrame(cohort.values, cohort.genes["gene"].map(plain_id), cohort.samples.index.map(key))
    empty_samples = expected["samples"] - cohort.n_samples
    found = {
        "genes": (cohort.n_genes, expected["genes"] - MERGED.get(number, 0)),
        "missing": (
            int(table.isna().sum().sum()) + empty_samples * cohort.n_genes,
            expected["missing_cells"],
        ),
    }
    if "total" in expected and number != "12":
        found["total"] = (round(float(np.nansum(cohort.values, dtype=float)), 4), expected["total"])
    if expected["behaviour"] == "ask":
        found["asked"] = (asked, ["strand"])
    if expected["units"] != "unknown":
        stated = expected["units"].replace("normalised counts", "")
        found["units"] = (str(cohort.units), next(unit for word, unit in UNITS.items() if word in stated))
    restored = {"Dec-01": "DELEC1", "Sep-01": "SEPTIN1", "Sep-15": "SELENOF"}
    for spot in expected["spots"]:
        gene = plain_id(restored.get(spot["gene"], spot["gene"]))
        twins = 2 if spot["gene"].endswith("_PAR_Y") else 1
        found[gene, spot["sample"]] = (float(table.at[gene, key(spot["sample"])]), twins * spot["value"])
    for name, labels in expected.get("sample_annotations", {}).items():
        found[name] = (cohort.samples[name].tolist(), labels)
    if joined := expected.get("joined_to_29"):
        receipt = read_cohort([source], file("29")).receipt
        found["survival"] = ((receipt.patients, receipt.events), (joined["patients"], joined["events"]))
    print(f"  {source.name} asks: {', '.join(asked)}") if asked else None
    return found


def clinical(source: Source, expected: Expected) -> dict[str, tuple[Any, Any]]:
    text = pd.read_csv(source.path, sep="\t", comment="#", dtype=str)
    ids = next(
        text[name] for name in ("sample", "PATIENT_ID", "submitter_id", "cases.submitter_id") if name in text
    )
    reading = with_expression(sorted({barcode[:12] for barcode in ids}), source)
    patients = select_patients(reading.cohort.samples, OutcomeSettings())
    times = pd.Series(patients.time * PER_YEAR[patients.endpoint.unit], patients.names).round(6)
    events = pd.Series(patients.event.astype(int), patients.names)
    found = {
        "patients": (reading.receipt.patients, expected["usable_patients"]),
        "events": (reading.receipt.events, expected["usable_events"]),
        "unit": (patients.endpoint.unit, expected["units"]),
        "total time": (round(times.sum(), 4), expected["total_time"]),
        "asked": (reading.receipt.open_questions, ()),
    }
    for spot in expected["spots"]:
        found[spot["patient"]] = (
            (times[spot["patient"]], events[spot["patient"]]),
            (spot["time"], spot["event"]),
        )
    return found


def sample_sheet(source: Source, expected: Expected) -> dict[str, tuple[Any, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts"
        counts.write_text("TP53\t500\nEGFR\t30\n")
        names = pd.read_csv(source.path, sep="\t")["File.Name"].str.removesuffix(".gz")
        reading = read_cohort([Source(counts, name) for name in names], [file("29"), source])
    joined, receipt = expected["joined_to_29"], reading.receipt
    return {
        "files": (receipt.samples, expected["files"]),
        "named": (expected["spots"][0]["sample"] in reading.cohort.samples.index, True),
        "survival": ((receipt.patients, receipt.events), (joined["patients"], joined["events"])),
    }


def design(source: Source, expected: Expected) -> dict[str, tuple[Any, Any]]:
    table = read_samples(source, list(pd.read_csv(source.path, index_col=0).columns)).table
    return {
        name: (table[name].value_counts().to_dict(), sizes) for name, sizes in expected["variables"].items()
    }


def gene_sets(source: Source, expected: Expected) -> dict[str, tuple[Any, Any]]:
    read = read_gene_sets(source)
    found = {"size": (read.size, f"{expected['sets']} gene sets of {expected['genes']:,} genes")}
    spots = {spot["set"]: (spot["size"], spot["first"]) for spot in expected["spots"]}
    return found | {name: ((len(read.sets[name]), read.sets[name][0]), spot) for name, spot in spots.items()}


def refused(source: Source, expected: Expected) -> dict[str, tuple[Any, Any]]:
    try:
        read_cohort([source])
    except Refusal as refusal:
        return {str(refusal): (CAUSES[source.name[:2]] in str(refusal), True)}
    return {"refused": (False, True)}


def check_for(expected: Expected) -> Callable[[Source, Expected], dict[str, tuple[Any, Any]]]:
    checks = {"usable_patients": clinical, "files": sample_sheet, "variables": design, "sets": gene_sets}
    if expected["behaviour"] == "refuse":
        return refused
    return next((check for field, check in checks.items() if field in expected), matrix)


def main() -> None:
    files, right = json.loads((Path(sys.argv[1]) / "expected.json").read_bytes())["files"], 0
    for name, expected in files.items():
        try:
            found = check_for(expected)(file(name), expected)
        except Refusal as refusal:
            found = {"refused": (str(refusal), "a reading")}
        faults = [f"{what}: {got}, not {wanted}" for what, (got, wanted) in found.items() if got != wanted]
        right += not faults
        report(name[:60], "; ".join(faults) or "as expected")
    report("Files read as expected", f"{right} of {len(files)}", "all", right == len(files))


if __name__ == "__main__":
    run(main)
