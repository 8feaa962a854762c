"""How probable it is that a lead is right: the features of an attempt, and the logistic fit on
them.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Literal, Self

from rag.answers.answering import Services
from rag.answers.quoting.leads import Features, Lead, read_leads, title_of, unread_leads
from rag.answers.quoting.question import compares_rows, wanted_units
from rag.errors import StoreError
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.models.cross_encoders import probability
from rag.search.cases import names_a_relative, names_an_in_law, sides_named
from rag.search.query import Query, TopicWord
from rag.search.results import Hit
from rag.search.scopes import scopes_of
from rag.store.protocol import Store
from rag.text.figures.finding import Reading, figures_in, normalised
from rag.text.language import is_korean
from rag.text.markers import without_marker, without_notes
from rag.text.morphemes import words_of
from rag.text.strings import squash

# One reading of a question, tried: what was found for it, and the features of that result.

# More of its features fit the cases better, and other documents worse.
_OF_THE_LEAD = (
    "passage",
    "sentence",
    "fused",
    "named",
    "subject_anywhere",
    "lacks_figure",
    "all",
    "in_band",
)
_READ = 6  # statements, by the reranker
_ENOUGH_WORDS = 4
# These name the kind of figure that is asked for, which a rule gives without the word.
_MEASURES = frozenset(
    {"시각", "날짜", "기간", "기한", "마감", "일수", "횟수", "금액", "한도", "연간", "월간"}
)
_ABOUT_THE_NEW_PART = 0.75  # of its words, in what answers a follow-up
_OWN_RULE = 3.0  # how far behind a statute the organisation's rule still comes first
_RIVAL = 1.5  # how far behind the lead another rule's statement may score

# Why a lead gets no tick, however probable it is.
Bar = Literal[
    "other_case",
    "not_listed",
    "several_fit",
    "other_scope",
    "other_subject",
    "own_rule_first",
    "rules_differ",
]


@dataclass(frozen=True)
class Attempt:
    """The hits for one reading of a question, and their statements, best first."""

    hits: Sequence[Hit]
    leads: Sequence[Lead]
    unread: Sequence[Lead]  # those that were not promising enough for the reranker
    differing: Lead | None = None  # another rule's figure for the same thing
    blank_columns: Sequence[str] = ()  # the headers over the blank cells of the lead's row

    @property
    def query(self) -> Query:
        return self.hits[0].query

    @property
    def lead(self) -> Lead:
        return self.leads[0]

    @cached_property
    def unexplained(self) -> list[TopicWord]:
        """The asked nouns that are nowhere in the lead, its headings or its rule's title."""
        lead = self.lead
        texts = [title_of(lead), lead.statements[0].frame, *(part.text for part in lead.parts)]
        nouns = [word for word in self.query.asked if word.word.is_noun]
        if is_korean(self.query.case.asking) != is_korean(lead.core.text):
            nouns = [word for word in nouns if word.same]  # the others could not be there
        return [word for word in nouns if not any(map(word.is_in, texts))]

    @cached_property
    def bar(self) -> Bar | None:
        """What the asker's case has against the lead."""
        own, case = self.lead.features, self.query.case
        if _is_for_another_case(self.lead) or any(
            map(own.get, ("opposite", "affirms", "set_aside"))
        ):
            return "other_case"
        if self._is_excepted_nearby() or (own["side_lacking"] and self._has_side_elsewhere()):
            return "other_case"
        if own.get("cut") or (own["own_outcome"] and (own["several"] or own["one_of_several"])):
            return "several_fit"
        if own["row"] and compares_rows(case.asking):
            return "several_fit"
        if (own["row"] and self._is_not_in_row()) or self._lacks_relative():
            return "not_listed"
        if own["other_scope"] and self._has_other_rule():
            return "other_scope"
        if own["statute"] and any(not lead.features["statute"] for lead in self._close(_OWN_RULE)):
            return "own_rule_first"
        if (
            self._lacks_subject()
            or self._lacks_what_is_counted()
            or self._lacks_what_is_new()
            or self._names_another_rule()
        ):
            return "other_subject"
        return "rules_differ" if self.differing else None

    def _close(self, within: float) -> list[Lead]:
        return [lead for lead in self.leads[1:] if lead.score > self.lead.score - within]

    def _is_excepted_nearby(self) -> bool:
        """Whether an exception elsewhere in the clause names what the lead does not."""
        nearby = (o for o in self.leads[1:] if o.core.context == self.lead.core.context)
        provisos = [other.core.text for other in nearby if other.features["proviso"]]
        return any(word.is_in(text) for word in self.unexplained for text in provisos)

    def _lacks_subject(self) -> bool:
        """Whether the subject has a word that the documents use, and the lead does not.

        A longer question is known by its other words too, unless it asks for that subject's figure.
        """
        case, asked = self.query.case, self.query.asked
        is_long = case.story or (len(asked) > _ENOUGH_WORDS and not wanted_units(case.asking))
        if is_long or self.lead.features["named"]:
            return False
        ticked = " ".join(part.text for part in self.lead.parts)
        # The words before its last two mostly name the organisation or the rule.
        subject = [word for word in asked if word.word.stem in case.subject - _MEASURES][-2:]
        return any(
            w in self.unexplained and w.rarity < 1 and _head(w) not in ticked for w in subject
        )

    def _lacks_what_is_counted(self) -> bool:
        """Whether it asks how many of a thing that is no unit, and the lead has no such thing."""
        asking, lacking = squash(self.query.case.asking), (w.word.stem for w in self.unexplained)
        counted = (stem for stem in lacking if f"몇{stem}" in asking)
        # Only a unit gives a reading to a number that stands before it.
        return any(all(figure.is_bare for figure in figures_in(f"2{stem}")) for stem in counted)

    def _is_not_in_row(self) -> bool:
        own = self.lead.features
        is_other_row = own["one_of_all"] or own["outside_band"]
        return bool(is_other_row) or self._lacks_column() or self._is_blank()

    def _lacks_column(self) -> bool:
        """Whether it names one of a kind, a Tokyo office, and the row's columns are for others."""
        headers = {header for header, _ in self.lead.core.cells}
        asking = squash(self.query.case.asking).lower()
        return any(
            which in self.unexplained
            and f"{which.word.stem}{kind.word.stem}" in asking
            and sum(map(kind.is_in, headers)) > 1
            for which, kind in pairwise(self.query.asked)
        )

    def _is_blank(self) -> bool:
        """Whether it asks for a column in which the row has nothing."""

        def fit(header: str) -> int:
            return sum(word.is_in(header) for word in self.query.asked)

        filled = max((fit(header) for header, _ in self.lead.core.cells[1:]), default=0)
        return any(fit(header) > filled for header in self.blank_columns)

    def _lacks_what_is_new(self) -> bool:
        """Whether a follow-up's lead may only be the answer to the turn before, once more."""
        case = self.query.case
        if not case.earlier:
            return False
        if self.query.asked:
            return self.lead.features["asked_anywhere"] < _ABOUT_THE_NEW_PART
        return not case.figures and not wanted_units(case.asking)

    def _names_another_rule(self) -> bool:
        """Whether a noun that the lead lacks opens another rule's name, as its owner's would."""
        documents = (hit.passage.document for hit in self.hits)
        names = {name for one in documents for name in (one.title, PurePosixPath(one.name).stem)}
        openings = (words[0].stem for name in names if (words := words_of(name)))
        return not {word.word.stem for word in self.unexplained}.isdisjoint(openings)

    def _lacks_relative(self) -> bool:
        """Whether it lacks the case's relative, and has others or leaves that one to a rival."""
        named = [word for word in self.query.words if names_a_relative(word.word.stem, *word.same)]
        ticked = [part.text for part in self.lead.parts]
        if names_an_in_law(self.query.case.whole, *(term for w in named for term in w.same)):
            is_listed = names_an_in_law(*ticked)
        else:
            is_listed = any(word.is_in(text) for word in named for text in ticked)
        if not named or is_listed:
            return False
        others = (other.core.text for other in self.leads[1:])
        is_elsewhere = any(word.is_in(text) for text in others for word in named)
        return is_elsewhere or names_a_relative(self.lead.core.text)

    def _has_side_elsewhere(self) -> bool:
        """Whether another passage is headed by the side, such as 해외, that the lead lacks."""
        sides = [side for side, _ in sides_named(self.query.case.asking)]
        return any(side.search(hit.passage.heading) for hit in self.hits for side in sides)

    def _has_other_rule(self) -> bool:
        """Whether search also found a rule that is not only for the lead's people."""
        scopes = scopes_of(self.lead.core.context[0])
        return any(scopes_of(hit.passage.document.title) != scopes for hit in self.hits)

    @cached_property
    def features(self) -> Features:
        """The inputs of the logistic fit below. A change here needs a new fit."""
        lead, lacking = self.lead, self.unexplained
        ticked = {part.key for part in lead.parts}
        unknown = [word.rarity == 1 for word in self.query.asked if word.word.is_noun]
        live = [lead, *(other for other in self.leads[1:] if not _is_for_another_case(other))]
        odds = [(math.exp(other.score - lead.score), other.core.key in ticked) for other in live]
        return {name: lead.features[name] for name in _OF_THE_LEAD} | {
            "share": sum(odd for odd, agrees in odds if agrees) / sum(odd for odd, _ in odds),
            "parts": math.log(len(lead.parts)),
            "words_found": min(_ENOUGH_WORDS, len(self.query.asked) - len(lacking)),
            "rarest_lacking": max((word.rarity for word in lacking), default=0),
            "unknown": sum(unknown) / max(1, len(unknown)),  # nouns that no document has
            "short": len(self.query.words) <= _ENOUGH_WORDS,
        }


