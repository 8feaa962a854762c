"""Ask policy documents; code checks every citation.

Public are the names here, and those of `rag.integrations` and `rag.desk`. These are imported on
first use, so that `import rag` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rag.access.viewer import Viewer
    from rag.answers.answer import Answer
    from rag.errors import RagError
    from rag.evidence.evidence import Citation
    from rag.library import Library
    from rag.search.results import SearchResult

__all__ = ["Answer", "Citation", "Library", "RagError", "SearchResult", "Viewer"]

_HOMES = {
    "Answer": "rag.answers.answer",
    "Citation": "rag.evidence.evidence",
    "Library": "rag.library",
    "RagError": "rag.errors",
    "SearchResult": "rag.search.results",
    "Viewer": "rag.access.viewer",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'rag' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
