"""A clause as an answer shows it: paragraphs and tables, with some sentences marked and the rest
folded.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from rag.evidence.evidence import Evidence
from rag.evidence.reader import GAP, EvidenceReader, clause_of
from rag.text.markers import without_notes
from rag.text.strings import width

# Of a larger table only the marked rows are shown, with their neighbours if those are short.
_FEW_ROWS, _SMALL_TABLE, _SHORT_ROW = 8, 400, 80  # the last two in text width

Pieces = Sequence[Evidence | None]  # a clause's sentences in order; None marks a cut


@dataclass(frozen=True)
class Words:
    """A sentence of a paragraph, or the ellipsis that stands for some."""

    text: str
    marked: bool = False


@dataclass(frozen=True)
class Paragraph:
    """A heading, a paragraph, an item, or the prose in a table's cell."""

    words: tuple[Words, ...]
    label: str | None = None  # the row and column of the cell that it stands in
    is_heading: bool = False

    @property
    def text(self) -> str:
        """Its sentences as one line."""
        return " ".join(words.text for words in self.words)


@dataclass(frozen=True)
class Row:
    """A value for each column, or one that spans them all."""

    cells: tuple[str, ...]
    marked: bool = False
    sentence: int | None = None  # its number in the document
    citations: tuple[int, ...] = ()  # of the claim that it is


@dataclass(frozen=True)
class Table:
    """Rows under their headers, which are all empty if the table has none."""

    headers: tuple[str, ...]
    rows: tuple[Row, ...]
    caption: str | None = None  # its unit

    def headed(self, row: Row) -> list[str]:
        """Each of a row's values after its header."""
        cells = zip(self.headers if len(row.cells) > 1 else [""], row.cells, strict=True)
        return [f"{header}: {value}" if header else value for header, value in cells if value]


Block = Paragraph | Table

_GAP, GAP_ROW = Words(GAP), Row((GAP,))


def clause_holding(reader: EvidenceReader, marks: Sequence[Evidence], room: int) -> Pieces:
    """The clause around the first mark, cut to `room`, with the other marks wherever they stand."""
    clause = clause_of(reader, marks[0], room)
    adjacent = {(one.key, other.key) for one, other in pairwise(clause) if one and other}
    items = sorted({item.key: item for item in [*clause, *marks] if item}.values(), key=number_of)
    pieces: list[Evidence | None] = [None, items[0]] if clause[:1] == [None] else [items[0]]
    for one, other in pairwise(items):
        is_next = (one.key, other.key) in adjacent or number_of(other) == number_of(one) + 1
        pieces += [other] if is_next else [None, other]
    return [*pieces, None] if clause[-1:] == [None] else pieces


def number_of(evidence: Evidence) -> int:
    """The number of its sentence in the document."""
    return evidence.citations[0].sentence or 0


def blocks_of(pieces: Pieces, marks: Sequence[Evidence]) -> tuple[Block, ...]:
    """The sentences as paragraphs, and the rows as tables."""
    marked = {item.key for item in marks}
    blocks: list[Block] = []
    for run in _runs(pieces):
        items = [item for item in run if item]
        if any(item.is_row and len(item.cells) > 1 for item in items):
            blocks.append(_table(run, marked))
        elif items and not items[0].is_row:
            blocks.append(_paragraph(items, marked))
        else:  # a cut, or a table of one column, which is only a box around its text
            blocks += (_paragraph([i], marked) if i else Paragraph((_GAP,)) for i in run)
    return tuple(blocks)


