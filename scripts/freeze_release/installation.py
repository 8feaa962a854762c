"""Runs on the release's code, and has it store all that a server with accounts would.

It does so twice in the current folder, once for each kind of store, and writes:

folder.tar.xz, postgres.tar.xz   that folder afterwards; the second holds dump.sql
folder.json, postgres.json       the tokens, and what the release read back for each viewer

The people and the tokens are made up, and open nothing but these copies.
"""

import io
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from datetime import UTC, datetime
from pathlib import Path

import httpx

import rag
from rag import Library, Viewer
from rag.cli import main
from rag.desk import Desk
from scripts.freeze_release import desk_records, documents
from scripts.freeze_release.serving import listening, serving
from scripts.freeze_release.snapshots import Json, as_json, empty_folder, pack, write_json
from scripts.ports import free_port

HOST = "frozen-host"  # a database keeps the name of the machine that indexed each folder
LOG_DAYS = 365
RESTRICTED, AWAY, UNMOUNTED = "data/docs/hr", "shares/payroll", "unmounted/payroll"

_RAG_ON_HOST = (
    f"import socket, sys; socket.gethostname = lambda: {HOST!r}\n"
    "from rag.cli import main; sys.exit(main(sys.argv[1:]))"
)
_FILES = {
    "data/docs/gym.txt": (
        "복지 안내\n\n제1조(체력단련비)\n체력단련비는 한 달에 5만원까지 지원합니다.\n"
    ),
    "data/docs/glossary.csv": "몸짱비,체력단련비\n",
    f"{RESTRICTED}/access.toml": 'groups = ["hr", "executives"]\n',
    f"{RESTRICTED}/bonus.txt": "Bonuses\n\nThe retention bonus is 900 dollars a year.\n",
    f"{RESTRICTED}/glossary.csv": "zorblat,retention bonus\n",
    f"{RESTRICTED}/board/access.toml": 'groups = ["board"]\n',
    f"{RESTRICTED}/board/merger.txt": "Merger\n\nThe merger vote needs 7 directors.\n",
    "data/docs/sealed/access.toml": "groups = []\n",
    "data/docs/sealed/inquiry.txt": "Inquiry\n\nThe audit inquiry ends within 45 days.\n",
    f"{AWAY}/access.toml": 'groups = ["payroll"]\n',
    f"{AWAY}/salaries.txt": "Salaries\n\nThe starting salary is 41000 dollars.\n",
}
_UPLOADS = {
    documents.UPLOAD: (documents.UPLOAD_TEXT, []),
    "징계지침.md": ("# 징계 지침\n\n## 제1조(감봉)\n\n감봉은 3개월을 넘지 않습니다.\n", ["hr"]),
}
_ADDED_WORD = {"word": "차댈곳", "term": "방문 차량"}
_ACCOUNTS = {
    "operator": ["--admin"],
    "staff": [],
    "인사팀장": ["--group", "hr"],
    "director": ["--group", "executives", "--group", "board"],
    "outside-director": ["--group", "board"],
}
_SIGNED_IN = {"preferred_username": "clerk", "groups": ["payroll"]}
# Who asks, what, and their feedback.
_QUESTIONS: tuple[tuple[str, str, Json], ...] = (
    ("staff", "How long is parental leave?", {"thumb": "up"}),
    ("인사팀장", "How much is the retention bonus?", {}),
    ("인사팀장", "감봉은 몇 개월까지인가요?", {}),
    ("staff", "Who won the football world cup?", {"thumb": "down", "comment": "답이 없어요"}),
)


def record(source: Path, frozen: Path) -> None:
    if not Path(rag.__file__).is_relative_to(source):
        sys.exit(f"rag was imported from {rag.__file__}, not from the release")
    socket.gethostname = lambda: HOST
    os.environ["RAG_WORKSPACE"] = "workspaces"
    with listening(["oidc-provider-mock"], free_port()) as provider:
        provider.put("/users/1", json=_SIGNED_IN).raise_for_status()
        empty_folder()
        write_json(frozen / "folder.json", _install(source, provider))
        pack(frozen / "folder.tar.xz")
        empty_folder()
        with _database() as address:
            os.environ["RAG_INDEX"] = address
            write_json(frozen / "postgres.json", _install(source, provider))
            Path("dump.sql").write_text(_dump(address), encoding="utf-8")
        for cache in filter(Path.is_dir, Path("workspaces").iterdir()):
            shutil.rmtree(cache)  # its name is made from the address, which will be another
        pack(frozen / "postgres.tar.xz")


