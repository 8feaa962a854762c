"""Reads a PDF page by page, as the eye sees it."""

import unicodedata
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any, Literal

import pypdfium2
import pypdfium2.raw as raw

from rag.documents import notices
from rag.documents.blocks import MAX_PAGES, Block, Line, RawPage, ReadOptions, Table
from rag.documents.notices import UNREAD_OBJECT
from rag.documents.read.flow import lines_in
from rag.documents.read.formats import STAND_INS
from rag.documents.read.icons import UNREAD_ICON, is_icon, mark_of
from rag.documents.read.pdf.annotations import Overlay, overlay_of, with_values
from rag.documents.read.pdf.drawing import Drawing, Patch, Slant, read_drawing
from rag.documents.read.pdf.glyphs import Frame, Glyph, read_glyphs
from rag.documents.read.pdf.layout import lay_out
from rag.documents.read.pdf.lines import (
    in_line_order,
    seen_stamps,
    without_line_numbers,
    without_stamps,
)
from rag.documents.read.pdf.second_reader import SecondReader
from rag.documents.read.pdf.visibility import (
    Places,
    drawn_upright,
    drop_covered_rules,
    seen_glyphs,
    slashed,
    struck_out,
    with_corrections_in_place,
    with_ink_through,
)
from rag.documents.read.pictures import PictureReader, missing_ocr
from rag.documents.read.plain import text_lines
from rag.errors import DocumentError, PasswordNeeded
from rag.messages import Note
from rag.text.strings import one_line, squash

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
    slashed_out, across = slashed(seen, [*drawing.slants, *overlay.slants])
    standing = _outside(overlay.struck, _not_struck(page, frame, seen, drawing, slashed_out))
    if _lost(seen, standing):
        raw_page.add_notice(notices.STRUCK_OUT)
    values = [*overlay.values, *_drawn_boxes(drawing, standing, overlay)]
    raw_page.blocks = lay_out(
        with_values(without_line_numbers(in_line_order(standing)), values), drawing
    )
    _doubt_crossed(raw_page.blocks, across)
    _name_marks_in_cells(raw_page.blocks, drawing)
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


def _not_struck(
    page: Any, frame: Frame, glyphs: list[Glyph], drawing: Drawing, slashed_out: list[Glyph]
) -> list[Glyph]:
    crossed = struck_out(glyphs, drawing.strokes) if drawing.strokes else []
    struck = set(map(id, with_ink_through(page, frame, crossed)))
    if with_ink_through(page, frame, slashed_out):  # it misses the middle of the outer letters
        struck.update(map(id, slashed_out))
    return [glyph for glyph in glyphs if id(glyph) not in struck]


def _doubt_crossed(blocks: list[Block], slants: list[Slant]) -> None:
    """A stroke across several lines may cancel them, or only point at something."""
    for slant in slants:
        top, bottom = sorted((slant.left_y, slant.right_y))
        for line in lines_in(blocks):
            is_beside = line.right < slant.left or line.left > slant.right
            if not is_beside and line.top < bottom and line.bottom > top:
                line.doubt = "mark"


def _name_marks_in_cells(blocks: list[Block], drawing: Drawing) -> None:
    """A small picture or drawing alone in a cell may be a tick or a cross: a PDF does not say."""
    pictures = [patch.box for patch in drawing.pictures[:_MOST_PICTURES]]
    icons = [box for box in pictures if mark_of([], box[2] - box[0], box[3] - box[1])]
    marks = [*icons, *drawing.ticks[:_MOST_BOXES]]
    for table in (block for block in blocks if marks and isinstance(block, Table)):
        for cell in (cell for cell in table.cells if not cell.lines):
            for left, top, right, bottom in marks:
                is_between = cell.left + 1 < left and right < cell.right - 1
                if is_between and cell.top - 1 < top and bottom < cell.bottom + 1:
                    line = Line(UNREAD_ICON, left=left, top=top, right=right, bottom=bottom)
                    line.doubt, cell.lines = "mark", [line]
                    break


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
        blocks = found.blocks()
        doubts = [notices.UNSURE_OCR] if found.is_incomplete else []
        return RawPage(blocks, height=found.height, ocr=True, notices=doubts)
    if not raw_page.blocks:
        raw_page.add_notice(Note("notices.ocr_found_nothing", what=what))
    elif letters > own + 8:
        raw_page.add_notice(notices.UNREAD_PICTURE)
    return raw_page


