"""The words of the sweep’s three pages, for a reader who has not read its paper."""

from exprism.dashboard.pages.registry import COMMON_WORDS

GLOSSARY = {
    "Latent feature": "A weighted list of genes that vary together. Each sample has a score on it.",
    "Model, size k": "A set of k features, from whose scores all the genes can be roughly rebuilt.",
    "PCA, ICA, NMF": "Linear ways to find features: the largest, independent ones, or ones that only add up.",
    "DAE, VAE": "Two small neural networks that do the same. They learn with noise added.",
    "Seed": "A model’s random start. A feature that recurs under other seeds is more to be trusted.",
    "R²": "The share of the variation that a model rebuilds: 0 is none and 1 is all.",
    "SVCCA": "How far two models describe the same thing, from 0 to 1.",
    "Coverage": "The share of a collection’s gene sets that are the best match of some feature.",
    "z, t": "The size of an effect, in units of what chance gives. The further from 0, the stronger.",
    "AUROC": "How well a score separates two groups: 0.5 is a coin toss and 1 is perfect.",
    **COMMON_WORDS,
}
