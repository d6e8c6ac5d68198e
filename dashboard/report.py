"""The report of a projection: one HTML file that needs nothing else, and names no reference sample."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from exprism.analysis.readers import Receipt
from exprism.analysis.som import Projection, SomResult, group_portraits, portrait_correlations
from exprism.dashboard.figures.mosaic import portrait_image, shared_limit
from exprism.dashboard.figures.samples import Grouping

_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined
)
NEAREST = 3
FEWEST_IN_GROUP = 3
"""A smaller group is left out: its name, or its mean portrait, could stand for one patient."""


def projection_report(
    reference: SomResult, projection: Projection, receipt: Receipt, grouping: Grouping | None
) -> str:
    limit = shared_limit(reference.metagenes)
    r = portrait_correlations(projection.metagenes, reference.metagenes)
    samples = [
        {
            **sample,
            "image": portrait_image(projection.metagenes[:, i], limit),
            "nearest": sorted(r[i], reverse=True)[:NEAREST],
        }
        for i, sample in enumerate(projection.samples.to_dict("records"))
    ]
    groups = {}
    if grouping:
        sizes, means = grouping[1].value_counts(), group_portraits(reference.metagenes, grouping[1])
        groups = {g: portrait_image(means[g].to_numpy(), limit) for g in means if sizes[g] >= FEWEST_IN_GROUP}
    return _TEMPLATES.get_template("report.html").render(
        samples=samples,
        groups=groups,
        limit=limit,
        projection=projection,
        reference=reference,
        receipt=receipt,
    )
