"""access.toml, and the file of the same form that holds one upload's groups."""

import json
import logging
import re
import secrets
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from rag.access.viewer import group_set
from rag.errors import DocumentError
from rag.paths import as_text
from rag.text.decoding import decode

log = logging.getLogger(__name__)

RULE_FILE = "access.toml"
# A folder with a rule for each of its neighbours that has one. Not hidden, or `cp *` would lose it.
OWN_RULES = "access.groups"

_LARGEST = 2**16  # bytes
_RULE_LIKE_NAME = re.compile(r"ac{1,2}es|\.toml|\.tml", re.IGNORECASE)
_FORM = 'write only: groups = ["hr", "executives"]'


def is_rule_file(name: str) -> bool:
    """In any case, and with the ending that Notepad adds: a missed rule opens a folder."""
    return name.lower().strip(". ") in (RULE_FILE, f"{RULE_FILE}.txt", f"{RULE_FILE}.toml")


def warn_of_misnamed_rules(files: Iterable[Path]) -> None:
    """Of a file that names groups, such as access.txt, in a folder that has no rule."""
    for path in (path for path in files if _RULE_LIKE_NAME.search(path.name)):
        with suppress(OSError):
            is_like = path.stat().st_size < _LARGEST and b"groups=[" in path.read_bytes().translate(
                None, b" \0"
            )
            if is_like and not any(is_rule_file(other.name) for other in path.parent.iterdir()):
                log.warning(
                    "warning: %s restricts nothing until it is named %s",
                    as_text(str(path)),
                    RULE_FILE,
                )


def read_groups(path: Path) -> frozenset[str]:
    """DocumentError, with the cause, unless the file is exactly a list of groups."""
    try:
        if not path.is_file():
            raise DocumentError("it is not a file")
        if path.stat().st_size > _LARGEST:
            raise DocumentError(f"it is over {_LARGEST >> 10} KB")
        fields = tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise DocumentError(str(error.strerror)) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise DocumentError(f"it is not TOML: {error}; {_FORM}") from error
    groups = fields.get("groups")
    if len(fields) != 1 or not isinstance(groups, list) or not all(type(g) is str for g in groups):
        raise DocumentError(f"it is not a list of groups; {_FORM}")
    return group_set(groups)


def own_rule_of(file: Path) -> Path:
    """Where the groups of this one file are kept."""
    return file.parent / OWN_RULES / file.name


def write_groups(path: Path, groups: Iterable[str] | None) -> None:
    """Replaces a rule in one step. None removes it; an empty one admits only admins."""
    if groups is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f".{secrets.token_hex(8)}")
    staged.write_text(
        f"groups = {json.dumps(sorted(groups), ensure_ascii=False)}\n", encoding="utf-8"
    )
    staged.replace(path)
