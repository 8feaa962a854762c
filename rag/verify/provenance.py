"""The exact check that any file, page or clause which a claim names is that of its evidence."""

import re
from collections.abc import Sequence

from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.text.markers import labels_in

_PAGE = re.compile(r"(?<!\d)(\d+)\s?(?:쪽|페이지)|\b(?:page|p\.)\s?(\d+)", re.IGNORECASE)
_FILE = re.compile(
    r"(?<!\S)\S+\.(?:pdf|txt|hwpx?|docx?|xls[xm]?|pptx?|ppsx|[ct]sv|rtf|od[tsp]|png|jpe?g|tiff?|html?|md)(?![a-z])",
    re.IGNORECASE,
)


def misattributed(claim: str, evidence: Sequence[Evidence]) -> Note | None:
    """What is wrong with the claim's account of its source, or None."""
    if not evidence:
        return Note("verify.no_evidence")
    sources = " ".join(" ".join((*item.context, item.text)) for item in evidence)
    named = _FILE.search(_without_own_files(claim, evidence))
    if named and named.group() not in sources:
        return Note("verify.other_file", file=named.group())
    rest = without_own_places(claim, evidence)
    for page in _PAGE.finditer(rest):
        if page.group().lower() not in sources.lower():  # else a rule on so many pages
            return Note("verify.other_page", page=page.group())
    known = _clause_numbers(sources, evidence)
    for label in labels_in(rest):
        number = _number_of(label)
        branches = (f"{number}의{n}" for n in re.findall(rf"\b{re.escape(number)}-(\d+)", rest))
        if number not in known and known.isdisjoint(branches):  # Article 4-2 is 제4조의2
            return Note("verify.other_clause", label=label)
    return None


def without_own_places(claim: str, evidence: Sequence[Evidence]) -> str:
    """Takes out the files and pages of its evidence. Their numbers are no figures."""
    claim = _without_own_files(claim, evidence)
    citations = [citation for item in evidence for citation in item.citations]
    pages = {str(page) for c in citations for page in (c.page, c.printed_page)}
    for page in _PAGE.finditer(claim):
        if (page[1] or page[2]) in pages:
            claim = claim.replace(page.group(), " ")
    return claim


def _without_own_files(claim: str, evidence: Sequence[Evidence]) -> str:
    for file in {c.file for item in evidence for c in item.citations if c.file}:
        claim = claim.replace(file, " ")
    return claim


def _clause_numbers(sources: str, evidence: Sequence[Evidence]) -> set[str]:
    headings = [text for item in evidence for text in (*item.context, item.quote)]
    numbered = [found.group() for text in headings if (found := re.match(r"\d+(?:\.\d+)*", text))]
    return {*map(_number_of, labels_in(sources)), *numbered, ""}


def _number_of(label: str) -> str:
    """Numbers alone are compared, since an English answer says Article 4 for 제4조."""
    found = re.search(r"\d+(?:\.\d+|조?의\d+)*|(?<= )[A-Z]$", label)
    return found.group().replace("조", "") if found else ""
