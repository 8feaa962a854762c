"""Searches one snapshot of an index."""

import math
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from rag.documents.references import labels_in
from rag.errors import UsageError
from rag.index.editions import Standing
from rag.index.snapshot import Snapshot
from rag.index.stored import StoredDocument, StoredPassage
from rag.index.writer import embedded_text
from rag.models.shelf import Models
from rag.search.candidates import Scope, Scores, by_keywords, by_label, by_vectors
from rag.text import nfc, squash

_CANDIDATES = 100
_RERANK_DEPTH = 30


@dataclass(frozen=True)
class Hit:
    passage: StoredPassage
    score: float  # what the hits are ordered by
    relevance: float  # the reranker's logit
    named: bool = False  # the query names this clause by its number


class Searcher:
    def __init__(self, snapshot: Snapshot, models: Models, day: date) -> None:
        self.snapshot = snapshot
        self.models = models
        self.day = day  # editions that do not apply on this day are passed over

    def search(self, query: str, limit: int, within: StoredDocument | None = None) -> list[Hit]:
        scope, breadth = self._scope(within), max(_CANDIDATES, limit)
        fused = _fuse(
            by_keywords(self.snapshot, query, breadth, scope),
            by_vectors(self.snapshot, self.models, query, breadth, scope),
        )
        passages = self.snapshot.passages(sorted(fused, key=fused.__getitem__, reverse=True))
        documents = list({p.document.id: p.document for p in passages}.values())[:3]
        named = [i for label in labels_in(query) for i in by_label(self.snapshot, label, documents)]
        named = sorted(named, key=lambda i: fused.get(i, 0), reverse=True)[:10]
        passages = passages[: max(_RERANK_DEPTH, limit)]
        passages += self.snapshot.passages(list(set(named) - {passage.id for passage in passages}))
        texts = [embedded_text(passage.heading, passage.text) for passage in passages]
        logits = self.models.reranker().scores(query, texts)
        hits = [
            Hit(p, logit + 3 * fused.get(p.id, 0) + 4 * (p.id in named), logit, p.id in named)
            for p, logit in zip(passages, logits, strict=True)
        ]
        return sorted(hits, key=lambda hit: hit.score, reverse=True)[:limit]

    def by_keywords(self, query: str, limit: int, within: StoredDocument) -> list[StoredPassage]:
        return self.snapshot.passages(
            list(by_keywords(self.snapshot, query, limit, self._scope(within)))
        )

    def standing(self, document: StoredDocument) -> Standing:
        return self.snapshot.editions.standing(document, self.day)

    def _scope(self, within: StoredDocument | None) -> Scope:
        if within:
            return Scope(within.first_passage, within.last_passage)
        return Scope.without(self.snapshot.editions.set_aside(self.day), self.snapshot)

    def find_document(self, name: str) -> StoredDocument:
        """By its name, or by a part of its name or title that only one document has."""
        name = nfc(name).strip().replace("\\", "/")
        copies = self.snapshot.query("SELECT copy_of FROM left_out WHERE name = ?", [name])
        name = copies[0][0] if copies and copies[0][0] else name
        wanted, documents = squash(name).casefold(), self.snapshot.documents

        def spellings(document: StoredDocument) -> list[str]:
            path = PurePosixPath(document.name)
            return [squash(s).casefold() for s in (str(path), path.name, path.stem, document.title)]

        found = (
            [document for document in documents if document.name == name]
            or [document for document in documents if wanted in spellings(document)]
            or [d for d in documents if wanted and any(wanted in s for s in spellings(d))]
        )
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(document.name for document in found[:5])
            raise UsageError(f"{name!r} could mean several files: {choices}")
        raise UsageError(f"no indexed file is named {name!r}")


def _fuse(keywords: Scores, vectors: Scores) -> Scores:
    fused: Scores = {}
    for scores in (keywords, vectors):
        top, floor = max(scores.values(), default=0), min(scores.values(), default=0)
        for passage, score in scores.items():
            share = 1.0 if math.isclose(top, floor) else (score - floor) / (top - floor)
            fused[passage] = fused.get(passage, 0) + share / 2
    return fused
