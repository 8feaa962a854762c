"""What answering one question has done so far."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from rag.answers.rendering import place_of
from rag.cancelling import stop_if_cancelled
from rag.evidence.citation import Citation
from rag.evidence.ledger import Ledger
from rag.messages import Note
from rag.search.results import Hit
from rag.search.searcher import Searcher
from rag.store.stored import StoredDocument
from rag.verify.outcome import Check, Verification


@dataclass(frozen=True)
class Event:
    """One step of the work, reported as it happens."""

    kind: Literal["call", "result", "usage", "rejected"]
    name: str  # the tool, or the model
    detail: dict[str, Any]


@dataclass
class Run:
    """One question's searches, the evidence it has shown, and what to warn of."""

    on_event: Callable[[Event], object] | None = None
    guard: Callable[[], None] | None = None  # called at each step, which it may forbid by raising
    searches: list[str] = field(default_factory=list)
    also_searched: list[str] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    ledger: Ledger = field(default_factory=Ledger)
    warnings: list[Note] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)

    def search(
        self, searcher: Searcher, terms: str, limit: int, within: StoredDocument | None = None
    ) -> list[Hit]:
        """Searches, and keeps the terms and the hits for the answer to list."""
        stop_if_cancelled()
        hits = searcher.search(terms, limit, within)
        if terms not in self.searches:
            self.searches.append(terms)
        self.hits += hits
        if hits:
            self.also_searched += [t for t in hits[0].query.added if t not in self.also_searched]
        if (share := searcher.snapshot.embedded_share) < 1:
            self.warn(Note("answers.embedding", share=share))
        return hits

    def report(self, event: Event) -> None:
        """Tells the caller of a step, if they listen. Cancelled if they have left."""
        stop_if_cancelled()
        if self.guard:
            self.guard()
        if self.on_event:
            self.on_event(event)

    def documents_read(self) -> list[StoredDocument]:
        """The documents that its hits and its evidence come from."""
        shown = (item.origin.document for item in self.ledger if item.origin)
        return [*(hit.passage.document for hit in self.hits), *shown]

    def start_again(self) -> None:
        """Forgets all that it has done."""
        vars(self).update(vars(Run(self.on_event)))

    def warn(self, note: Note) -> None:
        """Adds a warning, once."""
        if note not in self.warnings:
            self.warnings.append(note)

    def note_checks(self, verification: Verification) -> None:
        """Keeps which checks have run, and warns of one that could not."""
        self.checks += [check for check in verification.checks if check not in self.checks]
        if verification.unchecked:
            self.warn(Note("answers.unchecked", cause=verification.unchecked))

    def warn_of_injection(self, withheld: Citation) -> None:
        """Says where text was kept back because it gives a model orders."""
        self.warn(
            Note("answers.injection", place=withheld.url or place_of(withheld.file, withheld.page))
        )
