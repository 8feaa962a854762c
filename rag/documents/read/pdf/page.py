"""Reads one page of a PDF as the eye sees it."""

import unicodedata
from collections.abc import Iterator
from typing import Any, Literal

import pypdfium2.raw as raw

from rag.documents import notices
from rag.documents.blocks import Block, Line, RawPage, Table
from rag.documents.options import ReadOptions
from rag.documents.read.flow import is_icon
from rag.documents.read.pdf.annotations import Overlay, overlay_of, with_values
from rag.documents.read.pdf.drawing import Drawing, Patch, read_drawing
from rag.documents.read.pdf.furniture import seen_stamps, without_line_numbers, without_stamps
from rag.documents.read.pdf.glyphs import Frame, Glyph, read_glyphs
from rag.documents.read.pdf.layout import lay_out
from rag.documents.read.pdf.lines import in_line_order
from rag.documents.read.pdf.second_reader import SecondReader
from rag.documents.read.pdf.strikes import struck_out
from rag.documents.read.pdf.visibility import (
    Places,
    drawn_upright,
    drop_covered_rules,
    seen_glyphs,
    with_corrections_in_place,
    with_ink_through,
)
from rag.documents.read.pictures import PictureReader, missing_ocr
from rag.messages import Note

_STAMP_LENGTH = 120  # a picture with less text than this has only a stamp or a footer
_TOPMOST = 10**9  # the layer of annotations
_LOGO_HEIGHT, _MARGIN = 60, 0.14
_EDGE = 0.05
_MOST_PICTURES, _MOST_BOXES = 400, 200
_MAX_PIXELS = 20e6


def read_page(page: Any, index: int, second: SecondReader, options: ReadOptions) -> RawPage:
    glyphs, frame, unmapped = read_glyphs(page)
    drawing = read_drawing(page, frame)
    raw_page = RawPage(height=frame.size[1])
    if is_junk("".join(glyph.text for glyph in glyphs), unmapped):
        return _recognised(page, options, raw_page, "garbled")
    overlay = overlay_of(second.annotations(index) if _is_annotated(page) else [], frame)
    if overlay.has_unread:
        raw_page.add_notice(notices.UNREAD_FIELD)
    drawing.covers += [Patch(box, _TOPMOST) for box in overlay.stamps]
    glyphs, stamps = without_stamps(glyphs, max(1.0, frame.size[0]))
    stamped = [glyph for stamp in stamps for glyph in stamp]
    seen, seen_stamped = seen_glyphs(
        page, frame, glyphs, stamped, drawing, has_layers=second.has_layers()
    )
    raw_page.running = seen_stamps(stamps, seen_stamped)
    seen = _outside(overlay.covers, seen)
    glyphs, seen = with_corrections_in_place(glyphs, seen)
    # A printer's unseen marks at the very edge are worth no notice.
    hidden = _lost(glyphs, seen)
    if any(_EDGE < glyph.centre[1] / frame.size[1] < 1 - _EDGE for glyph in hidden):
        raw_page.add_notice(notices.HIDDEN)
        drop_covered_rules(drawing, hidden)
    standing = _outside(overlay.struck, _not_struck(page, frame, seen, drawing))
    if _lost(seen, standing):
        raw_page.add_notice(notices.STRUCK_OUT)
    values = [*overlay.values, *_drawn_boxes(drawing, standing, overlay)]
    raw_page.blocks = lay_out(
        with_values(without_line_numbers(in_line_order(standing)), values), drawing
    )
    is_picture = drawing.picture_share > (0.25 if raw_page.blocks else 0) or drawing.paths > 300
    if is_picture and len(seen) < _STAMP_LENGTH and not overlay.values:
        return _recognised(page, options, raw_page, "scan")
    _add_pictures(page, frame, _pictures_of_text(drawing, seen, frame), raw_page, options)
    if not raw_page.blocks and not raw_page.notices:
        raw_page.add_notice(notices.NO_TEXT)
    return raw_page


def is_junk(text: str, unmapped: float) -> bool:
    broken = sum(c == "\ufffd" or unicodedata.category(c) in ("Cc", "Co", "Cn") for c in text)
    return broken > max(3, 0.15 * len(text)) or (unmapped > 0.5 and len(text) > 20)


def _is_annotated(page: Any) -> bool:
    """By more than links, which would not be worth parsing the page a second time."""
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
        if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_UNKNOWN):
            return True
    return False


def _outside(boxes: list[tuple[float, ...]], glyphs: list[Glyph]) -> list[Glyph]:
    if not boxes:
        return glyphs
    places = Places(glyphs)
    inside = {int(index) for box in boxes for index in places.within(box).nonzero()[0]}
    return [glyph for index, glyph in enumerate(glyphs) if index not in inside]


def _drawn_boxes(
    drawing: Drawing, glyphs: list[Glyph], overlay: Overlay
) -> Iterator[tuple[tuple[float, ...], str]]:
    """Boxes to tick that are drawn with lines, each just before a label."""
    if not 0 < len(drawing.squares) <= _MOST_BOXES:
        return
    places = Places(glyphs)

    def holds(outer: tuple[float, ...], inner: tuple[float, ...]) -> bool:
        x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
        return outer[0] < x < outer[2] and outer[1] < y < outer[3]

    for box in dict.fromkeys(drawing.squares):
        has_label = places.within((box[2], box[1], box[2] + 24, box[3])).any()
        is_taken = places.within(box).any() or any(holds(box, field) for field, _ in overlay.values)
        if has_label and not is_taken:
            yield box, "☑" if any(holds(box, tick) for tick in drawing.ticks) else "☐"


