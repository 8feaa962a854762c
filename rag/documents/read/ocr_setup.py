"""Whether OCR can run here, and if not, what to install."""

import shutil
import subprocess
import sys
from importlib.util import find_spec

from rag.errors import install_command
from rag.messages import Note, verbatim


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
