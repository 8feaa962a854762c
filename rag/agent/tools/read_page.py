"""The tool that reads one page."""

from collections.abc import Callable

from rag.agent.tools.formatting import shown
from rag.answers.request import Request
from rag.answers.run import Run
from rag.answers.services import Services
from rag.errors import UsageError

_LONGEST_PAGE = 12_000  # characters


def read_page_tool(request: Request, run: Run, services: Services) -> Callable[..., str]:
    def read_page(file: str, page: int) -> str:
        """Read one whole page as numbered sentences: for the rest of a list, table or clause.

        Args:
            file: The file's name, as search shows it.
            page: The page or part number, as search shows it.
        """
        snapshot = services.snapshot
        try:
            document = request.within or services.find(file)
        except UsageError as error:
            return f"{error}. Take a name from list_documents."
        stored = snapshot.page(document.id, page) if 1 <= page <= document.pages else None
        if stored is None:
            return f"{document.name} has pages 1 to {document.pages}."
        sentences, length = [], 0
        for sentence in snapshot.sentences_on(document.id, page):
            if (length := length + len(sentence.reading)) <= _LONGEST_PAGE:
                sentences.append(sentence)
        text = shown(run.ledger, services.reader.read(document, sentences))
        if length > _LONGEST_PAGE:
            return f"{text}\nThe page goes on. Search this file for the rest."
        why = "; ".join(stored.notices) or "contents"
        return text or f"Nothing to cite here ({why}). Try searching."

    return read_page
