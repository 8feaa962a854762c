"""Where a store keeps the files that people upload."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from rag.access.viewer import Needs
from rag.store.stored import Manifest

UPLOADS = Path("/:database/uploads")  # where a database's uploads seem to be; no disk has it

BuildProgress = tuple[str, int, int]  # "reading" or "embedding", done, total


class UploadStorage(Protocol):
    """The uploads of one index. Making the object touches nothing, and threads may share it.

    A database holds an upload's bytes and groups with its document, so there the methods that
    write or delete a file have nothing to do.
    """

    @property
    def default_folder(self) -> Path:
        """Where uploads are unless a server was told otherwise."""

    @property
    def folders(self) -> list[Path]:
        """Every folder that may hold uploads. New ones go to the first."""

    def remember_folders(self) -> None:
        """Saves them, so that a server which is started without being told finds them again."""

    def unindexed_folders(self, manifest: Manifest) -> list[Path]:
        """Those with uploads that an index lacks, as after it was damaged, deleted or restored."""

    def changing(self) -> AbstractContextManager[object]:
        """Lasts as long as one change. IndexBusy, at once, while another is under way."""

    def report(self, progress: BuildProgress) -> None:
        """Says how far that change has got."""

    def progress(self) -> BuildProgress | None:
        """What was last reported, or None while no change is under way."""

    def new_part(self) -> Path:
        """A local file to receive an upload in. No build takes it for a document."""

    def digest_at(self, upload: Path) -> str | None:
        """None if there is no such upload."""

    def receiving(self, upload: Path, received: Path) -> AbstractContextManager[Path]:
        """Gives the local file that has the upload's new bytes while a build takes it in.

        After an exception, `received` has them again, and any earlier file is back in its place.
        """

    def make_folder(self, folder: Path) -> None:
        """Makes a folder of uploads, for its owner only."""

    def write(self, upload: Path, content: bytes) -> None:
        """Replaces a file among the uploads in one step, such as the glossary of added words."""

    def write_groups(self, upload: Path, needs: Needs) -> None:
        """Keeps the second copy of an upload's groups, which stays with its file."""

    def delete(self, upload: Path) -> None:
        """Deletes what is left of an upload once a build has removed its document."""
