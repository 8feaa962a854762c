"""Rebuilds a page's lines from its glyphs, without line numbers, stamps and watermarks."""

import re
import unicodedata
from collections import defaultdict
from itertools import groupby, pairwise
from statistics import median

from rag.documents.blocks import LINE_END_HYPHEN, Line
from rag.documents.read.pdf.glyphs import Glyph
from rag.text.language import is_hangul
from rag.text.markers import ends_sentence
from rag.text.marks import shifted
from rag.text.strings import clean, squash

# Rebuilds lines from glyph boxes, since PDFium drops some line breaks and invents others.

GlyphRun = list[Glyph]

_GAP = 1.4  # in font sizes: wider than any space between words
_SPREAD_FIGURE = re.compile(r"\d(?: [\d,.])+(?: [가-힣%]){0,3}")
PROSE_WIDTH = 11  # in font sizes: two pieces this wide on one line are two columns of text


def runs_of(glyphs: list[Glyph]) -> list[GlyphRun]:
    """Glyphs that follow each other both in the file and along one line."""
    runs: list[GlyphRun] = []
    anchor = None  # the run's tallest glyph, so that a superscript does not end the line
    for glyph in glyphs:
        if (
            anchor
            and _on_one_line(anchor, glyph)
            and glyph.left > runs[-1][-1].left - 2 * glyph.size
        ):
            runs[-1].append(glyph)
            anchor = glyph if glyph.size >= anchor.size else anchor
        else:
            runs.append([glyph])
            anchor = glyph
    return runs


def in_line_order(glyphs: list[Glyph]) -> list[Glyph]:
    """Some programs store a line's Hangul first, and then the figures that go in its gaps."""
    lines: list[GlyphRun] = []
    for glyph in glyphs:
        if not lines or not _on_one_line(lines[-1][0], glyph):
            lines.append([])
        lines[-1].append(glyph)
    for line in filter(_is_shuffled, lines):
        orders = [glyph.order for glyph in line]
        line.sort(key=lambda glyph: glyph.left)
        for glyph, following, order in zip(line, [*line[1:], None], orders, strict=True):
            glyph.order = order
            if following:
                glyph.space_after = following.left - glyph.right > 0.25 * glyph.size
    return [glyph for line in lines for glyph in line]


def _is_shuffled(line: GlyphRun) -> bool:
    """Whether later glyphs stand in gaps between earlier ones, and none on another."""
    if all(b.left >= a.left for a, b in pairwise(line)):
        return False
    if any(unicodedata.bidirectional(glyph.text[0]) in ("R", "AL", "NSM") for glyph in line):
        return False
    placed = sorted(line, key=lambda glyph: glyph.left)
    if any(b.centre[0] < a.right and a.centre[0] > b.left for a, b in pairwise(placed)):
        return False
    return any(a.order > b.order and b.left - a.right < b.size for a, b in pairwise(placed))


def pieces_of(run: GlyphRun) -> list[GlyphRun]:
    """The run, cut at gaps that separate columns."""
    if _is_letter_spaced(run):
        return [run]
    pieces = [[run[0]]]
    for before, glyph in pairwise(run):
        if _gap(before, glyph) > _GAP * max(before.size, glyph.size):
            pieces.append([])
        pieces[-1].append(glyph)
    return pieces


