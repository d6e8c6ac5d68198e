import numpy as np
import pytest

from exprism.analysis.ranking import RANKING
from exprism.analysis.som import SOM
from exprism.analysis.supersets import SUPERSETS
from exprism.analysis.workspace import analysing, running
from exprism.analysis.workspace.store import Workspace
from exprism.analysis.workspace.tasks import Fit


@pytest.fixture(scope="session")
def analysed(tmp_path_factory, study, follow_up, add_cohort, finish, brief_sweep):
    """A store whose one cohort has been through every method. Patient7 has lost most of one gene."""
    store = Workspace(tmp_path_factory.mktemp("home")).store()
    counts, samples = study(60, prefix="<i>Patient")
    lost = counts.iloc[60:].mean(axis=1).idxmax()
    counts.loc[lost, "<i>Patient7"] //= 20
    male = np.arange(60) % 4 < 2
    counts.loc["RPS4Y1"], counts.loc["XIST"] = 300 * male, 300 * ~male
    record = add_cohort(
        store, "study", counts, samples.assign(**follow_up(samples), ward=["North", "South", "West"] * 20)
    )
    finish(store, Fit.of(SOM, record, SOM.settings(grid=10)))
    finish(store, Fit.of(SUPERSETS, record, SUPERSETS.settings(sets="hallmark", supersets=8, epochs=40)))
    sides = {"by": "group", "case": "treated", "control": "control"}
    finish(store, Fit.of(RANKING, record, RANKING.settings(**sides, trees=1000, subsamples=2)))
    with brief_sweep(), pytest.MonkeyPatch.context() as patch:
        patch.setattr(running, "run_now", finish)
        # In one process, two jobs would share torch's seed.
        patch.setattr(store.workspace, "config", store.workspace.config.model_copy(update={"jobs": 1}))
        running.run_everything(store, record.id)
    analysis = analysing.Analysis(store, record)
    analysis.lost = lost
    return analysis
