"""A gene set's name as a phrase, for where it is read among other words."""

from functools import cache, lru_cache

from exprism.analysis.genes.sets import COLLECTIONS, readable, set_names
from exprism.analysis.genes.species import human_genes

_LED_BY_AUTHOR = ("cgp", "cell_types")
_LONGEST_ACRONYM = 4
_SHORT_WORDS = """
    acid acyl an and anti arm arms at axis axon base best beta big bile bind blue body bond bone box bud
    bulk by cap cell clot cold cone copy cord core de dose down drug dual duct due ear egg end exit eye fast
    fat fate foam fold food for fork free from gap gas gene germ glia good gram hair have head heat heme
    high host hot huge in into ion ions iris iron is key late left lens life like limb live lobe long loop
    loss low lung main male mass mast neck no node non not novo of old on one only onto or pain part peak
    plus poly poor pore post pre pro raft rate red rich risk rod role sac salt self sex site size skin soft
    spot stem tail term the thin time tiny to toll tube tuft type up upon urea very via vs week well with
    yolk zinc zone
"""
_SPELLINGS = {word.upper(): word for word in _SHORT_WORDS.split()} | {
    word.upper(): word
    for word in ("mRNA", "rRNA", "tRNA", "snRNA", "ncRNA", "miRNA", "dsRNA", "CoA", "NADPH", "DLBCL", "HUVEC")
}
_SPELLINGS["DN"] = "down"


def in_words(name: str, collection: str) -> str:
    """MAINA_VHL_TARGETS_DN is “Maina VHL targets down”. Gene symbols and acronyms keep their capitals."""
    words = readable(name).split()
    # Motifs and loci are no words, and a user's names are spelt as they meant.
    if collection in ("tft", "bands") or collection not in COLLECTIONS:
        return " ".join(words)
    spelt = [_spelt(word) for word in words]
    if collection in _LED_BY_AUTHOR or spelt[0].islower():
        spelt[0] = words[0].capitalize()
    return " ".join(spelt)


@lru_cache(maxsize=2**15)
def set_title(name: str) -> str:
    """The same for a set of any collection."""
    return in_words(name, next((each for each in COLLECTIONS if name in _names(each)), ""))


@cache
def _names(collection: str) -> frozenset[str]:
    return frozenset(set_names(collection))


def _spelt(word: str) -> str:
    is_word = word.isalpha() and len(word) > _LONGEST_ACRONYM and word not in human_genes().table.index
    return _SPELLINGS.get(word, word.lower() if is_word else word)
