"""Ask policy documents; code checks every citation.

Public are the names here, and those of `rag.integrations` and `rag.desk`. These are imported on
first use, so that `import rag` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rag.answers.answer import Answer, Citation, SearchResult
    from rag.errors import RagError
    from rag.library import Library

__all__ = ["Answer", "Citation", "Library", "RagError", "SearchResult"]

_HOMES = {"Library": "rag.library", "RagError": "rag.errors"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'rag' has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "rag.answers.answer")), name)
