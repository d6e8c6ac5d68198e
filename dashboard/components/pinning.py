"""A card's Pin menu, which makes its figure a panel."""

from dash import html

from exprism.analysis.errors import NotFound
from exprism.analysis.workspace.storage.figures import COLUMNS, Panel
from exprism.dashboard.components.controls import link
from exprism.dashboard.components.drawing import drawing, edits_param
from exprism.dashboard.components.text import menu
from exprism.dashboard.framework.actions import Action, Fields, Outcome
from exprism.dashboard.framework.view import View

PARAM = "panel"
"""Names the panel that a page was opened to edit."""
_WIDE_MM = 150


@Action
def pin(view: View, fields: Fields) -> Outcome:
    drawn = drawing(view, fields["card"])
    address = view.address_with(
        **{edits_param(drawn.name): drawn.edits.written(editor_open=False), PARAM: ""}
    )
    if not fields["panel"]:
        columns = COLUMNS if drawn.figure.width_mm > _WIDE_MM else COLUMNS // 2
        panel = Panel(card=drawn.name, address=address, columns=columns)
        figure = view.store.figures.pin(fields["figure"], panel)
        return Outcome(f"Pinned as panel {figure.letter_of(panel.id)} of {figure.name}. See Figure panels.")
    figure = view.store.figures.get(fields["figure"])
    if not (letter := figure.letter_of(fields["panel"])):
        raise NotFound("That panel has been removed. Pin this as a new one.")
    view.store.figures.pin(figure.id, figure.lettered[letter].model_copy(update={"address": address}))
    return Outcome(f"Updated panel {letter}.", view.link("panels", figure=figure.id))


def update_button(view: View, card: str) -> html.Button | None:
    """On the card that the Figure panels page has opened for editing."""
    for figure in view.read(view.store.figures.all):
        letter = figure.letter_of(view.get(PARAM))
        if letter and (panel := figure.lettered[letter]).card == card:
            return pin.button(
                f"Update panel {letter}", "primary", card=card, figure=figure.id, panel=panel.id
            )
    return None


def pin_menu(view: View, card: str) -> html.Details:
    figures = view.read(view.store.figures.all)
    labels = {figure.id: f"Add to {figure.name}" for figure in figures}
    labels[""] = f"Start {view.read(view.store.figures.next_name)}"
    buttons = [pin.button(label, card=card, figure=id_, panel="") for id_, label in labels.items()]
    return menu("Pin", *buttons, link("Figure panels", view.link("panels")) if figures else None)
