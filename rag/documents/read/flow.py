"""For formats without fixed pages: cuts a document into parts, each with its own notices."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from rag.documents.blocks import BODY_SIZE, Block, Line, RawPage
from rag.documents.options import ReadOptions
from rag.documents.read.paragraphs import lines_in
from rag.messages import Note
from rag.text.markers import ends_sentence

_PART_LENGTH = 2500
_MOST_PICTURES = 5  # in a part, which has a page's time to be read in


@dataclass(frozen=True)
class Picture:
    """A picture in a document, not yet unpacked."""

    load: Callable[[], bytes | None]  # None: the file only links to it
    width: float = 0  # in points, as shown; 0 if that is not known
    height: float = 0


def is_icon(width: float, height: float) -> bool:
    """Whether a picture of this many points is too small to hold a statement."""
    return 0 < height < 9 or (0 < width < 72 and height < 72)


@dataclass
class _Stretch:
    """A paragraph or a table of the body, with what was met inside it."""

    blocks: list[Block] = field(default_factory=list)
    notices: list[Note] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)


class Flow:
    """Takes a document's body in order. Notices and pictures go with the next blocks added."""

    def __init__(self) -> None:
        self.running: list[str] = []
        self._stretches = [_Stretch()]

    def note(self, notice: Note) -> None:
        if notice not in self._stretches[-1].notices:
            self._stretches[-1].notices.append(notice)

    def picture(self, picture: Picture) -> None:
        if not is_icon(picture.width, picture.height):
            self._stretches[-1].pictures.append(picture)

    def add(self, blocks: list[Block]) -> None:
        last = self._stretches[-1]
        if blocks or last.pictures:
            last.blocks = blocks
            self._stretches.append(_Stretch())

    def add_running(self, blocks: list[Block]) -> None:
        """Takes a header or a footer."""
        self.running += [line.text for line in lines_in(blocks)]

    def pages(self, options: ReadOptions, *, paged: bool = False) -> Iterator[RawPage]:
        """Parts about a page long, which are never cited; or with `paged`, all as one page."""
        _scale_to_body_size([block for stretch in self._stretches for block in stretch.blocks])
        raw_page = RawPage(paged=paged, running=list(dict.fromkeys(self.running)))
        length, pictures = 0, 0
        for stretch in self._stretches:
            for notice in stretch.notices:
                raw_page.add_notice(notice)
            for item in (*stretch.blocks, *stretch.pictures):
                if not paged and (pictures >= _MOST_PICTURES or _is_full(raw_page, length)):
                    yield raw_page
                    raw_page, length, pictures = RawPage(paged=False), 0, 0
                    for notice in stretch.notices:
                        raw_page.add_notice(notice)
                if isinstance(item, Picture):
                    from rag.documents.read.pictures import PictureReader

                    if not pictures:
                        reader = PictureReader(raw_page, options)
                    raw_page.blocks += reader.stored(item)
                    pictures += 1
                else:
                    raw_page.blocks.append(item)
                    length += sum(len(line.text) for line in lines_in([item]))
        yield raw_page


def _is_full(raw_page: RawPage, length: int) -> bool:
    last = raw_page.blocks[-1] if length > _PART_LENGTH else None
    return length > 4 * _PART_LENGTH or (isinstance(last, Line) and ends_sentence(last.text))


def _scale_to_body_size(blocks: list[Block]) -> None:
    """Styled headings are sized against BODY_SIZE, so the author's sizes must be too."""
    sizes: Counter[float] = Counter()
    for block in blocks:
        if isinstance(block, Line) and not block.heading:
            sizes[block.size] += len(block.text)
    body = max(1.0, sizes.most_common(1)[0][0]) if sizes else BODY_SIZE
    for line in lines_in(blocks):
        if not line.heading:
            line.size *= BODY_SIZE / body
