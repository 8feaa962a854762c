"""The catalogues agree with each other, and with the code that speaks from them."""

import ast
import re
import tomllib
from string import Formatter

import pytest

from rag.messages import CATALOGUES, LANGUAGES
from tests.support import ROOT

AREAS = sorted({file.stem for file in CATALOGUES.glob("*/*.toml")})
NODES = [
    (path.relative_to(ROOT).as_posix(), node)
    for path in sorted((ROOT / "rag").rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
]
NOT_FOR_THE_PAGE = re.compile(r"--[a-z]|\brag [a-z]|[A-Z]{2,}_[A-Z]|https?:|\bpip\b|\bapt\b")
UNSETTLED_PARTICLE = re.compile(r"[은는이가을를와과로]\([은는이가을를와과으로]+\)|\([으이]\)")
SETTLED_BY_A_VALUE = re.compile(
    r"\}[\"'’”」』>》〉)\]]*(?:은\(는\)|이\(가\)|을\(를\)|와\(과\)|\(으\)로|\(이\))"
)
FIXED_AFTER_A_VALUE = re.compile(r"\}[\"'’”」』]*(?:은|는|이|가|을|를|와|과|으로|로)(?![가-힣(])")


def templates(area, language):
    """By code and by `text` or `page`."""
    entries = tomllib.loads((CATALOGUES / language / f"{area}.toml").read_text(encoding="utf-8"))
    return {
        (f"{area}.{name}", use): template
        for name, entry in entries.items()
        for use, template in ({"text": entry} if isinstance(entry, str) else entry).items()
    }


def values_in(template):
    fields = [(name, form) for _, name, form, _ in Formatter().parse(template) if name is not None]
    return {name for name, _ in fields}.union(*(values_in(form) for _, form in fields))


@pytest.mark.parametrize("area", AREAS)
def test_every_language_has_every_entry(area):
    english = templates(area, "en")
    assert {use for _, use in english} <= {"text", "page"}
    assert [code for code, _ in english if (code, "text") not in english] == []
    for language in LANGUAGES:
        differing = sorted(templates(area, language).keys() ^ english.keys())
        assert not differing, (
            f"only one of en/{area}.toml and {language}/{area}.toml has {differing}"
        )


@pytest.mark.parametrize("area", AREAS)
def test_the_korean_is_korean(area):
    english = templates(area, "en")
    untranslated = [
        key
        for key, template in templates(area, "ko").items()
        if re.search("[a-z]{2,} [a-z]{2,} [a-z]{2,}", english[key])
        and not re.search("[가-힣]", template)
    ]
    assert untranslated == []


@pytest.mark.parametrize("area", AREAS)
def test_a_particle_after_a_value_is_left_for_the_value_to_settle(area):
    wrong = [
        key
        for key, template in templates(area, "ko").items()
        if UNSETTLED_PARTICLE.search(SETTLED_BY_A_VALUE.sub("", template))
        or FIXED_AFTER_A_VALUE.search(template)
    ]
    assert wrong == [], "after a value, write 은(는), 이(가), 을(를), 와(과), (으)로 or (이)"


@pytest.mark.parametrize("area", AREAS)
def test_the_page_is_told_of_no_command_or_variable(area):
    leaking = [
        code
        for language in LANGUAGES
        for (code, use), template in templates(area, language).items()
        if use == "page" and NOT_FOR_THE_PAGE.search(template)
    ]
    assert leaking == []


def test_every_note_has_an_entry_and_gives_the_values_that_it_needs():
    needed = {}
    for area in AREAS:
        for language in LANGUAGES:
            for (code, _), template in templates(area, language).items():
                needed.setdefault(code, set()).update(values_in(template))
    faults = []
    for file, node in NODES:
        match node:
            case ast.Call(ast.Name("Note"), [ast.Constant(code)], given) if "." in code:
                names = {value.arg for value in given}
                if code not in needed:
                    faults.append(f"{file}:{node.lineno}: no catalogue has {code}")
                elif None not in names and (missing := sorted(needed[code] - names)):
                    faults.append(f"{file}:{node.lineno}: {code} also needs {missing}")
    assert faults == []


# The browser reads the area "page", and tests/serve/test_page.py checks its labels.
@pytest.mark.parametrize("area", [area for area in AREAS if area != "page"])
def test_every_entry_is_used(area):
    written = {node.value for _, node in NODES if isinstance(node, ast.Constant)}
    # A code may be completed by a value, as in f"access.doubt_{kind}".
    beginnings = tuple(
        node.values[0].value
        for _, node in NODES
        if isinstance(node, ast.JoinedStr)
        and node.values
        and isinstance(node.values[0], ast.Constant)
        and re.fullmatch(r"\w+\.\w*", node.values[0].value)
    )
    codes = {code for code, _ in templates(area, "en")}
    assert sorted(c for c in codes - written if not c.startswith(beginnings)) == []
