"""The index as other agents see it: MCP, LangChain and Google ADK."""

import runpy
import sys

import pytest
from langchain_core.embeddings import DeterministicFakeEmbedding

from rag import Library, RagError
from rag.integrations import retriever, search_function, search_tool
from tests.support import DEFECT_QUESTION, ROOT, SAMPLES
from tests.support.waiting import awaited

QUOTE = "상품 수령일로부터 30일이내에 신청하셔야"


@pytest.mark.real_models
def test_mcp_over_stdio(sample_index, user_environment):
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "rag", "mcp", "--index", str(sample_index), "--model", "quote"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=user_environment)

    async def session():
        async with Client(server) as client:

            async def use(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            names = {tool.name for tool in (await client.list_tools()).tools}
            reading = {"read_page", "read_clause", "outline", "list_documents"}
            assert names == {"search", "ask", "check", "verify_quote", *reading}
            assert (await use("search", query="배송지 변경", k=1))["results"][0]["page"] == 2
            assert "제4조" in (await use("read_page", file="환불교환정책.pdf", page=1))["text"]
            assert "30일" in (await use("ask", question=DEFECT_QUESTION))["answer"]
            assert (await use("verify_quote", quote=QUOTE, file="환불교환정책.pdf", page=1))[
                "verified"
            ]
            audit = await use("check", text="불량 상품은 60일 이내에 반품을 신청하세요.")
            assert [finding["verdict"] for finding in audit["findings"]] == ["disagrees"]
            moved = await use("verify_quote", quote=QUOTE, file="배송정책.pdf")
            assert (moved["verified"], moved["found"][0]["section"]) == (False, "제4조(불량·하자)")
            for false in (QUOTE.replace("30", "60"), "0일 이내에 신청하셔야"):
                assert await use("verify_quote", quote=false) == {"verified": False, "found": []}
            failed = await client.call_tool("read_page", {"file": "배송정책.pdf", "page": 9})
            assert (failed.is_error, "pages 1 to 4" in failed.content[0].text) == (True, True)

    awaited(session())


def test_langchain(samples):
    first = retriever(samples, k=2).invoke("배송지 변경")[0]
    assert (first.metadata["file"], first.metadata["page"]) == ("배송정책.pdf", 2)
    assert (
        search_tool(samples).invoke({"query": "배송지 변경"})["results"][0]["text"]
        == first.page_content
    )
    assert search_function(samples)(" ") == {"error": "the question is empty"}


def test_the_adk_example_through_its_own_runner(sample_index, monkeypatch):
    from google.adk.models import BaseLlm, LlmResponse
    from google.adk.runners import InMemoryRunner
    from google.genai.types import Content, Part

    class ScriptedLlm(BaseLlm):
        async def generate_content_async(self, llm_request, stream=False):
            if result := llm_request.contents[-1].parts[0].function_response:
                part = Part(text="{file} {page}".format(**result.response["results"][0]))
            else:
                part = Part.from_function_call(
                    name="search_documents", args={"query": "배송지 변경"}
                )
            yield LlmResponse(content=Content(role="model", parts=[part]))

    monkeypatch.setenv("RAG_INDEX", str(sample_index))
    monkeypatch.setenv("GOOGLE_MODEL", "gemini-chosen")
    agent = runpy.run_path(ROOT / "examples/adk_agent/agent.py")["root_agent"]
    assert agent.model == "gemini-chosen"
    agent.model = ScriptedLlm(model="scripted")
    events = awaited(InMemoryRunner(agent=agent).run_debug("주소 바꿀 수 있어요?", quiet=True))
    assert events[-1].content.parts[0].text == "배송정책.pdf 2"


def test_an_embeddings_object_must_come_back_with_its_index(index):
    library = Library(index, embedder=DeterministicFakeEmbedding(size=8))
    library.index(SAMPLES / "배송정책.pdf")
    assert library.search("배송지 변경")[0].page == 2
    with pytest.raises(RagError, match="built with object:DeterministicFakeEmbedding"):
        Library(index).search("배송지 변경")
    with pytest.raises(RagError, match="16 dimensions but the index holds 8"):
        Library(index, embedder=DeterministicFakeEmbedding(size=16)).search("배송지 변경")
