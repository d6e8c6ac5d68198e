import re
from pathlib import Path

import pytest

from exprism.analysis import api
from exprism.analysis.workspace import running
from exprism.analysis.workspace.store import Workspace

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md")])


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


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_every_benchmark_is_cited_and_every_cited_one_exists():
    scripts = {path.stem: path.read_text() for path in (ROOT / "benchmarks").glob("*.py")}
    manual = "".join(path.read_text() for path in (*PAGES, ROOT / "Makefile"))
    cited = set(re.findall(r"benchmarks/(\w+)\.py", manual))
    imported = set(re.findall(r"^\s*(?:from|import) (\w+)", "\n".join(scripts.values()), re.MULTILINE))
    assert cited <= set(scripts) <= cited | imported


def test_the_benchmarks_stay_short():
    assert len((DOCS / "benchmarks.md").read_text().splitlines()) <= 150
