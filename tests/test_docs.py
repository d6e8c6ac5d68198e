import re
from pathlib import Path

import pytest

from exprism.analysis import api
from exprism.analysis.workspace import running
from exprism.analysis.workspace.store import Workspace

pytestmark = pytest.mark.slow

DOCS = Path(__file__).parent.parent / "docs"


def test_the_python_examples_run(tmp_path, monkeypatch, finish, install_examples):
    monkeypatch.setenv("EXPRISM_HOME", str(tmp_path / "home"))
    install_examples(Workspace().store())
    monkeypatch.chdir(tmp_path)
    for module in (api, running):
        monkeypatch.setattr(module, "run_now", finish)
    monkeypatch.setenv("EXPRISM_JOBS", "1")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["report"].samples["predicted"].tolist() == ["MSI"]
    assert names["again"].html() == names["report"].html()
    assert names["findings"].set_index("topic")["beyond_chance"]["Prediction"]
    assert names["small"].fits.cohort.values.shape == (15872, 20)
    with pytest.raises(api.Refusal, match="No gene"):
        names["colon"].gene("interferon")
