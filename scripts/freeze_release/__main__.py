"""Unpacks a commit, and has its own code write tests/compatibility/releases/COMMIT."""

import argparse
import io
import lzma
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASES = ROOT / "tests" / "compatibility" / "releases"
# Without the release's scripts/, which would hide this package.
_UNPACKED = ("rag", "data")
_STEERING = ("RAG_", "GOOGLE_", "GEMINI_", "OPENAI_", "OLLAMA_")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.freeze_release", description=__doc__)
    parser.add_argument("commit")
    parser.add_argument(
        "--place",
        type=Path,
        default="/srv/policy-rag-release",
        help="a new folder to build in, whose path the index stores (default: %(default)s)",
    )
    options = parser.parse_args()
    commit = _git("rev-parse", "--short=7", f"{options.commit}^{{commit}}").decode().strip()
    place, target = options.place.resolve(), RELEASES / commit
    if target.exists():
        parser.error(f"{target} exists; delete it to freeze {commit} again")
    try:
        place.mkdir()
    except OSError as error:
        parser.error(f"{place}: {error.strerror}; name a new folder with --place")
    try:
        with tempfile.TemporaryDirectory() as scratch:
            source, frozen = Path(scratch, "source"), Path(scratch, "frozen")
            with tarfile.open(fileobj=io.BytesIO(_git("archive", commit, *_UNPACKED))) as archive:
                archive.extractall(source, filter="data")
            frozen.mkdir()
            _record(source, place, frozen)
            _refuse_local_paths(frozen)
            shutil.copytree(frozen, target)
    finally:
        shutil.rmtree(place)
    print(f"Wrote {target.relative_to(ROOT)}")


def _git(*arguments: str) -> bytes:
    done = subprocess.run(["git", *arguments], cwd=ROOT, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def _record(source: Path, place: Path, frozen: Path) -> None:
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in ("RAG_CACHE", "RAG_POSTGRES_BIN") or not name.startswith(_STEERING)
    }
    environment["PYTHONPATH"] = os.pathsep.join([str(source), str(ROOT)])
    command = [
        sys.executable,
        "-m",
        "scripts.freeze_release.installation",
        str(source),
        str(frozen),
    ]
    if subprocess.run(command, cwd=place, env=environment).returncode:
        sys.exit("The release could not be recorded, so nothing was written.")


def _refuse_local_paths(frozen: Path) -> None:
    local = (ROOT, Path.home(), Path(tempfile.gettempdir()), Path(sys.prefix))
    for file in frozen.iterdir():
        content = file.read_bytes()
        if file.suffix == ".xz":
            content = lzma.decompress(content)
        for folder in local:
            path = os.fsencode(f"{folder}{os.sep}")
            if path in content or path.hex().encode() in content:  # a dump has bytes in hex
                sys.exit(f"{file.name} holds the path {folder}; name a neutral --place")


if __name__ == "__main__":
    main()
