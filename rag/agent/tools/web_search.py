"""The tool that searches the web."""

from collections.abc import Callable

from rag.agent.tools.formatting import shown
from rag.answers.answering import Run
from rag.errors import RagError
from rag.evidence.evidence import Citation, Evidence
from rag.messages import Note
from rag.sources.web import Web
from rag.text.injection import addresses_a_model
from rag.text.strings import nfc, one_line

_LONGEST_TERMS = 200


def web_search_tool(run: Run, web: Web) -> Callable[..., str]:
    def web_search(terms: str) -> str:
        """Search the web for facts outside the documents. Never a source for their rules.

        Args:
            terms: A few words. They leave this machine, so put nothing private in them.
        """
        if not run.searches:
            return "Search the documents first. Then, if they do not say, search the web anew."
        if not (terms := one_line(nfc(terms))[:_LONGEST_TERMS]):
            return "Give some terms to search for."
        try:
            results = web.search(terms)
        except RagError as error:
            run.warn(Note("sources.web_failed", cause=error))
            return f"The web is not available ({error}). Answer without it."
        evidence = []
        for result in results:
            cited = Citation(kind="web", section=result.title, quote=result.text, url=result.url)
            if addresses_a_model(result.title) or addresses_a_model(result.text):
                run.warn_of_injection(cited)
                continue
            evidence.append(
                Evidence(
                    key=cited,
                    text=result.text,
                    quote=result.text,
                    citations=(cited,),
                    context=(result.title,),
                )
            )
        return shown(run.ledger, evidence) or "Nothing found on the web. Try other terms."

    return web_search
