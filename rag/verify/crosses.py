"""A "not" that stands apart from what it denies, which the entailment model overlooks: a cross,
a column's header, or a lead-in far above.
"""

import re

from rag.evidence.evidence import Evidence
from rag.evidence.grounds import Grounds
from rag.messages import Note
from rag.text.language import is_korean
from rag.text.markers import ends_sentence, without_marker
from rag.text.marks import is_crossed, is_option_list, is_ticked
from rag.text.polarity import denies, is_denied_by, is_denying_label, mentions_leave
from rag.text.strings import shorten
from rag.text.terms import terms_of

_QUOTED = 200
_REPEATS = 0.8  # of a claim's terms, in an item to which it adds nothing
_NAMES = 0.5  # the share of an item's or a header's terms from which a claim speaks of it


def crossed_out(claim: str, grounds: Grounds) -> Note | None:
    """Objects to a claim that affirms what its evidence marks with a cross or leaves unticked."""
    if denies(claim):
        return None
    terms = set(terms_of(claim))
    for item in grounds.cited:
        if _affirms_cell(terms, item) if item.cells else _affirms_item(terms, item, grounds):
            return Note("verify.forbidden", quote=shorten(item.text, _QUOTED))
    for item in grounds.cores:
        if denial := _denial_above(claim, terms, item, grounds):
            return Note("verify.forbidden", quote=shorten(f"{denial.text} {item.text}", _QUOTED))
    return None


def _denial_above(claim: str, terms: set[str], item: Evidence, grounds: Grounds) -> Evidence | None:
    """The lead-in that forbids an item which the claim allows, or repeats as if it were so."""
    above = grounds.reader.lead_ins(item) if grounds.reader else []
    if len(denials := [own for own in above if is_denied_by(own.quote, item.quote)]) != 1:
        return None
    (denial,) = denials
    repeated = {t for own in (item, *above) if own is not denial for t in terms_of(own.text)}
    # One of "the following items" is only a name, and asserts nothing by itself.
    asserts = ends_sentence(claim) if is_korean(claim) else "following" not in denial.quote.lower()
    is_bare = asserts and len(terms & repeated) >= _REPEATS * len(terms)
    # A lead-in may allow something itself: "may refuse the following".
    is_leave = mentions_leave(claim) and not mentions_leave(denial.quote)
    return denial if is_bare or is_leave else None


def _share(text: str, terms: set[str]) -> float:
    own = set(terms_of(text))
    return len(own & terms) / max(1, len(own))


def _affirms_item(terms: set[str], item: Evidence, grounds: Grounds) -> bool:
    text = without_marker(item.quote)
    # A list of nothing but empty boxes is a checklist, all of which holds.
    others = (without_marker(other.quote) for other in (*grounds.cited, *grounds.rivals))
    is_unticked = (
        text.startswith("☐")
        and not is_option_list(text)
        and any(other.startswith("☑") for other in others)
    )
    has_cross = is_crossed(text) or bool(re.search(r"\s[✗✘❌]$", text))
    return (has_cross or is_unticked) and (len(grounds.cores) == 1 or _share(text, terms) >= _NAMES)


def _affirms_cell(terms: set[str], row: Evidence) -> bool:
    if any(is_denying_label(header) for header, _ in row.cells) and _names_denied_cell(terms, row):
        return True
    crossed = [_share(header, terms) for header, value in row.cells if is_crossed(value)]
    ticked = [_share(header, terms) for header, value in row.cells if is_ticked(value)]
    if not crossed:
        return False
    says_only_no = len(crossed) >= len(row.cells) - 1
    named = max(crossed)
    return says_only_no or named == 1 or (named >= _NAMES and named > max(ticked, default=0))


def _names_denied_cell(terms: set[str], row: Evidence) -> bool:
    """Whether the claim is of what stands under "Don't", and says nothing of that header."""
    shared = [(len(terms & set(terms_of(value))), header) for header, value in row.cells]
    count, header = max(shared)
    return count > 1 and is_denying_label(header) and not _share(header, terms)
