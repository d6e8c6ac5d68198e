"""The one way in which any figure is edited."""
