"""Finds the documents that are, or may be, editions of one policy."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import MAXYEAR, date
from functools import lru_cache
from itertools import combinations
from pathlib import Path, PurePosixPath

from rag.documents.names import (
    DRAFT_WORDS,
    IDENTIFIER,
    KIND,
    REPEAL_WORDS,
    date_in_name,
    year_in_name,
)
from rag.documents.sketch import hashes_in, overlap
from rag.store.stored import StoredDocument

# What is left of a title or a path without the marks that differ from edition to edition.

# What changes in a title from one edition to the next. Other numbers stay: "제1공장 규칙" is no
# edition of "제2공장 규칙", nor "제1호 펀드" of "제2호 펀드". A law's number is its amendment's.
_IN_TITLES = (
    r"(?:(?<![가-힣])(?:법률|훈령|예규|고시|조례|규칙|규정)|대통령령|총리령"
    r"|부령)[)( ]{0,3}제\d{1,9}(?:-\d{1,4})?호"
    r"|\(제\d{4,9}호\)"
    r"|(?<![\d제])(?:19|20)\d\d(?![호동번])(?:\d{4}|\d\d(?!\d)"
    r"|[._\-/ 년도월일]{1,4}\d\d?(?![\d가-힣])"
    r"|[년월] ?\d\d?(?=[월일]))*[년월일]?[도판]*|제?\d{1,9}(?:판|차 ?(?=개정))"
    rf"|{DRAFT_WORDS}|(?:{REPEAL_WORDS})(?: ?(?:규정|규칙|고시|공고)$)?"
    r"|(?:일부|전부|전문)?개정[판본]?|시행(?![령규세])"
    r"|(?<![a-z])(?:v|ver|version|rev)\.? ?\d[\d.]*"
    r"|(?<![a-z])(?:revised|edition)(?![a-z])"
)
# In a title these may mean something: "New Employee Handbook".
_IN_PATHS = (
    r"(?<![\d제])[12]\d[-._]?[01]\d[-._]?[0-3]\d(?![\d호])|(?<!\d)[12]\d년[도판]?"
    rf"|{_IN_TITLES}|\(\d\)|(?:진짜|찐|최?최?)최종본?|최신[본판]?"
    r"|[상하]반기|현행|이전|과거|보관[용함]?|예정|구?버전|복?사본"
    r"|(?:\d차 ?)?(?:재?수정|변경|확정|승인|배포|게시|공지|반영|스캔|제정|검토|결재|서명)"
    r"(?:완료|[본판용됨])?\d?"
    r"|원본|백업|업데이트|완료|옛날|예전|작년|올해|종전|기존|진짜|신규(?![가-힣])"
    r"|(?<![가-힣])[구신초새]판?(?![가-힣])"
    r"|(?<![a-z])(?:final|old|new|current|previous|archived?|copy|future|upcoming|next|latest|updated?"
    r"|amended|approved|signed|backup|superseded|obsolete|legacy|original|clean|edited|effective"
    r"|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\d?(?![a-z])"
)
# Words that say where or how a file is kept, and not whose it is.
_FILING = re.compile(
    r"(?:scan|img|image|doc|document|file|untitled|download|attachment|문서|파일|첨부|붙임|제목|없음)s?\d*"
    r"|(?:사내|회사|제|구|지난)?(?:규정|규칙|내규|규정집|정책|약관|지침|문서|자료|파일|양식)[들함실]?|모음|받은\w*|새|폴더"
    r"|다운로드|바탕화면|공유|공용|업로드|인사|총무|법무|hr|legal|admin|shared|public|inbox|data|default"
    r"|uploads?|polic(?:y|ies)|rules|regulations|terms|of|the|and|for|pdf|hwpx?|docx?|0\d{2,}"
)
_PLACES_AND_STAFF = (
    r"임원|인턴|서울|부산|인천|대구|대전|광주|울산|세종|경기|강원|충[남북]|전[남북]|경[남북]|제주|국내|해외"
    r"|^(?:branch|office|plant|store|site|inc|ltd|corp|us|uk|eu|kr|jp|ko|en|영문|국문|contractors?|interns?)$"
)
_OWNER = re.compile(
    r"(?:사|점|공장|본부|센터|법인|사업[장소부]|캠퍼스|병원|학교|아파트|[직용형관동호기차종급])$|\d|^[a-z]$"
    rf"|노조|{_PLACES_AND_STAFF}"
)


def bare_title(document: StoredDocument) -> str:
    """A document's title, less what marks an edition."""
    return _essence(document.title, _IN_TITLES if document.facts.title else _IN_PATHS).replace(
        " ", ""
    )