def _install(source: Path, provider: httpx.Client) -> Json:
    documents.write_documents(Path("data/docs"))
    for name, text in _FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    Library().index("data/docs", AWAY)
    Library().index(forget=[Path("data/docs", documents.FORGOTTEN)])
    desk_records.store_records(source)
    callers = {
        name: {"Authorization": f"Bearer {_rag('users', 'add', name, *flags)}"}
        for name, flags in _ACCOUNTS.items()
    }
    issuer = str(provider.base_url).rstrip("/")
    logging = ("--log-questions", "--log-names", "--log-days", str(LOG_DAYS))
    with serving(*logging, issuer=issuer, program=_RAG_ON_HOST) as server:
        callers["clerk"] = _sign_in(server, provider)
        _use(server, callers)
        people = {
            name: {"headers": headers, "me": _get(server, "me", headers)}
            for name, headers in callers.items()
        }
        listed = _get(server, "documents", callers["operator"])["documents"]
    os.renames(AWAY, UNMOUNTED)
    Library().index()
    return {
        "place": str(Path.cwd()),
        "host": HOST,
        "frozen_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "issuer": issuer,
        "restricted": RESTRICTED,
        "away": {"from": AWAY, "to": UNMOUNTED},
        "people": {name: person | _seen_by(person["me"]) for name, person in people.items()},
        "uploads": {d["file"]: d["groups"] for d in listed if d["is_upload"]},
        "added_word": _ADDED_WORD,
        "glossary": {"몸짱비": "체력단련비", "zorblat": "retention bonus"},
        "log": {"days": LOG_DAYS, "entries": _log_entries()},
        "documents": as_json(Library().documents()),
        "pages": _pages(),
        "records": _records(),
    }


def _rag(*arguments: str) -> str:
    with redirect_stdout(io.StringIO()) as printed:
        if main(list(arguments)):
            sys.exit(f"rag {arguments[0]} failed")
    return printed.getvalue().strip()


def _get(server: httpx.Client, route: str, headers: dict[str, str]) -> Json:
    return dict(server.get(f"/api/{route}", headers=headers).raise_for_status().json())


def _sign_in(server: httpx.Client, provider: httpx.Client) -> dict[str, str]:
    """The header that the browser sends from then on."""
    form = server.get("/auth/login").headers["location"]
    server.get(provider.post(form, data={"sub": "1"}).headers["location"])
    cookies = "; ".join(f"{name}={value}" for name, value in server.cookies.items())
    server.cookies.clear()
    return {"Cookie": cookies}


def _use(server: httpx.Client, callers: dict[str, dict[str, str]]) -> None:
    admin = callers["operator"]
    for name, (text, groups) in _UPLOADS.items():
        route, params = f"/api/documents/{name}", {"group": groups}
        server.put(route, content=text.encode(), params=params, headers=admin).raise_for_status()
    server.put("/api/glossary", params=_ADDED_WORD, headers=admin).raise_for_status()
    for name, question, feedback in _QUESTIONS:
        answer = server.post("/api/ask", json={"question": question}, headers=callers[name])
        rating = {"id": answer.raise_for_status().headers["X-Question-Id"], **feedback}
        if feedback:
            server.post("/api/feedback", json=rating, headers=callers[name]).raise_for_status()


def _seen_by(person: Json) -> Json:
    library = Library(viewer=None if person["is_admin"] else Viewer(person["groups"]))
    return {"sees": sorted(document.file for document in library.documents())}


def _log_entries() -> list[str]:
    """The lines of the export, which has a row for each entry."""
    with tempfile.TemporaryDirectory() as folder:
        _rag("insights", "--export", f"{folder}/log.csv")
        return Path(folder, "log.csv").read_text(encoding="utf-8-sig").splitlines()


def _pages() -> list[Json]:
    library = Library()
    return [
        {"file": listed.file, "page": page, "text": library.read_page(listed.file, page).text}
        for listed in library.documents()
        if listed.status not in ("skipped", "duplicate")
        for page in range(1, library.read_page(listed.file).pages + 1)
    ]


def _records() -> Json:
    """Repeating a decision returns its record."""
    desk = Desk()
    approved, rejected = (
        map(desk.approve, desk_records.APPROVED),
        map(desk.reject, desk_records.REJECTED),
    )
    kinds = {"pending": desk.pending(), "tickets": desk.tickets()}
    return dict(as_json(kinds | {"approved": list(approved), "rejected": list(rejected)}))


@contextmanager
def _database() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        address = _rag("database", "start", "--data", folder, "--port", str(free_port()))
        try:
            yield address
        finally:
            _rag("database", "stop", "--data", folder)


def _dump(address: str) -> str:
    """Plain statements, without those that only psql or the newest PostgreSQL knows."""
    program = shutil.which("pg_dump", path=os.environ.get("RAG_POSTGRES_BIN")) or "pg_dump"
    options = ("--inserts", "--no-owner", "--no-privileges", "--no-comments")
    dump = subprocess.check_output([program, *options, address], encoding="utf-8")
    return re.sub(r"(?m)^(\\(un)?restrict .*|SET transaction_timeout .*)\n", "", dump)


if __name__ == "__main__":
    record(Path(sys.argv[1]), Path(sys.argv[2]))
