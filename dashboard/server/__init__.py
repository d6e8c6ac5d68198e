"""Access control, and the routes that are not Dash callbacks."""
