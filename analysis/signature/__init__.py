"""Gene lists as Cox signatures, judged on held-out patients."""

from exprism.analysis.signature.fit import SIGNATURE, SignatureResult, SignatureSettings
