"""Searching, and one gene or sample as each method sees it."""

from difflib import get_close_matches
from typing import Literal

import numpy as np
import pandas as pd

from exprism.analysis.core import Cohort
from exprism.analysis.errors import NotFound
from exprism.analysis.genes.resolver import absence, resolver_of
from exprism.analysis.genes.typed import search_sets
from exprism.analysis.method import Results
from exprism.analysis.preprocess.expression import log_expression
from exprism.analysis.util.wording import listed


def search(cohort: Cohort, text: str) -> tuple[Literal["gene", "sample", "set"], int]:
    """What the text names: a sample's position, some gene sets, or the first gene that it can mean."""
    text, samples = text.strip(), cohort.samples.index.astype(str).str.casefold()
    if (exact := samples == text.casefold()).any():
        return "sample", int(exact.argmax())
    if meanings := resolver_of(cohort.genes).meanings(text):
        if meanings[0].row >= 0:
            return "gene", meanings[0].row
        if not (text.isalpha() and text.islower() and search_sets(text)):
            raise NotFound(absence(text, meanings))
        return "set", 0
    partly = np.flatnonzero(samples.str.contains(text.casefold(), regex=False))
    if len(partly) == 1:
        return "sample", int(partly[0])
    if search_sets(text):
        return "set", 0
    if len(partly):
        raise NotFound(f"Several samples have that in their name: {listed(cohort.samples.index[partly])}.")
    alike = {name.upper(): name for name in cohort.genes["symbol"] if name[:1].upper() == text[:1].upper()}
    close = [alike[name] for name in get_close_matches(text.upper(), alike, 3, 0.75)]
    advice = f" Did you mean {' or '.join(close)}?" if close else ""
    raise NotFound(f"No gene, gene set or sample is called “{text}”.{advice}")


def about_gene(results: Results, row: int) -> dict[str, pd.DataFrame]:
    """A table from each method that has been run, and knows of genes."""
    cohort = results.cohort
    tables = {"expression": cohort.samples.assign(expression=log_expression(cohort, np.array([row]))[0])}
    for result in results.values():
        tables |= result.about_gene(cohort, row)
    return tables


def about_sample(results: Results, position: int) -> dict[str, pd.DataFrame]:
    tables = {"variables": results.cohort.samples.iloc[[position]]}
    for result in results.values():
        tables |= result.about_sample(results, position)
    return tables
