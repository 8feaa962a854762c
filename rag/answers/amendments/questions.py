"""Answers "뭐가 바뀌었나요?" from a comparison of two editions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rag.answers.amendments.comparison import changes_in, figures_of, label_of
from rag.answers.answering import Request, Services
from rag.answers.assembly import Outcome, Supported
from rag.editions.changes import Change, ClauseVersion
from rag.evidence.evidence import Evidence
from rag.messages import Note
from rag.store.stored import StoredDocument
from rag.text.markers import labels_in
from rag.text.morphemes import topic_words
from rag.text.strings import shorten, squash

_ASKS = re.compile(
    r"(?:뭐가|무엇이|뭔가|어디가|어떻게|(?:어떤|어느|무슨) ?(?:게|것이?|점이?|부분이?|내용이?"
    r"|조항이?))"
    r" ?(?:새로 ?)?(?:바뀌었|바뀐|바꼈|달라졌|달라진|(?:변경|개정|수정)(?:되었|됐|된))\S{0,8}"
    r"|(?:바뀐|달라진|(?:변경|개정|수정)된) ?(?:게|거|것|점|부분|내용|조항|사항)\S{0,3}|(?:변경"
    r"|개정) ?(?:사항|내용|내역)\S{0,3}|신구 ?(?:조문)? ?대[비조]표?"
    r"|\bwhat(?:'s|’s| is| has| have| was)? (?:been )?(?:changed|new|different|amended|updated)\b"
    r"|\bwhat (?:are|were) the (?:\w{1,12} )?(?:changes|differences|amendments)\b",
    re.IGNORECASE,
)
_NO_TOPIC = re.compile(
    r"\d.*|제?\d*[조항호]|(?:이번|최근|최신|올해|작년|지난|이전|예전|새로|개정|비교|대비|버전|문서|규정|주요|알려|정리|요약|보여|뭐|무엇|있).*|[새판]"
    r"|latest|last|new|newest|old|previous|recent(?:ly)?|editions?|versions?|since|between|compared|year|update"
    r"|polic(?:y|ies)|documents?|rules?|amendment|revision|tell|please|article|section"
)
_MOST_DOCUMENTS, _MOST_CHANGES, _LONGEST_QUOTE = 3, 30, 200


def what_changed(request: Request, services: Services) -> Outcome | None:
    """None unless the question asks what changed, and an earlier edition is there to tell."""
    if not _ASKS.search(request.question):
        return None
    words = [w for w in topic_words(_ASKS.sub(" ", request.question)) if not _NO_TOPIC.fullmatch(w)]
    pairs = list(_amended(request, services))
    named = [pair for pair in pairs if any(_is_in_name(word, pair[1]) for word in words)]
    supported: list[Supported] = []
    notes: list[Note] = []
    after: list[Note] = []
    for old, new in (named or pairs)[:_MOST_DOCUMENTS]:
        subject = [word for word in words if not _is_in_name(word, new)]
        labels = labels_in(request.question)
        changes = [
            c for c in changes_in(services.snapshot, old, new) if _is_about(c, subject, labels)
        ]
        if subject and not changes:
            continue
        notes.append(
            Note("diff.answer" if changes else "diff.answer_none", old=old.name, new=new.name)
        )
        claims = (_claim(change, old, new, request, services) for change in changes[:_MOST_CHANGES])
        prefix = f"{new.name} · " if len(named or pairs) > 1 else ""
        supported += [replace(claim, text=prefix + claim.text) for claim in claims if claim]
        if len(changes) > _MOST_CHANGES:
            after.append(Note("diff.more", count=len(changes) - _MOST_CHANGES))
    if others := [new.name for _, new in (named or pairs)[_MOST_DOCUMENTS:][:10]]:
        after.append(Note("diff.others", files=others))
    return Outcome(supported, before=notes, after=after, compares=True) if notes else None


def _amended(
    request: Request, services: Services
) -> Iterator[tuple[StoredDocument, StoredDocument]]:
    """Each edition in force with the one before it, latest first."""
    editions = services.reader.editions
    if within := request.within:
        old, new = editions.before(within), editions.after(within)
        yield from [(old, within)] if old else [(within, new)] if new else []
        return
    for new in sorted(services.documents, key=lambda d: d.effective_date or "", reverse=True):
        if (old := editions.before(new)) and services.reader.standing(new).in_force:
            yield old, new


def _is_in_name(word: str, document: StoredDocument) -> bool:
    return word in squash(document.name + document.title).lower()


def _is_about(change: Change, subject: list[str], labels: list[str]) -> bool:
    sides = [side for side in (change.old, change.new) if side]
    text = squash(" ".join(side.text for side in sides)).lower()
    is_named = not labels or any(side.label in labels for side in sides)
    return is_named and all(word in text for word in subject)


def _claim(
    change: Change, old: StoredDocument, new: StoredDocument, request: Request, services: Services
) -> Supported | None:
    sides = [(document, side) for document, side in ((new, change.new), (old, change.old)) if side]
    cited = [_evidence(document, side, services) for document, side in sides]
    if not all(cited):  # it was withheld
        return None
    evidence = [item for own in cited for item in own]
    edits = max(sum(differs for _, differs in side.pieces) for _, side in sides)
    has_more = change.kind != "moved" and edits > len(change.figures)
    detail = "; ".join(filter(None, [figures_of(change), _words(change) if has_more else ""]))
    code = "diff.claim" if detail else "diff.bare_claim"
    said = Note(code, label=label_of(change), kind=Note(f"diff.{change.kind}"), detail=detail)
    return Supported(said.text(request.language), evidence)


def _words(change: Change) -> str:
    marked = [
        " … ".join(text for text, differs in side.pieces if differs)
        for side in (change.old, change.new)
        if side
    ]
    quoted = [f"“{shorten(text, _LONGEST_QUOTE)}”" if text else "∅" for text in marked]
    return " → ".join(quoted)


def _evidence(document: StoredDocument, side: ClauseVersion, services: Services) -> list[Evidence]:
    """The sentence at which the change stands, and any of its clause that gives a model orders.

    The claim may quote the latter, so it is cited too, or the claim is withheld with it.
    """
    sentences = services.snapshot.sentences(document.id, side.sentences[0], side.sentences[-1])
    clause = services.reader.read(document, sentences)
    if len(clause) < len(sentences):
        return []
    own = [item for item in clause if item.citations[0].quote == side.quote][:1]
    return own and [*own, *(item for item in clause if item.addresses_a_model and item not in own)]
