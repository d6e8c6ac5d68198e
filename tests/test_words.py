"""Pages, reports and the manual use the field's own terms. test_pages.py checks them as they are drawn."""

import ast
import re
from pathlib import Path

import pytest

from exprism.analysis.core.strata import Adjustment
from exprism.analysis.core.variables import CIRCULAR
from exprism.dashboard.figures.captions import folded

ROOT = Path(__file__).parent.parent


def sentences_in(path):
    """What a file can show to a user: its strings of several words, or a template less its code."""
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".py":
        return text if path.suffix == ".md" else re.sub(r"\{[{%#].*?[}%#]\}", "", text, flags=re.DOTALL)
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    strings = (node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return "\n".join(each for each in strings if isinstance(each, str) and " " in each)


def test_the_check_finds_private_terms_and_spares_names_in_code(private_terms):
    text = "Its misfit foretells how 58 against 275 fare. See `receipt`, receipt.json and --horizon."
    assert private_terms(text) == ["58 against 275", "fare", "foretells", "misfit"]


@pytest.mark.parametrize("pattern", ["README.md", "docs/*.md", "analysis/**/*", "dashboard/**/*"])
def test_no_private_term_is_written(pattern, private_terms):
    paths = [path for path in ROOT.glob(pattern) if path.suffix in (".md", ".py", ".html")]
    found = {str(path.relative_to(ROOT)): private_terms(sentences_in(path)) for path in paths}
    assert paths
    assert {path: terms for path, terms in found.items() if terms} == {}


def test_a_caption_shows_two_sentences():
    assert folded("As in Way et al. (2020), p = 0.05. Red is high. Click it. It opens.") == (
        "As in Way et al. (2020), p = 0.05. Red is high.",
        "Click it. It opens.",
    )


@pytest.mark.parametrize(
    "warning",
    [CIRCULAR, "It is not significant.", *Adjustment(confounded=("batch",), by_sample=True).doubts],
)
def test_a_warning_is_never_folded_away(warning):
    assert folded(f"One. Two. Three. {warning} Four.") == (f"One. Two. {warning}", "Three. Four.")
