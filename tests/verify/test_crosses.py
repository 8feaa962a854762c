"""What is marked with a cross, or left unticked among ticked boxes, bears no claim out."""

from rag.answers.answering import Run
from rag.evidence.grounds import grounds_of
from rag.library import engine_of
from rag.verify.crosses import crossed_out
from tests.support.editions import write_rules

RULES = """# Perks

| Perk | Cost | Permanent staff | Interns |
|-|-|-|-|
| Gym | $20 | ✓ | ✗ |

## Storage

- ✗ Personal Dropbox
- [x] Company drive
- [ ] Memory stick

## Leaving

- [ ] Return the laptop

## 복지

| 구분 | 정규직 | 계약직 |
|-|-|-|
| 학자금 | ○ | × |
"""
CLAIMS = [
    ("Gym", "Interns get the gym.", True),
    ("Gym", "Interns do not get the gym.", False),
    ("Gym", "Permanent staff get the gym.", False),
    ("Gym", "The gym costs $20.", False),
    ("Dropbox", "Personal Dropbox is storage for files.", True),
    ("Dropbox", "Personal Dropbox is not allowed.", False),
    ("stick", "A memory stick may be used.", True),
    ("drive", "The company drive may be used.", False),
    ("laptop", "Leavers return the laptop.", False),
    ("학자금", "계약직은 학자금을 받습니다.", True),
    ("학자금", "정규직은 학자금을 받습니다.", False),
]


def test_a_cross_objects_only_to_the_claim_that_it_denies(library, docs):
    library.index(write_rules(docs, {"perks.md": RULES}))
    with engine_of(library).services(Run()) as services:
        (document,), reader = services.snapshot.documents, services.reader
        stated = reader.read(document, services.snapshot.sentences(document.id, 0, 99))
        for part, claim, is_denied in CLAIMS:
            grounds = grounds_of(reader, [item for item in stated if part in item.quote])
            assert bool(crossed_out(claim, grounds)) is is_denied, claim
            assert services.verifier.verify(claim, grounds).fault or not is_denied
