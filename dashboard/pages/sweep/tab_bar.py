"""The tabs of the Latent sweep. Find a trait is one of them, at an address of its own."""

from dash import html

from exprism.dashboard.components.controls import tabs

TITLES = {
    "reconstruction": "Reconstruction",
    "features": "Features",
    "trait": "Find a trait",
    "samples": "Samples",
    "transfer": "Transfer",
    "stability": "Stability",
}


def sweep_tabs(current: str) -> html.Div:
    def address(tab: str) -> dict[str, str]:
        # Both pages name a feature, and neither should open on the other's.
        fresh = {"feature": ""} if (tab == "trait") != (current == "trait") else {}
        return fresh | ({"page": "trait", "tab": ""} if tab == "trait" else {"page": "sweep", "tab": tab})

    return tabs(TITLES, current, diagnostics=["stability"], address=address)
