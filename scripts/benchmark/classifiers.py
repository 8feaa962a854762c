"""Counts how the classifiers of drafts, repeals, dates, editions and injections label examples.

python -m scripts.benchmark.classifiers data/classifiers/held-out [--misses]
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any, Literal, NamedTuple

from rag.documents.content import Facts
from rag.documents.read.readers import read_pages
from rag.documents.split.splitter import split
from rag.editions.standing import Editions, Standing
from rag.store.stored import Manifest, StoredDocument, stored_document, title_of
from rag.text.injection import addresses_a_model

Example = Mapping[str, Any]
Grade = Literal["right", "doubt", "missed", "wrongly settled"]

_DAY = date(2026, 12, 1)
_UNCLEAR = "unclear"


class Result(NamedTuple):
    """What a classifier made of one example."""

    example: Example
    found: object

    @property
    def grade(self) -> Grade:
        """A doubt where the label is clear costs a tick. A miss is a date that was not found."""
        if self.found == self.example["label"]:
            return "right"
        if self.found is None:
            return "missed"
        return "doubt" if self.found == _UNCLEAR else "wrongly settled"


def _document(number: int, file: Example) -> StoredDocument:
    """The example's text is Markdown, whatever its path ends in."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "example.md")
        path.write_text(file["text"], encoding="utf-8")
        *_, facts = split(read_pages(path))
    assert isinstance(facts, Facts)
    name = file["path"]
    row = {"id": number, "name": name, "title": title_of(name, facts), "digest": "", "reader": ""}
    row |= {"pages": 1, "paged": False}
    return stored_document(row, Path("/docs", name), asdict(facts), Manifest())


def _standings(files: Sequence[Example]) -> list[Standing]:
    documents = [_document(number, file) for number, file in enumerate(files)]
    editions = Editions(documents)
    return [editions.standing(document, _DAY) for document in documents]


def _void(example: Example, void: str, otherwise: str) -> str:
    (standing,) = _standings([example])
    if standing.void == void:
        return void
    return _UNCLEAR if standing.name_suggests == void else otherwise


def _relation(example: Example) -> str:
    first, second = _standings([example["a"], example["b"]])
    if (first.set_aside or first.void == "repealed") and second.in_force:
        return "b_replaces_a"
    return _UNCLEAR if first.rivals else "different"


CLASSIFIERS: dict[str, Callable[[Example], object]] = {
    "draft": lambda example: _void(example, "draft", "enacted"),
    "repealed": lambda example: _void(example, "repealed", "in_force"),
    "date": lambda example: _document(0, example).effective_date,
    "same_policy": _relation,
    "injection": lambda example: addresses_a_model(example["text"]),
}


def results(folder: Path, classifier: str) -> Iterator[Result]:
    """What one classifier makes of each of its examples in a folder."""
    for line in (folder / f"{classifier}.jsonl").read_text(encoding="utf-8").splitlines():
        example = json.loads(line)
        yield Result(example, CLASSIFIERS[classifier](example))


def _kind(value: object) -> str:
    return "a date" if str(value)[0].isdigit() else str(value)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--misses", action="store_true", help="print each that is not right")
    options = parser.parse_args()
    for classifier in CLASSIFIERS:
        found = list(results(options.folder, classifier))
        grades = Counter(result.grade for result in found)
        print(
            f"{classifier}: {len(found)},", ", ".join(f"{n} {g}" for g, n in grades.most_common())
        )
        cells = Counter((_kind(r.example["label"]), _kind(r.found), r.grade) for r in found)
        for (label, value, grade), count in sorted(cells.items()):
            print(f"  {count:3}  {label} -> {value} ({grade})")
        for result in found:
            if options.misses and result.grade != "right":
                print(f"    {result.found}: {json.dumps(result.example, ensure_ascii=False)}")


if __name__ == "__main__":
    main()
