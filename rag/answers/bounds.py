"""Whether a figure is a ceiling or a floor: 30일 이내 is not 30일 이후."""

import re
from typing import NamedTuple

from rag.answers.figures import Figure

_AFTER = re.compile(
    r"\s?(?:[을를이가]\s?)??(?:"
    r"(?P<upper>이내|이하|미만|까지|안에|안으로|내에|내로|한도|이전"
    r"|or less|or fewer|or under)"
    r"|(?P<lower>이상|초과|이후|넘|지난|지나|경과|후에|후부터|뒤에"
    r"|or more|or over|or longer|or later))"
)
_BEFORE = re.compile(
    r"(?:(?P<upper>최대|최장|최고|within|up to|at most|(?:no|not) (?:more|later|longer) than"
    r"|less than|fewer than|\bunder|\bbelow|maximum of)"
    r"|(?P<lower>최소|최소한|적어도|at least|(?:no|not) (?:less|fewer|earlier) than|more than"
    r"|longer than|later than|\bover|\babove|\bafter|exceeds?|exceeding|minimum of)) ?$"
)
_EXCLUSIVE = {"미만": True, "초과": True, "이하": False, "이상": False}
NEGATION = re.compile(
    r"없|않|아니|아닙|못[하한합함해 ]|불가|안 [되돼됩]|제외|금지|소멸|무효|어렵"
    r"|\b(?:not|no|never|cannot|ineligible|expires?)\b|n['’]t\b"
)


class Bound(NamedTuple):
    side: str
    word: str
    negated: bool


def bound_of(figure: Figure, text: str) -> Bound | None:
    before = text[max(0, figure.start - 20) : figure.start]
    found = _AFTER.match(text, figure.end) or _BEFORE.search(before)
    if not found or not found.lastgroup or re.match(r"\s?전", text[figure.end :]):
        return None
    word = found[found.lastgroup]
    clause = re.split(r", |며 |[.;] |지만 ", text[figure.end :])[0]
    if word.isascii():  # English negates before the figure
        clause = re.split(r"[.;] |\bbut\b", text[: figure.start])[-1].replace(word, "") + clause
    return Bound(found.lastgroup, word, bool(NEGATION.search(clause)))


def contradicts(claimed: Bound | None, stated: Bound | None) -> bool:
    if claimed is None or stated is None:
        return False
    if claimed.side != stated.side:
        # "Not after 30 days" restates "within 30 days".
        return claimed.negated == stated.negated
    exclusive = [_EXCLUSIVE.get(bound.word) for bound in (claimed, stated)]
    return None not in exclusive and exclusive[0] != exclusive[1]
