"""CPU time and peak memory of reading large tables, each in a fresh process.

Usage: python benchmarks/reading_speed.py SCRATCH_DIR [CASE...]. The tables are made there, and take 3 GB.
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from common import report, timed
from pyarrow import csv

from exprism.analysis.genes.annotation import annotate
from exprism.analysis.readers import read_cohort, sources

GENES, SAMPLES = 60_000, 600
CASES = {
    "counts": "counts",
    "counts_6000": "counts, ten times the samples",
    "logs": "logs with 3 decimals",
    "r_csv": "logs with 4 decimals and NA, from write.csv2",
    "transposed": "counts, samples in rows",
    "full": "logs with 15 digits",
    "files": "counts, a zip of 60 one-sample files",
}


def values_of(case: str, rng: np.random.Generator, genes: int, samples: int) -> np.ndarray:
    counts = rng.lognormal(rng.normal(3, 3, (genes, 1)).clip(max=12), 0.6, (genes, samples))
    if case not in ("logs", "r_csv", "full"):
        return counts.astype(np.int64)
    logs = np.log2(counts + 1).round({"logs": 3, "r_csv": 4, "full": 14}[case])
    return np.where(rng.random(logs.shape) < (0.01 if case == "r_csv" else 0), np.nan, logs)


def lines(names: list[str], values: np.ndarray) -> bytes:
    table, text = (
        pa.Table.from_pandas(
            pd.DataFrame(values).assign(id=names).set_index("id").reset_index().rename(columns=str)
        ),
        pa.BufferOutputStream(),
    )
    csv.write_csv(table, text, csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none"))
    return text.getvalue().to_pybytes()


def write(case: str, path: Path) -> None:
    rng, samples = np.random.default_rng(0), [f"S{i}" for i in range(SAMPLES * (10 if "6000" in case else 1))]
    genes = [f"ENSG{i:011}.1" for i in range(100_000, 100_000 + GENES)]
    genes[-100:] = genes[:100]  # Repeats, which must be merged.
    if case == "files":
        with zipfile.ZipFile(path, "w") as archive:
            for sample in samples[:60]:
                archive.writestr(f"{sample}.txt", lines(genes, values_of(case, rng, GENES, 1)))
        return
    with path.open("wb") as file:
        if case == "transposed":
            file.write("\t".join(["sample", *genes]).encode() + b"\n")
            for sample, row in zip(samples, values_of(case, rng, GENES, SAMPLES).T, strict=True):
                file.write("\t".join([sample, *map(str, row.tolist())]).encode() + b"\n")
            return
        file.write((";" if case == "r_csv" else "\t").join(["gene", *samples]).encode() + b"\n")
        for start in range(0, GENES, 5000):
            text = lines(genes[start : start + 5000], values_of(case, rng, 5000, len(samples)))
            if case == "r_csv":
                text = text.replace(b"ENSG", b'"ENSG')
                rows = (row.split(b"\t", 1) for row in text.splitlines())
                cells = ((gene, rest.replace(b".", b",").replace(b"\t\t", b"\tNA\t")) for gene, rest in rows)
                text = b"".join(gene + b'";' + rest.replace(b"\t", b";") + b"\n" for gene, rest in cells)
            file.write(text)


def measure(path: str) -> None:
    """Idle is a job's process as it waits: the libraries and the gene table are loaded."""
    annotate(["TP53"])
    idle = psutil.Process().memory_info().rss
    reading, seconds = timed(lambda: read_cohort(sources([path])))
    peak = 1024 * int(
        next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line).split()[
            1
        ]
    )
    print(json.dumps([seconds, peak - idle, reading.cohort.values.size]))


def main() -> None:
    measured = {}
    for case in sys.argv[2:] or CASES:
        path = Path(sys.argv[1]) / f"{case}.{'zip' if case == 'files' else 'txt'}"
        if not path.exists():
            write(case, path)
        output = subprocess.run(
            [sys.executable, __file__, "--measure", path], capture_output=True, check=True
        )
        seconds, memory, cells = measured[case] = json.loads(output.stdout)
        figures = f"{seconds:.1f} s, {memory / 1e6:,.0f} MB ({memory / cells / 4:.1f} x float32)"
        what = f"{CASES[case]}, {path.stat().st_size / 1e6:,.0f} MB"
        if case in ("counts_6000", "files"):
            report(what, figures)
        else:
            report(what, figures, "10 s and 4 x", seconds <= 10 and memory <= 16 * cells)
    if {"counts", "counts_6000"} <= set(measured):
        time, memory, _ = np.divide(measured["counts_6000"], measured["counts"])
        report(
            "Ten times the samples",
            f"{time:.1f} x time, {memory:.1f} x memory",
            "12 x",
            max(time, memory) <= 12,
        )


if __name__ == "__main__":
    measure(sys.argv[2]) if sys.argv[1] == "--measure" else main()
