"""Draws a document from a seed. Its labels and values are unique, so each identifies its row."""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, time, timedelta
from pathlib import Path
from random import Random
from typing import Any, Literal, NamedTuple

from scripts.cross_formats.model import (
    Article,
    Aside,
    Cell,
    Document,
    Grid,
    Item,
    Items,
    Row,
    Rules,
    Stored,
    Table,
    Tables,
    Value,
)

_WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_SHAPES = {
    "plain": 5,
    "two-level header": 3,
    "labels merged down": 3,
    "notes merged down": 2,
    "note row": 1,
    "band rows": 2,
    "nested": 2,
    "form fields": 2,
    "side by side": 1,
    "stacked": 1,
}
_PAIRS = ("side by side", "stacked")
_GROUPED = ("labels merged down", "band rows", "nested")
# Without lines, a person could not tell how far the cells of the other shapes reach.
_CLEAR_UNRULED = ("plain", "labels merged down", "band rows", "note row", "stacked")
_CLEAR_RULED_ACROSS = (*_CLEAR_UNRULED, "two-level header", "notes merged down", "side by side")

# A spreadsheet's number format, and what it shows of a whole number from 11 to 999.
_Format = tuple[str, Callable[[int], tuple[Stored, str]]]


def _day(wording: str) -> Callable[[int], tuple[Stored, str]]:
    def shown(number: int) -> tuple[Stored, str]:
        day = date(2024, 1, 1) + timedelta(number)
        return day, wording.format(day)

    return shown


def _clock(number: int, twelve_hours: bool = False) -> tuple[Stored, str]:
    hour, minute = 6 + number % 17, number // 17 % 12 * 5
    if twelve_hours:
        return time(hour, minute), f"{hour % 12 or 12}:{minute:02} {'AM' if hour < 12 else 'PM'}"
    return time(hour, minute), f"{hour:02}:{minute:02}"


_THOUSANDS: _Format = ("#,##0", lambda n: (n * 150, f"{n * 150:,}"))
_COMMON_FORMATS: dict[str, list[_Format]] = {
    "money": [_THOUSANDS],
    "count": [_THOUSANDS, ("0.00", lambda n: (n / 10, f"{n / 10:.2f}"))],
    "share": [
        ("0%", lambda n: ((10 + n % 90) / 100, f"{10 + n % 90}%")),
        ("0.0%", lambda n: (n / 1000, f"{n / 10:.1f}%")),
    ],
    "date": [("yyyy-mm-dd", _day("{0:%Y-%m-%d}"))],
    "time": [("hh:mm", _clock)],
    "length": [("[h]:mm", lambda n: (timedelta(minutes=n * 5), f"{n // 12}:{n % 12 * 5:02}"))],
}
_FORMATS: dict[str, dict[str, list[_Format]]] = {
    "en": {
        "money": [
            ('"$"#,##0.00', lambda n: (n * 2.5, f"${n * 2.5:,.2f}")),
            ("[$£-809]#,##0", lambda n: (n * 10, f"£{n * 10:,}")),
        ],
        "days": [('0" days"', lambda n: (10 + n % 90, f"{10 + n % 90} days"))],
        "date": [("d mmm yyyy", _day("{0.day} {0:%b %Y}")), ("dd/mm/yyyy", _day("{0:%d/%m/%Y}"))],
        "time": [("h:mm AM/PM", lambda n: _clock(n, twelve_hours=True))],
        "length": [('0.0" h"', lambda n: (n / 10, f"{n / 10:.1f} h"))],
    },
    "ko": {
        "money": [
            ('#,##0"원"', lambda n: (n * 1000, f"{n * 1000:,}원")),
            ('#,##0,"천원"', lambda n: (n * 10_000, f"{n * 10:,}천원")),
            ("[$₩-412]#,##0", lambda n: (n * 500, f"₩{n * 500:,}")),
        ],
        "days": [('0"일"', lambda n: (10 + n % 90, f"{10 + n % 90}일"))],
        "date": [
            ('yyyy"년" m"월" d"일"', _day("{0.year}년 {0.month}월 {0.day}일")),
            ('m"월" d"일"', _day("{0.month}월 {0.day}일")),
            ("yyyy\\. m\\. d\\.", _day("{0.year}. {0.month}. {0.day}.")),
        ],
        "length": [('[m]"분"', lambda n: (timedelta(minutes=n), f"{n}분"))],
    },
}


class _Column(NamedTuple):
    headers: tuple[str, ...]
    cells: list[Cell]  # one for each row, even where it is merged with the one above
    identifies: bool = True


