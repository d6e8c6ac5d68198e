"""Whole errands through the commands, across users, installations and what Exprism ships."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from exprism.analysis.genes.sets import collection
from exprism.analysis.signature import SIGNATURE
from exprism.analysis.sweep import COVERAGE, SWEEP
from exprism.analysis.workspace import analysing
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit, Follow


@pytest.mark.slow
def test_a_reference_of_every_model_reports_alike_for_its_owner_the_lab_and_another_installation(
    tmp_path, exprism, study, follow_up, add_cohort, finish, brief_sweep
):
    lab, elsewhere = Workspace(tmp_path / "lab"), Workspace(tmp_path / "elsewhere")
    ada, _ = (lab.store(lab.accounts.add(name, None).id) for name in ("ada", "ben"))
    counts, samples = study(60)
    record = add_cohort(ada, "study", counts, samples.assign(**follow_up(samples)))
    finish(ada, Fit.of(SIGNATURE, record, SIGNATURE.settings(genes=tuple(counts.index[:3]), permutations=99)))
    lost, new = counts.iloc[60:].mean(axis=1).idxmax(), study(2, 7, "New")[0]
    new.loc[lost, "New1"] //= 20
    new.to_csv(table := tmp_path / "new.csv")
    with brief_sweep():
        for line in (
            "som --grid 10",
            "outliers",
            "sweep",
            "supersets --sets hallmark --supersets 4 --epochs 10",
        ):
            exprism(lab, *line.split(), "study", "--out", tmp_path / "fits", user="ada")
        finish(ada, analysing.Analysis(ada, record).steps["classifier"].request)
        held = exprism(lab, "reference", "freeze", "study", user="ada")
    assert "map, group classifier, outlier caller, latent model, supersets, survival signature" in held
    exprism(lab, "reference", "publish", "study", user="ada")
    exprism(
        lab, "reference", "export", "study", file := tmp_path / "study.exprism", "--keep-clinical", user="ada"
    )
    exprism(lab, "delete", "study", "--yes", user="ada")
    imported = exprism(elsewhere, "reference", "import", file)
    listed = exprism(lab, "reference", "list", user="ben")
    assert imported.splitlines()[:-1] == held.splitlines()[:-1] == listed.splitlines()

    def report(workspace, user):
        exprism(workspace, "report", "study", table, "--out", out := tmp_path / f"for {user}", user=user)
        return {path.stem: pd.read_csv(path, sep="\t") for path in out.glob("*.tsv")}

    owners, guests, imported = report(lab, "ada"), report(lab, "ben"), report(elsewhere, "")
    calls = owners["samples"][["predicted", "risk"]].to_numpy().tolist()
    assert calls == [["control", "low"], ["treated", "high"]] and lost in owners["calls"]["gene"].tolist()
    assert len(owners["features"]) and len(owners["supersets"])
    for name, expected in owners.items():
        pd.testing.assert_frame_equal(imported[name], expected)
        pd.testing.assert_frame_equal(
            guests[name], expected.round({"r": 2}) if name == "nearest" else expected
        )


def with_models(sweep, chosen):
    models, kept = np.flatnonzero(chosen), sweep.features["model"].isin(np.flatnonzero(chosen)).to_numpy()
    features = sweep.features[kept].assign(model=lambda table: np.searchsorted(models, table["model"]))
    arrays = {
        name: getattr(sweep, name)[kept]
        for name in ("stored_scores", "score_steps", "top_genes", "top_weights")
    }
    return replace(
        sweep,
        models=sweep.models[chosen].reset_index(drop=True),
        features=features.reset_index(drop=True),
        **arrays,
    )


@pytest.mark.slow
def test_the_shipped_sweep_is_labelled_with_a_new_collection(store, install_examples, exprism, tmp_path):
    """It ships without weights, so each model is fitted again: here, those of one size and seed."""
    record = install_examples(store).cohorts.named("example-colon")
    fit = Fit.of(SWEEP, record, SWEEP.settings(preset="full"))
    sweep, key = store.jobs.result(store.key(fit), SWEEP.result), store.key(fit)
    shipped = store.jobs.result(store.key(Follow.of(COVERAGE, record, key)), COVERAGE.result).labels
    with_models(sweep, (sweep.models["k"] == 25) & (sweep.models["seed"] == 0)).save(
        part := tmp_path / "part"
    )
    store.delete_job(key)
    store.jobs.add(key, fit, SWEEP.title, Path(shutil.make_archive(part, "zip", part)))

    hallmark = collection("hallmark")
    lines = ["\t".join([f"Mine {name}", "", *hallmark.members(name)]) for name in hallmark.names]
    (gmt := tmp_path / "mine.gmt").write_text("\n".join(lines))
    exprism(
        store.workspace,
        "coverage",
        "example-colon",
        "--preset",
        "full",
        "--sets",
        gmt,
        "--out",
        tmp_path / "out",
    )
    mine = pd.read_csv(tmp_path / "out" / "features.tsv", sep="\t", keep_default_na=False)
    both = mine.merge(shipped, on=["algorithm", "k", "seed", "feature"], suffixes=("", " shipped"))
    assert len(both) == len(mine) and both["algorithm"].nunique() == 5
    # A gene at the edge of the top 50, or a feature at the rotations' bar, may fall either way.
    clear = both[both["high_z shipped"] > 6]
    same = clear[clear["high_set"] == "Mine " + clear["high_set shipped"]]
    assert len(same) >= max(len(clear) - 2, 4)
    np.testing.assert_allclose(same["high_z"], same["high_z shipped"], atol=1)
