import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

from exprism.analysis.errors import Refusal
from exprism.analysis.genes.sets import collection
from exprism.analysis.genes.species import Species, catalogue, human_genes
from exprism.analysis.readers.examples import read_example
from exprism.analysis.sweep.settings import SEEDS, SIZES
from exprism.analysis.workspace import examples
from exprism.analysis.workspace.jobs.record import State
from exprism.analysis.workspace.store import Store, Workspace
from exprism.analysis.workspace.tasks import Read
from exprism.dashboard.pages.registry import pages

# Compiled code outlives a test's workspace.
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path(__file__).parent.parent / "build" / "numba"))
pages()  # Fills `FIGURES`, so that a test file also passes when it is run alone.


@pytest.fixture
def store(tmp_path):
    return Workspace(tmp_path / "home").store()


@pytest.fixture
def configure(store):
    """Changes the settings of the store's workspace."""

    def change(**settings):
        store.workspace.config = store.workspace.config.model_copy(update=settings)

    return change


@pytest.fixture(scope="session")
def study():
    """Makes counts and a sample table. The E2F targets are four times as high in the treated samples."""
    planted = collection("hallmark").members("HALLMARK_E2F_TARGETS")[:60]
    others = [
        s for s in collection("hallmark").symbols[:700] if s not in planted and s in human_genes().table.index
    ]
    genes = [*planted, *others[:540]]
    levels = np.random.default_rng(0).uniform(4, 11, len(genes))

    def make(n_samples=24, seed=1, prefix="S"):
        rng = np.random.default_rng(seed)
        treated = np.arange(n_samples) % 2 == 1
        logs = levels[:, None] + rng.normal(0, 0.3, (len(genes), n_samples))
        logs[: len(planted)] += 2 * treated
        names = [f"{prefix}{i + 1}" for i in range(n_samples)]
        counts = pd.DataFrame(rng.poisson(2**logs), pd.Index(genes, name="gene"), names)
        variables = {
            "group": np.where(treated, "treated", "control"),
            "age": rng.integers(30, 80, n_samples) + 0.5,
        }
        return counts, pd.DataFrame(variables, pd.Index(names, name="sample"))

    return make


@pytest.fixture(scope="session")
def follow_up():
    """Survival columns for a study, in which every second sample, a treated one, dies five times as fast."""

    def make(samples):
        days = np.random.default_rng(2).exponential(np.where(np.arange(len(samples)) % 2, 300, 1500)).round()
        return {"os_days": days.clip(max=2000), "os_event": (days < 2000).astype(int)}

    return make


@pytest.fixture(scope="session")
def finish(tmp_path_factory):
    """Does a request's work in this process, which spares most tests an interpreter's start."""

    def run(store, request, **_):
        folder = tmp_path_factory.mktemp("result")
        request.run(store.context, lambda *_: None).save(folder)
        archive = Path(shutil.make_archive(folder, "zip", folder))
        return store.jobs.add(store.key(request), request, request.title(store.context), result=archive).key

    return run


@pytest.fixture(scope="session")
def ensure_at_once(finish):
    """Stands in for `Store.ensure`: the job is done, or has failed with its refusal, when it returns."""
    ensure = Store.ensure

    def run(store, request):
        if not store.jobs.find(store.key(request)):
            try:
                finish(store, request)
            except Refusal as refusal:
                store.jobs.conclude(ensure(store, request).key, State.FAILED, str(refusal))
        return ensure(store, request)

    return run


@pytest.fixture(scope="session")
def install_examples(tmp_path_factory, worker_id):
    """Gives a store the examples with every result. Those that are not shipped are made once in a run."""
    root = tmp_path_factory.getbasetemp()
    folder = (root if worker_id == "master" else root.parent) / "example-results"

    def install(store):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(examples, "RESULTS", folder)
            examples.install(store)
        return store

    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            made = shutil.copytree(examples.RESULTS, tmp_path_factory.mktemp("results") / "all")
            examples.install(store := Workspace(tmp_path_factory.mktemp("home")).store())
            for record in store.cohorts.own():
                for _, request, archive in examples.requests(store, record):
                    if not archive.exists():
                        request.run(store.context, lambda *_: None).save(result := made / archive.stem)
                        shutil.make_archive(result, "zip", result)
                        store.jobs.remove(key := store.key(request))
                        store.jobs.add(key, request, "", result=made / archive.name)
            request, archive = examples.reference_request(store, store.cohorts.named("example-colon"))
            request.run(store.context, lambda *_: None).save(result := made / archive.stem)
            shutil.make_archive(result, "zip", result)
            made.rename(folder)
    return install


@pytest.fixture(scope="session")
def upload(tmp_path_factory):
    def add(store, table, name):
        path = tmp_path_factory.mktemp("upload") / name
        table.to_csv(path, sep="\t")
        return store.uploads.add_file(path)

    return add


@pytest.fixture(scope="session")
def add_cohort(finish, upload):
    def add(store, name, counts, samples=None, **answers):
        table = None if samples is None else upload(store, samples, "samples.tsv")
        request = Read(expression=[upload(store, counts, "counts.tsv")], samples=table, answers=answers)
        return store.accept(finish(store, request), name)

    return add


