"""What an admin is told about access, in one line with the cure."""

import hashlib
import os
import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from rag.access.records import NO_CAUSE, Doubt, DoubtKind, FileText
from rag.messages import Note
from rag.text.decoding import as_text
from rag.text.strings import nfc, printable

ProblemKind = DoubtKind | Literal["lost_upload", "stale"]

_BY_FOLDER = ("moved", "gone", "unknown", "undecided", "lost_upload")  # one line for neighbours
_OPENED_BY_AN_ADMIN = ("vanished", "older", "moved", "unknown", "groups")


@dataclass(frozen=True, order=True)
class AccessProblem:
    """Something that hides documents, or may fail to, until an admin sees to it."""

    kind: ProblemKind
    place: Path
    cause: Note = NO_CAUSE
    texts: tuple[FileText, ...] = ()

    @property
    def can_be_opened(self) -> bool:
        """Whether an admin's word settles it. Any other needs a file mended, or a build."""
        return self.kind in _OPENED_BY_AN_ADMIN

    @property
    def is_about_several(self) -> bool:
        return self.kind in _BY_FOLDER and len(self.texts) > 1

    @property
    def is_about_one_file(self) -> bool:
        return self.kind in _BY_FOLDER and len(self.texts) == 1

    @property
    def id(self) -> str:
        """Names exactly these texts, so that a page which is out of date opens no others."""
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:16]

    def line(self, index_option: str) -> Note:
        """The problem and its cure. `index_option` is what a command needs to find the index.

        Its page wording names a place by its last parts, and not by where it is on the server.
        """
        path = as_text(str(self.place))
        quoted, folder = shell_quoted(path), shell_quoted(as_text(str(self.place.parent)))
        is_file = self.is_about_one_file or self.kind in ("broken", "misnamed")
        place, file = path, _last_parts(self.place, 2 if is_file else 1)
        if self.is_about_several:
            first = self.texts[0].path
            place = file = Note(
                "access.several_files",
                name=as_text(first.name),
                folder=path,
                file=_last_parts(first, 2),
                count=len(self.texts) - 1,
            )
        return Note(
            f"access.problem_{self.kind}",
            place=place,
            file=file,
            quoted=quoted,
            cause=self.cause,
            index=index_option,
            open=f"rag access open {quoted}{index_option}",
            open_folder=f"rag access open {folder}{index_option}",
        )


def _last_parts(path: Path, count: int) -> str:
    name = as_text(Path(*path.parts[-count:]).as_posix())
    return printable(nfc(name)).replace("\n", " ")


def shell_quoted(argument: str) -> str:
    """As it is typed in this system's usual shell."""
    return f'"{argument}"' if os.name == "nt" else shlex.quote(argument)


def problems_of(
    doubts: Iterable[tuple[FileText, Doubt]], lost: Iterable[FileText]
) -> list[AccessProblem]:
    """One for each cause, from the texts that are in doubt and the uploads that are missing."""
    grouped: defaultdict[tuple[ProblemKind, Path, Note], list[FileText]] = defaultdict(list)
    for text, (kind, place, cause) in doubts:
        grouped[kind, text.path.parent if kind in _BY_FOLDER else place, cause].append(text)
    for text in lost:
        grouped["lost_upload", text.path.parent, NO_CAUSE].append(text)
    problems = []
    for (problem_kind, place, cause), texts in grouped.items():
        is_alone = problem_kind in _BY_FOLDER and len(texts) == 1
        own_place = texts[0].path if is_alone else place
        problems.append(AccessProblem(problem_kind, own_place, cause, tuple(sorted(texts))))
    return sorted(problems)
