"""Portraits as small PNG images."""

import base64
import io
import math

import numpy as np
from PIL import Image, ImageColor

from exprism.analysis.core import Array
from exprism.analysis.util.colours import DIVERGING

_STOPS = np.array([ImageColor.getrgb(colour) for colour in DIVERGING])
_RAMP = np.stack(
    [np.interp(np.linspace(0, 1, 255), np.linspace(0, 1, len(_STOPS)), channel) for channel in _STOPS.T],
    axis=1,
)


def shared_limit(portraits: Array) -> float:
    """The end of a colour scale that most values reach: one extreme sample must not wash out the rest."""
    return float(np.quantile(np.abs(portraits[:, :: max(portraits.shape[1] // 100, 1)]), 0.995)) or 1.0


def scaled(portraits: Array, limit: float | None) -> Array:
    """Between -1 and 1, zero staying zero. With no limit, each portrait is scaled by its own extreme."""
    return np.asarray(np.clip(portraits / (limit or np.maximum(np.abs(portraits).max(axis=0), 1e-12)), -1, 1))


def image_address(values: Array) -> str:
    """A data address of a PNG of rows x columns between -1 and 1, the first row at the bottom."""
    image = Image.fromarray(np.rint((values[::-1] + 1) * 127).astype(np.uint8))
    image.putpalette(_RAMP.round().astype(np.uint8).tobytes())
    png = io.BytesIO()
    image.save(png, "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def portrait_image(portrait: Array, limit: float | None) -> str:
    return image_address(scaled(portrait, limit).reshape(math.isqrt(len(portrait)), -1))
