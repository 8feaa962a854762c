"""What lies over a sheet's cells and belongs to them: notes, and pictures of ticks and crosses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from rag.documents.read.icons import mark_of
from rag.documents.read.packages import EMU, Element, Package, attribute, integer, relations

Place = tuple[int, int]  # a row from 1 and a column from 0


@dataclass
class Overlays:
    """Those of one sheet, by cell."""

    marks: dict[Place, str] = field(default_factory=dict)
    notes: dict[Place, str | None] = field(default_factory=dict)  # None: it is not set to show


def sheet_parts(package: Package) -> dict[str, str]:
    """The name of each sheet's part, by the sheet's title."""
    main = "xl/workbook.xml"
    if main not in package.names:
        return {}
    names = {key: name for key, _, name in relations(package, main) if name in package.names}
    listed = (
        (s.get("name", ""), attribute(s, "id") or "") for s in package.xml(main).iter("sheet")
    )
    return {title: names[key] for title, key in listed if key in names}


def overlays_of(package: Package, sheet: str) -> Overlays:
    from openpyxl.utils import coordinate_to_tuple

    related = [(role, name) for _, role, name in relations(package, sheet) if name in package.names]
    boxes = (package.read(name) for role, name in related if role == "vmlDrawing")
    shown, overlays = {place for box in boxes for place in _shown_notes(box)}, Overlays()
    for role, name in related:
        if role == "drawing":
            overlays.marks.update(_marks(package.xml(name)))
        for note in package.xml(name).iter("comment") if role == "comments" else ():
            if re.fullmatch(r"[A-Z]{1,3}\d{1,7}", cell := note.get("ref", "")):
                row, column = coordinate_to_tuple(cell)
                text = "".join(piece.text or "" for piece in note.iter("t"))
                overlays.notes[row, column - 1] = text if (row, column - 1) in shown else None
    return overlays


def _shown_notes(drawing: bytes) -> Iterator[Place]:
    """Excel's VML is not always well-formed XML."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, no_network=True)
    root = etree.fromstring(drawing or b"<none/>", parser)
    for shape in () if root is None else root.iter("{*}shape"):
        is_visible = "visibility:visible" in shape.get("style", "").replace(" ", "")
        if is_visible or shape.find(".//{*}Visible") is not None:
            row, column = (integer(shape.findtext(f".//{{*}}{n}"), -1) for n in ("Row", "Column"))
            yield row + 1, column


def _marks(drawing: Element) -> Iterator[tuple[Place, str]]:
    for anchor in drawing:
        about, size = anchor.find("pic/nvPicPr/cNvPr"), anchor.find(".//ext[@cx]")
        if about is None or size is None or anchor.find("from") is None:
            continue
        across, down = (integer(size.get(side), 0) for side in ("cx", "cy"))
        names = [about.get(name) for name in ("descr", "title", "name")]
        if mark := mark_of(names, across / EMU, down / EMU):
            yield (_middle(anchor, "row", down) + 1, _middle(anchor, "col", across)), mark


def _middle(anchor: Element, axis: str, length: int) -> int:
    """The row or the column that holds the greater part of a small picture."""
    is_mostly_in_last = integer(anchor.findtext(f"to/{axis}Off"), 0) > length / 2
    return integer(anchor.findtext(f"{'to' if is_mostly_in_last else 'from'}/{axis}"), 0)