def bare(title: str) -> str:
    """As `bare_title`, for a title that a text mentions."""
    return _essence(title, _IN_TITLES).replace(" ", "")


def bare_stem(document: StoredDocument) -> str:
    return bare_name(document.name)


def bare_name(name: str) -> str:
    """A file's name, less its folders, its ending and what marks an edition."""
    return _essence(_stem(name)).replace(" ", "")


def name_words(name: str) -> tuple[str, ...]:
    """The words of `bare_name`, less any numbers."""
    return tuple(re.sub(r"\d", " ", _essence(_stem(name))).split())


def stem_of(document: StoredDocument) -> str:
    return _stem(document.name)


def _stem(name: str) -> str:
    """The end of "규정 26.03.01" is no extension."""
    return re.sub(r"\.[A-Za-z][A-Za-z\d]{0,7}$", "", PurePosixPath(name).name)


def root_of(document: StoredDocument) -> str:
    """The indexed folder that it was found in."""
    return _root(document.path, document.name)


def _root(path: Path, name: str) -> str:
    return "/".join(path.parts[: -len(PurePosixPath(name).parts)][-2:])


def own_words(text: str, title: str) -> frozenset[str]:
    """The words of a name that neither its document's title nor its edition accounts for."""
    words = _essence(text).replace(title, " ").split()
    return frozenset(
        w
        for w in words
        if (w.removesuffix("s") not in title or len(w) == 1) and not _FILING.fullmatch(w)
    )


def names_a_handler(word: str) -> bool:
    """Whether a word of a name says who passed the file on: "김대리", "인사팀"."""
    return bool(
        re.fullmatch(
            r"\w{1,3}(?:사원|주임|대리|과장|차장|부장|팀장|님)|(?:인사|총무|법무)[팀과부]", word
        )
    )


def may_name_an_owner(word: str) -> bool:
    """Whether a word of a name looks like a company, a branch, a kind of staff or a number."""
    return bool(_OWNER.search(word))


@lru_cache(maxsize=50_000)
def _essence(text: str, marks: str = _IN_PATHS) -> str:
    return " ".join(re.sub(r"[\W_]", " ", re.sub(marks, " ", text.casefold())).split())


# Sorts documents into families: the files that are certainly editions of one policy.
#
# Their title must be the same. Then their text decides, unless it or their names speak of different
# owners. What is left in doubt stays apart, and is never sure where the files differ.

MOSTLY, HARDLY = 0.5, 0.1  # shares of their wording that two documents have in common
_SHORTEST = 0.3  # of the edition before
_ENOUGH_TO_TELL = 4  # sentences
_MOST_COMPARED = 30  # families of one title; more are branches, whose names keep them apart

Dated = tuple[date, StoredDocument]  # with the day from which it replaces the edition before


@dataclass(eq=False)
class _Family:
    """Documents of one title whose names agree, oldest first."""

    in_name: frozenset[str]
    in_folder: frozenset[str]
    members: list[StoredDocument] = field(default_factory=list)

    @property
    def words(self) -> frozenset[str]:
        return self.in_name | self.in_folder


# Each of these is for its own year or intake, so the next one does not replace it.
_PERIODICAL = re.compile(
    r"학년도|학기|학번|입학생|신입생|회계\s?연도|귀속|공고|모집|요강"
    r"|(?<![a-z])(?:fy|intake|cohort|class of|(?:academic|tax|fiscal) year)(?![a-z])",
    re.IGNORECASE,
)
# With a year, these may be either: this year's guide, or the guide as of this year.
_MAYBE_PERIODICAL = re.compile(
    r"안내|공지|계획|일정|결과|보고|현황|실적|회의|예산|\b(?:notice|plan|calendar|report|minutes|budget)\b",
    re.IGNORECASE,
)
_FOR_ONE_INTAKE = re.compile(r"20\d\d[^.]{0,20}에게만 적용|applies only to [^.]{0,40}20\d\d")
_VERSION = re.compile(
    r"(?<![a-z])(?:v|ver|version|rev)\.? ?(\d{1,3}(?:\.\d{1,3}){0,3})(?!\d)", re.I
)


def day_of(document: StoredDocument) -> date | None:
    """The day that it takes effect; else the first of the year that it is named for."""
    if document.effective:
        return document.effective
    year, names = _year_of(document), f"{document.name} {document.title}"
    if year is None or _PERIODICAL.search(names) or _MAYBE_PERIODICAL.search(document.title):
        return None
    return date(year, 1, 1)


