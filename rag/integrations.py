"""The same search, in the shapes that other agent frameworks take."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool, StructuredTool

from rag.errors import RagError
from rag.library import Library, for_a_model

__all__ = ["retriever", "search_function", "search_tool"]


def search_function(library: Library, *, k: int = 5) -> Callable[[str], dict[str, Any]]:
    """A plain typed function, which Google ADK and most frameworks take as a tool."""

    def search_documents(query: str) -> dict[str, Any]:
        """Search the policy documents. Cite the file and page of what you use.

        Args:
            query: A few words on one topic, in the formal terms that the documents would use.
        """
        try:
            return {"results": list(map(asdict, for_a_model(library).search(query, k=k)))}
        except RagError as error:
            return {"error": str(error)}

    return search_documents


def search_tool(library: Library, *, k: int = 5) -> BaseTool:
    """A LangChain tool."""
    return StructuredTool.from_function(search_function(library, k=k), parse_docstring=True)


def retriever(library: Library, *, k: int = 5) -> BaseRetriever:
    """A LangChain retriever. Each document's metadata has its file, page, section and score."""
    return _Retriever(library=library, k=k)


class _Retriever(BaseRetriever):
    """`Library.search` as LangChain documents."""

    library: Library
    k: int

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        results = map(asdict, for_a_model(self.library).search(query, k=self.k))
        return [Document(fields.pop("text"), metadata=fields) for fields in results]
