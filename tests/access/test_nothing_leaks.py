"""For random documents, groups and calls, nothing of a hidden document reaches the viewer.

It calls every route, every MCP tool and every tool of the agent, and fails if one is left out.
LEAK_SEEDS=50 tries more worlds.
"""

import io
import json
import os
import re
import zipfile
from itertools import count

import pytest
from fastapi.testclient import TestClient
from mcp import Client

from rag import Library, Viewer
from rag.library import engine_of
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from rag.serve.mcp import create_server
from rag.serve.routes.reading import link_to
from tests.support.scripted import Scripted, call
from tests.support.waiting import awaited
from tests.support.worlds import GROUPS, make_world

NOWHERE = "nowhere/nothing.txt"
QUESTIONS = [
    "휴가비 나오나요?",
    "연차휴가는 며칠인가요?",
    "What is the holiday bonus?",
    "뭐가 바뀌었나요?",
    "제1조 보여줘",
]


def mistyped(word):
    """One letter or one jamo away, so that correcting it would give the word."""
    if word.isascii():
        return word[:4] + "e" + word[5:]
    return word[:2] + chr(ord(word[2]) + 4) + word[3:]


def text_of(response):
    if response.content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
            return " ".join(
                archive.read(name).decode(errors="ignore") for name in archive.namelist()
            )
    if response.headers.get("content-type") == "image/png":
        return "a picture"
    return re.sub(r"\\u(\w{4})", lambda found: chr(int(found[1], 16)), response.text)


class Onlooker:
    """Makes calls as one viewer, and checks all that comes back."""

    def __init__(self, world, groups, link_ids=()):
        self.world, self.groups, self.random = world, groups, world.random
        self.seen, self.hidden, self.secrets = world.split(groups)
        self.heard, self.link_ids = "", link_ids

    def hears(self, asked, reply):
        told = json.dumps(asked, ensure_ascii=False)  # their own words may come back
        leaked = [word for word in self.secrets if word in reply and word not in told]
        assert not leaked, f"{self.groups} asked {told} and got {reply}"
        self.heard += reply

    def names(self):
        """Files that they see, and hidden ones by their whole name and by a part of it."""
        seen, hidden = (self._some(files, 3) for files in (self.seen, self.hidden))
        return [
            *(str(f.path) for f in (*seen, *hidden)),
            *(f.path.stem[:4] for f in hidden[:1]),
            ".txt",
        ]

    def questions(self):
        secrets = self._some(sorted(self.secrets), 3)
        near = [*map(mistyped, secrets), *secrets[:1], *self.world.glossary_words]
        return [*QUESTIONS, *(f"{word} 휴가비" for word in near)]

    def _some(self, things, most):
        return self.random.sample(things, min(most, len(things)))


def requests_on_file(name, other):
    yield "POST", "/api/ask", {"json": {"question": "연차휴가 휴가비 bonus", "file": name}}
    yield "POST", "/api/ask", {"json": {"question": "뭐가 바뀌었나요?", "file": name}}
    yield "POST", "/api/ask/stream", {"json": {"question": "휴가비", "files": [name, other]}}
    yield "GET", "/api/search", {"params": {"q": "휴가비", "file": name}}
    for path in ("page", "page/image", "outline", "reader", "examples", "link"):
        yield "GET", f"/api/{path}", {"params": {"file": name, "page": 1}}
    yield "GET", "/api/diff", {"params": {"old": name, "new": other}}
    yield "GET", "/api/diff/table", {"params": {"old": other, "new": name}}
    yield "PUT", "/api/groups", {"params": {"file": name}}


def changes_of_file(name, other):
    yield "PUT", "/api/replacements", {"params": {"old": name, "new": other}}
    yield "DELETE", "/api/replacements", {"params": {"old": name}}
    yield "PUT", "/api/statements/standing", {"params": {"file": name, "standing": "draft"}}
    yield "PUT", "/api/statements/different", {"params": {"file": [other, name]}}
    yield "DELETE", "/api/statements", {"params": {"file": name}}
    yield "PUT", "/api/documents/new.txt", {"params": {"replaces": name}, "content": b"It is new."}
    yield "DELETE", f"/api/documents/{name}", {}


def requests_of(onlooker):
    for path in (
        "documents",
        "health",
        "me",
        "users",
        "examples",
        "glossary",
        "insights",
        "insights/export",
    ):
        yield "GET", f"/api/{path}", {}
    yield "GET", "/api/documents", {"params": {"as_of": "2021-01-01"}}
    yield "GET", "/api/documents", {"params": {"user": "admin"}}
    for path in ("/api/live", "/api/ready", "/metrics"):
        yield "GET", path, {}
    yield "PUT", "/api/access/open", {"params": {"problem": "0"}}
    yield "POST", "/api/sign-out", {}
    yield "POST", "/api/feedback", {"json": {"id": "0", "thumb": "up"}}
    yield "POST", "/api/check", {"json": {"text": "휴가비는 30만 원입니다. 연차휴가는 12일입니다."}}
    for question in onlooker.questions():
        as_of = onlooker.random.choice([None, "2021-01-01", "2095-01-01"])
        yield "POST", "/api/ask", {"json": {"question": question, "as_of": as_of}}
        yield "GET", "/api/search", {"params": {"q": question, "k": 200}}
    for doc in onlooker.link_ids:
        yield "GET", "/api/place", {"params": {"doc": doc}}
    for folder in onlooker.world.folder_words:
        yield "POST", "/api/ask", {"json": {"question": "휴가비 연차휴가", "folder": str(folder)}}
    for name in onlooker.names():
        yield from requests_on_file(name, onlooker.random.choice(onlooker.names()))


