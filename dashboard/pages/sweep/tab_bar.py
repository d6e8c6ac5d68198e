"""The tabs of the Latent sweep. Find a trait is one of them, at an address of its own."""

from dash import html

from exprism.dashboard.components.controls import go_button

TITLES = {
    "reconstruction": "Reconstruction",
    "stability": "Stability",
    "features": "Features",
    "trait": "Find a trait",
    "samples": "Samples",
    "transfer": "Transfer",
}


def sweep_tabs(current: str) -> html.Div:
    def button(tab: str) -> html.Button:
        address = {"page": "trait", "tab": ""} if tab == "trait" else {"page": "sweep", "tab": tab}
        # Both pages name a feature, and neither should open on the other's.
        fresh = {"feature": ""} if (tab == "trait") != (current == "trait") else {}
        return go_button(TITLES[tab], "tab", tab == current, **address, **fresh)

    return html.Div(list(map(button, TITLES)), className="tabs", role="group")
