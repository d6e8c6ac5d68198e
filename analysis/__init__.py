"""The analysis layer: cohorts, methods and the workspace. It knows nothing of Dash or plotly."""
