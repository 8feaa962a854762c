"""`rag check`: cuts a text into sentences, verifies each against its likeliest sources, and
reports.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

from rag.answers.answer import place_of_citation, warning_of
from rag.answers.answering import Run, Services
from rag.answers.cautions import notices_on
from rag.answers.namesakes import doubt_between_editions
from rag.documents.notices import notice_of
from rag.errors import UsageError
from rag.evidence.alternatives import choose
from rag.evidence.evidence import Citation, Evidence
from rag.evidence.grounds import Grounds, grounds_of
from rag.evidence.reader import EvidenceReader
from rag.evidence.statements import alternatives_of, statement_of
from rag.evidence.wording import without_names
from rag.messages import Language, Note, joined, worded
from rag.models.cross_encoders import probability
from rag.search.thresholds import BEYOND_DOUBT, CONFIRMED, CONFIRMED_LATER, RELATED, SAME_SUBJECT
from rag.store.stored import under_heading
from rag.text.courtesies import is_courtesy
from rag.text.figures.finding import figures_in, normalised, without_figures
from rag.text.markers import without_marker
from rag.text.morphemes import morphemes_of
from rag.text.pairs import unpaired
from rag.text.sentences import sentence_ranges
from rag.text.strings import clean
from rag.verify.cases import case_of, exceptions_met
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


# "배송비 무료" states something, though it has no verb.
_STATES = re.compile(
    r"가능|불가|무료|유료|면제|필수|필요|제외|부담|지급|유급|무급|:"
    r"|\b(?:is|are|no|not|can|cannot|may|must|will|only|free|we|you)\b",
    re.IGNORECASE,
)
_LONGEST_HEADING = 5  # words


def is_a_heading(sentence: str) -> bool:
    """Whether it only names a subject, like "반품 안내". Any clause on that would pass it."""
    text = sentence.rstrip(": ")
    if len(text.split()) > _LONGEST_HEADING or text.endswith((".", "!")) or _STATES.search(text):
        return False
    has_verb = any(m.last_tag[0] == "E" for word in morphemes_of(text)[-1:] for m in word[-1:])
    return not has_verb and not figures_in(normalised(text))


# Finds the sentences that a statement may come from, in either language and in any words.

_PASSAGES, _SCORED = 8, 16  # that are read; sentences that the reranker scores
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
        (_PASSAGE_WEIGHT * hit.score + _COVERAGE_WEIGHT * hit.query.coverage(_in_place(item)), item)
        for hit in hits
        for item in services.reader.read_passage(hit.passage)
        if not item.is_only_a_place
    ]
    scored = sorted(scored, key=lambda pair: -pair[0])[:_SCORED]
    reranker = services.models.reranker(tuned=False)
    logits = [
        reranker.scores(without_names(subject, [item]), [_headed(item)])[0] for _, item in scored
    ]
    sources = [
        Source(item, logit, score + logit)
        for (score, item), logit in zip(scored, logits, strict=True)
    ]
    return sorted(sources, key=lambda source: -source.score)


def _in_place(evidence: Evidence) -> str:
    """With its document's names, which a statement uses and the sentence itself seldom does."""
    document = evidence.origin.document if evidence.origin else None
    names = [document.name, document.title, *document.facts.owners] if document else []
    return " ".join([*names, _headed(evidence)])


def _headed(evidence: Evidence) -> str:
    return under_heading(evidence.context[-1], evidence.text)


# Has the Verifier compare each sentence of a text with its likeliest sources.

_WITHIN = 6.0  # a source that scores this much less than the best is not tried
_SINGLES, _PARTNERS, _MOST_FITTING = 6, 2, 3
_MOST_READINGS = 3  # by the entailment model, for one sentence
_SPEAK_AGAINST = ("verify.contradicted", "verify.forbidden", "verify.mixes_cases")
_LEANS_BACK = re.compile(r"\W*(?:[이그] ?(?:때|경우)|in (?:this|that) case)", re.IGNORECASE)


class _Attempt(NamedTuple):
    """Evidence that did not confirm a sentence, and why."""

    grounds: Grounds
    found: Verification