def line_of(run: GlyphRun) -> Line | None:
    spaces = [a.space_after or _gap(a, b) > 0.6 * a.size for a, b in pairwise(run)]
    # Some programs set Hangul off from Latin signs by a gap, which is no space: "한다 ."
    for index, (a, b) in enumerate(pairwise(run)):
        if (
            b.text in ".,"
            and is_hangul(a.text[-1])
            and not a.real_space_after
            and _gap(a, b) < 0.6 * a.size
        ):
            spaces[index] = False
    if _is_letter_spaced(run):
        gaps = [b.left - a.right for a, b in pairwise(run)]
        widest_in_a_word = 1.4 * median(gaps) + 0.1 * run[0].size
        spaces = [gap > widest_in_a_word for gap in gaps]
    pieces = [
        f"{g.text} " if space else g.text for g, space in zip(run, [*spaces, False], strict=True)
    ]
    size = median(glyph.size for glyph in run)
    text = clean(_with_shifts(run, pieces).replace(LINE_END_HYPHEN, "-"))
    if not text:
        return None
    if text[-1] == "-" and text[-2:-1].isascii() and text[-2:-1].isalpha():
        text = text[:-1] + LINE_END_HYPHEN
    return Line(
        text,
        size=size,
        bold=sum(glyph.bold for glyph in run) > 0.9 * len(run),
        ends_in_space=run[-1].real_space_after,
        left=min(glyph.left for glyph in run),
        top=median(glyph.top for glyph in run),
        right=max(glyph.right for glyph in run),
        bottom=median(glyph.bottom for glyph in run),
        order=run[0].order,
    )


def lines_of(glyphs: list[Glyph]) -> list[Line]:
    """The lines of a cell. A figure that is spread over its width, "2 0", is one figure."""
    lines = []
    for run in runs_of(glyphs):
        if line := line_of(run):
            is_spread = _SPREAD_FIGURE.fullmatch(line.text) and not any(
                g.real_space_after for g in run[:-1]
            )
            if is_spread and all(_gap(a, b) < _GAP * a.size for a, b in pairwise(run)):
                line.text = squash(line.text)
            lines.append(line)
    return lines


def _with_shifts(run: GlyphRun, pieces: list[str]) -> str:
    """The line's text, in which raised and lowered characters are written as such."""
    if len({round(glyph.baseline) for glyph in run}) == 1:
        return "".join(pieces)
    far = [at for at, (a, b) in enumerate(pairwise(run), 1) if _gap(a, b) > 2 * _GAP * a.size]
    if far:  # what stands in another column is raised above nothing here
        columns = pairwise([0, *far, len(run)])
        return "".join(_with_shifts(run[start:end], pieces[start:end]) for start, end in columns)
    main = max(run[:12], key=lambda glyph: glyph.size)
    shifts = []
    for glyph in run:
        rise = (main.baseline - glyph.baseline) / main.size
        is_small = glyph.size < 0.87 * main.size
        if not (glyph.baseline and main.baseline):
            shifts.append(0)
        elif rise > (0.17 if is_small else 0.28):
            shifts.append(1)
        elif is_small and rise < -0.09:
            shifts.append(-1)
        else:
            shifts.append(0)
            main = glyph if glyph.text.isalnum() else main
    text = ""
    for shift, group in groupby(zip(shifts, pieces, strict=True), key=lambda pair: pair[0]):
        part = "".join(piece for _, piece in group)
        text += shifted(part, text, lowered=shift < 0) if shift else part
    return text


def _gap(before: Glyph, after: Glyph) -> float:
    return 0 if before.gap_is_text else after.left - before.right


def _on_one_line(a: Glyph, b: Glyph) -> bool:
    distance = abs(a.top + a.bottom - b.top - b.bottom) / 2
    return distance < 0.55 * max(a.size, b.size)


def _is_letter_spaced(run: GlyphRun) -> bool:
    return (
        len(run) >= 3
        and all(glyph.space_after for glyph in run[:-1])
        and all(len(glyph.text) == 1 and glyph.text.isalpha() for glyph in run)
        and all(b.left - a.right < 3 * a.size for a, b in pairwise(run))
    )


# What stands around a page's text and is no part of it: line numbers, stamps and watermarks.

_MARGIN = 0.1  # of the page's width
_WATERMARK_SIZE = 24
_FEWEST_NUMBERS = 4
_FULL_LINE = 18  # in font sizes


