import os
import subprocess
import sys

import pytest

from rag import Library
from rag.errors import UsageError
from rag.settings import load_settings
from tests.support import DEFECT_QUESTION, ROOT


def run_python(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, check=True, **options)


@pytest.mark.real_models
def test_the_two_main_commands_work_offline_once_the_models_are_here(tmp_path, sample_index):
    # A pipe with a Western encoding is what Windows gives by default.
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONIOENCODING": "cp1252"}
    (tmp_path / "data").symlink_to(ROOT / "data")
    built = run_python(ROOT / "scripts" / "build_index.py", cwd=tmp_path, env=offline)
    assert built.stdout.startswith(b"6 added, 0 changed, 0 removed, 0 unchanged, 0 skipped.")
    asked = run_python("-m", "rag.ask", DEFECT_QUESTION, cwd=tmp_path, env=offline)
    assert asked.stderr == b""
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert asked.stdout.decode() == readme.split("```text\n")[1].split("```")[0]


def test_parsing_a_command_imports_nothing_heavy():
    code = "import sys, rag, rag.cli; rag.cli.build_parser(); print(*sys.modules)"
    loaded = set(run_python("-c", code).stdout.decode().split())
    assert not loaded & {"numpy", "langchain_core", "faiss", "onnxruntime", "pypdfium2", "pydantic"}


def test_the_json_fields(rag, sample_index):
    answer = rag("ask", DEFECT_QUESTION, "--index", sample_index, "--json").json
    fixed = "question status answer model searches warnings claims dropped citations"
    assert set(fixed.split()) <= set(answer)
    assert answer["claims"][0]["citations"] == [1]
    assert {"kind", "file", "page", "section", "quote"} <= set(answer["citations"][0])
    found = rag("search", "배송비", "--index", sample_index, "-k", 3, "--json").json
    assert (found["query"], len(found["results"])) == ("배송비", 3)
    assert {"file", "page", "section", "text", "score"} <= set(found["results"][0])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ask", "  "], "empty"),
        (["ask", "a" * 2001], "the limit is 2,000"),
        (["ask", "returns", "--model", "gpt"], "unknown model"),
        (["ask", "returns", "--file", "nope.pdf"], "no indexed file"),
        (["search", "returns", "-k", "0"], "between 1 and"),
    ],
)
def test_wrong_usage(rag, sample_index, arguments, words):
    rag(*arguments, "--index", sample_index).fails_with(words, status=2)


def test_no_index_says_how_to_build_one(rag, index):
    rag("ask", "returns", "--index", index).fails_with("rag index")
    assert not index.exists()


def test_escape_codes_in_a_document_never_reach_the_terminal(rag, docs, index):
    (docs / "fee\x1b[2J.txt").write_text("Parking costs \x1b[31m$12 a day for every visitor.")
    rag("index", docs, "--index", index)
    outcome = rag("ask", "How much does parking cost?", "--index", index, "--trace")
    assert "$12" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flag_beats_environment_beats_dotenv(tmp_path, monkeypatch, encoding):
    monkeypatch.chdir(tmp_path)
    assert load_settings().model == "quote"
    (tmp_path / ".env").write_text("GOOGLE_API_KEY=abc123\nGOOGLE_MODEL=a\n", encoding=encoding)
    assert load_settings().model == "google_genai:a"
    assert "abc123" not in repr(load_settings())
    monkeypatch.setenv("GOOGLE_MODEL", "b")
    assert load_settings().model == "google_genai:b"
    assert load_settings(model="quote").model == "quote"
    monkeypatch.setenv("RAG_TIMEOUT", "soon")
    with pytest.raises(UsageError, match="RAG_TIMEOUT"):
        load_settings()


def test_a_command_opens_the_index_once(rag, docs, index, tmp_path, monkeypatch):
    for name, fee in (("old.txt", 10), ("new.txt", 12)):
        (docs / name).write_text(f"Parking costs ${fee} a day.")
    (replies := tmp_path / "replies.csv").write_text("reply\nParking costs $12 a day.\n")
    (table := tmp_path / "table.html").touch()
    rag("index", docs, "--index", index)
    opened = []
    monkeypatch.setattr(
        "rag.library.Library", lambda *given, **named: opened.append(1) or Library(*given, **named)
    )
    assert rag("diff", "old.txt", "new.txt", "-o", table, "--index", index).status == 0
    assert rag("check", replies, "--index", index).status == 0
    assert len(opened) == 2
