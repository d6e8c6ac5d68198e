"""Predicting a sample’s group from a map’s genes."""
