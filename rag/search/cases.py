"""Reads the asker's case from a message and the turns before it: what is asked, the story, their
own figures, and the figures that they merely assume.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

from rag.text.figures.finding import Figure, figures_in, normalised
from rag.text.morphemes import Morpheme, morphemes_of, words_of

_A_LABEL = re.compile(r" ?(?:급|등|학년|종|호|순위|군)")  # "2급" is a word, and in no band


@dataclass(frozen=True)
class Case:
    """What someone asks, and what they have said of their situation."""

    asking: str  # the sentences that ask, without any figure that they assume
    story: tuple[str, ...] = ()  # the other sentences of the message, in order
    earlier: tuple[str, ...] = ()  # the turns that it follows up, latest first
    assumed: tuple[Figure, ...] = ()  # "30일 맞죠?"

    @property
    def context(self) -> list[str]:
        """The story and each earlier turn, nearest first."""
        return list(filter(None, [" ".join(reversed(self.story)), *self.earlier]))

    @cached_property
    def whole(self) -> str:
        """All of it, as it is searched for."""
        return " ".join([*map(topic_of, reversed(self.earlier)), *self.story, self.asking])

    @cached_property
    def subject(self) -> frozenset[str]:
        """The words of what is asked about: 운영 시간 in "운영 시간은 언제인가요?"."""
        phrases = _noun_phrases(self.asking)
        marked = [phrase for phrase in phrases if phrase[-1].rstrip("요?").endswith(("은", "는"))]
        return frozenset(
            w.stem for phrase in (marked or phrases)[-1:] for w in words_of(" ".join(phrase))
        )

    @cached_property
    def figures(self) -> list[Figure]:
        """The figures of their own situation, nearest first."""
        return [
            _as_bounded(figure, text)
            for text in map(normalised, (self.asking, *self.context))
            for figure in figures_in(text)
            if not figure.incidental and not (figure.is_bare and _A_LABEL.match(text, figure.end))
        ]


_SHORT_OF = re.compile(r"[이가을를도은는]? ?(?:아직 )?(?:미만|(?:채 )?[안못] ?[되돼됐된채])")
_PAST = re.compile(r"[이가을를도은는]? ?(?:좀 |조금 )?(?:초과|넘)(?![가-힣]{0,2}지 ?(?:않|못))")
_SHORT_OF_IN_ENGLISH = re.compile(r"\b(?:(?:less|fewer) than|under|not yet|almost|nearly) \W?$")
_PAST_IN_ENGLISH = re.compile(r"(?<!no )(?<!not )\b(?:(?:more|longer) than|over) \W?$")
_A_LITTLE = Fraction(1, 1000)


def _as_bounded(figure: Figure, text: str) -> Figure:
    """A service of "10년이 안 된" is just short of ten years, and in the band below."""
    before = text[max(0, figure.start - 20) : figure.start]
    if _SHORT_OF.match(text, figure.end) or _SHORT_OF_IN_ENGLISH.search(before):
        shift = -_A_LITTLE
    elif _PAST.match(text, figure.end) or _PAST_IN_ENGLISH.search(before):
        shift = _A_LITTLE
    else:
        return figure
    moved = {(v + shift if isinstance(v, Fraction) else v, unit) for v, unit in figure.readings}
    return replace(figure, readings=moved)


def read_case(message: str, earlier: Sequence[str] = ()) -> Case:
    """`earlier` is the turns that the message follows up, oldest first."""
    sentences = sentences_in(message)
    asking = [s for s in sentences if asks(s) and (words_of(s) or len(sentences) == 1)]
    asking = asking or [s for s in sentences if words_of(s)][-1:] or sentences
    story = tuple(s for s in sentences if s not in asking and words_of(s))
    read = [_without_assumed(sentence) for sentence in asking]
    return Case(
        " ".join(text for text, _ in read),
        story,
        tuple(_still_meant(message, earlier)),
        tuple(figure for _, assumed in read for figure in assumed),
    )


def _still_meant(message: str, earlier: Sequence[str]) -> Iterator[str]:
    """The turns, latest first. After "불량 반품은?", "변심 반품" is no longer about 변심."""
    later = _noun_phrases(message)
    for turn in reversed(earlier):
        heads = {w.stem for own in later if len(own) > 1 for w in words_of(own[-1])[-1:]}
        kept = _without_assumed(turn)[0]
        for *modifiers, head in _noun_phrases(kept):
            if modifiers and heads.intersection(word.stem for word in words_of(head)):
                kept = kept.replace(" ".join([*modifiers[-2:], head]), head)
        later += _noun_phrases(turn)
        yield kept


def _noun_phrases(text: str) -> list[list[str]]:
    """Each run of bare nouns, with the word that ends it by a particle."""
    phrases: list[list[str]] = [[]]
    for typed, morphemes in zip(text.split(), morphemes_of(text), strict=True):
        is_noun = not typed.isascii() and any(word.is_noun for word in words_of(typed))
        is_verb = any(morpheme.tag in ("XSV", "XSA", "VCP") for morpheme in morphemes)
        if is_noun and not is_verb:
            phrases[-1].append(typed)
        if not is_noun or is_verb or morphemes[-1].tag[0] not in "NX":
            phrases.append([])
    return [phrase for phrase in phrases if phrase]


# Sentences as people type them, often with no full stop.

_ASKING_WORD = re.compile(
    "며칠|몇|얼마나?|언제|어떻게?|어떡하|어디|무엇|뭐|뭔|뭘|무슨|누가|누구|왜|궁금|문의"
)
_ASKING_ENDINGS = ("나요", "까요", "가요", "니까", "는지", "는지요", "죠")
_ASKS_IN_ENGLISH = re.compile(
    r"^(?:how|what|when|where|who|which|why|can|could|do|does|is|are|am|will|should)\b"
    r"|\b(?:wondering|like to know|want to know|tell me)\b",
    re.IGNORECASE,
)


def sentences_in(message: str) -> list[str]:
    """The sentences of a message, cut at their punctuation or their final ending."""
    sentences: list[list[str]] = [[]]
    for typed, morphemes in zip(message.split(), morphemes_of(message), strict=True):
        sentences[-1].append(typed)
        is_polite_end = (
            morphemes and morphemes[-1].last_tag[0] == "E" and typed.endswith(("요", "니다"))
        )
        if is_polite_end or re.search(
            r"(?:[?!]|(?:[가-힣]|[a-z]{3}|\d{2}|\))\.)[.\"”’)]{0,3}$", typed
        ):
            sentences.append([])
    return [" ".join(words) for words in sentences if words]


def asks(sentence: str) -> bool:
    """Whether it is a question, with its question mark or without."""
    if "?" in sentence or _ASKS_IN_ENGLISH.search(sentence):
        return True
    analysed = morphemes_of(sentence)
    return sentence.rstrip(".! ").endswith(_ASKING_ENDINGS) or any(
        map(_is_asking_word, analysed[-5:])
    )


def topic_of(question: str) -> str:
    """A question without its asking words."""
    pairs = zip(question.split(), morphemes_of(question), strict=True)
    kept = [typed for typed, morphemes in pairs if not _is_asking_word(morphemes)]
    if kept and not words_of(kept[-1]) and not figures_in(normalised(kept[-1])):
        kept.pop()
    return _ASKS_IN_ENGLISH.sub("", " ".join(kept)).strip(" ?")


def _is_asking_word(morphemes: Sequence[Morpheme]) -> bool:
    return any(_ASKING_WORD.fullmatch(own) for m in morphemes[:1] for own in (m.text, *m.parts[:1]))


# A figure that the asker only wants confirmed says nothing about which clause answers.

_CONFIRMS = re.compile(
    r"(?:죠|지요|[맞되이]지|맞[가-힣]{1,4}|아닌가요?|아니[야에][가-힣]?|잖아요?"
    r"|던데[가-힣 ]{0,8})\W*$"
    r"|(?:\bright|\bcorrect|isn['’]t it|\byes)\W*$|^(?:is it true|so)\b",
    re.IGNORECASE,
)
_AFTER_THE_CASE = re.compile(r"(?:[는인은한]데|[으이하되]면|니까)(?![가-힣])|,")


def _without_assumed(sentence: str) -> tuple[str, list[Figure]]:
    if not _CONFIRMS.search(sentence):
        return sentence, []
    text = normalised(sentence)
    figures = [figure for figure in figures_in(text) if not figure.incidental]
    assumed = figures[-1:]
    for figure in reversed(figures[:-1]):  # "1월이랑 7월", but not the 3년 of "3년 일했으면 15일"
        between = text[figure.end : assumed[-1].start]
        if len(between) > 4 or _AFTER_THE_CASE.search(between):
            break
        assumed.append(figure)
    how_many = "how many" if text.isascii() else "몇"
    for figure in assumed:
        text = f"{text[: figure.start]}{how_many}{_unit(figure)}{text[figure.end :]}"
    return (text if assumed else sentence), assumed


def _unit(figure: Figure) -> str:
    unit = re.search(r"[^\d\s만천억]{0,12}$", figure.text)
    return f" {unit[0]}" if unit and unit[0] else ""


# Rules come in pairs, such as domestic and overseas travel, that models cannot tell apart.

_OPPOSITES = [
    (re.compile(one, re.IGNORECASE), re.compile(other, re.IGNORECASE))
    for one, other in (
        (r"국내|\bdomestic", r"국외|국내외|해외|국제|\boverseas|\binternational|\babroad"),
        (r"평일|주중|\bweekday", r"주말|휴일|\bweekend"),
        (r"하계|하절기|여름|\bsummer", r"동계|동절기|겨울|\bwinter"),
        (r"(?<!비)정규직|\bfull-time", r"비정규직|계약직|기간제|\bpart-time"),
        (r"학부생|학사 ?과정|\bundergraduate", r"대학원|\b(?:post)?graduate"),
        (r"교내", r"교외|교내외"),
        (r"입원|\binpatient", r"통원|외래|\boutpatient"),
        (r"기내|\bcarry-on", r"위탁 ?수[하화]물|\bchecked bag"),
    )
]


_BEFORE = r" ?(?:하기 )?이?전(?![가-힣])| ?(?:하기 )?이?전[에인이까]"
_AFTER = r" ?(?:[한된] )?(?:이?후|뒤)(?![가-힣])| ?(?:[한된] )?(?:이?후|뒤)[에인이라부]"
_DONE = r"[이가을를]? (?:끝[난났나]|마[친쳤]|완료)"
_EVENT = re.compile(rf"(?<![가-힣])([가-힣]{{2,4}}?)(?:{_BEFORE}|{_AFTER}|{_DONE})")


def _before_and_after(event: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(f"{event}(?:{_BEFORE})"), re.compile(f"{event}(?:{_AFTER}|{_DONE})")


def is_opposite(case: str, text: str) -> bool:
    """Whether the case names one side of a pair, and the text names only the other."""
    return any(other.search(text) and not own.search(text) for own, other in sides_named(case))


@lru_cache(maxsize=8)  # it is asked for each of a search's candidates
def sides_named(case: str) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    """Of each pair of which the case names just one side: that side, and the other."""
    negated = {word.typed for word in words_of(case) if word.is_negated}
    case = " ".join(typed for typed in case.lower().split() if typed not in negated)
    return [
        (own, other)
        for pair in (*_OPPOSITES, *map(_before_and_after, _EVENT.findall(case)))
        for own, other in (pair, (pair[1], pair[0]))
        if own.search(case) and not other.search(case)
    ]


# Rules list relatives one by one, and to a model an uncle is as good as a parent.

_RELATIVE = re.compile(
    r"부모|자녀|배우자|형제|자매|친족|인척|직계|친구|지인"
    r"|\b(?:grand|step)?(?:parent|child|spous|sibling|relative|friend)"
)


_IN_LAW = re.compile(r"배우자의? ?(?:부모|형제|자매|외?조부모|직계)|의 배우자|인척|[처시]부모")


def names_an_in_law(*texts: str) -> bool:
    """A 배우자의 부모 is neither a 배우자 nor a 부모."""
    return any(map(_IN_LAW.search, texts))


def names_a_relative(*texts: str) -> bool:
    """Whether any of them speaks of a relative or a friend."""
    return any(_RELATIVE.search(text.lower()) for text in texts)
