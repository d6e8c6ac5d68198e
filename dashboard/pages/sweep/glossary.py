"""The words of the sweep’s three pages, for a reader who has not read its paper."""

from exprism.dashboard.pages.registry import COMMON_WORDS

GLOSSARY = {
    "Latent feature": "A weighted list of genes that vary together. Each sample has a score on it.",
    "Model, size k": "A set of k features, from whose scores all the genes can be roughly rebuilt.",
    "PCA, ICA, NMF": "Linear ways to find features: the largest, those of few genes, or those that add up.",
    "DAE, VAE": "Two small neural networks that do the same. They learn with noise added.",
    "Seed": "A model’s random start.",
    "Recurring feature": "One whose top genes other models find too. It is more to be trusted.",
    "R²": "The share of the variation that a model rebuilds: 0 is none and 1 is all.",
    "SVCCA": "How far two models describe the same thing, from 0 to 1.",
    "Coverage": "The share of a collection’s gene sets that are the best match of some feature.",
    "Random rotation": "A random mixture of the principal components: real variation, but no one process.",
    "Label": "A gene set that leads a feature’s top genes more than sets lead those of random rotations.",
    "z, t": "The size of an effect, in units of what chance gives. The further from 0, the stronger.",
    "AUROC": "How well a score separates two groups: 0.5 is a coin toss and 1 is perfect.",
    **COMMON_WORDS,
}
