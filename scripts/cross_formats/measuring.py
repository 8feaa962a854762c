"""Writes the files of some seeds, has a checkout's readers read them, and scores the result."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from scripts.cross_formats.generator import generate
from scripts.cross_formats.model import Document
from scripts.cross_formats.scoring import Reading, Score, score
from scripts.cross_formats.writers import WRITERS, convert_to_pdf

FORMATS = (*WRITERS, "pdf")
_HERE = Path(__file__).parent
THIS_CHECKOUT = _HERE.parents[1]


class Result(NamedTuple):
    checkout: Path
    file: Path
    score: Score


def can_make_pdf() -> bool:
    """It takes LibreOffice, and a Korean font for it to print with."""
    if not (shutil.which("soffice") and shutil.which("fc-list")):
        return False
    return bool(subprocess.run(["fc-list", ":lang=ko"], capture_output=True, check=False).stdout)


def measure(
    seeds: Sequence[int],
    formats: Sequence[str],
    folder: Path,
    checkouts: Sequence[Path] = (THIS_CHECKOUT,),
) -> list[Result]:
    files = write_files([generate(seed) for seed in seeds], formats, folder)
    line = [sys.executable, str(_HERE / "reading.py")]
    names = "\n".join(map(str, files))
    results = []
    for checkout in checkouts:
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        output = subprocess.check_output(line, input=names, env=environment, text=True)
        for (file, document), read in zip(files.items(), output.splitlines(), strict=True):
            scores = score(document, Reading.from_json(json.loads(read)))
            results += [Result(checkout, file, one) for one in scores]
    return results


def write_files(
    documents: Sequence[Document], formats: Sequence[str], folder: Path
) -> dict[Path, Document]:
    """Files that this version of the generator has already written there are used again."""
    sources = ("words.toml", "model.py", "generator.py", "writers.py")
    version = hashlib.sha256(b"".join((_HERE / name).read_bytes() for name in sources))
    folder = folder.resolve() / version.hexdigest()[:8]
    folder.mkdir(parents=True, exist_ok=True)
    files, to_convert = {}, []
    for document in documents:
        for suffix in formats:
            file = folder / f"seed{document.seed}.{suffix}"
            files[file] = document
            source = file.with_suffix(".docx") if suffix == "pdf" else file
            if not source.exists():
                WRITERS[source.suffix[1:]](document, source)
            if not file.exists():
                to_convert.append(source)
    if to_convert:
        convert_to_pdf(to_convert, folder)
    return files