def audit(sentences: Sequence[str], run: Run, services: Services) -> list[Finding]:
    """A finding for each sentence. One that says "in that case" is held to the case before it."""
    findings: list[Finding] = []
    known: dict[tuple[str, tuple[Citation, ...]], Finding] = {}
    for_the_judge: dict[Finding, Verification] = {}
    for sentence in sentences:
        case = findings[-1].citations if findings and _LEANS_BACK.match(sentence) else ()
        if is_a_heading(sentence):
            known[sentence, case] = Finding(sentence, "no_source", Note("audit.only_a_heading"))
        elif (sentence, case) not in known:
            sources = sources_of(
                f"{findings[-1].text} {sentence}" if case else sentence, run, services
            )
            finding, best = _finding(sentence, _in_clause(sources, case), run, services)
            known[sentence, case] = finding
            if best and not any(item.addresses_a_model for item in best.grounds.cited):
                for_the_judge[finding] = best
        findings.append(known[sentence, case])
    if not services.models.settings.judge:  # only then may a text leave this machine
        return findings
    judged = zip(for_the_judge, services.verifier.judged(list(for_the_judge.values())), strict=True)
    ruled = {old: _ruled(old, new, run, services) for old, new in judged if "judge" in new.checks}
    return [ruled.get(finding, finding) for finding in findings]


def _ruled(old: Finding, found: Verification, run: Run, services: Services) -> Finding:
    if not found.fault:
        return _confirmed(old.text, found, run, services)
    if old.verdict != "supported":
        return replace(old, checks=found.checks)
    return Finding(old.text, "no_source", found.fault.reason, (), old.citations, (), found.checks)


def _in_clause(sources: list[Source], case: Sequence[Citation]) -> list[Source]:
    """The sources that stand in the clause just cited, apart from the cited sentences."""
    places = {(citation.file, citation.section) for citation in case}
    cited = [(source, source.evidence.citations[0]) for source in sources]
    return [s for s, c in cited if (c.file, c.section) in places and c not in case] or sources


def _finding(
    sentence: str, sources: list[Source], run: Run, services: Services
) -> tuple[Finding, Verification | None]:
    """With the evidence that came nearest to confirming it, if a judge might still do so."""
    if not sources:
        return Finding(sentence, "no_source"), None
    reader, seen = services.reader, [source.evidence for source in sources]
    sources = _fitting(sentence, sources, reader)
    tried: list[_Attempt] = []
    for named in _readings(sentence, sources, reader):
        grounds = grounds_of(reader, named, seen)
        if any(attempt.grounds.cited == grounds.cited for attempt in tried):
            continue
        found = services.verifier.verify(sentence, grounds)
        run.note_checks(found)
        if _confirms(
            found, tried, is_the_best=named[0] is sources[0].evidence and sources[0].is_on_subject
        ):
            return _confirmed(sentence, found, run, services), found
        tried.append(_Attempt(grounds, found))
        if sum(1 for attempt in tried if "meaning" in attempt.found.checks) == _MOST_READINGS:
            break
    in_doubt = [found for _, found in tried if not found.fault or found.fault.is_doubt]
    nearest = max(in_doubt, key=lambda found: found.entailment or 0, default=None)
    return _unconfirmed(sentence, sources, tried, services), nearest


def _confirmed(sentence: str, found: Verification, run: Run, services: Services) -> Finding:
    grounds = found.grounds
    evidence = [*grounds.cited, *(p for e in grounds.cores for p in services.reader.provisos(e))]
    cited = tuple(dict.fromkeys(c for item in evidence for c in item.citations))
    for note in (n for item in evidence for n in notices_on(services.snapshot, item)):
        run.warn(note)
    if reason := _why_not_the_rule(grounds.cited, services):
        return Finding(sentence, "no_source", reason, related=cited, checks=found.checks)
    return Finding(sentence, "supported", None, cited, (), found.conditions, found.checks)


def _why_not_the_rule(evidence: Sequence[Evidence], services: Services) -> Note | None:
    """Only text that is certainly the rule on the day confirms or refutes anything."""
    for item in evidence:
        if item.origin is None:
            continue
        document, sentence = item.origin
        standing, file = services.reader.standing(document), document.name
        if item.addresses_a_model:
            return Note("audit.addresses_a_model", file=file)
        if sentence.doubt:
            return warning_of(
                file, sentence.spans[0].page if document.paged else None, notice_of(sentence.doubt)
            )
        if standing.void:
            return Note("audit.draft" if standing.void == "draft" else "audit.repealed", file=file)
        if standing.is_superseded:
            return Note("audit.no_longer_in_force", file=file)
        if standing.upcoming:
            return Note("audit.upcoming", file=file, day=standing.begins)
        if lapse := standing.lapse_at(sentence.number):
            if lapse.void:
                return Note(f"audit.{lapse.void}", file=f"{file} > {lapse.label}")
            code = "audit.wording_ended" if lapse.is_until else "audit.wording_begins"
            return Note(code, label=lapse.label, day=lapse.day)
    return doubt_between_editions(services, evidence)


