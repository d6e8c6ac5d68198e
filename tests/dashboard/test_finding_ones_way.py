"""The tabs that are folded away, and the example that a page offers where it cannot apply."""

import json

import pytest
from plotly.io.json import to_json_plotly

from exprism.analysis.workspace import examples
from exprism.dashboard import shell
from exprism.dashboard.components.controls import tabs
from exprism.dashboard.framework import sections
from exprism.dashboard.framework.naming import registered_name


def test_a_diagnostic_tab_is_in_a_menu_unless_it_is_open():
    def in_sight(current):
        bar = tabs({"a": "Genes", "b": "Fit", "c": "Seeds"}, current, diagnostics=["b", "c"])
        *shown, more = bar.children
        return [each.children for each in shown], [each.children for each in more.children[1].children]

    assert in_sight("a") == (["Genes"], ["Fit", "Seeds"])
    assert in_sight("c") == (["Genes", "Seeds"], ["Fit"])


@pytest.mark.slow
def test_a_page_that_cannot_apply_offers_the_example_on_which_it_can(store, add_cohort, study):
    examples.install(store)
    colon, geuvadis = (store.cohorts.named(f"example-{name}").id for name in ("colon", "geuvadis"))
    bare = add_cohort(store, "bare", study(6)[0]).id

    def offers(address):
        found = []
        drawn = sections.draw_section(registered_name(shell.page), store, address)[0]
        json.loads(to_json_plotly(drawn), object_hook=lambda part: found.append(part) or part)
        return {part["href"] for part in found if "href" in part and part["children"].startswith("See it on")}

    assert offers(f"outliers?cohort={colon}&tab=gene") == {f"outliers?cohort={geuvadis}&tab=gene"}
    assert offers(f"survival?cohort={geuvadis}") == {f"survival?cohort={colon}"}
    for page in ("supersets", "sweep", "ranking", "differential"):
        assert offers(f"{page}?cohort={bare}") == {f"{page}?cohort={colon}"}
    store.delete_cohort(colon)
    assert offers(f"survival?cohort={geuvadis}") == set()
