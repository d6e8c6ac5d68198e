import json

from dash import html
from plotly.io.json import to_json_plotly

from exprism.dashboard import shell
from exprism.dashboard.components.controls import chips
from exprism.dashboard.framework.static import with_static_parts
from exprism.dashboard.framework.view import View, opaque


def as_sent(content):
    return json.loads(to_json_plotly(content))


def unwrapped(part):
    if isinstance(part, list):
        return list(map(unwrapped, part))
    if not isinstance(part, dict):
        return part
    if part.get("type") == "Static":
        assert "data-section" not in json.dumps(part)
        return part["props"]["content"]
    return {key: unwrapped(value) for key, value in part.items()}


def test_a_page_is_sent_whole_and_its_sections_stay_with_dash(store, study, add_cohort):
    add_cohort(store, "study", *study())
    page = shell.page(View(store, "samples?"))
    before, sent = as_sent(page), as_sent(with_static_parts(page))
    assert json.dumps(sent).count('"Static"') > 2
    assert unwrapped(sent) == before == as_sent(page)


def test_a_part_with_no_section_is_one_component():
    content = [html.Div([html.P("a"), None, 3]), "b"]
    assert with_static_parts(content)["props"]["content"] is content


def test_of_many_variables_the_chosen_have_chips_and_any_other_can_be_added(store):
    names = [f"gene {i}" for i in range(500)]
    _, *buttons, more = chips(
        View(store, f"x?adjust={opaque('gene 400')}"), "Adjust", "adjust", names
    ).children
    pressed = [each.children for each in buttons if getattr(each, "aria-pressed") == "true"]
    options = {each["label"]: each["value"] for each in more.children[1].options[1:]}
    assert pressed == ["gene 400"] and len(buttons) < 50
    assert sorted([*options, *(each.children for each in buttons)]) == sorted(names)
    assert set(options["gene 499"].split()) == {opaque("gene 400"), opaque("gene 499")}
