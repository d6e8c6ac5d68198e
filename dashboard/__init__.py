"""The dashboard and the command line, both thin layers over `exprism.analysis`."""