def start_in_doubt_until(document: StoredDocument, *, or_by_event: bool) -> date:
    """The day by which it has surely begun, where a name dates it and its text says otherwise.

    "From its promulgation" says nothing against a whole date, which may well be that day.
    """
    years = list(document.facts.start_years)
    if or_by_event and document.facts.starts_at_an_event and not document.effective:
        years.append(0)
    is_dated_by_name = document.date_source in (None, "file name")
    if not (years and is_dated_by_name and (named := day_of(document))):
        return date.min
    last = max(year or named.year for year in years)
    if last < named.year:  # it only recalls an earlier start
        return date.min
    return date(last + 1, 1, 1) if last < MAXYEAR else date.max


def _names_of(document: StoredDocument) -> tuple[str, ...]:
    folders = reversed(document.name.split("/")[:-1])
    return (stem_of(document), document.facts.title or "", *folders)


def _year_of(document: StoredDocument) -> int | None:
    identifiers = _identifiers(document)
    return next(filter(None, (year_in_name(n, identifiers) for n in _names_of(document))), None)


# A number that is neither part of a date nor marked as a year.
_BARE_NUMBER = re.compile(
    r"(?<![\d제])(?<!\d[-._/])(?:19|20)\d\d(?![\d호동번]|\s?년|[-._/] ?\d\d?(?!\d))"
)
_ENDS_A_TITLE = re.compile(rf"(?:{KIND}|guide|manual)[\W_]{{0,3}}$|[(\[]$", re.IGNORECASE)


def _identifiers(document: StoredDocument) -> set[int]:
    """The numbers in its names that look like years, and may name a store, a form or a model."""
    found: set[int] = set()
    dated = document.effective.year if document.effective else 0
    for name in _names_of(document):
        named, inside, bare_numbers = _numbers_in(name)
        found |= bare_numbers.intersection(document.facts.identifiers)
        found |= named - {dated}  # the document's own date bears a year out
        found |= {number for number in inside if abs(number - dated) > 1}
    return found


@lru_cache(maxsize=50_000)
def _numbers_in(name: str) -> tuple[frozenset[int], frozenset[int], frozenset[int]]:
    """Those that a noun makes identifiers, those amid the title's words, and all bare ones."""
    if _PERIODICAL.search(name):
        return frozenset(), frozenset(), frozenset()
    numbers = list(_BARE_NUMBER.finditer(name))

    def is_inside(found: re.Match[str]) -> bool:
        before, after = name[: found.start()], name[found.end() :]
        has_words = all(any(map(str.isalpha, _essence(side))) for side in (before, after))
        return has_words and not _ENDS_A_TITLE.search(before)

    return (
        frozenset(int("".join(groups)) for groups in IDENTIFIER.findall(name)),
        frozenset(int(found[0]) for found in numbers if is_inside(found)),
        frozenset(int(found[0]) for found in numbers),
    )


def families_among(documents: Iterable[StoredDocument]) -> Iterator[list[Dated]]:
    """Each is oldest first."""
    stated: defaultdict[str, list[StoredDocument]] = defaultdict(list)
    titled: defaultdict[str, list[StoredDocument]] = defaultdict(list)
    for document in sorted(documents, key=lambda d: (day_of(d) or date.min, d.name)):
        if not day_of(document) or (document.facts.is_amendment and not document.policy):
            continue
        if document.policy:
            stated[document.policy].append(document)
        # This year's notice does not replace last year's.
        elif (
            document.facts.title
            and document.date_source != "notice"
            and (title := bare_title(document))
        ):
            titled[title].append(document)
    yield from map(_dated, stated.values())
    for title, namesakes in titled.items():
        groups = _joined(_by_name(title, namesakes)) if len(namesakes) > 1 else [namesakes]
        yield from (_dated(group) for group in groups if not _is_a_year_in_the_title(group))


def _is_a_year_in_the_title(documents: list[StoredDocument]) -> bool:
    """With no other year beside it, the year of "비전 2030" is the subject and not a date."""
    is_one_year = len({day_of(document) for document in documents}) == 1
    return is_one_year and all(not d.effective and year_in_name(d.title) for d in documents)


def have_different_owners(one: StoredDocument, other: StoredDocument) -> bool:
    """Whether each one's opening names an organisation that the other's does not."""

    def names_another(own: list[str], others: list[str]) -> bool:
        return any(not any(a in b or b in a for b in others) for a in own)

    first, second = one.facts.owners, other.facts.owners
    return names_another(first, second) and names_another(second, first)