def _runs(pieces: Pieces) -> list[list[Evidence | None]]:
    """The sentences of each paragraph, and the rows of each table with the cuts beside them."""
    runs: list[list[Evidence | None]] = []
    for item in pieces:
        if runs and _goes_on(runs[-1], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    return runs


def _goes_on(run: Pieces, item: Evidence | None) -> bool:
    last = next((earlier for earlier in reversed(run) if earlier), None)
    if last is None or item is None:
        return any(piece.is_row for piece in (last, item) if piece)
    if last.is_row and item.is_row:
        above = next((row for row in reversed(run) if row and len(row.cells) > 1), None)
        return last.context == item.context and (not above or _is_same_table(above, item))
    assert last.origin
    assert item.origin
    one, other = last.origin.sentence, item.origin.sentence
    return one.kind == other.kind == "text" and one.paragraph == other.paragraph


def _is_same_table(row: Evidence, below: Evidence) -> bool:
    """An empty cell is not stored, so two rows of one table may not have the same headers."""
    ours, theirs = ({header for header, _ in r.cells if header} for r in (row, below))
    is_alike = bool(ours & theirs) or ours == theirs
    lead_ins = {r.origin.sentence.lead_in for r in (row, below) if r.origin}
    is_other = len(lead_ins) > 1 and not (ours <= theirs or theirs <= ours)
    return len(below.cells) <= 1 or (is_alike and not is_other and row.caption == below.caption)


def _paragraph(items: Sequence[Evidence], marked: Collection[Hashable]) -> Paragraph:
    first = items[0]
    assert first.origin
    texts = (without_notes(item.text if item.is_row else item.quote) for item in items)
    return Paragraph(
        tuple(Words(text, item.key in marked) for text, item in zip(texts, items, strict=True)),
        label=None if first.is_row else first.origin.sentence.headed_cells,
        is_heading=first.origin.sentence.kind == "heading",
    )


_Column = tuple[str, int]  # its header, and which of those with that header it is


def _table(run: Pieces, marked: Collection[Hashable]) -> Table:
    rows = [row for row in run if row]
    caption = next((row.caption for row in rows if row.caption), None)
    # A band that the rows repeat, and a unit that becomes the caption, need no row of their own.
    said = {
        caption,
        *(row.cells[0][1] for row in rows if len(row.cells) > 1 and not row.cells[0][0]),
    }
    run = [r for r in run if not (r and _spans(r) and r.quote in said and r.key not in marked)]
    columns: list[_Column] = []
    for row in sorted(rows, key=lambda row: -len(row.cells)):  # the fullest rows set the order
        position = 0
        for column in () if _spans(row) else _by_column(row):
            if column not in columns:
                columns.insert(position, column)
            position = columns.index(column) + 1

    def laid_out(row: Evidence) -> Row:
        values = _by_column(row)
        cells = [row.quote] if _spans(row) else [values.get(column, "") for column in columns]
        return Row(tuple(cells), row.key in marked, number_of(row))

    return Table(
        tuple(header for header, _ in columns),
        tuple(laid_out(row) if row else GAP_ROW for row in run),
        caption,
    )


def _spans(row: Evidence) -> bool:
    return len(row.cells) <= 1 and not any(header for header, _ in row.cells)


def _by_column(row: Evidence) -> dict[_Column, str]:
    seen: Counter[str] = Counter()
    values = {}
    for header, value in row.cells:
        values[header, seen[header]] = value
        seen[header] += 1
    return values


# Folding: what is not marked gives way to an ellipsis.


def folded(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Only what is marked. A heading leaves no ellipsis, since the clause's place names it."""
    kept: list[Block] = []
    is_cut = False
    for block in blocks:
        if not is_marked(block):
            is_cut = is_cut or not (isinstance(block, Paragraph) and block.is_heading)
            continue
        if isinstance(block, Table):
            kept.append(_folded_table(block))
        else:
            words = [_GAP, *block.words] if is_cut else block.words
            shown = tuple(_marked_words(words))
            follows_gap = kept and isinstance(kept[-1], Paragraph) and kept[-1].words[-1] == _GAP
            kept.append(
                replace(block, words=shown[1:] if follows_gap and shown[0] == _GAP else shown)
            )
        is_cut = False
    if is_cut and kept and isinstance(last := kept[-1], Paragraph):
        kept[-1] = replace(last, words=tuple(_marked_words([*last.words, _GAP])))
    return tuple(kept)


def is_marked(block: Block) -> bool:
    """Whether any of its sentences or rows is marked."""
    return any(part.marked for part in (block.rows if isinstance(block, Table) else block.words))


def has_more(whole: Sequence[Block], shown: Sequence[Block]) -> bool:
    """Whether folding has left out more than headings."""
    return any(b not in shown and not (isinstance(b, Paragraph) and b.is_heading) for b in whole)


def _marked_words(words: Sequence[Words]) -> Iterator[Words]:
    for marked, run in groupby(words, key=lambda part: part.marked):
        yield from run if marked else [_GAP]


def _folded_table(table: Table) -> Table:
    widths = [sum(map(width, row.cells)) for row in table.rows]
    if len(widths) <= _FEW_ROWS and sum(widths) <= _SMALL_TABLE:
        return table
    kept: set[int] = set()
    subheading: list[int] = []  # the last row that spans the table, which those below belong to
    for index, row in enumerate(table.rows):
        if len(row.cells) == 1 and row != GAP_ROW:
            subheading = [index]
        if row.marked:
            beside = (n for n in (index - 1, index + 1) if 0 <= n < len(widths))
            kept |= {*subheading, index, *(n for n in beside if widths[n] <= _SHORT_ROW)}
    rows = (row if index in kept else GAP_ROW for index, row in enumerate(table.rows))
    return replace(table, rows=tuple(row for row, _ in groupby(rows)))
