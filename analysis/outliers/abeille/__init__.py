"""ABEILLE (Labory et al. 2022): a variational autoencoder and a decision tree."""
