"""However a table or a page is laid out, reading it raises nothing and loses no text."""

from collections import Counter
from dataclasses import replace
from itertools import count, product
from random import Random

import pytest
from reportlab.pdfbase.pdfmetrics import stringWidth

from rag.text.strings import squash
from scripts.cross_formats.model import Cell, Grid
from tests.support.grids import write_grid
from tests.support.pdfs import KOREAN, write_pdf
from tests.support.reading import Read

# What steers the reading of a table. Each "{}" becomes a number that no other text has.
NAMES, VALUES = ["항목{}", "Item{}"], ["{}원", "{}일", "${}"]
ODD_TEXTS = [
    "{}일 이상", "No.{}", "[표{}]", "※ 주석{}", "1. 호{}", "담당{}:", "요금은 {}원으로 한다.",
    "다음{}과 같다.", "(단위: {}원)", "첫줄{}\n둘째줄", "합계{}", "구분", "비고", "합계", "금액",
    "작성자", "-", "○", "원", "실비", "1년", "3년", "2026", *NAMES, *VALUES,
]  # fmt: skip


def random_text(random, numbers, row, column, odd):
    usual = VALUES if row and column else NAMES
    return random.choice(ODD_TEXTS if random.random() < odd else usual).format(next(numbers))


def random_grid(random, numbers, depth):
    """`depth` is how many more tables may stand inside one another."""
    height, width = random.randint(1, 5 + 2 * depth), random.randint(1, 7)
    odd, lone_row = random.choice([0.1, 0.4, 1]), random.choice([0, 1, 3, height - 1, height])
    blank, merged, marked = (random.choice([0, 0.15, 0.5]) for _ in range(3))
    blank_row, blank_column = random.randrange(3 * height), random.choice([0, 2, 3, width])
    free, cells = set(product(range(height), range(width))), []
    for row, column in sorted(free):
        if (row, column) not in free:
            continue
        rows, columns = (random.randint(1, 3) if random.random() < merged else 1 for _ in range(2))
        covered = set(product(range(row, row + rows), range(column, column + columns)))
        if not covered <= free:
            rows, columns, covered = 1, 1, {(row, column)}
        free -= covered
        bold, shaded = (random.random() < marked * (1 if row else 3) for _ in range(2))
        cell = Cell("", row, column, rows, columns, bold, shaded)
        is_blank = row == blank_row or column == blank_column or (row == lone_row and column)
        if depth and random.random() < 0.05:
            cell = replace(cell, inner=random_grid(random, numbers, depth - 1))
        elif random.random() >= blank and not is_blank:
            cell = replace(cell, text=random_text(random, numbers, row, column, odd))
        cells.append(cell)
    return Grid(cells, flagged=random.choice([0, 0, 1]))


def texts_in(grid):
    for cell in grid.cells:
        yield from texts_in(cell.inner) if cell.inner else cell.text.splitlines()


def kept(path):
    """The text of its pages, without spaces. Every quote must be on its page."""
    read = Read(path)
    for span in (span for sentence in read.sentences for span in sentence.spans):
        assert read.pages[span.page - 1].text[span.start : span.end] == span.quote
    return squash("".join(page.text for page in read.pages))


def grid_for(seed, suffix):
    return random_grid(Random(seed), count(10_000), 2 if suffix in ("html", "docx", "hwpx") else 0)


@pytest.mark.parametrize(("suffix", "seeds"), [("html", 120), ("csv", 120), ("xlsx", 20)])
def test_no_grid_loses_a_cell(tmp_path, suffix, seeds):
    for seed in range(seeds):
        grid = grid_for(seed, suffix)
        whole = kept(write_grid(tmp_path / f"a.{suffix}", grid))
        assert [text for text in texts_in(grid) if squash(text) not in whole] == [], seed


def random_layout(seed):
    """Texts in rough rows and columns, and rules that keep to them or do not."""
    random, numbers = Random(seed), count(10_000)
    across, down = random.choice([45, 80, 120]), random.choice([12, 16, 26, 40])
    odd, blank = random.choice([0, 0.1, 0.4]), random.choice([0, 0.2, 0.5])
    texts = []
    for row, column in product(range(random.randint(1, 9)), range(random.randint(1, 4))):
        x, y, size, stretch = 60 + across * column, 640 - down * row, 9, 100
        if random.random() < odd:
            x, y = x + random.uniform(-30, 30), y + random.uniform(-12, 12)
        if random.random() < odd:
            size, stretch = random.choice([0, 0.5, 5, 14, 30]), random.choice([0, 5, 60, 100, 100])
        if random.random() >= blank:
            text = random_text(random, numbers, row, column, 2 * odd).split("\n")[0]
            texts.append((text, x, y, size, stretch))
            if random.random() < 0.2:  # more of that cell, under it or beside it
                right, lower = random.choice([(0, 12), (45, 0)])
                texts.append((f"{next(numbers)}", x + right, y - lower, 9, 100))
    if order := random.choice([None, None, lambda text: text[1], lambda _: random.random()]):
        texts.sort(key=order)
    floors = range(650, 649 - 9 * down, -down)
    rules = random.choice([[], [(56, y, 56 + 4 * across, y) for y in floors]])
    for _ in range(random.choice([0, 0, 3, 12, 30])):
        left, right = sorted(random.choices(range(56, 57 + 4 * across, across), k=2))
        top, bottom = random.choices(floors, k=2)
        level, upright = (left, top, right, top), (left, top, left, bottom)
        rules.append(random.choice([level, upright]))
    return texts, rules


def font_of(text):
    return "Helvetica" if text.isascii() else KOREAN


def legible(texts, rules):
    """Those that are large enough, on the page, and touched by no other text and no level rule."""
    boxes = [
        (x, y - size / 4, x + stringWidth(text, font_of(text), size) * stretch / 100, y + size)
        for text, x, y, size, stretch in texts
    ]
    obstacles = [*boxes, *(rule for rule in rules if rule[1] == rule[3])]
    for (text, _, _, size, stretch), box in zip(texts, boxes, strict=True):
        is_touched = any(other is not box and meet(box, other) for other in obstacles)
        if size >= 5 and stretch >= 60 and box[2] < 595 and not is_touched:
            yield text


def meet(one, other):
    return all(one[at] < other[at + 2] and other[at] < one[at + 2] for at in (0, 1))


def write_layout(path, texts, rules):
    def page(canvas):
        for text, x, y, size, stretch in texts:
            written = canvas.beginText(x, y)
            written.setFont(font_of(text), size)
            written.setHorizScale(stretch)
            written.textOut(text)
            canvas.drawText(written)
        canvas.lines(rules)

    return write_pdf(path, [page])


def test_no_layout_of_a_page_loses_a_letter(tmp_path):
    """Letters are counted, because a rule may run through a word and part it."""
    for seed in range(80):
        layout = random_layout(seed)
        whole = kept(write_layout(tmp_path / "a.pdf", *layout))
        assert Counter(squash("".join(legible(*layout)))) - Counter(whole) == {}, seed


@pytest.mark.parametrize(
    "texts",
    [
        [("2026", 60, 520, 9, 100), ("담당10010:", 180, 511, 30, 60)],
        [("Deposit", 60, 520, 14, 100), ("500", 300, 525, 9, 100)],
    ],
)
def test_a_figure_far_from_larger_text_is_no_superscript(tmp_path, texts):
    got = Read(write_layout(tmp_path / "a.pdf", texts, [])).texts
    assert all(text[0] in " ".join(got) for text in texts), str(got)
