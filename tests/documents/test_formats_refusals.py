"""A file that cannot be read is refused with its cause, and never misread."""

import random

import pytest
from hwpx.hwp5.records import deflate

from rag.documents.blocks import MAX_FILE_BYTES, MAX_NESTING
from rag.documents.read import packages
from rag.documents.read.office import hwp
from rag.documents.read.readers import read_pages
from rag.errors import DocumentError
from rag.text.bounded import MAX_TEXT_BYTES
from tests.support.office import (
    docx_table,
    paragraph,
    streams_of,
    write_compound,
    write_docx,
    write_hwpx,
    write_policy,
    write_zip,
)

NOISE = random.Random(0).randbytes(4000)


@pytest.fixture(autouse=True)
def without_libreoffice(monkeypatch):
    monkeypatch.setattr("rag.documents.read.programs.libreoffice", lambda: None)


def refusal(path):
    with pytest.raises(DocumentError) as caught:
        list(read_pages(path))
    message = str(caught.value)
    assert "\n" not in message
    assert path.name not in message
    return message


CONTENTS = [
    ("empty.docx", b"", "empty"),
    ("rich.doc", b"{\\rtf1\\ansi text}", "RTF"),
    ("three.hwp", b"HWP Document File V3.00 \x1a\x01\x02", "HWP 3"),
    ("photo.pdf", b"\x89PNG\r\n\x1a\n" + NOISE, "picture"),
    ("bundle.7z", b"7z\xbc\xaf\x27\x1c", "an archive"),
    ("softcamp.docx", b"SCDSA004" + NOISE, "is protected by DRM;"),
    ("fasoo.pdf", b"\x9b DRMONE  This Document is encrypted" + NOISE, "is protected by DRM;"),
    ("nasca.hwp", b"<## NASCA DRM FILE - VER1.00 ##>" + NOISE, "is protected by DRM;"),
    ("markany.hwp", b"<DOCUMENT SAFER V2010 R2>" + NOISE, "is protected by DRM;"),
    ("unknown.hwp", NOISE, "DRM, or damaged"),
    ("program", NOISE, "not a supported format"),
    ("noise.txt", NOISE, "not text"),
    ("junk.pdf", b"just some words", "not a PDF inside"),
    ("part.docx", b"<h1>Bad Gateway</h1>", "failed download"),
    ("page.pdf", b"<html><body><h1>404 Not Found</h1></body></html>", "failed download"),
    ("code.py", b"print(1)", ".py is not a supported format"),
    ("rows.CSV", b'a,b\n1,"2', "row 2"),
    ("launcher", b"#!/bin/sh\necho hi", "a script"),
    ("tables.html", b"<table><tr><td>" * (MAX_NESTING + 1), "nested"),
    ("divs.html", b"<div>" * 5000 + b"lost", "nested"),
    ("quotes.md", b">" * 500 + b" lost", "nested"),
    ("wide.html", b"<table><tr><td colspan=999999999>a", "spans too many"),
    ("tall.html", b"<table><tr><td rowspan=999999999>a", "spans too many"),
    ("feeds.txt", b"a\f" * 30_000, "pages"),
]


@pytest.mark.parametrize(("name", "content", "words"), CONTENTS, ids=[c[0] for c in CONTENTS])
def test_by_content(tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    assert words in refusal(tmp_path / name)


@pytest.mark.parametrize(
    ("stream", "words"),
    [
        ("WordDocument", "old Word"),
        ("Workbook", "Excel"),
        ("PowerPoint Document", "PowerPoint"),
        ("EncryptedPackage", "password"),
    ],
)
def test_compound_files(tmp_path, stream, words):
    assert words in refusal(write_compound(tmp_path / "a.docx", {stream: NOISE}))


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        ({"[Content_Types].xml": "", "xl/workbook.xml": ""}, "Excel"),
        ({"[Content_Types].xml": "", "ppt/presentation.xml": ""}, "PowerPoint"),
        ({"mimetype": "application/vnd.oasis.opendocument.text"}, "ODT"),
        ({"notes.txt": "text"}, "an archive"),
        ({"word/document.xml": "<document><body>"}, "damaged"),
        ({"word/document.xml": '<!DOCTYPE d [<!ENTITY e "x">]><d>&e;</d>'}, "entities"),
        ({"word/document.xml": "<a>" * 999 + "</a>" * 999}, "nested"),
        ({"mimetype": "hwp", "META-INF/manifest.xml": "<encryption-data/>"}, "password"),
    ],
)
def test_packages(tmp_path, parts, words):
    assert words in refusal(write_zip(tmp_path / "a.docx", parts))


@pytest.mark.parametrize(("bit", "words"), [(1, "password"), (4, "DRM"), (2, "damaged")])
def test_protected_hwp_never_yields_its_stand_in_text(tmp_path, bit, words):
    streams = streams_of(path := write_policy(tmp_path / "a.hwp"))
    header = bytearray(streams["FileHeader"])
    header[36] |= 1 << bit
    assert words in refusal(write_compound(path, streams | {"FileHeader": bytes(header)}))


@pytest.mark.parametrize("suffix", [".docx", ".hwpx", ".hwp"])
def test_half_a_file(tmp_path, suffix):
    data = (path := write_policy(tmp_path / f"a{suffix}")).read_bytes()
    path.write_bytes(data[: len(data) // 2])
    assert "damaged" in refusal(path)


def test_half_an_hwp_section(tmp_path):
    streams = streams_of(path := write_policy(tmp_path / "a.hwp"))
    streams["BodyText/Section0"] = streams["BodyText/Section0"][:-40]
    assert "damaged" in refusal(write_compound(path, streams))


@pytest.mark.parametrize(("name", "limit"), [("a.pdf", MAX_FILE_BYTES), ("a.md", MAX_TEXT_BYTES)])
def test_large_files(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    assert f"larger than {limit >> 20} MB" in refusal(tmp_path / name)


@pytest.mark.parametrize("limit", ["MAX_UNPACKED_BYTES", "MAX_XML_BYTES", "MAX_TAGS"])
def test_packages_that_unpack_too_far(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(packages, limit, 10_000)
    assert "too large" in refusal(write_docx(tmp_path / "a.docx", "<p/>" * 20_000))
    assert "too large" in refusal(write_hwpx(tmp_path / "a.hwpx", "<p/>" * 20_000))


def test_hwp_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr(hwp, "MAX_TEXT_BYTES", 2**20)
    streams = streams_of(path := write_policy(tmp_path / "a.hwp"))
    streams["BodyText/Section0"] = deflate(bytes(2**21))
    assert "too large" in refusal(write_compound(path, streams))


def test_docx_tables_nested_too_deep(tmp_path):
    body = paragraph("deep")
    for _ in range(MAX_NESTING + 1):
        body = docx_table([[body]])
    assert "nested" in refusal(write_docx(tmp_path / "a.docx", body))