def try_routes(onlooker, client, headers):
    """Returns the routes that it called."""
    called = set()

    def send(method, path, options):
        language = onlooker.random.choice([{}, {"X-Page-Language": "ko"}])
        response = client.request(method, path, headers=headers | language, **options)
        assert response.status_code < 500, response.text
        onlooker.hears([path, {**options, "content": None}], text_of(response))
        called.add((method, re.sub("(?<=/api/documents/).+", "{name}", path)))

    listed = client.get("/api/documents", headers=headers).json()["documents"]
    assert sorted(entry["file"] for entry in listed) == sorted(str(f.path) for f in onlooker.seen)
    for request in requests_of(onlooker):
        send(*request)
    other = str(onlooker.seen[0].path) if onlooker.seen else NOWHERE
    for file in onlooker.hidden[:3]:
        name = str(file.path)
        for hidden, absent in zip(
            [*requests_on_file(name, other), *changes_of_file(name, other)],
            [*requests_on_file(NOWHERE, other), *changes_of_file(NOWHERE, other)],
            strict=True,
        ):
            send(*hidden)
            one, two = (client.request(m, p, headers=headers, **o) for m, p, o in (hidden, absent))
            assert one.status_code == two.status_code
            assert text_of(one).replace(name, NOWHERE) == text_of(two)
    for method in ("PUT", "DELETE"):
        send(method, "/api/glossary", {"params": {"word": "여름돈", "term": "휴가비"}})
    send("PUT", "/api/documents/notes.txt", {"content": b"Lunch is at noon."})
    send("DELETE", "/api/documents/notes.txt", {})
    return called


def try_mcp(onlooker, library):
    calls = [("list_documents", {}), ("check", {"text": "휴가비는 30만 원입니다."})]
    calls += [("verify_quote", {"quote": quote}) for quote in ("휴가비는", "일로 하며", "bonus is")]
    for question in onlooker.questions()[::3]:
        calls += [("ask", {"question": question}), ("search", {"query": question, "k": 50})]
    for name in onlooker.names():
        calls += [("read_page", {"file": name}), ("outline", {"file": name})]
        calls += [("read_clause", {"file": name, "clause": "1"})]

    async def session():
        async with Client(create_server(library, lambda: Viewer(onlooker.groups))) as client:
            assert {tool.name for tool in (await client.list_tools()).tools} == dict(calls).keys()
            for tool, arguments in calls:
                result = await client.call_tool(tool, arguments)
                onlooker.hears(arguments, json.dumps(result.model_dump(), ensure_ascii=False))

    awaited(session())


def try_tracing(onlooker, library):
    events = []
    for question in QUESTIONS[:3]:
        library.seen_by(Viewer(onlooker.groups)).ask(question, on_event=events.append)
    onlooker.hears("", str(events))


def try_agent(onlooker, index):
    names, question = onlooker.names(), onlooker.random.choice(onlooker.questions())
    calls = [call("list_documents"), call("search", terms="휴가비 연차휴가 bonus")]
    calls += [call("search", terms=question), call("search", terms="휴가비", file=names[-3])]
    for name in names[::2]:
        calls += [call("read_page", file=name, page=1), call("read_clause", file=name, clause="")]
        calls += [call("read_clause", file=name, clause="제2조")]
    claims = [{"text": "연차휴가는 12일로 한다.", "evidence": [number]} for number in range(1, 9)]
    steps = [calls[start : start + 5] for start in range(0, len(calls), 5)]
    model = Scripted(steps=[*steps, call("answer", claims=claims)])
    answer = Library(index, model=model, viewer=Viewer(onlooker.groups)).ask("휴가비 나오나요?")
    assert set(model.offered[0]) == {"answer", *(made["name"] for made in calls)} - {
        "list_documents"
    }
    onlooker.hears(
        calls, "\n".join([*model.seen, json.dumps(answer.to_dict(), ensure_ascii=False)])
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("LEAK_SEEDS", 1))))
def test_on_every_route_and_tool(seed, docs, index, library, add_user):
    world = make_world(docs, 2 * seed + isinstance(index, str))  # another for each store
    library.index(docs)
    app = create_app(library, Access(), None, log_days=1)
    routes = {(m.upper(), path) for path, own in app.openapi()["paths"].items() for m in own}
    numbers = count()
    with engine_of(library).store.snapshot() as whole:
        link_ids = [link_to(whole, d, None, "", None, None).doc for d in whole.documents]
    with TestClient(app, base_url="http://127.0.0.1") as client:
        # First with no accounts, where whoever comes has no groups but may change documents.
        for groups in [(), *(world.random.sample(GROUPS, size) for size in (1, 2))]:
            headers = add_user(f"user{next(numbers)}", *groups) if groups else {}
            onlooker = Onlooker(world, groups, link_ids)
            assert onlooker.secrets
            assert try_routes(onlooker, client, headers) == routes
            try_mcp(onlooker, library)
            try_tracing(onlooker, library)
            try_agent(onlooker, index)
            assert any(word in onlooker.heard for f in onlooker.seen for word in f.text_words)
            ruled = set(world.rules)
            world.set_rules()  # with no new build
            for folder in sorted(ruled - set(world.rules)):
                (docs / folder / "access.toml").write_text('groups = ["hr", "임원", "legal"]')
                world.rules[folder] = GROUPS
            engine_of(library).store.access.forget()  # in place of waiting a second


def test_that_check_can_fail(docs, library, add_user):
    world = make_world(docs, 0)
    library.index(docs)
    client = TestClient(create_app(library, Access(), None), base_url="http://127.0.0.1")
    found = client.get("/api/search?q=휴가비&k=200", headers=add_user("admin", admin=True))
    with pytest.raises(AssertionError, match="and got"):
        Onlooker(world, ()).hears("휴가비", text_of(found))
