"""Which files are editions of one policy, and which of them is in force on a given day."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from pathlib import PurePosixPath

from rag.index.stored import StoredDocument

# What changes in a title from one edition to the next. Other numbers stay: "제1공장 규칙" is no
# edition of "제2공장 규칙".
_IN_TITLES = (
    r"(?<!\d)(?:19|20)\d\d(?:\d{4}|[._\-/ 년도월일]+\d\d?(?![\d가-힣])"
    r"|[년월] ?\d\d?(?=[월일]))*[년월일]?[도판]*|제?\d+(?:호(?![선점관])|판|차 ?(?=개정))"
    r"|(?:일부|전부|전문)?개정[안판본]?|시행(?![령규세])"
    r"|(?<![a-z])(?:v|ver|version|rev)\.? ?\d[\d.]*"
    r"|(?<![a-z])(?:revised|edition)(?![a-z])"
)
# In a title these may mean something: "New Employee Handbook".
_IN_PATHS = (
    rf"{_IN_TITLES}|\(\d\)|최종본?|최신|현행|이전|과거|보관|예정|구?버전|사본"
    r"|(?<![가-힣])[구신초]판?(?![가-힣])"
    r"|(?<![a-z])(?:final|old|new|current|previous|archived?|copy|future|upcoming|next)(?![a-z])"
)


@dataclass(frozen=True)
class Standing:
    """A document's place among its editions on one day."""

    superseded_by: StoredDocument | None = None
    upcoming: bool = False  # it takes effect later
    set_aside: bool = False  # search passes over it, since another edition applies
    editions: tuple[StoredDocument, ...] = ()  # certainly other editions of it
    lookalikes: tuple[StoredDocument, ...] = ()  # perhaps

    @property
    def in_force(self) -> bool:
        return not self.upcoming and self.superseded_by is None


class Editions:
    def __init__(self, documents: Iterable[StoredDocument]) -> None:
        self._groups: defaultdict[tuple[str, str], list[StoredDocument]] = defaultdict(list)
        self._keys: dict[int, list[tuple[str, str]]] = {}
        self._set_aside: tuple[date | None, list[StoredDocument]] = (None, [])
        self._documents = list(documents)
        for document in self._documents:
            keys = {"policy": document.policy, "title": _title(document), "name": _stem(document)}
            self._keys[document.id] = [(kind, key) for kind, key in keys.items() if key]
            for key in self._keys[document.id]:
                self._groups[key].append(document)

    def standing(self, document: StoredDocument, day: date) -> Standing:
        related = {o.id: o for key in self._keys[document.id] for o in self._groups[key]}
        others = [other for other in related.values() if other.id != document.id]
        certain = [other for other in others if _are_editions(document, other)]
        doubtful = [other for other in others if _may_be_editions(document, other)]
        own = document.effective
        dated = sorted((o for o in certain if o.effective), key=lambda o: o.effective or day)
        begun = [other for other in dated if other.effective and other.effective <= day]
        later = [o for o in begun if own and o.effective and o.effective > own]
        upcoming = own is not None and own > day
        # Before any edition has begun, the first stays findable, marked as not yet in force.
        waits = upcoming and any(o.effective and own and o.effective < own for o in dated)
        return Standing(
            superseded_by=later[0] if later else None,
            upcoming=upcoming,
            set_aside=bool(later) or waits,
            editions=tuple(dated),
            lookalikes=tuple(other for other in doubtful if other not in dated),
        )

    def set_aside(self, day: date) -> list[StoredDocument]:
        known_day, documents = self._set_aside
        if known_day != day:
            documents = [
                document
                for document in self._documents
                if document.effective and self.standing(document, day).set_aside
            ]
            self._set_aside = (day, documents)
        return documents


def _are_editions(one: StoredDocument, other: StoredDocument) -> bool:
    if not (one.effective and other.effective) or one.effective == other.effective:
        return False
    if one.policy or other.policy:
        return one.policy == other.policy
    # This year's notice does not replace last year's.
    if not (one.facts.title and other.facts.title) or "notice" in (
        one.date_source,
        other.date_source,
    ):
        return False
    title = _title(one)
    if not title or title != _title(other) or _folder(one) != _folder(other):
        return False
    # "A사 취업규칙" and "B사 취업규칙" share a title, not a policy.
    names = _stem(one), _stem(other)
    return names[0] == names[1] or not all(names)


def _may_be_editions(one: StoredDocument, other: StoredDocument) -> bool:
    if one.policy and other.policy:
        return one.policy == other.policy
    titles = _title(one), _title(other)
    both_titled = one.facts.title and other.facts.title
    return not both_titled or titles[0] in titles[1] or titles[1] in titles[0]


def _title(document: StoredDocument) -> str:
    return _essence(document.title, _IN_TITLES if document.facts.title else _IN_PATHS)


def _stem(document: StoredDocument) -> str:
    return _essence(PurePosixPath(document.name).stem)


def _folder(document: StoredDocument) -> str:
    return _essence(str(PurePosixPath(document.name).parent))


@lru_cache(maxsize=50_000)
def _essence(text: str, marks: str = _IN_PATHS) -> str:
    return re.sub(r"[\W_]", "", re.sub(marks, "", text.casefold()))
