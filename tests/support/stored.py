"""Documents made up for a store, with no file read and no model run."""

from pathlib import Path

import numpy as np

from rag.documents.content import Facts, Page, Passage, Sentence, Span
from rag.models.embedders import EmbedderId
from rag.store.stored import FileState, NewDocument, NewPassage
from tests.support.fakes import FakeEmbedder

EMBEDDER = EmbedderId("fake", "1")


def sentence(number, text, *, page=1, path=(), **fields):
    defaults = {"kind": "text", "spans": [Span(page, 0, len(text), text)], "paragraph": number}
    section = path[-1] if path else None
    return Sentence(number=number, text=text, path=list(path), section=section, **defaults | fields)


def page(number, text, **fields):
    defaults = {"paged": True, "printed": None, "ocr": False}
    return Page(number=number, text=text, **defaults | fields)


def passage(*sentences, heading="Rules"):
    first, text = sentences[0], " ".join(sentence.text for sentence in sentences)
    whole = Passage(
        page=first.spans[0].page,
        path=first.path,
        section=first.section,
        text=text,
        sentences=list(sentences),
    )
    terms = {"heading_terms": heading.lower().split(), "text_terms": text.split()}
    return NewPassage(passage=whole, heading=heading, **terms)


def document(name, *texts, content=None, facts=None, path=None, digest="digest"):
    """Unless `content` is given, each text is a page, a passage and a sentence."""
    if content is None:
        content = []
        for number, text in enumerate(texts, 1):
            content += [page(number, text), passage(sentence(number, text, page=number))]
    return NewDocument(
        path=path or Path("/policies", name),
        state=FileState(name, digest, "1"),
        title="Rules",
        facts=facts or Facts(title="Rules"),
        content=content,
    )


def vector(text):
    return FakeEmbedder().query(text)


def embed(writer, embedder=EMBEDDER, *, most=None):
    """Gives vectors to the passages that lack them, and returns how many did."""
    ids = writer.unembedded(embedder)[:most]
    if ids:
        vectors = np.concatenate([vector(passage.text) for passage in writer.passages(ids)])
        writer.add_vectors(embedder, ids, vectors)
    return len(ids)


def fill(store, *documents):
    with store.writer() as writer:
        for new in documents:
            writer.put(new)
        embed(writer)
        writer.publish(EMBEDDER, complete=True)
