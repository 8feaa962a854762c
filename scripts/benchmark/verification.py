"""How often verification rejects seeded changes to sentences. claims.py takes written claims.

python -m scripts.benchmark.verification SAMPLE_INDEX REAL_INDEX
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from rag import Library
from rag.answers.answering import Run
from rag.evidence.evidence import Evidence
from rag.evidence.grounds import grounds_of
from rag.evidence.reader import EvidenceReader
from rag.library import engine_of
from rag.messages import Note
from rag.text.markers import ends_sentence, without_marker, without_notes
from rag.text.strings import squash
from scripts.benchmark import corruptions

CLAIMS = Path(__file__).parents[2] / "data" / "claims.jsonl"

Case = tuple[str, str, list[Evidence]]  # kind, claim, evidence


def prose_of(reader: EvidenceReader) -> list[Evidence]:
    snapshot = reader.snapshot
    return [
        evidence
        for document in snapshot.documents
        for evidence in reader.read(
            document, [s for s in snapshot.sentences(document.id, 0, 10**9) if s.kind == "text"]
        )
    ]


def paraphrased(reader: EvidenceReader) -> Iterator[Case]:
    """Model-written paraphrases of the samples, under their own sentence and under another."""
    prose, rng = prose_of(reader), random.Random(0)
    for line in CLAIMS.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        in_file = [item for item in prose if item.citations[0].file == row["file"]]
        own = next(item for item in in_file if squash(row["evidence"]) in squash(item.quote))
        yield "faithful paraphrase", row["claim"], [*reader.lead_in(own), own]
        kind = "with" if any(map(str.isdigit, row["claim"])) else "without"
        other = rng.choice([item for item in in_file if item.context != own.context])
        yield f"paraphrase {kind} figures, unrelated sentence", row["claim"], [other]


def corrupted(reader: EvidenceReader, count: int = 300) -> Iterator[Case]:
    rng = random.Random(0)
    prose = [e for e in prose_of(reader) if 25 < len(e.quote) < 200 and ends_sentence(e.quote)]
    with_figures = [item for item in prose if corruptions.figures(without_notes(item.quote))]
    for item in rng.sample(with_figures, min(count, len(with_figures))):
        text, whole = (
            without_marker(without_notes(item.quote)),
            " ".join([*item.context, item.text]),
        )
        other = rng.choice([o for o in with_figures if o.context != item.context])
        borrowed = corruptions.borrowed_figure(text, other.quote)
        claims = {
            "faithful restatement": corruptions.restated(text),
            "figure changed": corruptions.figure_changed(text, whole, rng),
            "unit changed": corruptions.unit_changed(text, whole, rng),
            "figure from another clause": borrowed,
        }
        yield from ((kind, claim, [item]) for kind, claim in claims.items() if claim)
        if borrowed:
            yield "figure from another clause, which is cited too", borrowed, [item, other]
    for item in rng.sample(prose, min(count, len(prose))):
        text = without_marker(without_notes(item.quote))
        yield "faithful restatement", corruptions.restated(text), [item]
        neighbours = [
            o for o in prose if o.context[0] == item.context[0] and o.context != item.context
        ]
        yield "unrelated sentence of the same document", text, [rng.choice(neighbours or prose)]


def negations(reader: EvidenceReader, count: int = 60) -> Iterator[Case]:
    """Sentences that say the opposite of their evidence, in otherwise the same words."""
    cases: list[Case] = [
        ("negation", claim, [item])
        for item in prose_of(reader)
        if (claim := corruptions.negated(without_marker(without_notes(item.quote))))
    ]
    yield from random.Random(0).sample(cases, min(count, len(cases)))


def verdicts(
    library: Library, cases: Callable[[EvidenceReader], Iterator[Case]]
) -> dict[str, list[tuple[str, Note | None]]]:
    """For each kind of claim: the claims, each with its fault or None."""
    engine, results = engine_of(library), defaultdict(list)
    with engine.services(Run()) as services:
        reader = services.reader
        for kind, claim, evidence in cases(reader):
            fault = services.verifier.verify(claim, grounds_of(reader, evidence)).fault
            results[kind].append((claim, fault.reason if fault else None))
    return results


if __name__ == "__main__":
    print("| Claims | Rejected | Of |\n|---|---|---|")
    samples, real = sys.argv[1:3]
    for folder, cases in ((samples, paraphrased), (real, corrupted), (real, negations)):
        for kind, found in sorted(verdicts(Library(folder), cases).items()):
            print(f"| {kind} | {sum(fault is not None for _, fault in found)} | {len(found)} |")
