"""The formats of particular tools and repositories. `registry.py` lists them."""
