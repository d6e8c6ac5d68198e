"""From a grid to a matrix with one row a gene, in known units."""
