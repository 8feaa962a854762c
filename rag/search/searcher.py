"""Searches one snapshot: finds passages by keywords and vectors, fuses the two lists, and reranks
the best.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from rag.editions.standing import Editions
from rag.models.cross_encoders import probability
from rag.models.embedders import check_width
from rag.models.registry import ModelRegistry
from rag.search.cases import Case, is_opposite, read_case
from rag.search.folders import editions_along
from rag.search.lazy_reranking import Contender, logits_of
from rag.search.query import IndexWords, Query, TopicWord, query_of
from rag.search.results import Hit
from rag.search.thresholds import LOOKS_LIKE_AN_ANSWER
from rag.store.protocol import Snapshot
from rag.store.stored import Filter, Scores, StoredDocument, StoredPassage
from rag.text.markers import labels_in
from rag.text.morphemes import topic_words
from rag.text.terms import terms_of

_BY_KEYWORDS, _BY_VECTORS = 300, 100  # candidates
_VECTOR_SHARE = 0.41  # of the fused score; keywords have the rest
_ASKING_SHARE = 0.3  # of the keywords' score, beside that of all the words; fitted on data/cases
_SHALLOW, _DEEP = 12, 30  # passages reranked: at first, and if none of those looks like an answer
_DEEP_FOR_A_LEAD, _MOST_LOGIT_GAIN = 24, 4.0  # passages, and a logit; chosen on data/calibration
# Beside a logit; chosen on data/calibration. For a lead the reranker reads only excerpts.
_FUSED_WEIGHT, _FUSED_FOR_A_LEAD = 7, 10
_NAMED_DOCUMENTS = 3  # the best, in which a clause that the query names is looked for
_MOST_NAMESAKES = 60  # riders each have their own 제1조
_PASSAGES_A_CLAUSE, _MOST_NAMED = 4, 6
_FORM = re.compile(r"서식|양식|별\s?지|\bform\b")
_ADDENDUM = re.compile(
    r"부\s?칙|시행|경과 ?(?:조치|규정)|적용례|종전|언제부터|\d{2}\s?(?:학번|학?년도?)"
)
_ADDENDUM_HEADING = re.compile(r"(?:^| > )부\s{0,4}칙")
_FORM_HEADING = re.compile(r"[\[<(【〈［]\s?(?:별\s?지|서\s?식)")


@dataclass(frozen=True)
class Stages:
    """Lets the benchmark switch each stage off."""

    expand: bool = True
    keywords: bool = True
    vectors: bool = True
    rerank: bool = True
    deepen: bool = True


@dataclass(frozen=True)
class Searcher:
    """Finds passages by keywords and by vectors, fuses the two lists, and reranks the best."""

    snapshot: Snapshot
    editions: Editions
    models: ModelRegistry
    day: date  # editions that do not apply on this day are passed over
    stages: Stages = field(default_factory=Stages)
    chosen: tuple[StoredDocument, ...] = ()  # the only documents to search; none: all
    for_a_lead: bool = False  # rerank only as far as the first hit could still change

    def search(
        self, asked: str | Case, limit: int, within: StoredDocument | None = None
    ) -> list[Hit]:
        """The first results do not depend on `limit`: those past the reranked keep fused order."""
        among, query = self._filter(within), self.query(asked, within)
        question = query.case.whole
        keywords = self._keyword_scores(query, among)
        fused = _fuse(keywords, self._vector_scores(query.text, among))
        passages = self.snapshot.passages(sorted(fused, key=fused.__getitem__, reverse=True))
        passages = [passage for passage in passages if not self._is_reprinted_in_force(passage)]
        demoted = {p.id for p in passages if _is_demoted(p, question)} | self._void(
            passages, question
        )
        passages.sort(key=lambda passage: passage.id in demoted)
        named = self._named(question, passages, fused)
        asked_for = [p for p in self.snapshot.passages(named) if not self._is_reprinted_in_force(p)]
        passages = asked_for + [p for p in passages if p.id not in named]
        weight = _FUSED_FOR_A_LEAD if self.for_a_lead else _FUSED_WEIGHT
        hits = [
            Hit(p, query, 0, fused.get(p.id, 0), p.id in named, p.id in demoted, weight)
            for p in passages
        ]
        logits = self._rerank(query.focus, hits[: _DEEP if self.stages.deepen else _SHALLOW])
        logits += [min(logits, default=0)] * (len(hits) - len(logits))
        hits = [replace(hit, logit=logit) for hit, logit in zip(hits, logits, strict=True)]
        return sorted(hits, key=lambda hit: hit.score, reverse=True)[:limit]

    def query(self, asked: str | Case, within: StoredDocument | None = None) -> Query:
        """The question with the documents' own words for it."""
        case = read_case(asked) if isinstance(asked, str) else asked
        if not self.stages.expand:
            return Query(case)
        return query_of(case, IndexWords(self.snapshot, self._filter(within)))

    def by_keywords(self, query: str, limit: int, within: StoredDocument) -> list[StoredPassage]:
        """The best passages of one document, with no model."""
        scores = self.snapshot.by_keywords(terms_of(query), limit, Filter.within(within))
        return self.snapshot.passages(list(scores))

    def _filter(self, within: StoredDocument | None) -> Filter:
        if within:
            return Filter.within(within)
        set_aside = frozenset(d.id for d in self.editions.set_aside(self.day))
        if not self.chosen:
            return Filter(without=set_aside)
        # A chosen edition gives way only to another that was chosen too.
        applying = {document.id for document in self.chosen} - set_aside
        kept = [
            document.id
            for document in self.chosen
            if document.id in applying or applying.isdisjoint(self._other_editions(document))
        ]
        return Filter(only=frozenset(kept))

    def _other_editions(self, document: StoredDocument) -> list[int]:
        standing = self.editions.standing(document, self.day)
        # People may have linked editions of different titles, each only to the next.
        steps = (self.editions.before, self.editions.after)
        linked = (other for step in steps for other in editions_along(step, document))
        return [other.id for other in (*standing.editions, *standing.lookalikes, *linked)]

    def _is_reprinted_in_force(self, passage: StoredPassage) -> bool:
        """Whether it is the wording, of an article printed twice, that does not apply."""
        if not passage.document.facts.own_dates:
            return False
        lapse = self.editions.standing(passage.document, self.day).lapse_at(passage.last_sentence)
        return bool(lapse and lapse.is_printed_twice)

    def _void(self, passages: list[StoredPassage], question: str) -> set[int]:
        """The passages of drafts and repealed rules, if there are others to come before them.

        Whoever asks about the very subject of a repealed rule is to hear that it is repealed.
        """
        words, documents = topic_words(question), set()
        for document in {passage.document.id: passage.document for passage in passages}.values():
            why = self.editions.standing(document, self.day).void
            is_named = any(document.title.lower().startswith(word) for word in words)
            if why == "draft" or (why and not is_named):
                documents.add(document.id)
        void = {passage.id for passage in passages if passage.document.id in documents}
        return void if len(void) < len(passages) else set()

    def _keyword_scores(self, query: Query, among: Filter) -> Scores:
        """Of a story or a conversation only the words count, and those that ask count twice."""
        if not self.stages.keywords:
            return {}
        shares = {query.text: 1.0}
        if query.case.context and query.words:
            asking = f"{query.case.asking} {_listed(query.asked)}"
            shares = {_listed(query.words): 1 - _ASKING_SHARE, asking: _ASKING_SHARE}
        summed: Scores = {}
        for text, share in shares.items():
            scores = self.snapshot.by_keywords(terms_of(text), _BY_KEYWORDS, among)
            best = max(scores.values(), default=0)
            for passage, score in scores.items():
                summed[passage] = summed.get(passage, 0) + share * score / best
        return summed

    def _vector_scores(self, query: str, among: Filter) -> Scores:
        manifest = self.snapshot.manifest
        if not (self.stages.vectors and manifest.embedder and manifest.dimension):
            return {}
        vector = self.models.embedder(manifest.embedder).query(query)
        check_width(manifest.embedder, vector.shape[1], manifest.dimension)
        return self.snapshot.by_vector(vector, _BY_VECTORS, among)

    def _named(self, query: str, passages: list[StoredPassage], fused: Scores) -> list[int]:
        """Passages of the clauses that the query names, in the documents it seems to be about."""
        documents = list(dict.fromkeys(p.document.id for p in passages))[:_NAMED_DOCUMENTS]
        ids = []
        for label in labels_in(query):
            for document in documents:
                for opening in self.snapshot.openings(document, label)[:_MOST_NAMESAKES]:
                    ids += self._clause_passages(document, opening.number)
        return sorted(dict.fromkeys(ids), key=lambda i: fused.get(i, 0), reverse=True)[:_MOST_NAMED]

    def _clause_passages(self, document: int, opening: int) -> list[int]:
        following = self.snapshot.passages_from(document, opening, _PASSAGES_A_CLAUSE)
        return [passage.id for passage in following if passage.section == following[0].section]

    def _rerank(self, query: str, hits: list[Hit]) -> list[float]:
        if not self.stages.rerank:
            return []
        reranker = self.models.reranker()
        if self.for_a_lead:
            contenders = [
                Contender(hit.passage.heading, hit.passage.text, hit.score)
                for hit in hits[:_DEEP_FOR_A_LEAD]
            ]
            return logits_of(
                reranker, query, contenders, shallow=_SHALLOW, most_gain=_MOST_LOGIT_GAIN
            )
        texts = [hit.passage.headed_text for hit in hits]
        logits = reranker.scores(query, texts[:_SHALLOW])
        if probability(max(logits, default=0)) < LOOKS_LIKE_AN_ANSWER:
            logits += reranker.scores(query, texts[_SHALLOW:])
        return logits


def _is_demoted(passage: StoredPassage, question: str) -> bool:
    """A blank form or 부칙 names every subject. A contrasting rule has most of the words."""
    if _FORM_HEADING.search(passage.heading) and not _FORM.search(question):
        return True
    if _ADDENDUM_HEADING.search(passage.heading) and not _ADDENDUM.search(question):
        return True
    return is_opposite(question, passage.heading) and is_opposite(question, passage.headed_text)


def _listed(words: Sequence[TopicWord]) -> str:
    return ", ".join(term for w in words for term in (w.word.stem, *w.same, *w.related))


def _fuse(keywords: Scores, vectors: Scores) -> Scores:
    """BM25 is scaled from zero. Cosines have no natural zero, so the last candidate's serves."""
    keyword_share = 1 - _VECTOR_SHARE if vectors else 1
    best = max(keywords.values(), default=0)
    fused = {passage: keyword_share * score / best for passage, score in keywords.items()}
    top, floor = max(vectors.values(), default=0), min(vectors.values(), default=0)
    for passage, score in vectors.items():
        closeness = (score - floor) / (top - floor) if top > floor else 1
        fused[passage] = fused.get(passage, 0) + _VECTOR_SHARE * closeness
    return fused
