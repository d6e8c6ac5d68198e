"""Does the atlas name the right tissue and cancer, and nothing for what is neither?"""

ORGANS = {
    "bladder": (["urinary_bladder"], ["prostate"]),
    "cervix": (["cervix"], ["endometrium", "vagina"]),
    "colon": (["colon"], ["rectum", "appendix", "small_intestine"]),
    "head_neck": (["tongue", "tonsil"], ["esophagus", "salivary_gland"]),
    "kidney": (["kidney"], []),
    "liver": (["liver"], ["gallbladder"]),
    "lung": (["lung"], []),
    "prostate": (["prostate"], ["seminal_vesicle", "urinary_bladder"]),
    "salivary": (["salivary_gland"], []),
    "stomach": (["stomach"], ["esophagus", "duodenum"]),
    "thyroid": (["thyroid_gland"], ["parathyroid_gland"]),
    "uterus": (["endometrium"], ["cervix", "fallopian_tube", "smooth_muscle"]),
}
"""The organ's own profiles, and its direct neighbours: those that it is continuous with or embeds.

Fixed from anatomy before any result was seen. Smooth muscle counts only for the uterus, which is mostly that.
"""
CANCERS = {
    "tcga_luad": ["LUAD"],
    "tcga_lusc": ["LUSC"],
    "tcga_gbm": ["GBM"],
    "glioma_phillips": ["GBM", "LGG"],
    "glioma_freije": ["GBM", "LGG"],
    "colon": ["COAD", "READ"],
}
"""The array cohorts mix grades III and IV. TCGA's own study found colon and rectal cancers to be one."""
