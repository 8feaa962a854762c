"""Old Office files and OpenDocument, which LibreOffice converts where it is installed."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from rag.documents.options import SECONDS_A_PAGE
from rag.errors import DocumentError
from rag.messages import Note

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