# Reads a PDF page by page.

_PAGES_AN_OPENING = 200
_LONGEST_COVER = 900


def read_pdf(path: Path, options: ReadOptions) -> Iterator[RawPage]:
    with path.open("rb") as stream, path.open("rb") as second_stream:
        document, password = open_pdf(stream, options.passwords)
        try:
            _check_length(0 if document is None else len(document))
            second = SecondReader(second_stream, password)
            count = second.page_count if document is None else len(document)
            _check_length(count)
            if not count:
                raise DocumentError(Note("documents.damaged_pdf"))
            labels, bookmarks = second.labels(), second.bookmarks()
            for index in range(count):
                if document is not None and index % _PAGES_AN_OPENING == _PAGES_AN_OPENING - 1:
                    document.close()  # PDFium keeps all it has parsed until then
                    document, _ = open_pdf(stream, options.passwords)
                raw_page = (
                    _first_reading(document, index, index, second, options)
                    or _mended_reading(index, second, options)
                    or _second_reading(second, index)
                    or RawPage(notices=[Note("notices.damaged_page")])
                )
                if count == 1:
                    _refuse_stand_in(raw_page)
                if index == 0 and document is not None and document.count_attachments() > 0:
                    raw_page.add_notice(UNREAD_OBJECT)
                if index < len(labels) and labels[index] != str(index + 1):
                    raw_page.printed = one_line(labels[index])[:20] or None
                _mark_headings(raw_page, bookmarks.get(index, []))
                yield raw_page
        finally:
            if document is not None:
                document.close()


def open_pdf(stream: IO[bytes], passwords: tuple[str, ...]) -> tuple[Any, str | None]:
    """The document and the password that opened it. None if PDFium finds it damaged."""
    for password in (None, *passwords):
        try:
            return pypdfium2.PdfDocument(stream, password=password), password
        except pypdfium2.PdfiumError as error:
            if error.err_code == pypdfium2.raw.FPDF_ERR_SECURITY:
                raise DocumentError(Note("documents.pdf_drm")) from error
            if error.err_code != pypdfium2.raw.FPDF_ERR_PASSWORD:
                return None, password
    raise PasswordNeeded(
        Note("documents.wrong_password" if passwords else "documents.pdf_needs_password")
    )


def _check_length(pages: int) -> None:
    if pages > MAX_PAGES:
        raise DocumentError(Note("documents.too_many_pdf_pages", count=pages, most=MAX_PAGES))


def _first_reading(
    document: Any, place: int, index: int, second: SecondReader, options: ReadOptions
) -> RawPage | None:
    """The page at `place` of this document, which is the file's page `index`."""
    if document is None:
        return None
    with suppress(pypdfium2.PdfiumError), closing(document[place]) as page:
        raw_page = read_page(page, index, second, options)
        # Text that PDFium found and that was then left out must not be read a second time.
        if not raw_page.blocks and not _has_characters(page):
            return _second_reading(second, index) or raw_page
        return raw_page
    return None


def _has_characters(page: Any) -> bool:
    with closing(page.get_textpage()) as text:
        return bool(text.get_text_range().strip())


def _mended_reading(index: int, second: SecondReader, options: ReadOptions) -> RawPage | None:
    """Only PDFium can tell what is hidden, so it reads the page that pypdf has written anew."""
    if mended := second.page_alone(index):
        with suppress(pypdfium2.PdfiumError), closing(pypdfium2.PdfDocument(mended)) as document:
            return _first_reading(document, 0, index, second, options)
    return None


def _refuse_stand_in(raw_page: RawPage) -> None:
    """Some files show other readers only a cover that says which program opens them."""
    text = " ".join(block.text for block in raw_page.blocks if isinstance(block, Line))
    for cover, code in STAND_INS.items():
        if len(text) < _LONGEST_COVER and cover.search(text):
            raise DocumentError(Note(code))


def _second_reading(second: SecondReader, index: int) -> RawPage | None:
    text = second.text(index) or ""
    lines = [] if is_junk(squash(text), 0) else text_lines(text)
    return RawPage(lines, height=lines[-1].bottom) if lines else None


def _mark_headings(raw_page: RawPage, titles: list[str]) -> None:
    wanted = {squash(title) for title in titles}
    for block in raw_page.blocks:
        if isinstance(block, Line) and squash(block.text) in wanted:
            block.heading = True
