"""What a user would pick instead. Each peer indexes a folder and ranks pages for a question.

As a command, it is the plain recipe: `index SAVED FOLDER`, then `ask SAVED QUESTION`.
"""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

EMBEDDER = "ibm-granite/granite-embedding-97m-multilingual-r2"

Place = tuple[str, int]  # file and page


@cache
def pages_by_pypdf(folder: Path) -> list[tuple[Place, str]]:
    return list(_pages(folder))


def _pages(folder: Path) -> Iterator[tuple[Place, str]]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    for path in sorted(folder.iterdir()):
        if path.suffix == ".txt":
            for number, text in enumerate(path.read_text(encoding="utf-8").split("\f"), 1):
                yield (path.name, number), text
            continue
        for number, page in enumerate(PdfReader(path).pages, 1):
            text = ""
            with suppress(Exception):  # the recipe would stop here; we let it skip the page
                text = page.extract_text().encode("utf-8", "replace").decode()
            yield (path.name, number), text


def _our_models() -> tuple[Any, Any]:
    """As published: the deltas are part of our pipeline, not of a peer's."""
    from rag.models.cross_encoders import load_reranker
    from rag.models.embedders import identify, load_embedder
    from rag.settings import load_settings

    settings = load_settings()
    embedder = load_embedder(identify(EMBEDDER, None), settings, tuned=False)
    return embedder, load_reranker(settings, tuned=False)


class PlainRecipe:
    """pypdf, RecursiveCharacterTextSplitter, sentence-transformers in float32, FAISS top-k."""

    def __init__(self, *, int8: bool = False) -> None:
        """With `int8` the same model runs on our runtime, for a set too slow to embed otherwise."""
        self._encode: Callable[[list[str]], Any]
        if int8:
            self._encode = _our_models()[0].passages
        else:
            from sentence_transformers import SentenceTransformer

            model = SentenceTransformer(EMBEDDER, model_kwargs={"dtype": "float32"})
            self._encode = partial(model.encode, normalize_embeddings=True)
        self._places: list[Place] = []
        self._index: Any = None

    def index(self, folder: Path, *, korean: bool) -> None:
        import faiss
        from langchain_text_splitters import RecursiveCharacterTextSplitter

        size = 500 if korean else 1000
        splitter = RecursiveCharacterTextSplitter(chunk_size=size, chunk_overlap=size // 10)
        chunks = [(p, c) for p, text in pages_by_pypdf(folder) for c in splitter.split_text(text)]
        vectors = self._encode([text for _, text in chunks])
        self._places = [place for place, _ in chunks]
        self._index = faiss.IndexFlatIP(vectors.shape[1])
        self._index.add(vectors)

    def search(self, question: str, within: str | None = None) -> list[Place]:
        vector = self._encode([question])
        _, ids = self._index.search(vector, len(self._places) if within else 50)
        places = (self._places[i] for i in ids[0] if i >= 0)
        return [place for place in places if within in (None, place[0])][:50]

    def save(self, folder: Path) -> None:
        import faiss

        faiss.write_index(self._index, str(folder / "plain.faiss"))
        (folder / "plain.json").write_text(json.dumps(self._places))

    def load(self, folder: Path) -> None:
        import faiss

        self._index = faiss.read_index(str(folder / "plain.faiss"))
        self._places = [(a, b) for a, b in json.loads((folder / "plain.json").read_text())]


class HaystackHybrid:
    """Haystack's hybrid retrieval tutorial: BM25 and embeddings, joined, then a cross-encoder.

    Its two models are ours, on our runtime, so that only the pipelines differ. The splitter has its
    default of 200 words, since the cross-encoder reads no more than 512 tokens.
    """

    def __init__(self) -> None:
        os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
        from haystack.document_stores.in_memory import InMemoryDocumentStore

        self._embedder, self._ranker = _our_models()
        self._store = InMemoryDocumentStore()

    def index(self, folder: Path, *, korean: bool) -> None:
        from dataclasses import replace

        from haystack import Document
        from haystack.components.preprocessors import DocumentSplitter

        pages = [
            Document(content=text, meta={"file": file, "page": page})
            for (file, page), text in pages_by_pypdf(folder)
            if text.strip()
        ]
        chunks = DocumentSplitter(split_by="word", split_overlap=32).run(pages)["documents"]
        vectors = self._embedder.passages([chunk.content for chunk in chunks])
        pairs = zip(chunks, vectors, strict=True)
        self._store.write_documents([replace(c, embedding=v.tolist()) for c, v in pairs])

    def search(self, question: str, within: str | None = None) -> list[Place]:
        from haystack.components.joiners import DocumentJoiner
        from haystack.components.retrievers import in_memory

        only = {"field": "meta.file", "operator": "==", "value": within} if within else None
        vector = self._embedder.query(question)[0].tolist()
        found = [
            in_memory.InMemoryBM25Retriever(self._store).run(question, only)["documents"],
            in_memory.InMemoryEmbeddingRetriever(self._store).run(vector, only)["documents"],
        ]
        joined = DocumentJoiner().run(found)["documents"]
        scores = self._ranker.scores(question, [document.content for document in joined])
        ranked = sorted(zip(scores, joined, strict=True), key=lambda pair: -pair[0])
        return [(document.meta["file"], document.meta["page"]) for _, document in ranked]


if __name__ == "__main__":
    recipe, (action, saved, subject) = PlainRecipe(), sys.argv[1:]
    if action == "index":
        recipe.index(Path(subject), korean=True)
        recipe.save(Path(saved))
    else:
        recipe.load(Path(saved))
        print(recipe.search(subject)[:5])