def likeness(one: StoredDocument, other: StoredDocument) -> float:
    """About what share of the shorter one's wording the other has."""
    return overlap(one.facts.sketch, other.facts.sketch) or 0.0


def are_long(one: StoredDocument, other: StoredDocument) -> bool:
    """Whether both have enough sentences for their likeness to tell anything."""
    return min(one.facts.sentences, other.facts.sentences) >= _ENOUGH_TO_TELL


def _by_name(title: str, documents: list[StoredDocument]) -> list[_Family]:
    has_roots = len({root_of(document) for document in documents if not document.is_upload}) > 1
    named: defaultdict[frozenset[str], list[_Family]] = defaultdict(list)
    for document in documents:
        folder = "" if document.is_upload else str(PurePosixPath(document.name).parent)
        folder += f"/{root_of(document)}" if has_roots and not document.is_upload else ""
        new = _Family(own_words(stem_of(document), title), own_words(folder, title))
        alike = named[new.words]
        fitting = (
            f for f in reversed(alike[-_MOST_COMPARED:]) if _may_follow(f.members[-1], document)
        )
        if (family := next(fitting, None)) is None:
            alike.append(family := new)
        family.members.append(document)
    return [family for alike in named.values() for family in alike]


def _may_follow(earlier: StoredDocument, later: StoredDocument) -> bool:
    if have_different_owners(earlier, later):
        return False
    if _is_excerpt(later, earlier) or not _is_in_order(earlier, later):
        return False
    shared = overlap(earlier.facts.sketch, later.facts.sketch)
    is_unlike = are_long(earlier, later) and shared is not None and shared < HARDLY
    return not is_unlike or _continues(earlier, later) or "전부개정" in later.name.replace(" ", "")


def _is_in_order(earlier: StoredDocument, later: StoredDocument) -> bool:
    """A bare year needs the wording to agree. Names that contradict the texts leave a doubt."""
    if _FOR_ONE_INTAKE.search(later.facts.opening) or _identifiers(earlier) != _identifiers(later):
        return False
    if not (earlier.effective and later.effective):
        return likeness(earlier, later) >= MOSTLY
    if "effective" in {*earlier.stated, *later.stated} or _continues(earlier, later):
        return True
    if earlier.effective == later.effective:
        return True
    first, second = _day_in_name(earlier), _day_in_name(later)
    is_reversed = first and second and first > second
    return not (is_reversed or _version(earlier) > _version(later) > ())


def _version(document: StoredDocument) -> tuple[int, ...]:
    found = _VERSION.search(stem_of(document))
    return tuple(map(int, found[1].split("."))) if found else ()


def _day_in_name(document: StoredDocument) -> date | None:
    stem = stem_of(document)
    year = year_in_name(stem, _identifiers(document))
    return date_in_name(stem) or (date(year, 1, 1) if year else None)


def _is_excerpt(later: StoredDocument, earlier: StoredDocument) -> bool:
    """A summary or a few amended clauses would hide all the rest."""
    is_short = 0 < later.facts.sentences < _SHORTEST * earlier.facts.sentences
    return (
        is_short and earlier.facts.sentences >= 2 * _ENOUGH_TO_TELL and "전부개정" not in later.name
    )


def _continues(earlier: StoredDocument, later: StoredDocument) -> bool:
    """Whether the later one counts the earlier one's day among its own past amendments."""
    return earlier.effective != later.effective and earlier.effective_date in later.facts.history


def _joined(families: list[_Family]) -> list[list[StoredDocument]]:
    """Joins the families whose names differ in words that say nothing of an owner."""
    if len(families) > _MOST_COMPARED:
        return [family.members for family in families]
    partners: defaultdict[_Family, list[_Family]] = defaultdict(list)
    for one, other in combinations(families, 2):
        if _are_one(one, other):
            partners[one].append(other)
            partners[other].append(one)

    def is_clear(family: _Family) -> bool:
        """A file that would fit either of two owners' rules replaces neither."""
        rivals = [
            f
            for f in families
            if family.words < f.words
            and not have_different_owners(f.members[-1], family.members[-1])
        ]
        candidates = {*partners[family], *rivals}
        return all(b in partners[a] for a, b in combinations(candidates, 2))

    clear = set(filter(is_clear, families))
    groups: list[list[StoredDocument]] = []
    seen: set[_Family] = set()
    for family in (family for family in families if family not in seen):
        group = [family, *(p for p in partners[family] if p in clear and family in clear)]
        seen.update(group)
        groups.append([document for member in group for document in member.members])
    return groups


