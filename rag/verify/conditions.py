"""Finds the conditions of a cited rule that a claim leaves out, so that code can print them."""

import re
from collections.abc import Sequence

from rag.evidence.evidence import Evidence
from rag.text.figures.finding import figures_in, normalised, without_figures
from rag.text.markers import introduces_list, without_marker, without_notes
from rag.text.morphemes import topic_words
from rag.text.sentences import statements_of
from rag.text.strings import squash
from rag.verify.figures import supports

# In Korean a condition ends here; in English it begins here.
_ENDS = re.compile(
    r"(?<!이 )(?<!그 )경우|(?<=[가-힣] )때(?!문|까지)|(?<=[으이하되려나다니지]면)(?=[ ,])"
    r"|에 한[하해정]"
    r"|(?:이상|이하|미만|초과)(?:인|한|의| [가-힣]{1,6}[한된인]) |(?<=[가-힣] )[전후]에만"
)
_BEGINS = re.compile(
    r"\b(?:if|when|unless|provided that|as long as|subject to|only "
    r"(?:for|to|after|before))\b[^,;]*",
    re.IGNORECASE,
)
_SAID = 0.5  # of a condition's words, in a claim or question that has it
_LAST_WORDS = 4  # of a Korean condition; those before them are mostly the sentence's subject


def omitted_conditions(claim: str, evidence: Sequence[Evidence], said: str) -> tuple[str, ...]:
    """Each with what it governs, word for word, so that it cannot be pinned on the wrong part."""
    omitted = []
    for item in evidence:
        if item.origin is None or item.is_row or introduces_list(item.quote):
            continue
        for statement in statements_of(without_marker(without_notes(item.quote))):
            conditions = _conditions_in(statement)
            if not all(_is_in(condition, f"{claim} {said}") for condition in conditions):
                omitted.append(statement)
    return tuple(dict.fromkeys(omitted))


def _conditions_in(statement: str) -> list[str]:
    conditions = _BEGINS.findall(statement)
    for end in _ENDS.finditer(statement):
        conditions.append(" ".join(statement[: end.end()].split()[-_LAST_WORDS - 1 :]))
    return conditions


def _is_in(condition: str, text: str) -> bool:
    if figures := [f for f in figures_in(normalised(condition)) if not f.incidental]:
        have = figures_in(normalised(text))
        return all(any(supports(figure, other, []) for other in have) for figure in figures)
    words, squashed = topic_words(without_figures(condition)), squash(text).lower()
    return sum(1 for word in words if word in squashed) >= _SAID * len(words)
