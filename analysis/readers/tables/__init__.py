"""From the bytes of a file to a grid of cells, whatever they mean."""
