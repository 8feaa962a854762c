"""What the docs show exists and works."""

import argparse
import re
import runpy
import shlex
from concurrent.futures import ThreadPoolExecutor

import pytest

from rag.cli import build_parser
from tests.support import ROOT
from tests.support.scripted import Scripted, answers, call

PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/**/README.md")]
}
REFERENCE = PAGES[ROOT / "docs/reference.md"]


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.+)", PAGES[page.resolve()])
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_lists_every_command_with_its_options():
    groups = dict(re.findall(r'"(\w+)"(?: stands)? for `([^`]+)`', REFERENCE))
    listed = {}
    for command, options in re.findall(r"(?m)^\| `rag (\w+).*\| (`-.*) \|$", REFERENCE):
        for group, members in groups.items():
            options = options.replace(f", {group.lower()}", f" {members}")
        listed[command] = set(re.findall(r"-[-a-z]+", options))
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    assert listed == {
        command: set(parser._option_string_actions) - {"-h", "--help", "--index"}
        for command, parser in commands.choices.items()
    }


def test_every_command_line_is_accepted():
    lines = [line for text in PAGES.values() for line in re.findall(r"(?m)^rag (.+)", text)]
    assert len(lines) > 25
    for line in lines:
        assert build_parser().parse_args(shlex.split(line, comments=True)).run, line


def test_every_variable_that_the_docs_name_is_read():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "rag").rglob("*.py"))
    named = set(
        re.findall(r"\b(?:RAG|GOOGLE|OPENAI|OLLAMA)_[A-Z_]+[A-Z]\b", "".join(PAGES.values()))
    )
    assert len(named) > 30
    assert [name for name in named if name not in source] == []


@pytest.mark.parametrize("readme", ["README.md", "README.ko.md"])
def test_the_readme_repeats_the_current_figures(readme):
    def rows(page):
        return re.findall(r"(?m)\| (\d\.\d\d) \| (\d\.\d\d) \|$", PAGES[ROOT / page])

    assert len(rows(readme)) == 4
    assert set(rows(readme)) <= set(rows("docs/figures.md"))


def test_links_and_named_files_exist():
    for page, text in PAGES.items():
        for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
            target = page.parent / link if link else page
            assert target.exists(), f"{page.name}: {link}"
            assert not anchor or anchor in anchors_of(target), f"{page.name}: {link}#{anchor}"
        for name in re.findall(r"`(\w+/[\w/]+\.py)`", text):
            assert (ROOT / name).exists() or (ROOT / "rag" / name).exists(), f"{page.name}: {name}"


@pytest.mark.real_models
def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    from langchain import chat_models

    claim = ("불량 상품은 30일 이내에 반품을 신청하세요.", "불량·하자로 인한 반품은")
    scripted = Scripted(steps=[call("search", terms="불량 반품 기간"), answers(claim)])
    monkeypatch.setattr(chat_models, "init_chat_model", lambda name: scripted)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "examples.py").write_text(
        "\n".join(re.findall(r"```python\n(.*?)```", REFERENCE, re.S)), "utf-8"
    )
    with ThreadPoolExecutor() as pool:  # asyncio.run needs a thread with no loop
        pool.submit(runpy.run_path, "examples.py").result()
    printed = capsys.readouterr().out
    expected = re.findall(r"print\(.*\)  # (.+)", REFERENCE)
    assert len(expected) >= 6
    assert [line for line in expected if line not in printed] == []
