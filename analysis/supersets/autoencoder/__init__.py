"""The gene superset autoencoder."""