def _fitting(sentence: str, sources: list[Source], reader: EvidenceReader) -> list[Source]:
    """Each row or item gives way to those that fit the sentence's case, a lead-in to such items,
    and a rule to the exception that the case falls under.
    """
    query = case_of(sentence)
    found: dict[Hashable, Source] = {}
    for source in sources[:_SINGLES]:
        own = source.evidence
        items = reader.items(own)
        alternatives = alternatives_of(reader, items[0] if items else own)
        choice = choose(query, alternatives, statement_of(reader, alternatives[0]).frame)
        fitting = choice.fitting if choice.is_named and len(choice.fitting) <= _MOST_FITTING else ()
        ranked = [s.evidence for s in sources if s.evidence in fitting]
        # A bare lead-in says nothing of any one case, so it waits behind all the rest.
        itself = [] if items and not _numbers(sentence) & _numbers(own.text) else [own]
        for item in (*ranked, *fitting, *exceptions_met(query, own, reader)[:1], *itself):
            found.setdefault(item.key, replace(source, evidence=item))
    return [*found.values(), *(s for s in sources if s.evidence.key not in found)]


def _readings(
    sentence: str, sources: list[Source], reader: EvidenceReader
) -> Iterator[list[Evidence]]:
    """Single sentences, and the best with another of its document, since a reply may join two."""
    best = sources[0].evidence
    near = [s.evidence for s in sources if s.score > sources[0].score - _WITHIN]
    if len(parts := unpaired(sentence)) > 1:
        for file in dict.fromkeys(item.citations[0].file for item in near[:2]):
            own = [s for s in sources if s.evidence.citations[0].file == file]
            picked = [_best_for(part, own, reader) for part in parts]
            yield list({item.key: item for item in picked}.values())
    yield from ([item] for item in near[:2])
    yield from ([best, item] for item in _partners(sentence, sources, reader)[:_PARTNERS])
    yield from ([item] for item in near[2:_SINGLES])


def _partners(sentence: str, sources: list[Source], reader: EvidenceReader) -> list[Evidence]:
    """Those that have a figure which the best lacks, or else its neighbours in the paragraph."""
    best, *others = (source.evidence for source in sources)
    if reader.items(best):  # a lead-in must not lend its outcome to the item of another
        return []
    siblings = alternatives_of(reader, best)
    apart = [*reader.lead_in(best), *(siblings if _numbers(best.text) else ())]
    own = best.citations[0]
    others = [e for e in others if e.citations[0].file == own.file and e not in apart]
    if lacking := _numbers(sentence) - _numbers(best.text):
        return [e for e in others if lacking & _numbers(e.text) and not reader.items(e)]
    others = [e for e in others if e not in (*siblings, *reader.provisos(best))]
    return [e for e in others if abs((e.citations[0].sentence or 0) - (own.sentence or 0)) == 1]


def _best_for(part: str, sources: list[Source], reader: EvidenceReader) -> Evidence:
    """For one case of a sentence that has several."""
    query, numbers = case_of(part), _numbers(part)

    def score(source: Source) -> float:
        return source.score + _COVERAGE_WEIGHT * query.coverage(source.evidence.text)

    fitting = _fitting(part, sorted(sources, key=score, reverse=True), reader)
    found = [source.evidence for source in fitting]
    return next((item for item in found[:_SINGLES] if numbers & _numbers(item.text)), found[0])


def _numbers(text: str) -> set[object]:
    return {value for figure in figures_in(normalised(text)) for value in figure.readings}


def _confirms(found: Verification, tried: Sequence[_Attempt], *, is_the_best: bool) -> bool:
    """The more sources are tried, the likelier one is to pass by chance."""
    if found.fault:
        return False
    if found.entailment is None:  # then only the choice of source stands between it and any text
        return is_the_best
    read = [attempt.found for attempt in tried if "meaning" in attempt.found.checks]
    if any(one.fault and one.fault.reason.code in _SPEAK_AGAINST for one in read):
        return found.entailment >= BEYOND_DOUBT
    return found.entailment >= (CONFIRMED_LATER if read else CONFIRMED)


def _unconfirmed(
    sentence: str, sources: list[Source], tried: Sequence[_Attempt], services: Services
) -> Finding:
    """It disagrees only with the best source, and only if no other nearly bore it out."""
    best, (grounds, found) = sources[0], tried[0]
    if not best.is_related:
        related = next((s.evidence.citations for s in sources[:_SINGLES] if s.is_related), ())
        return Finding(sentence, "no_source", related=related, checks=found.checks)
    reason = found.fault.reason if found.fault else None
    citations = tuple(citation for item in grounds.cited for citation in item.citations)
    is_clear = best.is_on_subject and all(
        one.fault or (one.entailment or 0) < CONFIRMED for _, one in tried
    )
    if lapse := _why_not_the_rule(grounds.cited, services):
        reason = lapse
    elif found.fault and found.fault.is_contrary and is_clear:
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
