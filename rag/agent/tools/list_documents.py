"""The tool that lists the indexed files."""

from collections.abc import Callable

from rag.agent.tools.formatting import listed
from rag.answers.request import Request
from rag.answers.services import Services
from rag.text.strings import nfc, squash

_MOST_DOCUMENTS = 60


def list_documents_tool(request: Request, services: Services) -> Callable[..., str]:
    def list_documents(containing: str = "") -> str:
        """List the indexed files with their titles and page counts.

        Args:
            containing: Optional. Only files whose name or title contains this.
        """
        wanted = squash(nfc(containing)).casefold()
        held = [request.within] if request.within else services.documents
        documents = [d for d in held if wanted in squash(d.name + d.title).casefold()]
        lines = [listed(services.reader.standing(d)) for d in documents[:_MOST_DOCUMENTS]]
        if len(documents) > _MOST_DOCUMENTS:
            lines.append(
                f"…and {len(documents) - _MOST_DOCUMENTS} more. Narrow it with `containing`."
            )
        return "\n".join(lines) or "No name or title contains that. Try search instead."

    return list_documents
