"""Asking within chosen documents, and the forms that Library's arguments may take."""

import json

import pytest
from mcp import Client

from rag import Library, RagError
from rag.serve.mcp import create_server
from tests.support import DEFECT_QUESTION
from tests.support.editions import rules, write_rules
from tests.support.scripted import Scripted, answers, call
from tests.support.waiting import awaited

LEAVE = "연차휴가는 며칠인가요?"


@pytest.fixture
def branches(library, docs):
    files = {
        f"{name}/parking.txt": f"Parking costs {fee} dollars."
        for fee, name in enumerate(["a", "ab", "c"])
    }
    files |= {
        "old/복무규정.txt": rules(15, "2020년 1월 1일"),
        "복무규정.txt": rules(20, "2024년 1월 1일"),
        "editions.toml": '["복무규정.txt"]\nreplaces = "old/복무규정.txt"',
    }
    library.index(write_rules(docs, files))
    return library


def test_several_files_or_a_folder(branches):
    def found(query="parking", **chosen):
        return {result.file for result in branches.search(query, k=50, **chosen)}

    assert found(file=["a/parking.txt", "c/parking.txt"]) == {"a/parking.txt", "c/parking.txt"}
    assert found(folder="a") == found(folder="a\\") == {"a/parking.txt"}
    assert len(branches.find_quote("Parking costs", file=("a/parking.txt", "ab/parking.txt"))) == 2
    # An old edition is searched if it was chosen without the one that replaced it.
    assert found(LEAVE, folder="old") == {"old/복무규정.txt"}
    assert found(LEAVE, file=["old/복무규정.txt", "복무규정.txt"]) == {"복무규정.txt"}
    for wrong, said in [
        ({"file": []}, "one or more"),
        ({"file": 3}, "a list"),
        ({"folder": "b"}, "folder"),
    ]:
        with pytest.raises(RagError, match=said):
            branches.ask("parking", **wrong)


def test_a_model_keeps_to_the_chosen_documents(branches, index):
    looking = [
        call("search", terms="parking"),
        call("list_documents"),
        call("read_page", file="c/parking.txt", page=1),
    ]
    model = Scripted(steps=[looking, answers()])
    Library(index, model=model).ask(
        "What does parking cost?", file=["a/parking.txt", "ab/parking.txt"]
    )
    assert ("1 dollars" in model.seen[1], "2 dollars" in model.seen[1]) == (True, False)
    assert "복무규정" not in model.seen[1]


def test_history_as_answers_dictionaries_or_pairs(samples):
    first = samples.ask(DEFECT_QUESTION)
    forms = [first, first.to_dict(), (first.question, first.answer), [first.question, first.answer]]
    (searches,) = {samples.ask("그럼 배송비는요?", history=[form]).searches for form in forms}
    assert "불량" in searches[0]
    for wrong in (["ab"], [{"question": "a"}], first.to_dict()):
        with pytest.raises(RagError, match="history is"):
            samples.ask("그럼 배송비는요?", history=wrong)


def test_closing_frees_the_vectors_and_a_later_call_works(sample_index):
    with Library(sample_index) as library:
        found = library.search("배송비")
        assert library._engine.store._vectors._loaded is not None
    assert library._engine.store._vectors._loaded is None
    assert library.search("배송비") == found


def test_json_escapes_what_would_reverse_text(rag, sample_index):
    printed = rag("search", "배송비\u202e", "--json", "--index", sample_index)
    assert ("\u202e" in printed.out, printed.json["query"]) == (False, "배송비\u202e")


def test_mcp_reads_a_hit_that_has_no_page(library, docs):
    filler = [f"제{n}조(조항{n}) {'회사는 직원의 복무를 정한다. ' * 12}" for n in range(1, 40)]
    library.index(
        write_rules(docs, {"규정.txt": "\n".join([*filler, "제40조(주차) 주차비는 3만 원이다."])})
    )

    async def session():
        async with Client(create_server(library)) as client:

            async def use(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            (hit,) = (await use("search", query="주차비\u202e", k=1))["results"]
            place = {name: hit[name] for name in ("file", "page", "sentence")}
            return [
                hit["page"],
                await use("read_page", **place),
                await use("read_clause", file=hit["file"], clause=hit["section"]),
                await use("list_documents", containing="규정"),
            ]

    page, part, clause, listed = awaited(session())
    assert (page, part["page"] > 1, "3만 원" in part["text"]) == (None, True, True)
    assert "3만 원" in clause["clauses"][0]["text"]
    assert (listed["total"], str(docs) in json.dumps(listed)) == (1, False)
