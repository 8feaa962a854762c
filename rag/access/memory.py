"""The rules as they were last seen, for indexed text whose file is no longer where it was.

A renamed folder or an unmounted share takes its access.toml along, and leaves its text behind.
"""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rag.access.viewer import Needs, in_order
from rag.paths import as_path

_VERSION = 1


class RuleMemory:
    """A JSON file of each place that had a rule. On a read-only disk it lasts for the process."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._unsaved: dict[Path, Needs] = {}

    def load(self) -> dict[Path, Needs] | None:
        """None if the file is damaged, so that nobody knows what was restricted."""
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["version"] != _VERSION:
                return None
            places = stored["places"].items()
            known = {Path(as_path(p)): frozenset(map(frozenset, needs)) for p, needs in places}
        except (FileNotFoundError, NotADirectoryError):
            known = {}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None
        return known | self._unsaved

    def save(self, places: Mapping[Path, Needs]) -> None:
        """Replaces all that it holds."""
        self._unsaved = dict(places)
        listed = {str(place): in_order(needs) for place, needs in places.items()}
        staged = self._path.with_suffix(f".{secrets.token_hex(8)}")
        with suppress(OSError):
            try:
                staged.write_text(json.dumps({"version": _VERSION, "places": listed}), "utf-8")
                staged.replace(self._path)
                self._unsaved = {}
            finally:
                staged.unlink(missing_ok=True)
