"""Prepares a page's picture for OCR: straightens it, and lifts out the rules of its tables."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from rag.documents.read.pdf.drawing import RuledLine

_INK = 150  # grey levels below this
_SHORTEST_ACROSS, _SHORTEST_DOWN = 40, 17  # points; longer than any stroke of a letter
_THICKEST = 3
_WIDEST_STROKE = 2.5
_PAPER, _DARK = 235, 125


def skew_of(image: Image.Image) -> float:
    """The turn, in degrees anticlockwise, that makes the lines of text level."""
    small = image.reduce(max(1, max(image.size) // 1100))
    ys, xs = np.nonzero(np.asarray(small) < _INK + 40)
    if len(ys) < 200:
        return 0.0

    def sharpness(angle: float) -> float:
        rows = np.rint(ys - xs * np.tan(np.radians(angle))).astype(int)
        return float((np.bincount(rows - rows.min()).astype(float) ** 2).sum())

    best = max((step / 10 for step in range(-40, 41)), key=sharpness)
    return best if sharpness(best) > 1.03 * sharpness(0) else 0.0


def take_rules(
    image: Image.Image, scale: float
) -> tuple[Image.Image, list[RuledLine], list[RuledLine]]:
    """The image without its rules, which OCR would read as letters; and the rules, in points."""
    pixels = np.array(image)
    ink = pixels < _INK
    across = _rules(ink, pixels, scale, _SHORTEST_ACROSS)
    down = _rules(ink.T, pixels.T, scale, _SHORTEST_DOWN, touching=across)
    return Image.fromarray(pixels), across, down


def _rules(
    ink: NDArray[np.bool_],
    pixels: NDArray[np.uint8],
    scale: float,
    shortest: float,
    touching: list[RuledLine] | None = None,
) -> list[RuledLine]:
    # A scanned rule wanders by a pixel.
    widened = ink | np.roll(ink, 1, axis=0) | np.roll(ink, -1, axis=0)
    steps = np.diff(np.pad(widened, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    rows, starts = np.nonzero(steps == 1)
    ends = np.nonzero(steps == -1)[1]
    long = ends - starts > shortest * scale
    reach, rules = round(_THICKEST * scale), []
    for row, start, end in zip(rows[long], starts[long], ends[long], strict=True):
        sides = [ink[r, start:end].mean() for r in (row - reach, row + reach) if 0 <= r < len(ink)]
        rule = RuledLine(float(row / scale), float(start / scale), float(end / scale))
        meets = touching is None or any(
            other.start - 3 < rule.at < other.end + 3 and rule.start - 3 < other.at < rule.end + 3
            for other in touching
        )
        if meets and min(sides, default=1) < 0.3:
            rules.append(rule)
            pixels[max(0, row - 1) : row + 2, start:end] = 255
    return rules


def on_white(image: Image.Image, scale: float) -> Image.Image:
    """Text on coloured cells as black on white, with a rule wherever the colour changes."""
    pixels, reach = np.asarray(image).astype(np.int16), max(2, round(_WIDEST_STROKE * scale))
    behind_dark = -_spread(-_spread(pixels, reach), reach)
    if (behind_dark < _PAPER).mean() < 0.05:
        return image
    behind_light = _spread(-_spread(-pixels, reach), reach)
    around = np.asarray(image.filter(ImageFilter.BoxBlur(3 * reach)))
    # Of the two, the ground is the one that most of the neighbourhood is like.
    is_dark = (behind_light < _DARK) & (around - behind_light < behind_dark - around)
    ground = np.where(is_dark, behind_light, behind_dark)
    contrast = np.where(is_dark, 255 - ground, ground).clip(60)
    result = (255 - abs(pixels - ground) / contrast * 255).clip(0, 255).astype(np.uint8)
    for shades, target, shortest in (
        (ground, result, _SHORTEST_ACROSS),
        (ground.T, result.T, _SHORTEST_DOWN),
    ):
        steps = abs(shades[4:] - shades[:-4]) > 10
        length = round(shortest * scale / 2)
        is_edge = _along(-_along(-steps.astype(np.int16), length), length) > 0
        target[2:-2][is_edge] = 0
    return Image.fromarray(result)


def _spread(pixels: NDArray[np.int16], reach: int) -> NDArray[np.int16]:
    """The largest value within `reach` of each pixel."""
    return _along(_along(pixels, reach).T, reach).T


def _along(pixels: NDArray[np.int16], reach: int) -> NDArray[np.int16]:
    """The largest value within `reach` to the left and right."""
    result, width = np.pad(pixels, ((0, 0), (reach, reach)), mode="edge"), 1
    while width < 2 * reach + 1:
        step = min(width, 2 * reach + 1 - width)
        result, width = np.maximum(result[:, :-step], result[:, step:]), width + step
    return result
