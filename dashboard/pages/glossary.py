"""The words of each method, for a reader who has not read its paper."""

CHANCE = {
    "Held out": "Samples hidden from a model while it learns, so that they can test it fairly.",
    "Shuffled, permuted": "The same analysis on scrambled data. It shows what chance alone gives.",
    "FDR": "Of all the findings at least this strong, the share that are expected to be false.",
    "Confounded": "The groups differ in batch or cancer type too, so the cause of a difference is unknown.",
    "Circular": "The groups were made from the expression data, so a test of that would prove nothing.",
}
OVERVIEW = {
    "Principal component (PC)": "A pattern of many genes. PC1 is the one in which the samples differ most.",
    "UMAP": "A picture that puts like samples close together. Its axes and long distances mean nothing.",
    "Pearson r": "How alike two samples are: 1 for the same pattern, 0 for no relation.",
    **CHANCE,
}
PORTRAITS = {
    "Map (SOM)": "A grid on which genes that rise and fall together are neighbours.",
    "Node": "One cell of the map. It holds a few genes.",
    "Metagene": "A node’s typical expression in each sample.",
    "Portrait": "The map coloured for one sample: red where genes are above their cohort mean, blue below.",
    "Spot": "A patch of nodes that turn red, or blue, together. Its genes are a module.",
    "Projection": "The portrait of a new sample, drawn without changing the map.",
    **CHANCE,
}
SWEEP = {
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
    **CHANCE,
}
SUPERSETS = {
    "Gene set": "A published list of genes, such as a pathway. The network scores each in each sample.",
    "Superset": "A weighted mix of gene-set scores, learnt without seeing groups or survival.",
    "gsScore": "How much one set adds to a superset’s difference between two groups.",
    "SD": "A difference, in standard deviations of the samples.",
    "t-SNE, UMAP": "Pictures that put like samples close together. Their axes mean nothing.",
    "Jaccard index": "The overlap of two lists: 0 for none, 1 for the same list.",
    **CHANCE,
}
OUTLIERS = {
    "Expected count": "The reads that a gene should have in this sample, judging by its other genes.",
    "Call": "A count so far from its expected one that it is reported as aberrant.",
    "Ridge": "The default caller. It predicts each sample from the others, and gives p-values.",
    "ABEILLE": "A caller that uses a neural network and a decision tree. It gives no p-values.",
    "Divergence": "Observed over expected, as a log in the gene’s standard deviations.",
    "Delta count": "How far the expected count is from the gene’s usual one, as a log2 ratio.",
    "Recall, precision": "The share of planted outliers that are called, and of calls that were planted.",
    **CHANCE,
}
SURVIVAL = {
    "Event, censored": "The outcome, such as death. A patient last seen without it is censored.",
    "Hazard ratio": "How many times as fast events come in one group as in another. 1 is no difference.",
    "Log-rank p": "The chance of curves this far apart, if the groups truly survived alike.",
    "Stratified": "Patients are compared only with others of their own cancer type or batch.",
    "Concordance": "How often, of two patients, the one with the higher score has the event first.",
    "Signature": "A risk score made from several genes by a Cox model.",
    **CHANCE,
}
RANKING = {
    "Random forest": "Many decision trees that tell the groups apart. A gene ranks by how much they need it.",
    "Out-of-bag": "Judged by the trees that did not see that patient.",
    "Extreme pseudo-samples": "Made-up samples that exaggerate each group. Genes rank by how they differ.",
    "Fold change": "One group’s expression over the other’s. In log2, 1 is double and −1 is half.",
    **SURVIVAL,
}
BY_PAGE = {
    "summary": CHANCE,
    "overview": OVERVIEW,
    "portraits": PORTRAITS,
    "new-sample": PORTRAITS,
    "sweep": SWEEP,
    "trait": SWEEP,
    "coverage": SWEEP,
    "supersets": SUPERSETS,
    "outliers": OUTLIERS,
    "ranking": RANKING,
    "survival": SURVIVAL,
}