def _head(word: TopicWord) -> str:
    """That of a Korean compound may stand apart, or in another: 재가입 and 다시 가입."""
    return word.word.stem if word.word.stem.isascii() else word.word.stem[-2:]


def _is_for_another_case(lead: Lead) -> bool:
    own = lead.features
    return bool(own.get("twin_fits_better") or (own["ruled_out"] and own["own_outcome"]))


def attempt(hits: Sequence[Hit], services: Services) -> Attempt | None:
    """Ranks the statements of these hits."""
    if not hits or not (found := unread_leads(hits, services)):
        return None
    leads = read_leads(found[:_READ], services)
    blank = _blank_columns(leads[0].core, services)
    return Attempt(hits, leads, found[_READ:], _differing(leads, services), blank)


def _blank_columns(row: Evidence, services: Services) -> list[str]:
    own = {header for header, _ in row.cells}
    if not (row.is_row and row.origin and any(own)):
        return []
    body = services.reader.clause_around(*row.origin).body
    others = ([header for header, _ in other.cells] for other in body if other.kind == "row")
    fuller = (headers for headers in others if own < set(headers))
    return list({header: None for headers in fuller for header in headers if header not in own})


def _differing(leads: Sequence[Lead], services: Services) -> Lead | None:
    """Another rule in force that fits the case as well, and gives another figure."""
    lead, *others = leads
    standing = services.reader.standing(lead.hit.passage.document)
    # Other editions have their own notes.
    same_rule = {d.id for d in (standing.document, *standing.editions, *standing.lookalikes)}
    own = _readings(lead.core)
    for other in others:
        theirs, features = _readings(other.core), other.features
        if (
            other.hit.passage.document.id not in same_rule
            and other.score > lead.score - _RIVAL
            and features["asked_anywhere"] >= lead.features["asked_anywhere"]
            and not any(features.get(name) for name in ("statute", "demoted", "twin_fits_better"))
            and {unit for _, unit in own - theirs} & {unit for _, unit in theirs - own}
            and other.core.citations[0].in_force
        ):
            return other
    return None


