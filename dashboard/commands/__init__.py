"""The commands that work without a browser. They run the same jobs as the dashboard."""
