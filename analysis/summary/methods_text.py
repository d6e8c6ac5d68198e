"""The methods of an analysis in words, and the literature that they cite."""

import re
from collections.abc import Iterable

from exprism.analysis.method import Results

_CITATIONS = {
    "Benjamini-Hochberg": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful "
        "approach to multiple testing. J R Stat Soc B 57:289."
    ),
    "Benjamini-Yekutieli": (
        "Benjamini Y, Yekutieli D (2001). The control of the false discovery rate in multiple testing under"
        " dependency. Ann Stat 29:1165."
    ),
    "Brechtmann et al": (
        "Brechtmann F, et al. (2018). OUTRIDER: a statistical method for detecting aberrantly expressed "
        "genes in RNA sequencing data. Am J Hum Genet 103:907."
    ),
    "Chen et al": (
        "Chen HIH, et al. (2018). GSAE: an autoencoder with embedded gene-set nodes for genomics functional "
        "characterization. BMC Syst Biol 12(Suppl 8):142."
    ),
    "Cox": ("Cox DR (1972). Regression models and life-tables. J R Stat Soc B 34:187."),
    "Kaplan": (
        "Kaplan EL, Meier P (1958). Nonparametric estimation from incomplete observations. J Am Stat Assoc "
        "53:457."
    ),
    "Labory et al": (
        "Labory J, et al. (2022). ABEILLE: a novel method for ABerrant Expression Identification empLoying "
        "machine LEarning from RNA-sequencing data. Bioinformatics."
    ),
    "[Gg]ene.sets?|Hallmark": (
        "Liberzon A, et al. (2011). Molecular signatures database (MSigDB) 3.0. Bioinformatics 27:1739."
    ),
    "Liu et al": (
        "Liu Y, Hayes DN, Nobel A, Marron JS (2008). Statistical significance of clustering for "
        "high-dimension, low-sample size data. J Am Stat Assoc 103:1281."
    ),
    "Löffler-Wirth et al": (
        "Löffler-Wirth H, Kalcher M, Binder H (2015). oposSOM: R-package for high-dimensional portraying of"
        " genome-wide expression landscapes on Bioconductor. Bioinformatics 31:3225."
    ),
    "Love et al": (
        "Love MI, Huber W, Anders S (2014). Moderated estimation of fold change and dispersion for RNA-seq "
        "data with DESeq2. Genome Biol 15:550."
    ),
    "McInnes et al": (
        "McInnes L, Healy J, Melville J (2018). UMAP: Uniform Manifold Approximation and Projection for "
        "dimension reduction. arXiv:1802.03426."
    ),
    "Nikoghosyan et al": (
        "Nikoghosyan M, et al. (2022). Projection of high-dimensional genome-wide expression on SOM "
        "transcriptome landscapes. BioMedInformatics 2:62."
    ),
    "Smyth": (
        "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression "
        "in microarray experiments. Stat Appl Genet Mol Biol 3:3."
    ),
    "Way et al": (
        "Way GP, et al. (2020). Compressing gene expression data using multiple latent space "
        "dimensionalities learns complementary biological representations. Genome Biol 21:109."
    ),
    "Wenric and Shemirani": (
        "Wenric S, Shemirani R (2018). Using supervised learning methods for gene selection in RNA-Seq "
        "case-control studies. Front Genet 9:297."
    ),
    "Westfall and Young": ("Westfall PH, Young SS (1993). Resampling-based multiple testing. Wiley."),
}


def paragraphs(results: Results) -> list[str]:
    return list(filter(None, [results.caution, *(result.methods_paragraph() for result in results.values())]))


def citations(texts: Iterable[str]) -> list[str]:
    """In full, the works that these paragraphs name or rest on."""
    text = " ".join(texts)
    return [citation for mention, citation in _CITATIONS.items() if re.search(rf"\b({mention})\b", text)]
