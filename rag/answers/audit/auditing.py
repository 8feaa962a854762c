"""Has the Verifier compare each sentence of a text with its likeliest sources."""

import re
from collections.abc import Iterator, Sequence

from rag.answers.audit.finding import Finding
from rag.answers.audit.sources import Source, sources_of
from rag.answers.page_notices import notices_on
from rag.answers.run import Run
from rag.answers.services import Services
from rag.evidence.citation import Citation
from rag.evidence.evidence import Evidence
from rag.evidence.grounds import grounds_of
from rag.messages import Note
from rag.search.thresholds import CONFIRMED
from rag.text.figures.finding import figures_in, normalised
from rag.verify.outcome import Verification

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
