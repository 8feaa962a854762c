"""Gathers what is known of a document as a whole, while its sentences pass."""

from datetime import date

from rag.documents import status
from rag.documents.content import Facts, Sentence, place_in_outline
from rag.documents.dates import DateFinder, OwnDateFinder
from rag.documents.sketch import Sketch

_TOP, _OPENING = 8, 12  # sentences
_MOST = 20  # of anything that is listed


class FactFinder:
    """Sees each sentence once, in order."""

    def __init__(self) -> None:
        self._dates, self._own_dates, self._sketch = DateFinder(), OwnDateFinder(), Sketch()
        self._facts = Facts(title=None)
        self._ends: list[date] = []

    def see(self, sentence: Sentence) -> None:
        self._dates.see(sentence)
        self._own_dates.see(sentence)
        facts, text, place = self._facts, sentence.text, place_in_outline(sentence).kind
        at_top = sentence.number <= _TOP and place in ("front", "section") and not sentence.cells
        facts.is_draft |= at_top and status.says_draft(text)
        facts.is_amendment |= at_top and status.amends_in_part(text)
        if place != "annex" and (end := status.end_stated(text, at_top=at_top)):
            self._ends.append(end)
        facts.repeals += status.repealed_by(text)
        if sentence.number <= _OPENING:
            facts.owners += status.owners_in(text)
        if sentence.kind in ("text", "row") and place != "addendum":
            facts.sentences += 1
            self._sketch.add(text)

    def see_running(self, text: str) -> None:
        """Takes a line of a page's header or footer, or a watermark."""
        self._dates.see_running(text)
        self._facts.is_draft |= status.says_draft(text)
        if end := status.end_stated(text, at_top=True):
            self._ends.append(end)

    def result(self, title: str | None) -> Facts:
        facts = self._facts
        facts.title, facts.sketch = title, str(self._sketch)
        facts.effective, facts.date_source = self._dates.result
        facts.is_draft |= status.names_a_draft(title or "")
        if status.names_a_repeal(title or ""):
            self._ends.append(date.min)
        # An end that an earlier 부칙 set has been lifted if the document was amended after it.
        ends = [end.isoformat() for end in self._ends]
        ends = [
            end for end in ends if end == date.min.isoformat() or end >= (facts.effective or "")
        ]
        facts.ends = max(ends, default=None)
        facts.history = [day.isoformat() for day in sorted(self._dates.history)[-_MOST:]]
        facts.owners, facts.repeals = sorted(set(facts.owners))[:_MOST], facts.repeals[:_MOST]
        facts.own_dates = [list(own) for own in self._own_dates.result(facts.effective)]
        return facts
