"""Tables that are sketched as text, and saved in any format."""

import csv
from dataclasses import replace

from scripts.cross_formats.model import Article, Cell, Document, Grid, Table, Tables
from scripts.cross_formats.writers import WRITERS
from tests.support.pdfs import draw, draw_table, write_pdf


def grid(*rows, **inner):
    """Each row is its cells between bars, and is shaded and bold if it opens with "*".

    "^" merges a cell with the one above, and "<" with the one to its left. A cell that names
    one of `inner` holds that grid.
    """
    texts = [row.removeprefix("*").split("|") for row in rows]
    cells = []
    for number, row in enumerate(texts):
        is_set_off = rows[number].startswith("*")
        for column, text in enumerate(row):
            if text not in ("^", "<"):
                down = _span([below[column] for below in texts[number + 1 :]], "^")
                cell = Cell(text, number, column, down, _span(row[column + 1 :], "<"))
                cell = replace(cell, bold=is_set_off, shaded=is_set_off)
                cells.append(replace(cell, text="", inner=inner[text]) if text in inner else cell)
    return Grid(cells)


def _span(following, mark):
    return next((n for n, text in enumerate(following, 1) if text != mark), len(following) + 1)


def write_article(path, opening, body):
    WRITERS[path.suffix[1:]](Document(0, "ko", "안내", [Article("기준", opening, body)]), path)
    return path


def write_grid(path, table):
    """A CSV has blanks where cells are merged. A PDF is ruled, and has no shading."""
    if path.suffix not in (".csv", ".pdf"):
        return write_article(path, "기준을 정한다.", Tables([Table(table, table, [], [], [])]))
    rows = [[None] * table.width for _ in range(table.height)]
    for cell in table.cells:
        across = ["<" if path.suffix == ".pdf" else ""] * (cell.columns - 1)
        rows[cell.row][cell.column : cell.column + cell.columns] = [cell.text, *across]
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
        return path

    def page(canvas):
        draw(canvas, ["기준을 정한다."], y=670)
        draw_table(canvas, rows, step=500 // table.width)

    return write_pdf(path, [page])