def _readings(evidence: Evidence) -> set[Reading]:
    figures = figures_in(normalised(without_marker(without_notes(evidence.quote))))
    return {reading for f in figures if not f.incidental for reading in f.readings}


# How probable it is that an attempt is right: a logistic fit, made for one pair of models.

BUILT_IN = Path(__file__).with_name("certainty.json")
FILE_NAME = "certainty.json"  # among a store's small files
_VERSION = 2  # raise it when the features or the deltas change, so that older fits are passed over

Coefficients = Mapping[str, float]  # by feature, and "bias"


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Weights for the features of an attempt, and the models that they hold for."""

    embedder: str
    reranker: str
    questions: int
    right: Coefficients  # that the lead's words decide the asker's case
    on_topic: Coefficients  # that the clauses found are worth reading
    version: int = _VERSION

    @classmethod
    def parsed(cls, content: bytes, place: str) -> Self | None:
        """None if it is of another version."""
        try:
            fields = json.loads(content)
            if fields["version"] != _VERSION:
                return None
            for name in ("right", "on_topic"):
                fields[name] = {feature: float(weight) for feature, weight in fields[name].items()}
            return cls(**fields)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise StoreError(Note("answers.damaged_fit", place=place)) from error

    def to_json(self) -> bytes:
        return f"{json.dumps(asdict(self), indent=2)}\n".encode()


def chance(weights: Coefficients, features: Mapping[str, float]) -> float:
    """The probability that these weights give these features."""
    total = sum(weights.get(name, 0) * value for name, value in features.items())
    return probability(weights.get("bias", 0) + total)


def fit_for(embedder: str, reranker: str, store: Store) -> tuple[Fit, bool]:
    """The index's own fit or else the package's, and whether it was made on these models."""
    note = store.read_small_file(FILE_NAME)
    own = None if note is None else Fit.parsed(note, store.place_of(FILE_NAME))
    for fit in (own, _built_in()):
        if fit and (fit.embedder, fit.reranker) == (embedder, reranker):
            return fit, True
    return _built_in(), False


@cache
def _built_in() -> Fit:
    fit = Fit.parsed(BUILT_IN.read_bytes(), str(BUILT_IN))
    assert fit
    return fit
