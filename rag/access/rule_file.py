"""access.toml, and the file of the same form that holds one upload's groups."""

import json
import re
from contextlib import suppress
from pathlib import Path

from rag.access.viewer import Needs, group_set
from rag.errors import DocumentError, system_cause
from rag.messages import Note
from rag.paths import make_private_folder, replace_privately
from rag.text.bounded import bounded_text, bounded_toml
from rag.text.strings import nfc

RULE_FILE = "access.toml"
# A folder with a rule for each of its neighbours that has one. Not hidden, or `cp *` would lose it.
OWN_RULES = "access.groups"

_LARGEST = 2**16  # bytes
_RULE_LIKE_NAME = re.compile(r"ac{1,2}es|\.to?ml|group|permission|권한|접근", re.IGNORECASE)
_SAVED_AS_DOCUMENT = re.compile(r"access\.toml\.(?:rtf|docx?|hwpx?|odt)", re.IGNORECASE)
_NAMES_GROUPS = re.compile(r'\{? ?"?groups?"? {0,9}(?:=|: {0,9}(?:\[|$))', re.IGNORECASE)
_OTHER_SETTING = re.compile(r'\[[\w.-]{1,80}\]|"?[\w.-]{1,80}"? {0,9}[=:]')


def is_rule_file(name: str) -> bool:
    """In any case, and with the ending that Notepad adds: a missed rule opens a folder."""
    return name.lower().strip(". ") in (RULE_FILE, f"{RULE_FILE}.txt", f"{RULE_FILE}.toml")


def may_be_a_rule(name: str) -> bool:
    """Whether a file's name is reason enough to look inside it."""
    return bool(_RULE_LIKE_NAME.search(nfc(name)))


def is_misnamed_rule(path: Path) -> bool:
    """Whether a file was meant as a rule, as an access.txt with only `groups =` was."""
    if not may_be_a_rule(path.name) or is_rule_file(path.name):
        return False
    if _SAVED_AS_DOCUMENT.fullmatch(path.name):
        return True
    with suppress(OSError, DocumentError):
        if path.is_file() and path.stat().st_size <= _LARGEST:
            lines = map(str.strip, bounded_text(path).splitlines())
            first, *rest = [line for line in lines if line.strip("{-") and line[0] != "#"] or [""]
            is_another_programs = any(map(_OTHER_SETTING.match, rest))
            return bool(_NAMES_GROUPS.match(first)) and not is_another_programs
    return False


def read_groups(path: Path) -> frozenset[str]:
    """DocumentError, with the cause, unless the file is exactly a list of groups."""
    try:
        if not path.is_file():
            raise DocumentError(Note("access.rule_not_a_file"))
        if path.stat().st_size > _LARGEST:
            raise DocumentError(Note("access.rule_too_large", most=_LARGEST >> 10))
        try:
            fields = bounded_toml(path)
        except DocumentError as error:
            raise DocumentError(Note("access.rule_not_toml", cause=error)) from error
    except OSError as error:
        raise DocumentError(system_cause(error)) from error
    groups = fields.get("groups")
    if len(fields) != 1 or not isinstance(groups, list) or not all(type(g) is str for g in groups):
        raise DocumentError(Note("access.rule_not_groups"))
    return group_set(groups)


def own_rule_of(file: Path) -> Path:
    """Where the groups of this one file are kept."""
    return file.parent / OWN_RULES / file.name


def as_one_list(needs: Needs) -> frozenset[str]:
    """A file holds one list of groups. Whoever is in every list is certainly allowed."""
    return frozenset.intersection(*needs)


def write_own_rule(file: Path, needs: Needs) -> None:
    """Replaces the groups of one file in one step. If it needs none, it has no rule."""
    rule = own_rule_of(file)
    if not needs:
        rule.unlink(missing_ok=True)
        return
    make_private_folder(file.parent)
    make_private_folder(rule.parent)
    listed = json.dumps(sorted(as_one_list(needs)), ensure_ascii=False)
    replace_privately(rule, f"groups = {listed}\n".encode())
