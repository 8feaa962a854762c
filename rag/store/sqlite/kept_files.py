"""The cited files that came with a copied index, for as long as this machine lacks their folder."""

import shutil
from contextlib import suppress
from pathlib import Path

from rag.paths import replacing
from rag.store.protocol import Catalogue

KEPT_FILES = "files-by-digest"


def keep_file(folder: Path, path: Path, digest: str) -> None:
    (kept := folder / KEPT_FILES).mkdir(mode=0o700, exist_ok=True)
    with replacing(kept / digest) as staged:
        shutil.copyfile(path, staged)


def drop_unused_files(folder: Path, index: Catalogue) -> None:
    with suppress(OSError):  # as a rule there are none
        kept = list((folder / KEPT_FILES).iterdir())
        used = {document.digest for document in index.documents}
        for file in kept:
            if file.is_dir():  # left by a copy that was killed
                shutil.rmtree(file)
            elif file.name not in used:
                file.unlink()
