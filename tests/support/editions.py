"""A small rule in several editions."""

from datetime import date
from pathlib import Path

from rag.editions.standing import Editions
from rag.store.stored import StoredDocument, effective_day
from tests.support.reading import Read


def rules(days, effective, title="복무규정"):
    addendum = ["부칙", f"이 규정은 {effective}부터 시행한다."] if effective else []
    return "\n".join(
        [
            title,
            "제1조(목적) 이 규정은 회사 직원의 복무에 관한 사항을 정한다.",
            f"제2조(연차휴가) 연차휴가는 {days}일로 한다.",
            "제3조(출장비) 출장비는 귀임일부터 7일 이내에 정산한다.",
            "제4조(겸직) 직원은 허가 없이 다른 직무를 겸하지 못한다.",
            "제5조(비밀) 직무상 알게 된 비밀을 누설하여서는 아니 된다.",
            *addendum,
        ]
    )


def write_rules(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def documents_of(folder, files):
    """The files as an index would hold them. None is built."""
    documents = []
    for number, name in enumerate(files):
        facts = Read(write_rules(folder, files) / name).facts
        effective, source = effective_day(name, facts, {})
        title = facts.title or Path(name).stem
        known = {"digest": "", "reader": "", "pages": 1, "paged": False, "policy": None}
        documents.append(
            StoredDocument(
                id=number,
                path=folder / name,
                name=name,
                title=title,
                facts=facts,
                effective=effective,
                date_source=source,
                **known,
            )
        )
    return documents


def standings(folder, files, day="2026-12-01"):
    """For each file: its successor's name, "draft", "repealed" or "in force"."""
    documents = documents_of(folder, files)
    editions = Editions(documents)
    found = [editions.standing(document, date.fromisoformat(day)) for document in documents]
    return {
        s.document.name: s.void or (s.superseded_by.name if s.superseded_by else "in force")
        for s in found
    }
