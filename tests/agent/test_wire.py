"""The providers' real clients against loopback servers. This proves the wire, not the model."""

import base64
import json
import time

import pytest

from tests.support import DEFECT_QUESTION
from tests.support.scripted import claims
from tests.support.servers import google_error

KEY = "secret-test-key"
SIGNATURE = base64.b64encode(b"signed thought").decode()
CLAIM = (
    "불량 상품은 수령일로부터 30일 이내에 반품을 신청하시면 됩니다.",
    "불량·하자로 인한 반품은",
)


def next_call(results):
    """Two searches, the second in the document's words, then the answer."""
    if len(results) < 2:
        return "search", {"terms": ["고장난 거 며칠", "불량 하자 반품 신청 기간"][len(results)]}
    return "answer", {"claims": claims("\n".join(results), CLAIM)}


def gemini_reply(*parts, reason="STOP"):
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "modelVersion": "gemini-3.8-flash",
        "usageMetadata": {
            "promptTokenCount": 100,
            "candidatesTokenCount": 7,
            "totalTokenCount": 107,
        },
    }


def gemini(request):
    parts = [part for turn in request.body["contents"] for part in turn["parts"]]
    if any(part.get("thoughtSignature") != SIGNATURE for part in parts if "functionCall" in part):
        return google_error(400, "INVALID_ARGUMENT", "missing thought_signature")
    results = [
        p["functionResponse"]["response"]["output"] for p in parts if "functionResponse" in p
    ]
    name, arguments = next_call(results)
    call = {"functionCall": {"name": name, "args": arguments}, "thoughtSignature": SIGNATURE}
    return gemini_reply(call)


def tool_results(request):
    return [m["content"] for m in request.body["messages"] if m["role"] == "tool"]


def openai(request):
    name, arguments = next_call(tool_results(request))
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"c{len(request.body['messages'])}", "type": "function", "function": function}
    message = {"role": "assistant", "content": None, "tool_calls": [call]}
    return {
        "model": "m",
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}],
    }


def ollama(request):
    name, arguments = next_call(tool_results(request))
    calls = [{"function": {"name": name, "arguments": arguments}}]
    message = {"role": "assistant", "content": "", "tool_calls": calls}
    return {"model": "m", "message": message, "done": True, "done_reason": "stop"}


@pytest.fixture
def ask_gemini(rag, serve, sample_index, monkeypatch, waits):
    def run(respond, *options):
        run.server = serve(respond)
        monkeypatch.setenv("GEMINI_API_KEY", KEY)
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", run.server.url)
        outcome = rag("ask", DEFECT_QUESTION, "--index", sample_index, *options)
        assert KEY not in outcome.out + outcome.err
        return outcome

    return run


def test_gemini_round_trip_returns_its_signatures(ask_gemini):
    outcome = ask_gemini(gemini, "--json", "--trace")
    answer, first = outcome.json, ask_gemini.server.requests[0]
    assert (answer["status"], answer["model"]) == ("answered", "google_genai:gemini-3.8-flash")
    assert (len(answer["searches"]), answer["citations"][0]["page"]) == (2, 1)
    assert first.path == "/v1beta/models/gemini-3.8-flash:generateContent"
    assert first.headers["x-goog-api-key"] == KEY
    tools = {tool["name"]: tool for tool in first.body["tools"][0]["functionDeclarations"]}
    assert set(tools) == {"search", "read_page", "list_documents", "answer"}
    claim = tools["answer"]["parameters"]["properties"]["claims"]["items"]["properties"]
    assert claim["evidence"]["items"]["type"] == "INTEGER"
    assert "go to Google" in outcome.err.splitlines()[0]
    assert '→ search(terms="고장난 거 며칠")' in outcome.err
    assert "= 3 model calls, 300 tokens in, 21 out" in outcome.err


def test_a_model_chosen_by_name_needs_no_notice(ask_gemini):
    outcome = ask_gemini(gemini, "--model", "google_genai:gemini-3.6-flash", "--peek")
    assert (outcome.out, outcome.err) == ('search(terms="고장난 거 며칠")\n', "")


@pytest.mark.parametrize(
    ("reply", "requests", "words"),
    [
        (google_error(400, "INVALID_ARGUMENT", f"API key not valid: {KEY}"), 1, "GOOGLE_API_KEY"),
        (google_error(400, "INVALID_ARGUMENT", f"odd request from {KEY}"), 1, "odd request"),
        (google_error(403, "PERMISSION_DENIED"), 1, "key was refused"),
        (google_error(404, "NOT_FOUND"), 1, "GOOGLE_MODEL"),
        (google_error(429, "RESOURCE_EXHAUSTED"), 3, "429"),
        (google_error(429, "RESOURCE_EXHAUSTED", delay="3600s"), 1, "quota"),
        (google_error(503, "UNAVAILABLE"), 3, "503"),
        (gemini_reply(reason="SAFETY"), 1, "blocked"),
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, 1, "blocked"),
        ({"candidates": []}, 3, "empty"),
        (gemini_reply(reason="MALFORMED_FUNCTION_CALL"), 3, "MALFORMED_FUNCTION_CALL"),
        (gemini_reply({"text": "반품은 3"}, reason="MAX_TOKENS"), 3, "cut off"),
    ],
)
def test_gemini_failures_end_in_one_line(ask_gemini, reply, requests, words):
    ask_gemini(lambda request: reply).fails_with(words)
    assert len(ask_gemini.server.requests) == requests


def test_gemini_timeout(ask_gemini, monkeypatch):
    monkeypatch.setenv("RAG_TIMEOUT", "0.2")
    ask_gemini(lambda request: time.sleep(1)).fails_with("timed out")


def test_a_passing_429_is_waited_out(ask_gemini, waits):
    refusals = [google_error(429, "RESOURCE_EXHAUSTED", delay="7s")]
    outcome = ask_gemini(lambda request: refusals.pop() if refusals else gemini(request), "--json")
    assert (outcome.json["status"], waits) == ("answered", [7])


@pytest.mark.parametrize(("model", "respond"), [("openai:m", openai), ("ollama:m", ollama)])
def test_a_local_model_sends_nothing_to_gemini(ask_gemini, serve, model, respond):
    local = serve(respond)
    outcome = ask_gemini(gemini, "--model", model, "--base-url", local.url, "--json")
    assert (outcome.json["status"], outcome.json["model"]) == ("answered", model)
    assert (len(local.requests), ask_gemini.server.requests, outcome.err) == (3, [], "")
    assert KEY not in str(local.requests)


@pytest.mark.parametrize("model", ["openai:m", "ollama:m"])
def test_a_local_server_that_fails(rag, serve, sample_index, waits, model):
    server = serve(lambda request: (404, {"error": "no such model"}))
    arguments = "ask", "반품", "--index", sample_index, "--model", model, "--base-url", server.url
    rag(*arguments).fails_with("no such model (404)")
    server.close()
    rag(*arguments).fails_with("cannot reach the server")


def test_gemini_without_a_key_says_how_to_set_one(rag, sample_index):
    outcome = rag(
        "ask", "반품", "--index", sample_index, "--model", "google_genai:gemini-3.8-flash"
    )
    outcome.fails_with("export GOOGLE_API_KEY=")
