"""How a run of HWPX text looks, and whether it can be seen at all."""

from dataclasses import dataclass
from itertools import islice

from rag.documents.blocks import BODY_SIZE
from rag.documents.read.packages import Element, attribute, integer
from rag.documents.read.paragraphs import LOWERED, RAISED

_WHITE = "#FFFFFF"
_CLEAR = (None, "NONE", "#FFFFFFFF", _WHITE)
_SHAPES = ("rect", "pic", "container", "polygon", "ellipse")


@dataclass(frozen=True)
class Font:
    """One of a document's character shapes."""

    size: float = BODY_SIZE
    bold: bool = False
    shift: int = 0
    face: str = ""
    is_struck: bool = False
    colour: str = "#000000"
    ground: str | None = None


class Fonts:
    """A document's character shapes, and the fills that text may stand on."""

    def __init__(self, header: Element) -> None:
        latin = header.iterfind(".//fontface[@lang='LATIN']/font")
        faces = {font.get("id"): font.get("face", "") for font in latin}
        self._fonts = {shape.get("id"): _font(shape, faces) for shape in header.iter("charPr")}
        self._filled = {fill.get("id") for fill in header.iter("borderFill") if _is_filled(fill)}
        self._filled_paragraphs = {
            shape.get("id")
            for shape in header.iter("paraPr")
            if attribute(shape.find("border"), "borderFillIDRef") in self._filled
        }

    def of(self, run: Element) -> Font:
        return self._fonts.get(run.get("charPrIDRef")) or Font()

    def is_unseen(self, run: Element) -> bool:
        """Whether it is too small to see, or has the colour of its ground."""
        font = self.of(run)
        if font.size <= 1 or font.colour == font.ground:
            return True
        return font.colour == _WHITE and font.ground is None and self._is_on_white(run)

    def _is_on_white(self, run: Element) -> bool:
        for above in run.iterancestors():
            if above.tag == "drawText" or above.get("borderFillIDRef", "") in self._filled:
                return False
            if above.tag == "tbl" and above.find("cellzoneList") is not None:
                return False
            if above.tag == "p":
                near = [above, *islice(above.itersiblings(preceding=True), 5)]
                if above.get("paraPrIDRef", "") in self._filled_paragraphs or any(
                    paragraph.find(f"run/{shape}") is not None
                    for paragraph in near
                    for shape in _SHAPES
                ):
                    return False
        return True


def _font(shape: Element, faces: dict[str | None, str]) -> Font:
    lowered = LOWERED if shape.find("subscript") is not None else 0
    ground = shape.get("shadeColor", "none").upper()
    return Font(
        size=integer(shape.get("height"), 1000) / 100,
        bold=shape.find("bold") is not None,
        shift=RAISED if shape.find("supscript") is not None else lowered,
        face=faces.get(attribute(shape.find("fontRef"), "latin"), ""),
        # Some versions write "3D" on text that is not struck out.
        is_struck=attribute(shape.find("strikeout"), "shape") not in (None, "NONE", "3D"),
        colour=shape.get("textColor", "#000000").upper(),
        # Old files write black for no shade.
        ground=None if ground in (*_CLEAR, "#000000") else ground,
    )


def _is_filled(fill: Element) -> bool:
    if fill.find(".//gradation") is not None or fill.find(".//imgBrush") is not None:
        return True
    return (attribute(fill.find(".//winBrush"), "faceColor") or "none").upper() not in _CLEAR
