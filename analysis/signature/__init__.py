"""Gene lists as Cox signatures, judged on held-out patients."""

from exprism.analysis.signature.fit import MOST_GENES, SIGNATURE, SignatureResult, SignatureSettings
