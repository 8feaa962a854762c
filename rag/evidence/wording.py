"""Composes the document's sentences into ones that stand alone, for the entailment model.

That model reads "다만, 그러하지 아니하다" and an item far from its lead-in badly. People never see
this wording. Where composing is doubtful, the sentences stay as they are, side by side.
"""

import re
from collections.abc import Hashable, Iterator, Sequence

from rag.evidence.evidence import Evidence
from rag.evidence.reader import is_proviso
from rag.text.figures.finding import figures_in, normalised
from rag.text.language import is_korean
from rag.text.markers import without_marker, without_notes
from rag.text.morphemes import morphemes_of, vocabulary_of
from rag.text.pairs import unpaired, words_and_figures
from rag.text.strings import squash


def composed(
    cited: Sequence[Evidence], background: Sequence[Evidence] = (), claim: str = ""
) -> list[tuple[Evidence, str]]:
    """Each sentence's wording, in the document's order.

    A lead-in that has gone into its items is left out, and so is an uncited rule that has gone into
    its exception.
    """
    items = sorted([*background, *cited], key=_place)
    texts: dict[Hashable, str] = {}
    absorbed: set[Hashable] = set()
    for at, item in enumerate(items):
        text = without_notes(item.text)
        if not item.is_row:
            text = _without_asides(without_marker(text), claim)
            lead_in, rule = _lead_in_of(item, items[:at]), _rule_of(item, items[:at])
            if lead_in and (joined := with_item(texts[lead_in.key], text)):
                text = joined
                absorbed.add(lead_in.key)
            if rule and (bent := with_rule(text, texts[rule.key])):
                text = bent
                absorbed |= {rule.key} - {own.key for own in cited}
            text = under_its_exception(text, claim)
        texts[item.key] = text
    return [(item, _apart(item, texts[item.key])) for item in items if item.key not in absorbed]


def _apart(item: Evidence, text: str) -> str:
    return " ".join(unpaired(text)) if is_korean(text) and not item.is_row else text


_ASIDE = re.compile(r"\([^()]{0,200}(?:경우|제외|이하 )[^()]{0,200}\)")


def _without_asides(text: str, claim: str) -> str:
    """Without a bracket on a case that the claim does not name: "90일(다태아인 경우 120일)"."""
    said = words_and_figures(claim)

    def kept(aside: re.Match[str]) -> str:
        own = words_and_figures(aside[0]) - words_and_figures(_ASIDE.sub("", text))
        return aside[0] if own & said else ""

    return _ASIDE.sub(kept, text) if claim else text


def _place(item: Evidence) -> tuple[int, int]:
    return (item.origin.document.id, item.origin.sentence.number) if item.origin else (0, 0)


def _beside(item: Evidence, before: Sequence[Evidence]) -> Iterator[Evidence]:
    """The earlier sentences of its clause, nearest first."""
    for other in reversed(before):
        if _place(other)[0] == _place(item)[0] and other.context == item.context:
            yield other


def _lead_in_of(item: Evidence, before: Sequence[Evidence]) -> Evidence | None:
    if item.origin is None or is_proviso(item.quote):
        return None
    number = item.origin.sentence.lead_in
    return next((other for other in _beside(item, before) if _place(other)[1] == number), None)


def _rule_of(item: Evidence, before: Sequence[Evidence]) -> Evidence | None:
    """The sentence just before an exception, in its own paragraph."""
    if item.origin is None or not (is_proviso(item.quote) or _IN_THAT_CASE.match(item.quote)):
        return None
    rule = next(_beside(item, before), None)
    if rule and rule.origin and rule.origin.sentence.paragraph == item.origin.sentence.paragraph:
        return rule
    return None


# An item takes the place in its lead-in that "다음 각 호" or "the following" keeps for it.

_LIST = (
    r"(?:다음|아래)의? ?(?:각 ?[호목항](?:의|에| 중)?)? ?(?:중 )?"
    r"(?:(?:어느 ?하나|하나|1|일)(?=[에의]))?"
)
_SLOT = re.compile(
    rf"{_LIST}(?:(?:에 ?)?(?:해당|열거|규정|정)(?:하는|되는|한|된|할|될)|의|[과와] 같은)?(?<=[^ ]) "
    r"(?P<head>(?!같|구분|기준|따|해당|표|각|어느|중|하나|[호목항날달해])[가-힣]{1,8}?)"
    r"(?P<particle>에게는|에게|에는|에도|에|으로|로|은|는|을|를|이|가|의)?(?=[ ,])"
)
_IF_ANY = re.compile(rf"{_LIST}(?=에 ?해당)")
_AS_FOLLOWS = re.compile(r"(?<=[은는] )(?:다음|아래)(?: ?각 ?[호목])?[과와] 같(?:다|습니다)\.?$")
_ALL_OF_THEM = re.compile(r"모두|모든|\ball\b|\bboth\b", re.IGNORECASE)
_OCCASIONS = ("경우", "때")
_FOLLOWING = re.compile(
    r"(?:any of )?the following(?: [\w/-]{1,20}){0,4}?"
    r"(?= (?:is|are|cannot|can|may|must|will|shall|should|do|does)\b|[:.]?$)",
    re.IGNORECASE,
)
_OPEN_ENDED = re.compile(r"\b(?:never|not|must|may|can|cannot|shall|should|will|to|if|when|you):$")