def _are_one(one: _Family, other: _Family) -> bool:
    earlier, later = sorted(
        (one.members[-1], other.members[-1]), key=lambda d: day_of(d) or date.min
    )
    differing = one.words ^ other.words
    if have_different_owners(earlier, later) or not differing or not _is_in_order(earlier, later):
        return False
    is_one_sided = one.words < other.words or other.words < one.words
    plainer = min(one, other, key=lambda family: len(family.words))
    # An upload has no folder, and a name that is only a date has no room for an owner.
    lacks_folder = is_one_sided and not differing & (one.in_name | other.in_name)
    is_upload = lacks_folder and all(document.is_upload for document in plainer.members)
    is_nameless = (
        is_one_sided
        and not plainer.words
        and one.in_folder == other.in_folder
        and not any(bare_stem(d) for d in plainer.members)
    )
    if is_upload or is_nameless:
        return _may_follow(earlier, later)
    owners = "".join([*earlier.facts.owners, *later.facts.owners])
    is_common = bool(set(earlier.facts.owners) & set(later.facts.owners))
    unexplained = [w for w in differing if not (is_common and is_one_sided and w in owners)]
    if any(may_name_an_owner(word) or word in owners for word in unexplained):
        return False
    if likeness(earlier, later) < MOSTLY:
        return False
    is_long = are_long(earlier, later)
    if _is_excerpt(later, earlier):
        return False
    if is_one_sided and lacks_folder:  # an old edition gets filed away; a branch's may be newer
        return later in plainer.members or _continues(earlier, later)
    if is_one_sided:
        # In "주차비규정_판교" the word narrows the title; "parking.docx" is only another name.
        named = (other if plainer is one else one).members[-1]
        narrows = bool(plainer.in_name) or bare_title(named) in bare_stem(named)
        is_harmless = not narrows or all(map(names_a_handler, unexplained))
        return is_long and (is_harmless or _continues(earlier, later))
    in_other_folders = bool(one.in_folder - other.in_folder and other.in_folder - one.in_folder)
    return is_long and _continues(earlier, later) and (is_common or not in_other_folders)


def _dated(documents: list[StoredDocument]) -> list[Dated]:
    """Where an author forgot to change the date in the text, the names tell the files apart."""
    named: defaultdict[date | None, set[date | None]] = defaultdict(set)
    for document in documents:
        named[document.effective].add(_day_in_name(document))
    latest_in = {day.year: day for day in sorted(filter(None, named))}

    def begins(document: StoredDocument) -> date:
        own, in_names = day_of(document) or date.min, named[document.effective]
        if not document.effective:  # a bare year is neither before nor after a day of that year
            return latest_in.get(own.year, own)
        if len(in_names) < 2 or None in in_names or "effective" in document.stated:
            return own
        return max(own, _day_in_name(document) or own)

    return sorted(((begins(d), d) for d in documents), key=lambda pair: (pair[0], pair[1].name))


# Tells the namesakes that may be editions of each other from those that are separate rules.

# Fewer than `_OWNER` has: a word that only may name an owner leaves the files in doubt.
_CERTAIN_OWNER = re.compile(
    r"(?:^[a-z]사|[지본]사|[^시관초장단]점|공장|본부|센터|법인|사업[장소부]|캠퍼스|병원|학교|아파트"
    rf"|[^사조퇴휴당]직|^\w형|\d[호동])\d*$|{_PLACES_AND_STAFF}"
)
_NUMBERED_PLACES = {"site", "plant", "store", "branch", "지점", "공장"}
_PARTIAL = re.compile(r"요약|발췌|summary|excerpt|extract", re.IGNORECASE)


def owner_words(document: StoredDocument, other: StoredDocument) -> set[str]:
    """The words that say whose it is, as against a namesake: its company, branch or kind of staff.

    A word of its path counts if it can be nothing else, or if its own opening alone repeats it.
    """
    own, others = _words_in_path(document, other), _words_in_path(other, document)
    words = {
        word
        for word in own - others
        if _CERTAIN_OWNER.search(word)
        or (len(word) > 1 and word in document.facts.opening and word not in other.facts.opening)
    }
    if own & others & _NUMBERED_PLACES:
        words |= own - others  # "Site 1"
    if have_different_owners(document, other):
        words |= set(document.facts.owners) - set(other.facts.owners)
    return {word for word in words if not (_PARTIAL.search(word) or names_a_handler(word))}


