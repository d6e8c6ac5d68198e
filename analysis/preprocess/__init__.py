"""One preprocessing for every method: which genes count, normalisation, missing values and batches."""