def with_item(lead_in: str, item: str) -> str | None:
    """The lead-in as it reads for this item alone. None where the item is no phrase that fits."""
    item = item.rstrip(".;, ").removesuffix("; or").removesuffix("; and")
    case, colon, outcome = (part.strip() for part in item.partition(":"))
    if colon and outcome and (found := _AS_FOLLOWS.search(lead_in)):
        return f"{case}: {lead_in[: found.start()]}{outcome}."
    if not item or _ALL_OF_THEM.search(lead_in) or re.search(r":|[다함음것]$", item):
        return None
    if found := _FOLLOWING.search(lead_in):
        return f"{lead_in[: found.start()]}{item}{lead_in[found.end() :].rstrip(':.')}."
    if _OPEN_ENDED.search(lead_in):
        return f"{lead_in[:-1]} {item}."
    if found := _SLOT.search(lead_in):
        head, particle = found["head"], found["particle"] or ""
        # "…한 경우" is no person, and a person is no occasion.
        if item.endswith(_OCCASIONS) != (head in _OCCASIONS):
            item = f"{item}에 해당하는 {head}"
        return f"{lead_in[: found.start()]}{item}{_after(item, particle)}{lead_in[found.end() :]}"
    if found := _IF_ANY.search(lead_in):
        return f"{lead_in[: found.start()]}{item}{lead_in[found.end() :]}"
    return None


# An exception that only says "not so" gets the reverse of its rule's outcome.

_IN_THAT_CASE = re.compile(r"이 ?경우")
_OPENING = re.compile(r"^(?:다만|단|그러나|이 ?경우)[ ,]+")
_NOT_SO = re.compile(
    r"(?<= )(?:(?:그러하|그렇)지 ?(?:아니|않)[가-힣]{1,3}|예외(?:로 (?:한다|합니다)|이다|입니다)"
    r"|제외(?:한다|합니다|된다|됩니다))\.?$"
)
_CONDITION_ENDS = re.compile(r"(?:경우|때)(?:에는|에|는)?,?$|면,?$")


def with_rule(exception: str, rule: str) -> str | None:
    """What an exception says of its own case. None if it says so itself, or the rule is unclear."""
    if not (found := _NOT_SO.search(exception)):
        return None
    condition, outcome = _condition_and_outcome(rule)
    if not (reverse := reversed_outcome(outcome)):
        return None
    case = _OPENING.sub("", exception[: found.start()])
    return f"{condition} {case}{reverse}".strip()


_UNLESS = re.compile(r",? unless | ?(?<=경우)를 제외하(?:고는|고|면),? ")
_NOT = re.compile(r"(?<=can)not\b| (?:not|never)\b")


def under_its_exception(sentence: str, claim: str) -> str:
    """A rule with "unless" in it, turned round if the claim has that exception as its case."""
    if _UNLESS.search(claim) or not (found := _UNLESS.search(sentence)):
        return sentence
    sides = sentence[: found.start()], sentence[found.end() :]
    rule, exception = sides[::-1] if is_korean(sentence) else sides
    own = vocabulary_of(exception).affirmed - vocabulary_of(rule).stems
    if not own or len(own & vocabulary_of(claim).affirmed) < min(2, len(own)):
        return sentence
    if is_korean(sentence):
        reverse = reversed_outcome(rule)
        return f"{exception}에는 {reverse}" if reverse else sentence
    negations = list(_NOT.finditer(rule))
    if len(negations) != 1 or " and " in rule[negations[0].end() :]:
        return sentence
    return f"{_NOT.sub('', rule)} if {exception}"


