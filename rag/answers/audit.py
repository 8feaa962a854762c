"""`rag check`: cuts a text into sentences, verifies each against its likeliest sources, and
reports.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from rag.answers.answer import place_of_citation
from rag.answers.answering import Run, Services
from rag.answers.cautions import notices_on
from rag.errors import UsageError
from rag.evidence.evidence import Citation, Evidence
from rag.evidence.grounds import grounds_of
from rag.messages import Language, Note, joined, worded
from rag.models.cross_encoders import probability
from rag.search.thresholds import CONFIRMED, RELATED, SAME_SUBJECT
from rag.store.stored import under_heading
from rag.text.courtesies import is_courtesy
from rag.text.figures.finding import figures_in, normalised, without_figures
from rag.text.markers import without_marker
from rag.text.sentences import sentence_ranges
from rag.text.strings import clean
from rag.verify.outcome import Verification

# What the audit makes of one sentence.

Verdict = Literal["supported", "disagrees", "no_source"]
Mark = Literal["supported", "unchecked", "disagrees", "related", "no_source"]


@dataclass(frozen=True)
class Finding:
    """What the audit makes of one sentence."""

    text: str
    verdict: Verdict
    reason: Note | None = None
    citations: tuple[Citation, ...] = ()
    related: tuple[Citation, ...] = ()  # on its subject, where nothing confirms it
    conditions: tuple[str, ...] = ()  # of the cited rule, word for word, that `text` leaves out
    checks: tuple[str, ...] = ()  # those that ran; "supported" earns a tick only with "meaning"


def mark_of(finding: Finding) -> Mark:
    """The verdict as people are shown it."""
    if finding.verdict == "supported" and "meaning" not in finding.checks:
        return "unchecked"
    return "related" if finding.related else finding.verdict


# Cuts a reply into the sentences that are worth auditing.

# The models read each sentence beside some forty others: a second or more, and five for a long one.
MOST_SENTENCES, LONGEST_TEXT = 500, 10_000
_PICTURES = "\U0001f000-\U0001faff\u2600-\u27bf\u2b50\ufe0f"
# A smile ends a sentence only after one: "배송비는 🚚 3,000원" goes on.
_SMILE = re.compile(
    r"(?:(?<=[가-힣][요다죠까])|(?<=[.!?])|(?<=고객님)) ?"
    rf"(?:[{_PICTURES}]|\^\^|[ㅎㅠ]{{2}}|~(?!\s?\d))++ ?"
    rf"|(?<=[a-z\d]) ?[{_PICTURES}]++ (?=[A-Z])"
)
_EMPHASIS = re.compile(r"\*\*|^#{1,6} ")


def sentences_of(text: str) -> list[str]:
    """The sentences, without courtesies and list markers. A long text is refused, not cut."""
    if len(text) > LONGEST_TEXT:
        raise UsageError(Note("audit.long_text", count=len(text), most=LONGEST_TEXT))
    lines = [without_marker(_EMPHASIS.sub("", clean(line))) for line in text.splitlines()]
    pieces = [piece for line in lines for piece in _SMILE.split(line)]
    sentences = [piece[start:end] for piece in pieces for start, end in sentence_ranges(piece)]
    sentences = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
    if not sentences:
        raise UsageError(Note("audit.no_sentences", most=MOST_SENTENCES))
    if len(sentences) > MOST_SENTENCES:
        raise UsageError(Note("audit.many_sentences", count=len(sentences), most=MOST_SENTENCES))
    return [sentence for sentence in sentences if not is_courtesy(sentence)]


# Finds the sentences that a statement may come from, in either language and in any words.

_PASSAGES, _SCORED = 5, 16  # that are read; sentences that the reranker scores
_PASSAGE_WEIGHT, _COVERAGE_WEIGHT = 0.3, 6.0  # in a source's score, beside its logit


@dataclass(frozen=True)
class Source:
    """A sentence or row that a statement may come from."""

    evidence: Evidence
    logit: float
    score: float

    @property
    def is_related(self) -> bool:
        """Whether it is near enough to be worth reading."""
        return probability(self.logit) >= RELATED

    @property
    def is_on_subject(self) -> bool:
        """Whether it is about the same thing, whatever it says of it."""
        return probability(self.logit) >= SAME_SUBJECT


def sources_of(statement: str, run: Run, services: Services) -> list[Source]:
    """Best first. Figures are hidden from the search, or a wrong one would pick its own clause."""
    subject = without_figures(statement)
    hits = (
        run.search(services.searcher, subject, _PASSAGES) if any(map(str.isalpha, subject)) else []
    )
    scored = [
        (_PASSAGE_WEIGHT * hit.score + _COVERAGE_WEIGHT * hit.query.coverage(_headed(item)), item)
        for hit in hits
        for item in services.reader.read_passage(hit.passage)
        if not item.is_only_a_place
    ]
    scored = sorted(scored, key=lambda pair: -pair[0])[:_SCORED]
    reranker = services.models.reranker(tuned=False)
    logits = reranker.scores(subject, [_headed(item) for _, item in scored])
    sources = [
        Source(item, logit, score + logit)
        for (score, item), logit in zip(scored, logits, strict=True)
    ]
    return sorted(sources, key=lambda source: -source.score)


def _headed(evidence: Evidence) -> str:
    return under_heading(evidence.context[-1], evidence.text)


# Has the Verifier compare each sentence of a text with its likeliest sources.

_WITHIN = 6.0  # a source that scores this much less than the best is not tried
_ROW_WITHIN = 1.0  # nor is another row of its table, which may merely have the claim's figure
_SINGLES, _PARTNERS = 6, 3
_MOST_READINGS = 4  # by the entailment model, for one sentence
_LEANS_BACK = re.compile(r"\W*(?:[이그] ?(?:때|경우)|in (?:this|that) case)", re.IGNORECASE)


def audit(sentences: Sequence[str], run: Run, services: Services) -> list[Finding]:
    """A finding for each sentence. One that says "in that case" is held to the case before it."""
    findings: list[Finding] = []
    known: dict[tuple[str, tuple[Citation, ...]], Finding] = {}
    for sentence in sentences:
        case = findings[-1].citations if findings and _LEANS_BACK.match(sentence) else ()
        if (sentence, case) not in known:
            sources = sources_of(
                f"{findings[-1].text} {sentence}" if case else sentence, run, services
            )
            known[sentence, case] = _finding(sentence, _in_clause(sources, case), run, services)
        findings.append(known[sentence, case])
    return findings


def _in_clause(sources: list[Source], case: Sequence[Citation]) -> list[Source]:
    """The sources that stand in the clause just cited, apart from the cited sentences."""
    places = {(citation.file, citation.section) for citation in case}
    cited = [(source, source.evidence.citations[0]) for source in sources]
    return [s for s, c in cited if (c.file, c.section) in places and c not in case] or sources


def _finding(sentence: str, sources: list[Source], run: Run, services: Services) -> Finding:
    if not sources:
        return Finding(sentence, "no_source")
    reader, seen = services.reader, [source.evidence for source in sources]
    tried: list[Verification] = []
    for named in _readings(sentence, sources):
        grounds = grounds_of(reader, named, seen)
        found = services.verifier.verify(sentence, grounds)
        run.note_checks(found)
        tried.append(found)
        if _confirms(found, named[0], sources[0]):
            evidence = [*grounds.cited, *(p for item in named for p in reader.provisos(item))]
            cited = tuple(dict.fromkeys(c for item in evidence for c in item.citations))
            for note in (n for item in evidence for n in notices_on(services.snapshot, item)):
                run.warn(note)
            if reason := _why_not_the_rule(grounds.cited, services):
                return Finding(sentence, "no_source", reason, related=cited, checks=found.checks)
            return Finding(sentence, "supported", None, cited, (), found.conditions, found.checks)
        readings = sum(1 for attempt in tried if "meaning" in attempt.checks)
        if "judge" in found.checks or readings == _MOST_READINGS:
            break
    return _unconfirmed(sentence, sources[0], tried[0], services)


def _why_not_the_rule(evidence: Sequence[Evidence], services: Services) -> Note | None:
    """Text that is not in force on the day neither confirms nor refutes anything."""
    for document, sentence in (item.origin for item in evidence if item.origin):
        standing, file = services.reader.standing(document), document.name
        if standing.void:
            return Note("audit.draft" if standing.void == "draft" else "audit.repealed", file=file)
        if standing.is_superseded:
            return Note("audit.no_longer_in_force", file=file)
        if standing.upcoming:
            return Note("audit.upcoming", file=file, day=document.effective)
        if lapse := standing.lapse_at(sentence.number):
            if lapse.void:
                return Note(f"audit.{lapse.void}", file=f"{file} > {lapse.label}")
            code = "audit.wording_ended" if lapse.is_until else "audit.wording_begins"
            return Note(code, label=lapse.label, day=lapse.day)
    return None


def _readings(sentence: str, sources: list[Source]) -> Iterator[list[Evidence]]:
    """Single sentences, and the best with another of its document, since a reply may join two."""
    best, top = sources[0].evidence, sources[0].score
    others = [
        s.evidence
        for s in sources[1:]
        if s.score > top - (_ROW_WITHIN if s.evidence.shares_table_with(best) else _WITHIN)
    ]
    own = best.citations[0]
    partners = [s.evidence for s in sources[1:] if s.evidence.citations[0].file == own.file]
    if (claimed := _numbers(sentence)) and not claimed & _numbers(best.text):
        partners = [item for item in partners if not item.shares_table_with(best)]
    partners.sort(key=lambda item: item.context != best.context)
    yield [best]
    yield from ([item] for item in others[:1])
    yield from ([best, item] for item in partners[:_PARTNERS])
    yield from ([item] for item in others[1 : _SINGLES - 1])


def _numbers(text: str) -> set[object]:
    return {figure.number for figure in figures_in(normalised(text))}


def _confirms(found: Verification, evidence: Evidence, best: Source) -> bool:
    if found.fault:
        return False
    if found.entailment is None:  # then only the choice of source stands between it and any text
        return best.is_on_subject and evidence is best.evidence
    return found.entailment >= CONFIRMED


def _unconfirmed(sentence: str, best: Source, found: Verification, services: Services) -> Finding:
    if not best.is_related:
        return Finding(sentence, "no_source", checks=found.checks)
    reason, citations = found.fault.reason if found.fault else None, best.evidence.citations
    if lapse := _why_not_the_rule([best.evidence], services):
        reason = lapse
    elif found.fault and found.fault.is_contrary and best.is_on_subject:
        return Finding(sentence, "disagrees", reason, citations, checks=found.checks)
    return Finding(sentence, "no_source", reason, related=citations, checks=found.checks)


# Findings in words, for a terminal or a spreadsheet.


def lines_of(finding: Finding, language: Language) -> list[str]:
    """The marked sentence, then why, then its sources."""
    mark = Note(f"audit.mark_{mark_of(finding)}")
    lines: list[str | None] = [joined([mark, finding.text], ": "), finding.reason]
    lines += [Note("answers.condition", text=text) for text in finding.conditions]
    for citation in (*finding.citations, *finding.related):
        caution = [] if citation.in_force else [Note("answers.not_in_force")]
        place = joined([place_of_citation(citation), *caution], " · ")
        lines += [place, f'"{citation.quote}"', citation.headers]
    return [worded(line, language).strip() for line in lines if line]


def tally(findings: Sequence[Finding], language: Language) -> str:
    """How many sentences got each mark."""
    if not findings:
        return Note("audit.only_courtesies").text(language)
    counts = Counter(map(mark_of, findings))
    always = set() if counts["unchecked"] else set(get_args(Verdict))
    marks = [mark for mark in get_args(Mark) if counts[mark] or mark in always]
    return joined(joined([Note(f"audit.mark_{m}"), counts[m]], " ") for m in marks).text(language)


def worst_mark(findings: Sequence[Finding]) -> str:
    """One word for a whole reply."""
    marks = set(map(mark_of, findings))
    order = ("disagrees", "no_source", "related", "unchecked", "supported")
    return next((mark for mark in order if mark in marks), "nothing_to_check")
