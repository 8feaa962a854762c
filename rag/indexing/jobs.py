"""The two kinds of job, as the submitter writes them and a worker reads them. None has a secret."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rag.models.embedders import EmbedderId
from rag.store.jobs import JobArguments
from rag.store.stored import FileState

PROBE = "제1조(목적) 연차휴가는 15일로 한다. Annual leave is 15 days."


@dataclass(frozen=True, kw_only=True)
class ReadJob:
    """Read a file whose bytes are in the store, and put its document."""

    build: str
    path: Path
    state: FileState
    has_ocr: bool  # the submitter; so a worker without it must not settle for less

    def arguments(self) -> JobArguments:
        # The path's bytes, since another machine's locale may decode them differently.
        return {**asdict(self), "path": os.fsencode(self.path.as_posix()).hex()}


@dataclass(frozen=True, kw_only=True)
class EmbedJob:
    """Add the vectors of some passages."""

    build: str
    embedder: EmbedderId
    passages: Sequence[int]
    probe: list[float]  # the submitter's vector of PROBE, which shows if the weights are the same

    def arguments(self) -> JobArguments:
        return asdict(self)


def job_from(arguments: JobArguments) -> ReadJob | EmbedJob:
    fields = dict(arguments)
    if "embedder" in fields:
        return EmbedJob(embedder=EmbedderId(**fields.pop("embedder")), **fields)
    path = Path(os.fsdecode(bytes.fromhex(fields.pop("path"))))
    return ReadJob(path=path, state=FileState(*fields.pop("state")), **fields)
