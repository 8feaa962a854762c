from contextlib import ExitStack

import pytest

from rag.documents.read.readers import read_pages
from rag.documents.split.splitter import split
from rag.indexing.reading import new_document
from rag.store.opening import open_store
from rag.store.stored import FileState, digest_of


@pytest.fixture
def stored(index):
    """Reads files in this process into a store, and gives a snapshot. Nothing is embedded."""
    with ExitStack() as stack:

        def snapshot_with(*paths):
            store = open_store(index)
            with store.writer() as writer:
                for path in paths:
                    *contents, facts = split(read_pages(path))
                    state = FileState(path.name, digest_of(path), "")
                    writer.put(new_document(path, state, [facts, *contents]))
            return stack.enter_context(store.snapshot())

        yield snapshot_with
