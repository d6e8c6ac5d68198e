"""The pages of a self-organising map."""
