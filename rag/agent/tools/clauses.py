"""The tools that read one clause, and list a file's headings."""

from collections.abc import Callable

from rag.agent.tools.formatting import shown
from rag.answers.request import Request
from rag.answers.run import Run
from rag.answers.services import Services
from rag.errors import UsageError
from rag.evidence.clauses import clauses_named, headings_of
from rag.evidence.evidence import Evidence

_LONGEST = 12_000  # characters
_LONGEST_NAME = 100


def clause_tools(request: Request, run: Run, services: Services) -> list[Callable[..., str]]:
    def within_limit(evidence: list[Evidence], cure: str) -> str:
        kept, length = [], 0
        for item in evidence:
            if (length := length + len(item.text)) <= _LONGEST:
                kept.append(item)
        text = shown(run.ledger, kept)
        return f"{text}\nIt goes on. {cure}" if length > _LONGEST else text

    def read_clause(file: str, clause: str) -> str:
        """Read one whole clause as numbered sentences, with its lists, tables and provisos.

        Args:
            file: The file's name, as search shows it.
            clause: Its number, such as 제4조 or 별표 1, or words of its heading.
        """
        try:
            document = request.within or services.find(file)
        except UsageError as error:
            return f"{error}. Take a name from list_documents."
        found = clauses_named(services.reader, document, clause[:_LONGEST_NAME])
        text = within_limit([item for each in found for item in each], "Use read_page.")
        return text or f"{document.name} has no such clause. See its outline."

    def outline(file: str) -> str:
        """List a file's headings as numbered sentences: for a summary, or to find a clause.

        Args:
            file: The file's name, as search shows it.
        """
        try:
            document = request.within or services.find(file)
        except UsageError as error:
            return f"{error}. Take a name from list_documents."
        lines: list[str] = []
        length = 0
        for item in services.reader.read(document, headings_of(services.reader, document)):
            if (length := length + len(item.text)) > _LONGEST // 2:
                return "\n".join([*lines, "It goes on. Search this file for the rest."])
            lines.append(f"{'  ' * (len(item.context) - 2)}[{run.ledger.show(item)}] {item.text}")
        return "\n".join(lines) or f"{document.name} has no headings. Use read_page."

    return [read_clause, outline]
