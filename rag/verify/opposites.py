"""Terms that turn a figure into another amount, and that an entailment model takes for alike."""

import re

from rag.messages import Note
from rag.text.figures.bounds import NEGATION

_PAIRS = [
    (re.compile(one), re.compile(other))
    for one, other in (
        (
            r"중 (?:더 )?(?:큰|많은|높은|긴|늦은) "
            r"|whichever is (?:greater|higher|more|longer|later)|the (?:greater|higher) of",
            r"중 (?:더 )?(?:작은|적은|낮은|짧은|빠른|이른) "
            r"|whichever is (?:less|lower|smaller|shorter|earlier)|the (?:lesser|lower) of",
        ),
        (r"편도|one[- ]way", r"왕복|round[- ]trip"),
        (r"세전|before tax|pre-tax", r"세후|after[- ]tax"),
        (r"단리|simple interest", r"복리(?! ?후생)|compound"),
        (r"유급|\bpaid leave", r"무급|\bunpaid leave"),
        (r"선불|선납|prepaid", r"후불|착불|후납"),
    )
]


def swapped_term(claim: str, premise: str) -> Note | None:
    """Names a term of the claim whose opposite, alone, is in the evidence. Both are normalised."""
    for pair in _PAIRS:
        for own, opposite in (pair, pair[::-1]):
            said, stated = own.search(claim), opposite.search(premise)
            if not (said and stated) or opposite.search(claim) or own.search(premise):
                continue
            # "유급이 아닙니다" restates "무급으로 한다".
            if not NEGATION.search(claim) and not NEGATION.match(
                premise[stated.end() :][1:].strip()
            ):
                theirs, claimed = stated.group().strip(), said.group().strip()
                return Note("verify.opposite_term", theirs=theirs, own=claimed)
    return None
