"""Prints what the readers make of each file named on standard input, as a line of JSON.

It also runs with another checkout on the path, so it imports nothing from the package around it.
"""

import json
import sys
from pathlib import Path
from typing import Any

from rag.documents.content import Page, Passage, Sentence
from rag.documents.read.readers import read_pages
from rag.documents.split.splitter import split
from rag.errors import RagError


def notices_of(page: Any) -> list[str]:
    """Earlier readers give a page one `problem` instead."""
    return list(page.notices if hasattr(page, "notices") else filter(None, [page.problem]))


def read(path: Path) -> dict[str, Any]:
    try:
        contents = list(split(read_pages(path)))
    except RagError as error:
        return {"sentences": [], "notices": [[1, f"refused: {error}"]], "can_doubt": False}
    except Exception as error:
        error.add_note(f"while reading {path}")
        raise
    sentences = [
        {
            "number": sentence.number,
            "text": sentence.text,
            "cells": sentence.cells,
            "context": [*sentence.path, sentence.caption or ""],
            "lead_in": sentence.lead_in,
            "page": sentence.spans[0].page,
            "doubt": getattr(sentence, "doubt", None),
        }
        for passage in contents
        if isinstance(passage, Passage)
        for sentence in passage.sentences
    ]
    notices = [
        [page.number, getattr(notice, "code", notice)]
        for page in contents
        if isinstance(page, Page)
        for notice in notices_of(page)
    ]
    return {"sentences": sentences, "notices": notices, "can_doubt": hasattr(Sentence, "doubt")}


if __name__ == "__main__":
    for name in sys.stdin.read().splitlines():
        print(json.dumps(read(Path(name))))
