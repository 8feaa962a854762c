import pytest


@pytest.fixture(autouse=True)
def pictures_in_real_files_are_only_named(request, monkeypatch):
    """OCR takes seconds a picture, and has tests of its own."""
    if "real" in request.node.name:
        monkeypatch.setattr("rag.documents.read.pictures.missing_ocr", lambda: "needs OCR")
