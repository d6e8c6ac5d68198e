"""One preprocessing for every method: which genes count, normalisation, and missing values."""
