"""What each page shows. `registry.py` finds every module here that has a `PAGE`."""
