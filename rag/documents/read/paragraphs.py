"""Gathers runs of text into paragraphs, and paragraphs into the content of a cell or a body."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from rag.documents.blocks import BODY_SIZE, LINE_STEP, Block, Line
from rag.text.cleaning import clean
from rag.text.markers import ends_sentence, marker_of
from rag.text.raised import shifted
from rag.text.strings import width

NOTE_MARK = "* "  # a footnote follows its paragraph as a remark, which leaves an open list open
RAISED, LOWERED = 1, -1
_SHORTEST_WRAPPED_LINE = 50


class Paragraph:
    """Text as it arrives. "\\n" in it is a line break that the author typed."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._sizes: Counter[float] = Counter()
        self._bold = True

    @property
    def has_text(self) -> bool:
        return bool(self._sizes)

    @property
    def is_blank_line(self) -> bool:
        """Whether it was typed to take up a line, as a web page needs a break or a hard space."""
        return any("\n" in part or "\u00a0" in part for part in self._parts)

    @property
    def height(self) -> int:
        """In lines as they were typed, empty ones too."""
        return 1 + sum(part.count("\n") for part in self._parts)

    def add(
        self, text: str, *, size: float = BODY_SIZE, bold: bool = False, shift: int = 0
    ) -> None:
        if not text:
            return
        if shift:
            text = shifted(text, "".join(self._parts[-2:]), lowered=shift == LOWERED)
        self._parts.append(text)
        if visible := len(text.strip()):
            self._sizes[size] += visible
            self._bold = self._bold and bold

    def lines(self, label: str = "", level: int | None = None) -> list[Block]:
        """`label` is its automatic number; `level` is 1 for a top heading, None for body text."""
        typed = enumerate(map(clean, "".join(self._parts).split("\n")))
        lines = [_line(text, number) for number, text in typed if text]
        if (label := clean(label)) and lines:
            lines[0].text = f"{label} {lines[0].text}"
        elif label and label[-1].isalpha():
            lines = [_line(label, 0)]
        if level and lines and not ends_sentence(heading := " ".join(x.text for x in lines)):
            size = BODY_SIZE + 1 + 1.5 * max(1, 8 - level)
            return [Line(heading, size=size, whole=True, heading=True, bottom=LINE_STEP)]
        for line in lines:
            line.size = self._sizes.most_common(1)[0][0] if self._sizes else BODY_SIZE
            line.bold = self._bold and self.has_text
        return list(_unwrapped(lines))


@dataclass
class Stack:
    """Paragraphs one under another. Their heights pair the lines of neighbouring cells."""

    blocks: list[Block] = field(default_factory=list)
    height: int = 0  # in lines

    def add(self, blocks: list[Block], height: int = 0) -> None:
        """Takes a paragraph's lines and its height, or what is anchored in it and has none."""
        for line in (block for block in blocks if isinstance(block, Line)):
            line.top += self.height * LINE_STEP
            line.bottom += self.height * LINE_STEP
        self.blocks += blocks
        self.height += height


def _line(text: str, number: int) -> Line:
    return Line(text, whole=True, top=number * LINE_STEP, bottom=(number + 1) * LINE_STEP)


def _unwrapped(lines: list[Line]) -> Iterator[Line]:
    """A typed break ends a paragraph, unless it only wraps a long sentence."""
    groups: list[list[Line]] = []
    for before, line in zip(["", *(line.text for line in lines)], lines, strict=False):
        if width(before) < _SHORTEST_WRAPPED_LINE or ends_sentence(before) or marker_of(line.text):
            groups.append([])
        groups[-1].append(line)
    for group in groups:
        group[0].text, group[0].bottom = " ".join(line.text for line in group), group[-1].bottom
        yield group[0]


def lines_in(blocks: list[Block]) -> Iterator[Line]:
    for block in blocks:
        if isinstance(block, Line):
            yield block
        else:
            yield from (line for cell in block.cells for line in cell.lines)
