import numpy as np
import pandas as pd
import pytest

from exprism.analysis.core import Cohort, Units
from exprism.analysis.genes.annotation import annotate
from exprism.analysis.genes.sets import collection, members
from exprism.analysis.genes.species import human_genes
from exprism.analysis.genes.vocabulary import cell_markers
from exprism.analysis.programmes import PROGRAMMES, ProgrammeSettings


@pytest.fixture(scope="session")
def modules():
    """Of unequal sizes, by the name that each should get."""
    table = human_genes().table
    interferon = members("HALLMARK_INTERFERON_ALPHA_RESPONSE")[:40]
    coding = table[table["type"] == "protein-coding"].drop(interferon, errors="ignore")
    return {
        "Interferon response": interferon,
        "Hepatocytes": [gene for gene in cell_markers()["Hepatocytes"] if gene in coding.index][:120],
        "8q24": list(coding.index[coding["band"].str.startswith("8q24")][:30]),
        "Y chromosome": ["RPS4Y1", "DDX3Y", "KDM5D", "EIF1AY", "UTY", "USP9Y", "ZFY", "NLGN4Y", "TMSB4Y"],
    }


@pytest.fixture(scope="session")
def planted(modules):
    """Makes counts at unequal depth, and gives them with the planted samples x modules."""
    own = [gene for genes in modules.values() for gene in genes]
    assert len(set(own)) == len(own)
    others = [s for s in collection("reactome").symbols if s not in own and s in human_genes().table.index]
    genes = annotate([*own, *np.random.default_rng(0).choice(others, 1800, replace=False)])
    levels = np.random.default_rng(1).uniform(6, 11, len(genes))

    def make(n=80, seed=0, strength=1.0):
        rng = np.random.default_rng(seed)
        truth = pd.DataFrame(rng.normal(size=(n, len(modules))), columns=list(modules))
        truth["Y chromosome"] = 4.0 * (np.arange(n) % 2) - 2
        logs = levels[:, None] + rng.normal(0, 0.5, (len(genes), n))
        for name, own in modules.items():
            logs[genes["symbol"].isin(own)] += strength * truth[name].to_numpy()
        counts = rng.poisson(2**logs * rng.uniform(0.3, 3, n)).astype(np.float32)
        samples = pd.DataFrame(
            {"sex": np.where(np.arange(n) % 2, "male", "female")}, [f"S{i}" for i in range(n)]
        )
        return Cohort(counts, genes, samples, Units.COUNTS), truth

    return make


@pytest.fixture(scope="session")
def fitted():
    return lambda cohort, **settings: PROGRAMMES.fit(cohort, ProgrammeSettings(**settings), lambda *_: None)


@pytest.fixture(scope="session")
def found(planted, fitted):
    return fitted(planted()[0])