@pytest.fixture(scope="session")
def still_wanted():
    """The sections in a drawing's JSON that the browser would now ask for."""

    def find(text):
        found = []
        json.loads(text, object_hook=found.append)
        sections = [props for props in found if "data-section" in props]
        return [each["data-section"] for each in sections if json.loads(each["data-state"])["reads"] is None]

    return find


@pytest.fixture(scope="session")
def brief_sweep():
    """Within it, a sweep has few sizes and seeds, and its networks train briefly."""

    @contextmanager
    def brief():
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(SIZES, "preview", (2, 8))
            patch.setitem(SIZES, "full", (2, 4, 8, 200))
            patch.setitem(SEEDS, "full", 2)
            patch.setattr("exprism.analysis.sweep.algorithms.networks.STEPS", 20)
            yield

    return brief


@pytest.fixture
def start(tmp_path):
    """Starts a program, with more variables in its environment. It is stopped after the test."""
    processes = []

    def run(*command, **variables):
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
        env = os.environ | {"PATH": path} | {name: str(value) for name, value in variables.items()}
        processes.append(subprocess.Popen(list(map(str, command)), env=env, cwd=tmp_path))
        return processes[-1]

    yield run
    for process in reversed(processes):
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="session")
def is_private():
    """Whether its mode shuts other accounts out. Windows has no modes."""
    return lambda path: sys.platform == "win32" or path.stat().st_mode & 0o077 == 0


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def until():
    def wait(holds):
        deadline = time.monotonic() + 180
        while not holds():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    return wait


MOUSE_SETS = {
    "treatment": "HALLMARK_INTERFERON_ALPHA_RESPONSE",
    "genotype": "HALLMARK_MYC_TARGETS_V2",
    "interaction": "HALLMARK_CHOLESTEROL_HOMEOSTASIS",
}


@pytest.fixture(scope="session")
def mouse_study():
    """ENSMUSG counts and a sample table: genotype by treatment in two batches, planted in real samples.

    The drug raises one set, the knockout lowers another, and the drug raises the third only in the knockout.
    Each is by 8-fold, made by thinning the reads of the other samples.
    """
    rng, source = np.random.default_rng(0), read_example("geuvadis").cohort
    mouse = catalogue(Species.MOUSE).table.query("human_symbol != '' and ensembl != ''")
    ids = mouse.drop_duplicates("human_symbol").set_index("human_symbol")["ensembl"].str.split("|").str[0]
    genes = source.genes.reset_index(drop=True).drop_duplicates("human_symbol")
    genes = genes[genes["human_symbol"].isin(ids.index)]
    n = 12
    knockout, drug = np.arange(n) >= n // 2, np.arange(n) // 3 % 2 == 1
    second = np.arange(n) % 2 == 1
    kept = 2 ** -(rng.uniform(0, 1, (len(genes), 1)) * (second ^ (rng.random((len(genes), 1)) < 0.5)))
    for effect, low in {"treatment": ~drug, "genotype": knockout, "interaction": ~(knockout & drug)}.items():
        members = genes["human_symbol"].isin(collection("hallmark").members(MOUSE_SETS[effect])).to_numpy()
        kept[np.ix_(members, low)] /= 8
    chosen = source.values[np.ix_(genes.index, rng.choice(source.n_samples, n, replace=False))]
    samples = pd.DataFrame(
        {
            "genotype": np.where(knockout, "KO", "WT"),
            "treatment": np.where(drug, "drug", "vehicle"),
            "batch": np.where(second, "b2", "b1"),
            "weight": rng.normal(25, 3, n).round(1),
        },
        pd.Index([f"M{i + 1:02}" for i in range(n)], name="sample"),
    )
    counts = rng.binomial(chosen.astype(int), kept)
    return pd.DataFrame(counts, pd.Index(ids[genes["human_symbol"]], name="gene"), samples.index), samples


@pytest.fixture(scope="session")
def private_terms():
    """Finds the words in a text that a biologist could not search for. Code in backticks is exempt."""
    terms = (
        r"foretell?s?|foretold|fare[sd]?|g[ai]ves? back|misjudg\w+|did not settle|as by chance",
        r"straight-line effect|horizons?|standard deviations from the gene.s mean|two-group comparison",
        r"receipts?|misfits?|as far out|furthest out|the paper.s|as published|no value (for|of) “",
        r"Across:|\d+ against \d+|than in not|second look|rewirings?",
        r"normal clouds?|(one|single) cloud|(vs|from|beats) guessing|planted|for want of",
        r"(is|are) dead|dead (units|supersets)|living superset|rebuilds?|\(inverse\)",
    )
    pattern = re.compile(rf"(?<![\w./=-])(?:{'|'.join(terms)})(?![\w=-]|\.\w)", re.IGNORECASE)
    code = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
    return lambda text: sorted({found[0] for found in pattern.finditer(code.sub("", text))})
