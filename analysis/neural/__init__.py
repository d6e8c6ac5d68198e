"""What the neural networks share. Its modules import torch, so import them inside functions."""