def _not_struck(page: Any, frame: Frame, glyphs: list[Glyph], drawing: Drawing) -> list[Glyph]:
    crossed = struck_out(glyphs, drawing.strokes) if drawing.strokes else []
    struck = set(map(id, with_ink_through(page, frame, crossed)))
    return [glyph for glyph in glyphs if id(glyph) not in struck]


def _lost(before: list[Glyph], after: list[Glyph]) -> list[Glyph]:
    """The letters and digits that were left out. The lines that they leave stay whole."""
    if len(after) == len(before):
        return []
    kept = set(map(id, after))
    last, reach = None, 0.0
    for glyph in before:
        if id(glyph) in kept:
            last, reach = glyph, glyph.right
            continue
        if (
            last
            and glyph.left >= last.left
            and abs(glyph.centre[1] - last.centre[1]) < last.size / 2
        ):
            last.gap_is_text = glyph.left - reach < last.size
            last.space_after |= glyph.space_after or glyph.text.isdigit()
            reach = glyph.right if last.gap_is_text else reach
    return [glyph for glyph in before if id(glyph) not in kept and glyph.text.isalnum()]


def _pictures_of_text(drawing: Drawing, glyphs: list[Glyph], frame: Frame) -> list[list[float]]:
    """Those that may hold text: not icons, logos in the margin, or the ground under text."""
    across, down = frame.size
    boxes: list[list[float]] = []
    for patch in drawing.pictures[:_MOST_PICTURES]:
        left, top = max(0, patch.box[0]), max(0, patch.box[1])
        box = [left, top, min(across, patch.box[2]), min(down, patch.box[3])]
        last = boxes[-1] if boxes else None
        is_strip = last and abs(last[0] - left) + abs(last[2] - box[2]) < 2
        if last and is_strip and top < last[3] + 1 and last[1] < box[3] + 1:
            last[1], last[3] = min(last[1], top), max(last[3], box[3])
        else:
            boxes.append(box)
    if not boxes:
        return []
    places = Places(glyphs)

    def may_hold_text(box: list[float]) -> bool:
        wide, high = box[2] - box[0], box[3] - box[1]
        in_margin = box[3] < _MARGIN * down or box[1] > (1 - _MARGIN) * down
        if min(wide, high) <= 0 or is_icon(wide, high) or (in_margin and high < _LOGO_HEIGHT):
            return False
        return bool(places.within(box).sum() < min(40, wide * high / 4000))

    return list(filter(may_hold_text, boxes))


def _add_pictures(
    page: Any, frame: Frame, boxes: list[list[float]], raw_page: RawPage, options: ReadOptions
) -> None:
    if not boxes:
        return
    scale = min(300 / 72, (_MAX_PIXELS / max(1.0, frame.size[0] * frame.size[1])) ** 0.5)
    image, reader = drawn_upright(page, frame, scale), PictureReader(raw_page, options)
    for box in boxes:
        blocks = reader.drawn(image.crop([round(edge * scale) for edge in box]), scale)
        for block in blocks:
            _move(block, box[0], box[1])
        above = [
            index
            for index, block in enumerate(raw_page.blocks)
            if block.top < box[1] + 2 and block.left < box[2] and block.right > box[0]
        ]
        place = max(above, key=lambda index: raw_page.blocks[index].bottom, default=-1) + 1
        raw_page.blocks[place:place] = blocks


def _move(block: Block, across: float, down: float) -> None:
    cells = block.cells if isinstance(block, Table) else []
    for part in (block, *cells, *(line for cell in cells for line in cell.lines)):
        part.left, part.right = part.left + across, part.right + across
        part.top, part.bottom = part.top + down, part.bottom + down


def _recognised(
    page: Any, options: ReadOptions, raw_page: RawPage, kind: Literal["scan", "garbled"]
) -> RawPage:
    """The page as OCR reads it; or else `raw_page`, saying why it lacks text."""
    what = Note("notices.scan" if kind == "scan" else "notices.garbled")
    if missing := missing_ocr():
        code = "notices.scan_needs_ocr" if kind == "scan" else "notices.garbled_needs_ocr"
        raw_page.add_notice(Note(code, install=missing))
        return raw_page
    from rag.documents.read.pdf.ocr import recognise

    try:
        found = recognise(page, options.ocr_cache)
    except RuntimeError:
        raw_page.add_notice(Note("notices.ocr_failed", what=what))
        return raw_page
    letters = sum(character.isalnum() for word in found.words for character in word.text)
    own = sum(len(block.text) for block in raw_page.blocks if isinstance(block, Line))
    if letters > 1.5 * own + 8:
        blocks = lay_out(found.words, Drawing(found.horizontal, found.vertical))
        doubts = [notices.UNSURE_OCR] if found.is_doubtful else []
        return RawPage(blocks, height=found.height, ocr=True, notices=doubts)
    if not raw_page.blocks:
        raw_page.add_notice(Note("notices.ocr_found_nothing", what=what))
    elif letters > own + 8:
        raw_page.add_notice(notices.UNREAD_PICTURE)
    return raw_page
