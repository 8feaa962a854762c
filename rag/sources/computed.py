"""Rows and calculations in the shape of evidence, so that one verifier checks every claim."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from rag.errors import UsageError
from rag.evidence.evidence import Citation, Evidence
from rag.messages import verbatim
from rag.text.figures.finding import without_figures
from rag.text.strings import one_line


class BadToolCall(UsageError):
    """What a model must mend in a calculation or a query. Only it is told, always in English."""

    def __init__(self, advice: str) -> None:
        super().__init__(verbatim(advice))


@dataclass(frozen=True, kw_only=True)
class Derived(Evidence):
    """Evidence worked out from other evidence, which is cited with it."""

    inputs: tuple[Evidence, ...] = ()


def with_inputs(evidence: Iterable[Evidence]) -> Iterator[Evidence]:
    """Each piece, then what it was worked out from. Calculations share inputs; each comes once."""
    pending = list(evidence)[::-1]
    seen: set[Hashable] = set()
    while pending:
        item = pending.pop()
        if item.key not in seen:
            seen.add(item.key)
            yield item
            if isinstance(item, Derived):
                pending += reversed(item.inputs)


def calculation(working: str, inputs: Sequence[Evidence] = (), *, topic: str = "") -> Evidence:
    """A line of working as evidence. `topic` says what it is about, and proves no figure."""
    return Derived(
        # A frozenset keeps its hash. A tuple would hash every path to a shared input again.
        key=("calculation", working, frozenset(item.key for item in inputs)),
        text=working,
        quote=working,
        citations=(Citation(kind="calculation", quote=working),),
        context=(topic_only(topic),),
        is_row=True,
        cells=(("", working),),
        inputs=tuple(inputs),
    )


def row(
    file: str, place: str, cells: Sequence[tuple[str, str]], context: Sequence[str] = ()
) -> Evidence:
    """A table's row as evidence. `place` is its number, or the query that made it."""
    text = one_line(" | ".join(f"{name}: {value}" for name, value in cells if value))
    return Evidence(
        key=("row", file, place, text),
        text=text,
        quote=text,
        citations=(Citation(kind="row", file=file, section=place, quote=text),),
        context=tuple(context),
        is_row=True,
        cells=tuple((name.replace("_", " "), value) for name, value in cells),
    )


def topic_only(text: str) -> str:
    """Words that say what evidence is about, and can prove no figure."""
    return one_line(re.sub(r"\d+", " ", without_figures(text)))
