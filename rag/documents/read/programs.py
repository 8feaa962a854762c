"""The optional programs that reading uses: Tesseract for scans, and LibreOffice for old Office
files.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from rag.documents.blocks import SECONDS_A_PAGE
from rag.errors import DocumentError, install_command
from rag.messages import Note, verbatim

# Whether OCR can run here, and if not, what to install.


def missing_for_ocr() -> Note | None:
    """What to install so that scans can be read, or None if they can."""
    steps = [] if find_spec("pytesseract") else [install_command("ocr")]
    languages = b""
    if program := shutil.which("tesseract"):
        languages = subprocess.run([program, "--list-langs"], capture_output=True).stdout
    if not {b"kor", b"eng"} <= set(languages.split()):
        steps.append(_tesseract_command())
    if len(steps) == 2:
        return Note("notices.install_both", first=steps[0], second=steps[1])
    return steps[0] if steps else None


def _tesseract_command() -> Note:
    if sys.platform == "win32":
        return Note("notices.install_tesseract_on_windows")
    if sys.platform == "darwin":
        return verbatim("brew install tesseract-lang")
    return verbatim("apt install tesseract-ocr tesseract-ocr-kor")


# Old Office files and OpenDocument, which LibreOffice converts where it is installed.

_CONVERTED_TO = {
    **dict.fromkeys(("doc", "rtf", "odt"), "docx"),
    **dict.fromkeys(("xls", "ods"), "xlsx"),
    **dict.fromkeys(("ppt", "odp"), "pptx"),
}
_USUAL_PLACES = (
    "/Applications/LibreOffice.app/Contents/MacOS/soffice",
    r"C:\Program Files\LibreOffice\program\soffice.exe",
)
_SECONDS = SECONDS_A_PAGE * 3 // 4
# A document runs no macro, and fetches nothing that it links to.
_SETTINGS = {"DisableMacrosExecution": "true", "BlockUntrustedRefererLinks": "true"}


def libreoffice() -> str | None:
    """The program's path, or None if it is not installed."""
    return next(filter(None, map(shutil.which, ("soffice", "libreoffice", *_USUAL_PLACES))), None)


@contextmanager
def converted(path: Path, kind: str) -> Iterator[Path]:
    """A temporary copy in today's format."""
    target = _CONVERTED_TO[kind]
    formats = {"what": Note(f"documents.format_{kind}"), "format": target.upper()}
    if (program := libreoffice()) is None:
        raise DocumentError(Note("documents.needs_libreoffice", **formats))
    with TemporaryDirectory(prefix="policy-rag-", ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary)
        source = Path(shutil.copyfile(path, folder / f"document.{kind}"))
        profile = f"-env:UserInstallation={_new_profile(folder).as_uri()}"
        command = [program, profile, "--headless", "--norestore", "--convert-to", target]
        if not _finishes([*command, "--outdir", temporary, str(source)]):
            raise DocumentError(Note("documents.libreoffice_too_slow", seconds=_SECONDS, **formats))
        if not source.with_suffix(f".{target}").is_file():
            raise DocumentError(Note("documents.libreoffice_failed", **formats))
        yield source.with_suffix(f".{target}")


def _new_profile(folder: Path) -> Path:
    """Its own, so that a LibreOffice that is open is neither used nor disturbed."""
    (folder / "profile" / "user").mkdir(parents=True)
    items = "".join(
        '<item oor:path="/org.openoffice.Office.Common/Security/Scripting">'
        f'<prop oor:name="{name}" oor:op="fuse"><value>{value}</value></prop></item>'
        for name, value in _SETTINGS.items()
    )
    (folder / "profile" / "user" / "registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>', "utf-8"
    )
    return folder / "profile"


def _finishes(command: list[str]) -> bool:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            process.wait(_SECONDS)
        except subprocess.TimeoutExpired:
            if sys.platform != "win32":  # the program that was started only starts another
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            return False
    return True
