"""A cohort's models frozen together, and the report of a new sample against them."""

from exprism.analysis.reference.changes import changes
from exprism.analysis.reference.frozen import Label, Reference, freeze
from exprism.analysis.reference.portable import read_label, read_reference, write_reference
from exprism.analysis.reference.report import SampleReport
from exprism.analysis.reference.reporting import report
