"""Rules come in pairs, such as domestic and overseas travel, that models cannot tell apart."""

import re
from functools import lru_cache

_PAIRS = [
    (re.compile(one, re.IGNORECASE), re.compile(other, re.IGNORECASE))
    for one, other in (
        (r"국내|\bdomestic", r"국외|해외|국제|\boverseas|\binternational|\babroad"),
        (r"평일|주중|\bweekday", r"주말|휴일|\bweekend"),
        (r"하계|하절기|여름|\bsummer", r"동계|동절기|겨울|\bwinter"),
        (r"(?<!비)정규직|\bfull-time", r"비정규직|계약직|기간제|\bpart-time"),
        (r"학부생|학사 ?과정|\bundergraduate", r"대학원|\b(?:post)?graduate"),
        (r"교내", r"교외"),
        (r"입원|\binpatient", r"통원|외래|\boutpatient"),
        (r"기내|\bcarry-on", r"위탁 ?수[하화]물|\bchecked bag"),
    )
]


def is_other_case(question: str, heading: str, text: str) -> bool:
    """Whether the question names one of a pair, and the passage is headed by the other alone."""
    return any(
        other.search(heading) and not asked.search(f"{heading} {text}")
        for asked, other in _contrasts_asked(question)
    )


@lru_cache(maxsize=1)  # it is asked for each of a search's candidates
def _contrasts_asked(question: str) -> list[tuple[re.Pattern[str], re.Pattern[str]]]:
    return [
        (asked, other)
        for pair in _PAIRS
        for asked, other in (pair, (pair[1], pair[0]))
        if asked.search(question) and not other.search(question)
    ]
