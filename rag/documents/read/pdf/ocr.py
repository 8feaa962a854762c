"""Reads a page from its picture with Tesseract. Results are cached by the picture's digest."""

import hashlib
import json
import math
import os
import re
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, field, replace
from itertools import groupby
from pathlib import Path
from statistics import mean, median
from typing import Any

import pytesseract
from PIL import Image

from rag.documents.blocks import Block
from rag.documents.read.flow import lines_in
from rag.documents.read.pdf.drawing import Drawing, RuledLine
from rag.documents.read.pdf.glyphs import Glyph
from rag.documents.read.pdf.layout import lay_out
from rag.documents.read.pdf.scans import skew_of, take_rules
from rag.text.language import is_hangul

_VERSION = 3
_DPI = 300
_MAX_PIXELS = 20e6
_SECONDS = 50
_SHORT = 600  # characters
_SURE, _UNREADABLE = 70, 45  # Tesseract's confidence, out of 100


@dataclass
class Recognition:
    """Words and rules in points, on the page as shown and then turned by `angle` anticlockwise."""

    words: list[Glyph]
    horizontal: list[RuledLine]
    vertical: list[RuledLine]
    width: float
    height: float
    angle: float
    confidence: float
    is_incomplete: bool = False  # illegible lines were left out
    guessed: list[int] = field(default_factory=list)  # the words whose figures may be misread

    def blocks(self) -> list[Block]:
        """Its lines and tables. A line with a guessed figure is in doubt."""
        blocks = lay_out(self.words, Drawing(self.horizontal, self.vertical))
        centres = [self.words[index].centre for index in self.guessed]
        for line in lines_in(blocks):
            if any(
                line.left <= x <= line.right and line.top <= y <= line.bottom for x, y in centres
            ):
                line.doubt = "ocr"
        return blocks


def recognise(page: Any, cache: str | None) -> Recognition:
    """Raises RuntimeError if Tesseract fails or runs out of time."""
    width, height = page.get_size()
    scale = min(_DPI / 72, math.sqrt(_MAX_PIXELS / max(1.0, width * height)))
    image = page.render(scale=scale, grayscale=True).to_pil().convert("L")
    return recognise_image(image, scale, cache)


def recognise_image(
    image: Image.Image, scale: float, cache: str | None, *, may_be_turned: bool = True
) -> Recognition:
    """As `recognise`, for a grey picture with `scale` pixels a point."""
    name = f"{hashlib.sha256(image.tobytes()).hexdigest()[:32]}-{_VERSION}.json"
    path = Path(cache) / name if cache else None
    if path:
        with suppress(OSError, ValueError, TypeError, KeyError):
            return _from_json(json.loads(path.read_bytes()))
    result = _read(image, scale, 0)
    if may_be_turned and result.confidence < _SURE and len(result.words) > 3:
        for turn in _likely_turns(image):
            result = max(result, _read(image, scale, turn), key=lambda r: r.confidence)
            if result.confidence >= _SURE:
                break
    text = "".join(word.text for word in result.words)
    # With Korean loaded, "to" is often read as 10. A short text is cheap to read again.
    if 0 < len(text) < _SHORT and not any(map(is_hangul, text)) and abs(result.angle) < 45:
        english = _read(image, scale, 0, "eng")  # which rates the same words lower
        result = replace(english, confidence=max(english.confidence, result.confidence))
    if result.confidence < _UNREADABLE:
        result.words, result.guessed = [], []
    if path:
        with suppress(OSError):  # the cache is only a saving
            path.parent.mkdir(mode=0o700, exist_ok=True)
            fields = asdict(result) | {"words": [astuple(word)[:-1] for word in result.words]}
            path.write_text(json.dumps(fields), encoding="utf-8")
    return result


def _from_json(fields: dict[str, Any]) -> Recognition:
    fields["words"] = [Glyph(*word) for word in fields["words"]]
    for direction in ("horizontal", "vertical"):
        fields[direction] = [RuledLine(*rule) for rule in fields[direction]]
    return Recognition(**fields)


def _likely_turns(image: Image.Image) -> list[int]:
    try:
        found = re.search(r"Rotate: (\d+)", pytesseract.image_to_osd(image, timeout=_SECONDS))
    except RuntimeError:  # too little text to tell
        return [90, 270, 180]
    turn = -int(found[1]) % 360 if found else 0
    return [turn, (turn + 180) % 360] if turn % 180 else [180]


def _read(image: Image.Image, scale: float, turn: int, languages: str = "kor+eng") -> Recognition:
    os.environ.setdefault("OMP_THREAD_LIMIT", "1")  # Tesseract's threads only slow it down
    image = image.rotate(turn, expand=True)
    skew = skew_of(image)
    image = image.rotate(skew, Image.Resampling.BICUBIC, fillcolor=255)
    image, horizontal, vertical = take_rules(image, scale)
    image.format = "PPM"  # handed over uncompressed
    options = f"--psm 6 --dpi {round(scale * 72)} -c preserve_interword_spaces=1"
    with pytesseract.pytesseract.save(image) as (stem, source):
        options += " -c tessedit_create_tsv=1"
        pytesseract.pytesseract.run_tesseract(source, stem, "txt", languages, options, 0, _SECONDS)
        text, table = (
            Path(f"{stem}.{kind}").read_text(encoding="utf-8") for kind in ("txt", "tsv")
        )
    words, confidence, is_incomplete, guessed = _words(text, table, scale)
    size = image.width / scale, image.height / scale
    return Recognition(
        words, horizontal, vertical, *size, turn + skew, confidence, is_incomplete, guessed
    )


def _words(text: str, table: str, scale: float) -> tuple[list[Glyph], float, bool, list[int]]:
    """The table has boxes but cuts Korean words apart; the text knows where the spaces are."""
    rows = [line.split("\t") for line in table.splitlines()[1:]]
    rows = [row for row in rows if len(row) == 12 and row[11].strip()]
    lines = [list(line) for _, line in groupby(rows, key=lambda row: row[2:5])]
    if not lines:
        return [], 0.0, False, []

    def extent(line: list[list[str]]) -> tuple[float, float]:
        tops, bottoms = [int(r[7]) for r in line], [int(r[7]) + int(r[9]) for r in line]
        return median(tops) / scale, median(bottoms) / scale

    usual = median(bottom - top for top, bottom in map(extent, lines))
    words: list[Glyph] = []
    position, guessed = 0, []
    for line in lines:
        top, bottom = extent(line)
        # Heights vary with the letters on a line, so only a clear difference is another size.
        size = 1.15 * (bottom - top if bottom - top > 1.45 * usual else usual)
        is_legible = mean(float(row[10]) for row in line) >= _UNREADABLE - 10
        for row in line:
            word, left = row[11].strip(), int(row[6]) / scale
            position = max(position, text.find(word, position)) + len(word)
            if is_legible and word.strip("|"):  # a bar is a speck, or what is left of a rule
                box = left, top, left + int(row[8]) / scale, bottom
                spaced = text[position : position + 1].isspace()
                is_number = row is line[0] and len(word.strip(".)")) == 1  # of an item
                if float(row[10]) < _SURE and re.search(r"\d", word) and not is_number:
                    guessed.append(len(words))
                words.append(Glyph(word, *box, size, False, len(words), spaced))
    left_out = sum(row[11].strip() != "|" for row in rows) - len(words)
    return words, mean(float(row[10]) for row in rows), left_out > 3, guessed
