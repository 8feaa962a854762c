from collections.abc import Callable

from rag.answers.inquiry import Inquiry
from rag.text import nfc, one_line, squash

_LONGEST_LIST = 60


def list_documents_tool(inquiry: Inquiry) -> Callable[..., str]:
    def list_documents(containing: str = "") -> str:
        """List the indexed files with their titles and page counts.

        Args:
            containing: Optional. Only files whose name or title contains this.
        """
        wanted = squash(nfc(containing)).casefold()
        held = [inquiry.within] if inquiry.within else inquiry.searcher.snapshot.documents
        documents = [d for d in held if wanted in squash(d.name + d.title).casefold()]
        lines = [
            f"- {d.name}: {one_line(d.title)} ({d.pages} {'pages' if d.paged else 'parts'})"
            for d in documents[:_LONGEST_LIST]
        ]
        if len(documents) > _LONGEST_LIST:
            lines.append(
                f"…and {len(documents) - _LONGEST_LIST} more. Narrow it with `containing`."
            )
        return "\n".join(lines) or "No name or title contains that. Try search instead."

    return list_documents
