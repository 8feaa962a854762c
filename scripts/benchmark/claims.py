"""How many right and wrong claims pass: with their evidence given, and through `rag check`.

    python -m scripts.benchmark.claims INDEX CLAIMS.jsonl [--audit]

A line has `claim`, `right` or a `label`, and `evidence`: spans of `file`, or with no file, a text.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from rag import Library
from rag.answers.answering import Run, Services
from rag.evidence.evidence import Citation, Evidence
from rag.evidence.grounds import Grounds, grounds_of
from rag.library import engine_of
from rag.store.names import find_document
from rag.text.strings import nfkc, squash
from rag.text.terms import terms_of

Row = dict[str, Any]


def read_claims(path: Path) -> list[Row]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return [{"right": row.get("label", "entailment") == "entailment"} | row for row in rows]


def grounds_for(row: Row, services: Services) -> Grounds:
    """The sentences that the row's spans point to, with what an agent's review would add."""
    spans = [row["evidence"]] if isinstance(row["evidence"], str) else row["evidence"]
    if "file" not in row:
        cited = (Citation(quote=spans[0]),)
        return Grounds([Evidence(key=0, text=spans[0], quote=spans[0], citations=cited)])
    document = find_document(services.snapshot, row["file"])
    sentences = services.snapshot.sentences(document.id, 0, 10**9)
    on_page = [s for s in sentences if row.get("page") in (None, *(p.page for p in s.spans))]
    found = services.reader.read(document, on_page)
    return grounds_of(services.reader, [item for span in spans for item in _holding(span, found)])


def _holding(span: str, found: list[Evidence]) -> Iterator[Evidence]:
    """The sentence that has the span; else those that it runs across; else the likest."""
    wanted, terms = squash(nfkc(span)), set(terms_of(span))
    texts = [(squash(nfkc(item.quote)), squash(nfkc(item.text))) for item in found]
    for item, own in zip(found, texts, strict=True):
        if any(wanted in text for text in own):
            yield item
            return
    if (start := "".join(quote for quote, _ in texts).find(wanted)) < 0:
        yield max(found, key=lambda item: len(terms & set(terms_of(item.text))))
        return
    at = 0
    for item, (quote, _) in zip(found, texts, strict=True):
        if at < start + len(wanted) and at + len(quote) > start:
            yield item
        at += len(quote)


def outcomes(library: Library, rows: list[Row], *, audit: bool) -> Iterator[str]:
    if audit:
        for row in rows:
            verdicts = {finding.verdict for finding in library.check(row["claim"])}
            yield min(verdicts, default="no_source")  # the worst comes first in the alphabet
        return
    with engine_of(library).services(Run()) as services:
        for row in rows:
            found = services.verifier.verify(row["claim"], grounds_for(row, services))
            passed = "passed, with a condition shown" if found.conditions else "passed"
            yield f"rejected by {found.fault.check}" if found.fault else passed


def main(index: str, claims: str, *flags: str) -> None:
    rows = read_claims(Path(claims))
    found, seconds, started = [], [], time.perf_counter()
    for outcome in outcomes(Library(index, model="quote"), rows, audit="--audit" in flags):
        found.append(outcome)
        seconds.append(time.perf_counter() - started)
        started = time.perf_counter()
    threes = sorted(sum(seconds[at : at + 3]) for at in range(3, len(seconds), 3))
    print(
        f"three claims: median {median(threes):.2f} s, p95 {threes[len(threes) * 19 // 20]:.2f} s"
    )
    for right in (True, False):
        own = Counter(o for row, o in zip(rows, found, strict=True) if row["right"] == right)
        counts = ", ".join(f"{name} {count}" for name, count in sorted(own.items()))
        print(f"{own.total()} {'right' if right else 'wrong'} claims: {counts}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
