"""Programs written from a release's docs still work on what it stored."""

import asyncio
import io
import os
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from mcp import Client, StdioServerParameters

from rag import Library
from rag.integrations import retriever, search_function, search_tool
from tests.compatibility.frozen import each_release
from tests.support import DEFECT_QUESTION, ROOT
from tests.support.scripted import Scripted, answers, call, claims
from tests.support.services.ollama import Ollama

pytestmark = [pytest.mark.real_models, each_release]


def with_this_code(**variables):
    return {**os.environ, "PYTHONPATH": str(ROOT), **variables}


def test_rag_serve_finds_the_uploads_beside_the_index(stored):
    token = "a-token-for-editors"
    command = [sys.executable, "-m", "rag", "serve", "--port", "0", "--no-browser"]
    variables = with_this_code(RAG_TOKEN="a-token-for-readers", RAG_ADMIN_TOKEN=token)
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=variables) as server:
        try:
            addresses = (re.search(rb"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            url = next(filter(None, addresses))[0].decode()
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                route = f"/api/documents/{stored['upload']}"
                assert client.delete(route).status_code == 401
                client.headers["Authorization"] = f"Bearer {token}"
                assert client.delete(route).status_code == 204
        finally:
            server.kill()
    assert not Path("indexes/default-uploads", stored["upload"]).exists()


def test_rag_mcp_speaks_over_stdio(stored):
    page = stored["pages"][0]
    arguments = ["-m", "rag", "mcp", "--index", str(Path("indexes/default").resolve())]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=with_this_code())

    async def read_page():
        async with Client(server) as client:
            return await client.call_tool("read_page", {"file": page["file"], "page": page["page"]})

    with ThreadPoolExecutor() as pool:  # asyncio.run needs a thread with no loop
        result = pool.submit(asyncio.run, read_page()).result()
    assert result.structured_content["text"] == page["text"]


def test_the_readmes_launchers(stored, environment, monkeypatch, capsys):
    Path("indexes/default").rename("moved")
    environment(RAG_INDEX="moved")
    monkeypatch.setattr(sys, "argv", ["build_index.py"])
    with pytest.raises(SystemExit, match="3"):
        runpy.run_path(str(ROOT / "scripts" / "build_index.py"), run_name="__main__")
    monkeypatch.setattr(sys, "argv", ["ask", DEFECT_QUESTION])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module("rag.ask", run_name="__main__")
    assert "30일 이내" in capsys.readouterr().out
    assert not Path("indexes/default").exists()


def test_the_integrations_keep_their_fields(stored):
    fields = {"file", "page", "section", "score", "effective_date", "in_force"}
    (document,) = retriever(Library(), k=1).invoke("배송지 변경")
    assert document.metadata.keys() >= fields
    (result,) = search_tool(Library(), k=1).invoke({"query": "배송지 변경"})["results"]
    assert result.keys() >= fields
    assert result["text"] == document.page_content
    assert search_function(Library())(query=" ")["error"]


def test_a_models_events_and_dropped_claims_keep_their_fields(stored):
    cited = "불량·하자로 인한 반품은"
    right, wrong = (f"불량 상품은 {days}일 이내에 반품을 신청하세요." for days in (30, 90))
    steps = [call("search", terms="불량 반품 기간"), answers((right, cited), (wrong, cited))]
    events = []
    answer = Library(model=Scripted(steps=steps)).ask(DEFECT_QUESTION, on_event=events.append)
    (dropped,) = answer.to_dict()["dropped"]
    assert dropped["text"] == answer.dropped[0].text == wrong
    assert dropped["reason"] == answer.dropped[0].reason
    details = {event.kind: event.detail.keys() for event in events}
    assert details.keys() >= {"call", "result", "usage", "rejected"}
    assert details["result"] >= {"text"}
    assert details["usage"] >= {"input_tokens", "output_tokens"}
    assert details["rejected"] >= {"text", "reason"}


def test_rag_ask_cites_a_row_through_a_served_model(stored, serve, rag):
    def script(results):
        if not results:
            return "find_rows", {"table": "orders", "column": "order_id", "value": "O000440"}
        return "answer", {"claims": claims(results[0], ("O000440은 배송준비중입니다.", "O000440"))}

    model = ("--model", "ollama:m", "--base-url", serve(Ollama(script)).url)
    answer = rag("ask", "O000440 상태는?", *model, "--tables", "data/tables", "--json").json
    cited = [(c["kind"], c["file"], c["section"]) for c in answer["citations"]]
    assert cited == [("row", "orders.csv", "row 2")]


def test_rag_desk_talks_to_a_customer(stored, serve, rag, monkeypatch):
    steps = [("route", {"specialists": ["orders"]}), ("my_requests", {})]
    ollama = Ollama(lambda _: steps.pop(0) if steps else ("answer", {"claims": []}))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("제 요청은요?\n".encode())))
    outcome = rag(
        *("desk", "--customer", stored["records"][0]["customer"], "--today", stored["today"]),
        *("--model", "ollama:m", "--base-url", serve(ollama).url),
        *("--rules", "data/desk/rules.toml", "--trace"),
    )
    assert outcome.status == 0
    assert stored["records"][0]["detail"] in outcome.out
