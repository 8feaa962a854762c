"""Takes apart a sentence that pairs each of several cases with its own outcome."""

import re
from collections import Counter
from collections.abc import Sequence

from rag.text.figures.finding import figures_in, normalised
from rag.text.language import is_korean
from rag.text.morphemes import vocabulary_of

_LONGEST = 600  # characters
_MOST_CASES = 4
_BRACKETS = re.compile(r"\([^()]{0,200}\)")
# The word that ends a case: "국내 출장은", "자녀가 결혼하면", "12세 미만인 경우".
_CASE = re.compile(r".[은는란면]$|경우에?$|때에?$")
_SUBJECT = re.compile(r".[이가]$")
_ENDS_A_CLAUSE = re.compile(r"(?:[이하되있없받않내주]고|며|지만|으나|하나|되),?$")
_PARTICLES = (
    ("까지",),
    ("을", "를"),
    ("이", "가"),
    ("의",),
    ("에게",),
    ("에서",),
    ("에",),
    ("로",),
)
_BOUNDS = ("이하", "이상", "이내", "미만", "초과")
_DESCRIBES = re.compile("[하되있없받않넘남같많]는$|[받않넘남같많]은$")  # "받는 사람" is no case
_CONTRASTS = re.compile(r", (?:while|whereas) |; (?=[a-z])")
_AND = re.compile(r",? (?:and|but) ")


def unpaired(sentence: str) -> list[str]:
    """A sentence for each case, or else the sentence itself.

    "국내 출장은 부서장의, 국외 출장은 대표이사의 승인을 받는다" gives two, each with the verb. What
    stands before the first case stays with that one.
    """
    if len(sentence) > _LONGEST:
        return [sentence]
    parts = _in_korean(sentence) if is_korean(sentence) else _in_english(sentence)
    return parts if 1 < len(parts) <= _MOST_CASES else [sentence]


def mixes_cases(claim: str, sentence: str) -> bool:
    """Whether a claim about one case has words of two, in a sentence that pairs several."""
    parts = [part.split() for part in unpaired(sentence)] if is_korean(sentence) else []
    if len(parts) < 2 or any(_ENDS_A_CLAUSE.search(part[-1]) for part in parts[:-1]):
        return False
    # What stands before the first case belongs to all of them.
    own = [words_and_figures(" ".join(part[-len(parts[-1]) - 1 :])) for part in parts]
    counts, said = Counter(word for words in own for word in words), words_and_figures(claim)
    return sum(any(counts[word] == 1 for word in words & said) for words in own) > 1


def words_and_figures(text: str) -> set[object]:
    """Its whole words and the values of its figures, to compare with those of another text."""
    readings = (reading for figure in figures_in(normalised(text)) for reading in figure.readings)
    return {*vocabulary_of(text).stems, *readings}


def _in_english(sentence: str) -> list[str]:
    for joint in _AND.finditer(sentence):
        sides = sentence[: joint.start()], sentence[joint.end() :]
        is_range = "between" in sides[0].split()[-4:]
        if _units(sides[0]) & _units(sides[1]) and len(sides[1].split()) > 2 and not is_range:
            return [f"{sides[0]}.", sides[1]]
    return _CONTRASTS.split(sentence)


def _units(text: str) -> set[str]:
    figures = [figure for figure in figures_in(normalised(text)) if not figure.incidental]
    return {unit for figure in figures for _, unit in figure.readings if unit}


def _in_korean(sentence: str) -> list[str]:
    *earlier, last = _pieces(sentence)
    found: list[list[str]] = [last]
    for piece in reversed(earlier):
        if whole := _completed(piece, found[0]):
            found.insert(0, whole)
        else:
            found[0] = piece + found[0]
    return [" ".join(words) for words in found]


def _pieces(sentence: str) -> list[list[str]]:
    """The words, cut after each comma and each clause. A bracket stays with its word."""
    hidden = _BRACKETS.sub(lambda found: found[0].replace(" ", "\xa0"), sentence)
    pieces: list[list[str]] = [[]]
    for word in filter(None, hidden.split(" ")):
        pieces[-1].append(word.replace("\xa0", " "))
        if word.endswith(",") or _ENDS_A_CLAUSE.search(word):
            pieces.append([])
    return [piece for piece in pieces if piece] or [[]]


def _completed(piece: Sequence[str], following: Sequence[str]) -> list[str] | None:
    """The piece with the end that it shares with the following case, if it has a case itself."""
    *front, last = piece
    last = last.rstrip(",")
    if _ENDS_A_CLAUSE.search(last):
        is_pair = _case_in(front, _CASE) is not None and _case_in(following[:4], _CASE) is not None
        return list(piece) if is_pair else None
    if rest := _after_its_figure(" ".join([*front, last]), " ".join(following)):
        return [*front, last + rest]
    for marker in (_CASE, _SUBJECT):
        start = _case_in(following, marker)
        if start is not None and _case_in(front, marker) is not None:
            for at in range(start + 1, len(following)):
                if (rest := _rest_of(following[at], last)) is not None:
                    return [*front, last + rest, *following[at + 1 :]]
    return None


def _case_in(words: Sequence[str], marker: re.Pattern[str]) -> int | None:
    ends = (at for at, word in enumerate(words) if marker.search(word))
    return next((at for at in ends if not _DESCRIBES.search(words[at])), None)


def _after_its_figure(piece: str, following: str) -> str | None:
    """Of "서울 10만 원" and "부산 8만 원입니다": "입니다"."""
    piece, following = normalised(piece), normalised(following)
    own = [figure for figure in figures_in(piece) if figure.end == len(piece) and figure.start]
    units = _units(own[0].text) if own else set()
    for figure in figures_in(following):
        rest = following[figure.end :]
        if figure.start and _units(figure.text) & units and not rest.lstrip().startswith(_BOUNDS):
            return rest
    return None


def _rest_of(word: str, counterpart: str) -> str | None:
    """If the word plays the same part as its counterpart: whatever it has more, such as 입니다."""
    if counterpart.endswith(_BOUNDS):
        return word[2:] if word.startswith(_BOUNDS) else None
    for forms in _PARTICLES:
        if counterpart.endswith(forms):
            return "" if word.endswith(forms) else None
    return word[len(counterpart) :] if counterpart and word.startswith(counterpart) else None
