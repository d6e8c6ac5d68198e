"""Variational autoencoders (Kingma and Welling 2014)."""

import torch
from torch import Tensor, nn


def sample_codes(mean: Tensor, log_variance: Tensor) -> Tensor:
    return mean + torch.randn_like(mean) * (log_variance / 2).exp()


def divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Kullback-Leibler divergence from the standard normal, summed over the last axis."""
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=-1) / 2


class StackedLinear(nn.Module):
    """A linear layer for each of several networks: networks x rows x inputs -> networks x rows x outputs."""

    def __init__(self, networks: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(networks, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(networks, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows, self.weight)


class Autoencoders(nn.Module):
    """Small VAEs that share no weights. Trained side by side they cost far less than one after another."""

    def __init__(self, networks: int, inputs: int, encoder: int, latent: int, decoder: int) -> None:
        super().__init__()
        self.networks = networks
        self.encoder = nn.Sequential(
            StackedLinear(networks, inputs, encoder), nn.ReLU(), StackedLinear(networks, encoder, 2 * latent)
        )
        self.decoder = nn.Sequential(
            StackedLinear(networks, latent, decoder), nn.ReLU(), StackedLinear(networks, decoder, inputs)
        )

    def encode(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log variance of each row's code, as networks x rows x latent."""
        mean, log_variance = self.encoder(rows.expand(self.networks, -1, -1)).chunk(2, dim=-1)
        return mean, log_variance.clamp(-12, 4)

    def loss(self, rows: Tensor) -> Tensor:
        """Squared error plus divergence: a mean over rows, and a sum over networks."""
        mean, log_variance = self.encode(rows)
        error = (self.decoder(sample_codes(mean, log_variance)) - rows).square().sum(dim=-1)
        return (error + divergence(mean, log_variance)).mean(dim=1).sum()
