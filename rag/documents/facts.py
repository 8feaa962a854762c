"""Gathers what is known of a document as a whole, while its sentences pass."""

from datetime import date, timedelta

from rag.documents import reservations, status
from rag.documents.content import Facts, Sentence, place_in_outline, sheet_and_row
from rag.documents.dates import DateFinder, OwnDate, OwnDateFinder, day_past_months
from rag.documents.names import Reading, reading_of, subjects_in
from rag.documents.sketch import Sketch
from rag.text.markers import ends_sentence

_TOP, _OPENING = 8, 12  # sentences
_MOST_STAMPS = 60  # a footer with its page number differs on every page
_MOST = 20  # of anything that is listed
_LONGEST_OPENING = 300  # characters


class FactFinder:
    """Sees each sentence once, in order."""

    def __init__(self) -> None:
        self._dates, self._own_dates, self._sketch = DateFinder(), OwnDateFinder(), Sketch()
        self._facts = Facts(title=None)
        self._ends: list[date] = []
        self._months: int | None = None  # for which it holds
        self._is_renewed = False
        self._void_sheets: dict[str, OwnDate] = {}
        self._sheet = ""
        self._subjects: set[str] = set()
        self._identifiers: set[int] = set()
        self._start_years: set[int] = set()
        self._is_unapproved = False
        self._stamps: list[tuple[str, bool]] = []  # top lines, and whether each heads a section

    def see(self, sentence: Sentence) -> None:
        self._dates.see(sentence)
        self._own_dates.see(sentence)
        facts, text, place = self._facts, sentence.text, place_in_outline(sentence).kind
        at_top = sentence.number <= _TOP and place in ("front", "section") and not sentence.cells
        facts.is_amendment |= at_top and status.amends_in_part(text)
        if at_top and place == "front":
            facts.suggests = status.suggested_by(text) or facts.suggests
            facts.is_adopted |= status.says_adopted(text)
        if at_top:
            self._stamps.append((text, sentence.kind == "heading" and place == "section"))
        elif place != "annex" and (end := status.end_stated(text, at_top=False)):
            self._ends.append(end)
        if place == "addendum":
            facts.is_draft |= status.leaves_its_day_blank(text)
            self._months = status.months_of_force(text) or self._months
            self._is_renewed |= "연장" in text or "갱신" in text
        if sentence.path and sheet_and_row(sentence.section)[1]:
            self._see_sheet_row(sentence)
        self._see_reservations(text)
        if ends_sentence(text):
            self._identifiers |= reservations.numbers_used_as_names(text)
        facts.repeals += status.repealed_by(text)
        if sentence.number <= _OPENING:
            facts.owners += status.owners_in(text)
            facts.opening = f"{facts.opening} {text.casefold()}".strip()[:_LONGEST_OPENING]
        if sentence.kind in ("text", "row") and place != "addendum":
            facts.sentences += 1
            self._sketch.add(text)
            if sentence.kind == "row" or place != "front" or ends_sentence(text):
                self._subjects.update(subjects_in(text))

    def _see_reservations(self, text: str) -> None:
        facts = self._facts
        self._is_unapproved = self._is_unapproved or reservations.says_unapproved(text)
        if when := reservations.start_in(text):
            facts.starts_at_an_event |= reservations.is_an_event(when)
            if (year := reservations.year_of_start(when)) is not None:
                self._start_years.add(year)

    def _see_sheet_row(self, row: Sentence) -> None:
        """One sheet of a workbook may be a draft or be repealed, by its name or by its title."""
        sheet = row.path[0]
        if sheet != self._sheet:
            self._sheet, names = sheet, [sheet, *([row.text] if len(row.cells) == 1 else [])]
            is_repealed = reading_of("repealed", names) == "yes"
            if is_repealed or reading_of("draft", names) == "yes":
                day = (date.min if is_repealed else date.max).isoformat()
                self._void_sheets[sheet] = OwnDate(sheet, row.number, 0, day, is_repealed, False)
        if own := self._void_sheets.get(sheet):
            self._void_sheets[sheet] = own._replace(last=row.number)

    def see_running(self, text: str) -> None:
        """Takes a line of a page's header or footer, or a watermark."""
        self._dates.see_running(text)
        self._see_reservations(text)
        if len(self._stamps) < _MOST_STAMPS and (text, False) not in self._stamps:
            self._stamps.append((text, False))

    def _read_stamp(self, text: str, *, heads_a_section: bool, is_title: bool) -> None:
        """A line may call its document a draft or repealed. The title is read as a name is."""
        facts, end = self._facts, status.end_stated(text, at_top=True)
        draft: Reading = "no" if is_title else status.says_draft(text)
        if is_title and end == date.min:
            return
        if status.is_a_bare_label(text) or (heads_a_section and text.isalpha()):
            is_subject = not self._subjects.isdisjoint(subjects_in(text))
            if not is_subject and (end or draft != "no"):
                facts.suggests = "repealed" if end else "draft"
            return
        facts.is_draft |= draft == "yes"
        facts.suggests = "draft" if draft == "doubt" else facts.suggests
        self._ends += [end] if end else []

    def result(self, title: str | None) -> Facts:
        facts = self._facts
        facts.title, facts.sketch = title, str(self._sketch)
        facts.subjects = sorted(self._subjects)
        facts.effective, facts.date_source = self._dates.result(title)
        for text, heads_a_section in self._stamps:
            self._read_stamp(text, heads_a_section=heads_a_section, is_title=text == title)
        facts.suggests = "draft" if self._is_unapproved else facts.suggests
        facts.identifiers, facts.start_years = sorted(self._identifiers), sorted(self._start_years)
        if self._months and facts.effective and not self._is_renewed:
            begins = min(date.fromisoformat(facts.effective), date(9000, 1, 1))
            self._ends.append(day_past_months(begins, self._months) - timedelta(1))
        # An end that an earlier 부칙 set has been lifted if the document was amended after it.
        ends = [end.isoformat() for end in self._ends]
        ends = [
            end for end in ends if end == date.min.isoformat() or end >= (facts.effective or "")
        ]
        facts.ends = max(ends, default=None)
        facts.history = [day.isoformat() for day in sorted(self._dates.history)[-_MOST:]]
        facts.owners, facts.repeals = sorted(set(facts.owners))[:_MOST], facts.repeals[:_MOST]
        own_dates = [*self._own_dates.result(facts.effective), *self._void_sheets.values()]
        facts.own_dates = [list(own) for own in own_dates]
        return facts
