"""How many right and wrong claims pass: with their evidence given, and through `rag check`.

    python -m scripts.benchmark.claims INDEX CLAIMS.jsonl [INDEX CLAIMS.jsonl ...] [--audit]

A line has `claim`, `right` or a `label`, perhaps a `kind`, and `evidence`: spans of `file`, or with
no file, a text. Where `file` is null the documents are silent, so only --audit can judge the claim.
"""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from rag import Library
from rag.answers.answering import Run, Services
from rag.answers.audit import Verdict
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


class Outcome(NamedTuple):
    """What became of one claim."""

    kind: str
    is_right: bool
    verdict: Verdict
    seconds: float


def verdicts(library: Library, rows: Sequence[Row], *, audit: bool) -> Iterator[Verdict]:
    if audit:
        for row in rows:
            found: set[Verdict] = {finding.verdict for finding in library.check(row["claim"])}
            yield min(found) if found else "no_source"  # the worst comes first in the alphabet
        return
    with engine_of(library).services(Run()) as services:
        for row in rows:
            fault = services.verifier.verify(row["claim"], grounds_for(row, services)).fault
            yield "supported" if not fault else "disagrees" if fault.is_contrary else "no_source"


def outcomes(index: str, claims: Path, *, audit: bool) -> Iterator[Outcome]:
    rows = [row for row in read_claims(claims) if audit or row["evidence"]]
    found = verdicts(Library(index, model="quote"), rows, audit=audit)
    for row in rows:
        started, verdict = time.perf_counter(), next(found)
        yield Outcome(row.get("kind", ""), row["right"], verdict, time.perf_counter() - started)


def rates(found: Sequence[Outcome]) -> list[str]:
    """False claims supported, true ones supported, and true ones called wrong."""

    def share(verdict: Verdict, *, is_right: bool) -> str:
        own = [outcome.verdict for outcome in found if outcome.is_right == is_right]
        count = own.count(verdict)
        return f"{count} of {len(own)} ({count / len(own):.0%})" if own else ""

    return [
        share("supported", is_right=False),
        share("supported", is_right=True),
        share("disagrees", is_right=True),
    ]


def main(arguments: Sequence[str]) -> None:
    paths = [argument for argument in arguments if argument != "--audit"]
    if not paths or len(paths) % 2:
        sys.exit(__doc__)
    by_file = {
        claims: list(outcomes(index, Path(claims), audit="--audit" in arguments))
        for index, claims in zip(paths[::2], paths[1::2], strict=True)
    }
    found = [outcome for own in by_file.values() for outcome in own]
    kinds = sorted({outcome.kind for outcome in found} - {""})
    groups = {kind: [outcome for outcome in found if outcome.kind == kind] for kind in kinds}
    groups |= (by_file if len(by_file) > 1 else {}) | {"all": found}
    print("| Claims | False, supported | True, supported | True, called wrong |\n|---|---|---|---|")
    for name, own in groups.items():
        print(f"| {name} | {' | '.join(rates(own))} |")
    seconds = sorted(outcome.seconds for outcome in found)
    print(f"\nA claim: median {median(seconds):.2f} s, p95 {seconds[len(found) * 19 // 20]:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1:])