def without_stamps(glyphs: list[Glyph], page_width: float) -> tuple[list[Glyph], list[GlyphRun]]:
    """The page's own glyphs; and the text that lies across it, or runs up its margin."""

    def is_stamp(glyph: Glyph) -> bool:
        angle = glyph.pen.angle
        if not 15 < angle < 345:
            return False
        if 15 < angle % 90 < 75 and glyph.size > _WATERMARK_SIZE:
            return True
        return not _MARGIN < glyph.centre[0] / page_width < 1 - _MARGIN

    kept, stamps = list[Glyph](), list[GlyphRun]()
    for stamped, run in groupby(glyphs, key=is_stamp):
        if stamped:
            stamps.append(list(run))
        else:
            kept += run
    return kept, stamps


def seen_stamps(stamps: list[GlyphRun], seen: list[Glyph]) -> list[str]:
    """The text of those that show at all, since a watermark is faint and partly under the text."""
    shown = set(map(id, seen))
    return [_text(stamp) for stamp in stamps if any(id(glyph) in shown for glyph in stamp)]


def without_line_numbers(glyphs: list[Glyph]) -> list[Glyph]:
    """Bills and contracts number each line, or every fifth, outside the text."""
    runs = runs_of(glyphs)
    for side in (1, -1):
        columns: defaultdict[tuple[int, int], list[GlyphRun]] = defaultdict(list)
        for run in runs:
            if number := _outer_number(run, side):
                columns[0, round(number[0].left / 4)].append(number)
                columns[1, round(number[-1].right / 4)].append(number)
        longest: list[GlyphRun] = max(columns.values(), key=len, default=[])
        numbers = sorted(longest, key=lambda number: number[0].top)
        if _count_lines(numbers, glyphs, side):
            left_out = {id(glyph) for number in numbers for glyph in number}
            return [glyph for glyph in glyphs if id(glyph) not in left_out]
    return glyphs


def _outer_number(run: GlyphRun, side: int) -> GlyphRun:
    """The digits at a line's start (side 1) or end (-1), if a space sets them off."""
    digits: GlyphRun = []
    for glyph in run[::side][:5]:
        before, after = (digits[-1], glyph)[::side] if digits else (None, None)
        if before and after and after.left - before.right > 0.3 * glyph.size:
            return digits[::side]
        if not (glyph.text.isascii() and glyph.text.isdigit()):
            return []
        digits.append(glyph)
    return digits[::side] if len(digits) < 5 else []


def _count_lines(numbers: list[GlyphRun], glyphs: list[Glyph], side: int) -> bool:
    """Unlike the numbers of a list or of a table's rows, they pay no heed to sentences."""
    values = [int("".join(glyph.text for glyph in number)) for number in numbers]
    steps = {after - before for before, after in pairwise(values)}
    if len(numbers) < _FEWEST_NUMBERS or steps not in ({1}, {5}):
        return False
    own = {id(glyph) for number in numbers for glyph in number}
    top, bottom = numbers[0][0].top, numbers[-1][0].bottom
    beside = [g for g in glyphs if id(g) not in own and top < g.centre[1] < bottom]
    edge = numbers[-1][-1].right if side == 1 else numbers[-1][0].left
    if sum(side * (glyph.centre[0] - edge) < 0 for glyph in beside) > 0.02 * len(beside):
        return False
    lines = runs_of(beside)
    unfinished = [
        line
        for line in lines
        if line[-1].right - line[0].left > _FULL_LINE * line[0].size
        and len(pieces_of(line)) == 1
        and not ends_sentence(_text(line))
    ]
    if steps == {1} and len({round(line[0].centre[1] / 4) for line in lines}) > 1.25 * len(numbers):
        return False
    return len(unfinished) >= max(2, 0.3 * len(lines))


def _text(glyphs: list[Glyph]) -> str:
    return "".join(f"{g.text} " if g.space_after else g.text for g in glyphs).strip()