class _Style(NamedTuple):
    rules: Rules
    bold: bool
    shaded: bool
    flagged: bool
    centred: bool
    figures: Literal["left", "center", "right"]

    def header(self, text: str, **place: Any) -> Cell:
        cell = Cell(text, bold=self.bold, shaded=self.shaded, align="center", rules=self.rules)
        return replace(cell, **place)


class _OutOfWordsError(Exception):
    pass


def generate(seed: int) -> Document:
    """Odd seeds are Korean, and even ones English."""
    random = Random(seed)
    while True:
        try:
            return _Author(random, "ko" if seed % 2 else "en").document(seed)
        except _OutOfWordsError:
            continue


class _Author:
    def __init__(self, random: Random, language: str) -> None:
        self.random, self.language, self.words = random, language, _WORDS[language]
        self.used: list[str] = []
        self.label_headers = random.sample(list(self.words["labels"]), 4)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def choice(self, name: str) -> str:
        return str(self.random.choice(self.words[name].split("|")))

    def claim(self, text: str) -> bool:
        """Takes a text unless it holds an earlier one, or is part of one."""
        squashed = "".join(text.split())
        if any(squashed in other or other in squashed for other in self.used):
            return False
        self.used.append(squashed)
        return True

    def fresh(self, choices: str) -> str:
        texts = choices.split("|")
        for text in self.random.sample(texts, len(texts)):
            if self.claim(text):
                return text
        raise _OutOfWordsError

    def word(self, name: str) -> str:
        return self.fresh(self.words[name])

    def document(self, seed: int) -> Document:
        title, (purpose, scope) = self.word("titles"), self.words["purpose"]
        self.used += ["".join(text.split()) for text in (scope, self.words["table_intros"])]
        parts: list[tuple[str, str, Tables | Items | None]] = [
            (self.word("list_topics"), self.word("lead_ins"), self.items())
            for _ in range(self.random.randint(1, 2))
        ]
        left = self.random.randint(2, 3)
        while left:
            (shape,) = self.random.choices(list(_SHAPES), list(_SHAPES.values()))
            if left > 1 or shape not in _PAIRS:
                tables = self.tables(shape)
                parts.append((self.word("topics"), self.choice("table_intros"), tables))
                left -= len(tables.tables)
        self.random.shuffle(parts)
        heading = self.choice("articles")
        articles = [
            Article(heading.format(number=number, topic=topic), opening, body)
            for number, (topic, opening, body) in enumerate([(purpose, scope, None), *parts], 1)
        ]
        return Document(seed, self.language, title, articles)

    def items(self) -> Items:
        levels = self.random.randint(2, 3)

        def level(parents: tuple[str, ...]) -> Iterator[Item]:
            depth = len(parents)
            count = self.random.randint(2, 3 if depth else 4)
            branch = self.random.randint(1, count) if depth + 1 < levels else None
            for position in range(1, count + 1):
                if position == branch:
                    text = self.word(("parents", "subparents")[depth])
                    yield Item(text, parents, position)
                    yield from level((*parents, text))
                else:
                    text = self.word(("items", "subitems", "details")[depth])
                    yield Item(text, parents, position)

        return Items(list(level(())), self.random.choice(self.words["numberings"]))

    def tables(self, shape: str) -> Tables:
        rules: list[Rules] = ["ruled", "ruled"]
        rules += ["ruled across"] if shape in _CLEAR_RULED_ACROSS else []
        rules += ["unruled"] if shape in _CLEAR_UNRULED else []
        ruling = self.random.choice(rules)
        in_one_grid = shape == "stacked" and self.chance(0.4)
        # A header that is not the first row must stand out.
        stands_out = in_one_grid or shape == "form fields"
        style = _Style(
            ruling,
            bold=stands_out or self.chance(0.55),
            shaded=stands_out or self.chance(0.4),
            flagged=not stands_out and self.chance(0.35),
            centred=ruling != "unruled" and self.chance(0.5),
            figures=self.random.choice(("left", "center", "right")),
        )
        height, width = self.random.randint(3, 5), self.random.randint(1, 2)
        if shape not in _PAIRS:
            return Tables([self.table(shape, style, height, width + self.chance(0.4))])
        pair = [self.table(shape, style, height, width) for _ in range(2)]
        if shape == "side by side":
            return Tables(pair, "side by side")
        for table in pair if in_one_grid else ():
            table.features.append("stacked in one grid")
        return Tables(pair, "in one grid" if in_one_grid else "apart")

    def table(self, shape: str, style: _Style, height: int, width: int) -> Table:
        emphasis = [name for name in ("bold", "shaded", "flagged") if getattr(style, name)]
        features = [shape, style.rules, *(f"{name} header" for name in emphasis or ["bare"])]
        sizes = [self.random.randint(2, 3) for _ in range(2)] if shape in _GROUPED else [height]
        key = self.keys(sizes, features, may_wrap=shape not in ("nested", "side by side"))
        columns = self.columns(shape, style, sum(sizes), width, features)
        shown = [key, *columns]
        if shape not in (*_GROUPED, *_PAIRS) and self.chance(0.3):
            numbers = [Cell(str(row + 1), align="center") for row in range(height)]
            columns = [*columns, _Column((self.word("serial_headers"),), numbers, False)]
            shown.insert(0, columns[-1])
            features.append("serial numbers")
        if any(sign in header for column in shown for header in column.headers for sign in ".?"):
            features.append("header with . or ?")

        groups = [self.word("groups") for _ in sizes] if shape in _GROUPED else []
        above = [(group,) for group, size in zip(groups, sizes, strict=False) for _ in range(size)]
        rows = [
            Row(
                (*(above[row] if above else ()), label.text),
                [Value(c.headers, c.cells[row].text, c.identifies) for c in columns],
            )
            for row, label in enumerate(key.cells)
        ]
        grid = _grid(shown, style)
        table = Table(grid, grid, features, [*key.headers], rows)
        if shape == "band rows":
            table.grid = table.flat = _with_bands(grid, groups, sizes, style)
        elif groups:
            header = self.word("group_headers")
            table.label_headers.append(header)
            labels = [Cell(group) for (group,) in above]
            table.grid = table.flat = _grid([_Column((header,), labels), *shown], style, merged=0)
            if shape == "nested":
                headers = header, self.choice("outer_headers")
                table.grid = _nested(headers, shown, groups, sizes, style)
        elif shape == "notes merged down":
            table.grid = table.flat = _grid(shown, style, merged=len(shown) - 1)
        elif shape == "note row":
            table.asides = [Aside(self.note())]
            note = Cell(f"※ {table.asides[0].text}", columns=grid.width, rules=style.rules)
            table.grid = table.flat = grid.above(Grid([note]))
        elif shape == "form fields":
            table.asides, fields = self.fields(grid.width)
            table.grid = table.flat = replace(fields.above(grid), centred=style.centred)
        return table

    def keys(self, sizes: list[int], features: list[str], may_wrap: bool) -> _Column:
        """The column that names the rows. Groups of one size may repeat its labels."""
        header = self.fresh(self.label_headers.pop())
        repeats = len(sizes) if len(set(sizes)) == 1 else 1
        labels = [self.fresh(self.words["labels"][header]) for _ in range(sum(sizes) // repeats)]
        if may_wrap and self.chance(0.25):
            labels[self.random.randrange(len(labels))] = self.word("long_labels")
            features.append("wrapped label")
        return _Column((header,), [Cell(label) for label in labels * repeats])

    def columns(
        self, shape: str, style: _Style, height: int, width: int, features: list[str]
    ) -> list[_Column]:
        if shape == "two-level header":
            tops = [self.word("spanning_headers") for _ in range(self.random.randint(1, 2))]
            kinds = [self.kind(), self.kind()]
            columns = [
                self.figures((top, header), form, style, height)
                for top in tops
                for header, form in kinds
            ]
        else:
            kinds = [self.kind() for _ in range(width)]
            columns = [self.figures((header,), form, style, height) for header, form in kinds]
        if len(columns) > 1 and self.chance(0.35):
            features.append("blank cells")
            for row in self.random.sample(range(height), self.random.randint(1, 2)):
                self.random.choice(columns).cells[row] = Cell()
        if shape == "notes merged down":
            first = self.random.randint(2, height)
            notes = [Cell(self.note())] * first + [Cell(self.note())] * (height - first)
            return [*columns, _Column((self.word("note_headers"),), notes)]
        if shape not in _PAIRS and len(columns) < 4 and self.chance(0.7):
            kind = self.random.choice(["marks", "words", "wrapped cells", "multi-line cells"])
            place = self.random.choice([0, len(columns), len(columns)])
            columns.insert(place, self.texts(kind, height))
            features.append(kind)
        return columns

    def kind(self) -> tuple[str, _Format]:
        """A header for figures, and a number format that suits it."""
        headers = self.words["figure_headers"]
        name = self.random.choice(["money", "money", *headers])
        forms = [*_COMMON_FORMATS.get(name, []), *_FORMATS[self.language].get(name, [])]
        return self.fresh(headers[name]), self.random.choice(forms)

    def figure(self, form: _Format) -> Cell:
        for _ in range(100):
            stored, text = form[1](self.random.randint(11, 999))
            if self.claim(text):
                return Cell(text, number=(stored, form[0]))
        raise _OutOfWordsError

    def figures(self, headers: tuple[str, ...], form: _Format, style: _Style, rows: int) -> _Column:
        cells = [replace(self.figure(form), align=style.figures) for _ in range(rows)]
        return _Column(headers, cells)

    def texts(self, kind: str, height: int) -> _Column:
        if kind == "marks":
            marks = self.random.choice(self.words["marks"]).split("|")
            cells = [Cell(self.random.choice(marks), align="center") for _ in range(height)]
            return _Column((self.word("mark_headers"),), cells, identifies=False)
        if kind == "multi-line cells":
            names = self.random.choice(self.words["line_labels"]).split("|")
            money = _FORMATS[self.language]["money"][0]
            header = self.word("line_headers")
            texts = [
                "\n".join(f"{name} {self.figure(money).text}" for name in names)
                for _ in range(height)
            ]
        elif kind == "words":
            header, texts = self.word("word_headers"), [self.word("words") for _ in range(height)]
        else:
            header, texts = self.word("note_headers"), [self.note() for _ in range(height)]
        return _Column((header,), [Cell(text) for text in texts])

    def note(self) -> str:
        openings, endings = (
            self.words[f"note_{end}"].split("|") for end in ("openings", "endings")
        )
        return self.fresh("|".join(f"{first} {last}" for first in openings for last in endings))

    def fields(self, width: int) -> tuple[list[Aside], Grid]:
        """Two rows of a label and its value, with two such pairs in a row if there is room."""
        asides, cells = [], []
        spans = [(0, 2), (2, width)] if width > 3 else [(0, width)]
        for row in range(2):
            for start, end in spans:
                asides.append(Aside(self.word("words"), self.word("fields")))
                cells.append(Cell(asides[-1].label, row, start, bold=True))
                cells.append(Cell(asides[-1].text, row, start + 1, columns=end - start - 1))
        return asides, Grid(cells)


def _grid(columns: list[_Column], style: _Style, merged: int | None = None) -> Grid:
    """Equal neighbours are merged in the top header, and down the column `merged`."""
    levels = max(len(column.headers) for column in columns)
    tops = [column.headers[0] for column in columns]
    cells = []
    for place, (headers, body, _) in enumerate(columns):
        lowest = len(headers) - 1
        header = style.header(headers[-1], row=lowest, column=place, rows=levels - lowest)
        # Without upright lines, only its alignment ties a header to its column.
        cells.append(header if style.rules == "ruled" else replace(header, align=_align(body)))
        if lowest and tops.index(headers[0]) == place:
            span = tops.count(headers[0])
            cells.append(style.header(headers[0], column=place, columns=span, align="center"))
        for row, cell in enumerate(body):
            if place != merged or body.index(cell) == row:
                rows = body.count(cell) if place == merged else 1
                cells.append(
                    replace(cell, row=levels + row, column=place, rows=rows, rules=style.rules)
                )
    return Grid(cells, levels if style.flagged else 0, style.centred)


def _align(cells: list[Cell]) -> Literal["left", "center", "right"]:
    return next(cell.align for cell in cells if cell.text)


def _with_bands(grid: Grid, groups: list[str], sizes: list[int], style: _Style) -> Grid:
    starts = [1 + sum(sizes[:number]) for number in range(len(sizes))]
    cells = [replace(c, row=c.row + sum(c.row >= start for start in starts)) for c in grid.cells]
    band = Cell(columns=grid.width, bold=True, shaded=style.shaded, rules=style.rules)
    for number, (group, start) in enumerate(zip(groups, starts, strict=True)):
        cells.append(replace(band, text=group, row=start + number))
    return replace(grid, cells=cells)


def _nested(
    headers: tuple[str, str],
    columns: list[_Column],
    groups: list[str],
    sizes: list[int],
    style: _Style,
) -> Grid:
    tables = []
    for number, size in enumerate(sizes):
        start = sum(sizes[:number])
        part = [column._replace(cells=column.cells[start : start + size]) for column in columns]
        tables.append(Cell(inner=_grid(part, style)))
    labels = [Cell(group) for group in groups]
    return _grid([_Column(headers[:1], labels), _Column(headers[1:], tables)], style)
