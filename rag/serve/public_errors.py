"""An error as a caller may hear it. Where the database is, only the server's own log says."""

import re

from rag.errors import RagError, StoreUnavailable
from rag.messages import Note
from rag.store.connections import ConnectionLimit

RETRY_SECONDS = 2

_ADDRESS = re.compile(r"postgresql://\S*[^\s;:,]")


def public_message(error: RagError) -> str:
    """For a program, always in English."""
    if isinstance(error, ConnectionLimit):
        return Note("serve.database_full")
    if isinstance(error, StoreUnavailable):  # its cause may name the host, the user or the database
        return Note("serve.database_down")
    return _ADDRESS.sub("postgresql://…", str(error))