def _condition_and_outcome(rule: str) -> tuple[str, str]:
    """Without the procedure and the limits between them, which an exception does not deny."""
    rule = re.sub(r"\([^()]{0,200}\)", "", _OPENING.sub("", rule))
    words, analysed = rule.split(), morphemes_of(rule)
    condition = start = 0
    for at, (word, morphemes) in enumerate(zip(words[:-2], analysed, strict=False), 1):
        is_joint = bool(morphemes) and morphemes[-1].last_tag == "EC" and len(words) - at > 2
        is_limit = bool(figures_in(normalised(word))) and not word.endswith(("을", "를", "로"))
        if _CONDITION_ENDS.search(word):
            condition = start = at
        elif is_limit or (is_joint and not word.endswith(("서는", "야", "지", "거나"))):
            start = at
    return " ".join(words[:condition]), " ".join(words[start:])


_NIEUN, _RIEUL, _BIEUP = 4, 8, 17  # the places of ㄴ, ㄹ and ㅂ among a syllable's final letters
_REVERSES = (
    (re.compile(r"수 ?있(?:다|습니다)$"), "수 없다"),
    (re.compile(r"수 ?없(?:다|습니다)$"), "수 있다"),
    (re.compile(r"서는 (?:아니|안) ?(?:된다|됩니다)$"), "도 된다"),
    (re.compile(r"(?:하여|해)야 ?(?:한다|합니다)$"), "하지 않아도 된다"),
    (re.compile(r"야 ?(?:한다|합니다)$"), "야 할 필요가 없다"),
)
_CANNOT = re.compile(r"지 ?못(?:한다|합니다)$")
_DOES_NOT = re.compile(r"지 ?(?:아니 ?한다|아니합니다|않는다|않습니다)$")


def reversed_outcome(sentence: str) -> str | None:
    """A Korean sentence with its last verb turned round. None if that is of no known form."""
    sentence = sentence.rstrip(". ")
    for ending, reverse in _REVERSES:
        if found := ending.search(sentence):
            return f"{sentence[: found.start()]}{reverse}."
    if (found := _CANNOT.search(sentence)) and found.start():
        return f"{_closed(sentence[: found.start()], _RIEUL, '을')} 수 있다."
    if (found := _DOES_NOT.search(sentence)) and found.start():
        return f"{_closed(sentence[: found.start()], _NIEUN, '는')}다."
    if sentence.endswith(("는다", "습니다")):
        return f"{sentence.removesuffix('는다').removesuffix('습니다')}지 아니한다."
    for ending_text, final in (("니다", _BIEUP), ("다", _NIEUN)):
        stem = sentence.removesuffix(ending_text)
        if stem and stem != sentence and _final(stem) == final and stem[-1] != "입":
            return f"{stem[:-1]}{chr(ord(stem[-1]) - final)}지 아니한다."
    return None


def _final(text: str) -> int | None:
    """The last syllable's final letter, which is 0 if it ends in a vowel."""
    return (ord(text[-1]) - ord("가")) % 28 if "가" <= text[-1] <= "힣" else None


def _closed(stem: str, final: int, syllable: str) -> str:
    return stem[:-1] + chr(ord(stem[-1]) + final) if _final(stem) == 0 else stem + syllable


def _after(word: str, particle: str) -> str:
    """The form of a particle that follows this word."""
    for forms in (("은", "는"), ("을", "를"), ("이", "가"), ("으로", "로")):
        if particle in forms:
            return forms[not _final(word)]
    return particle


# A claim names the company or the product, where its own document says "we" or nothing.

_NAME = re.compile(
    r"(?<![a-z\d가-힣])(?:(?:at|for|from|by|on) )?(?P<word>[a-z\d가-힣]+)(?:['’]s)?(?: |(?=[.,]))"
)
_SHORTEST_NAME = 4  # syllables
_PARTICLE = re.compile(r"(?:에서는|에서|으로|에는|[은는이가을를의에과와로상])$")


def without_names(claim: str, evidence: Sequence[Evidence]) -> str:
    """A `normalised` claim without the words that only say which document it is about."""
    documents = {item.origin.document.id: item.origin.document for item in evidence if item.origin}
    if len(documents) != 1:
        return claim
    (document,) = documents.values()
    names = normalised(" ".join([document.name, document.title, *document.facts.owners]))
    runs = re.findall("[a-z]+|[가-힣]+", names)
    stated = normalised(" ".join(item.text for item in evidence))

    def kept(found: re.Match[str]) -> str:
        word = _PARTICLE.sub("", found["word"])
        if word.isascii():
            is_name = word in runs[:1]  # as in "acme-travel.md"
        else:
            is_name = len(word) >= _SHORTEST_NAME and any(run.startswith(word) for run in runs)
        return "" if is_name and word not in squash(stated) else found[0]

    return _NAME.sub(kept, claim)
