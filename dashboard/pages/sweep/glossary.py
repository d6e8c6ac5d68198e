"""The words of the sweep’s three pages, for a reader who has not read its paper."""

from exprism.dashboard.pages.registry import COMMON_WORDS

GLOSSARY = {
    "Latent feature": "A weighted list of genes that vary together. Each sample has a score on it.",
    "Model, size k": "A set of k features, from whose scores all the genes can be approximately "
    "reconstructed.",
    "PCA, ICA, NMF": "Linear factorisations: principal components, independent components and non-negative "
    "factors.",
    "DAE, VAE": "Denoising and variational autoencoders: two small neural networks that find features.",
    "Seed": "A model’s random start.",
    "Recurring feature": "One whose top genes other models find too. It is more reliable.",
    "R²": "The share of the variance that a model explains: 0 is none and 1 is all.",
    "SVCCA": "Singular vector canonical correlation analysis: how similar two latent spaces are, from 0 to "
    "1.",
    "Coverage": "The share of a collection’s gene sets that are the best match of some feature.",
    "Random rotation": "A random mixture of the principal components: real variation, but no one process.",
    "Label": "A gene set that is more enriched in a feature’s top genes than sets are in random rotations.",
    "z, t": "An effect in standard deviations of its null distribution. The further from 0, the stronger.",
    "AUROC": "Area under the ROC curve: 0.5 is random, and 1 separates two groups perfectly.",
    **COMMON_WORDS,
}
