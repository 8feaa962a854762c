"""Searches one snapshot of an index."""

import math
from dataclasses import dataclass
from pathlib import PurePosixPath

from rag.errors import UsageError
from rag.index.snapshot import Snapshot, StoredDocument, StoredPassage
from rag.index.writer import embedded_text
from rag.models.shelf import Models
from rag.search.candidates import Scores, by_keywords, by_vectors
from rag.text import nfc, squash

_CANDIDATES = 100
_RERANK_DEPTH = 30


@dataclass(frozen=True)
class Hit:
    passage: StoredPassage
    score: float  # what the hits are ordered by
    relevance: float  # the reranker's logit


class Searcher:
    def __init__(self, snapshot: Snapshot, models: Models) -> None:
        self.snapshot = snapshot
        self.models = models

    def search(self, query: str, limit: int, within: StoredDocument | None = None) -> list[Hit]:
        id_range = self.snapshot.passage_range(within.id) if within else None
        breadth = max(_CANDIDATES, limit)
        fused = _fuse(
            by_keywords(self.snapshot, query, breadth, id_range),
            by_vectors(self.snapshot, self.models, query, breadth, id_range),
        )
        ranked = sorted(fused, key=fused.__getitem__, reverse=True)
        passages = self.snapshot.passages(ranked)[: max(_RERANK_DEPTH, limit)]
        texts = [embedded_text(passage.heading, passage.text) for passage in passages]
        logits = self.models.reranker().scores(query, texts)
        hits = [
            Hit(passage, logit + 3 * fused[passage.id], logit)
            for passage, logit in zip(passages, logits, strict=True)
        ]
        return sorted(hits, key=lambda hit: hit.score, reverse=True)[:limit]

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
