"""Whether two formats hold one table, though each cuts it into rows and headers its own way."""

import re
from collections import Counter

from rag.editions.provisions import Provision, plain, without_history

_SIGN = re.compile(r"\d+|\S")


def is_one_table(was: Provision, now: Provision) -> bool:
    """The same words and figures, and no row that is cut alike in both with other values."""
    if not (was.has_table or now.has_table):
        return False
    old_rows, new_rows = _rows(was), _rows(now)
    if any(old_rows[key] != new_rows[key] for key in old_rows.keys() & new_rows.keys()):
        return False
    # One format lists as a row what the other takes for a header, or repeats on each page.
    labels = {
        plain(text) for p in (was, now) for s in p.sentences for cell in s.cells for text in cell
    }
    shared = [label for label in labels if label in was.wording and label in now.wording]
    headers = {plain(header) for p in (was, now) for s in p.sentences for header, _ in s.cells}
    repeatable = [label for label in shared if label in headers or not re.search(r"\d", label)]
    old, new = _signs(was), _signs(now)
    return _is_made_of(old - new, repeatable) and _is_made_of(new - old, repeatable)


def _rows(provision: Provision) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """The figures and marks of each row that its first cell tells from the others."""
    rows = [
        [(plain(header), plain(value)) for header, value in s.cells]
        for s in provision.sentences
        if s.kind == "row" and s.cells
    ]
    keys = Counter(row[0] for row in rows)
    return {
        row[0]: [(header, value) for header, value in row[1:] if len(value) <= 12]
        for row in rows
        if keys[row[0]] == 1 and all(header for header, _ in row) and len(dict(row)) == len(row)
    }


def _signs(provision: Provision) -> Counter[str]:
    text = without_history(" ".join(sentence.text for sentence in provision.sentences))
    return Counter(_SIGN.findall(plain(text, keep_spaces=True)))


def _is_made_of(surplus: Counter[str], labels: list[str]) -> bool:
    """Whether whole labels account for all of it."""
    wholes = (Counter(_SIGN.findall(label)) for label in labels)
    explained = {sign for whole in wholes if whole <= surplus for sign in whole}
    return set(surplus) <= explained