def are_separate(one: StoredDocument, other: StoredDocument) -> bool:
    """Whether two namesakes are different owners' rules, or different subjects'."""
    if one.policy and other.policy:
        return one.policy != other.policy
    if owner_words(one, other) or owner_words(other, one) or is_only_a_namesake(one, other):
        return True
    first, second = _words_in_path(one, other), _words_in_path(other, one)
    shared = overlap(one.facts.sketch, other.facts.sketch)
    if shared is None or not first ^ second:
        return False
    # Where the names differ, it takes the wording to suggest that they are one rule.
    return shared < (MOSTLY if first - second and second - first else HARDLY)


def are_of_different_periods(one: StoredDocument, other: StoredDocument) -> bool:
    """Whether they are notices or guides that each apply to a year or an intake of their own."""
    if one.policy and other.policy:
        return False
    if one.date_source == other.date_source == "notice":
        return one.effective != other.effective
    years = {_year_of(one), _year_of(other)} - {None}
    return len(years) == 2 and all(_PERIODICAL.search(f"{d.name} {d.title}") for d in (one, other))


def are_two_formats(one: StoredDocument, other: StoredDocument) -> bool:
    """Whether they are one dated edition that is kept twice, say as HWP and as PDF."""
    is_same_name = one.path.with_suffix("") == other.path.with_suffix("")
    is_same_day = one.effective is not None and one.effective == other.effective
    return is_same_name and is_same_day and likeness(one, other) >= MOSTLY


def is_partial(document: StoredDocument, other: StoredDocument) -> bool:
    """Whether it only amends the other or sums it up, so that what it lacks says nothing."""
    is_named_so = _PARTIAL.search(f"{stem_of(document)} {document.title}")
    return bool(document.facts.is_amendment or is_named_so or _is_excerpt(document, other))


def _words_in_path(document: StoredDocument, other: StoredDocument) -> frozenset[str]:
    """Beside an upload, which has no folder, only the files' own names are compared."""
    path = None if document.is_upload or other.is_upload else document.path
    return _words_of(document.name, path, bare_title(document))


@lru_cache(maxsize=50_000)
def _words_of(name: str, path: Path | None, title: str) -> frozenset[str]:
    place = f"{_root(path, name)}/{PurePosixPath(name).parent}" if path else ""
    return own_words(f"{place}/{_stem(name)}", title or "_")


# Finds the documents that one may be an edition or an edited copy of.
#
# It is wider than `families_among`, because it decides what is hidden: hiding a document by mistake
# is soon undone, and a leak never is.

_BOILERPLATE = 200  # documents that share a sentence which then says nothing of any of them


class Relatives:
    """Some documents, by what an edition would share with them."""

    def __init__(self, documents: Iterable[StoredDocument]) -> None:
        self._by_key: defaultdict[Hashable, list[StoredDocument]] = defaultdict(list)
        for document in documents:
            for key in _keys_of(document):
                self._by_key[key].append(document)

    def of(self, document: StoredDocument) -> list[StoredDocument]:
        """Those with its name, its title, its stated policy or most of its wording."""
        found: dict[int, StoredDocument] = {}
        for key in _keys_of(document):
            sharers = self._by_key.get(key, [])
            if not isinstance(key, int):
                found |= {other.id: other for other in sharers}
            elif len(sharers) <= _BOILERPLATE:
                unknown = (other for other in sharers if other.id not in found)
                found |= {o.id: o for o in unknown if _shares_wording(document, o)}
        return [other for other in found.values() if other.id != document.id]


def is_only_a_namesake(one: StoredDocument, other: StoredDocument) -> bool:
    """Whether their texts show that two share just a name or a title, as two READMEs do."""
    has_both = bare_stem(one) == bare_stem(other) and bare_title(one) == bare_title(other)
    is_titled = bool(one.facts.title and other.facts.title)
    return are_long(one, other) and likeness(one, other) < HARDLY and not (has_both and is_titled)


def _keys_of(document: StoredDocument) -> Iterator[Hashable]:
    title = bare_title(document) if document.facts.title else ""
    named = {"name": bare_stem(document), "title": title, "policy": document.policy}
    yield from (pair for pair in named.items() if pair[1])
    yield from hashes_in(document.facts.sketch)


def _shares_wording(one: StoredDocument, other: StoredDocument) -> bool:
    return are_long(one, other) and likeness(one, other) >= MOSTLY
