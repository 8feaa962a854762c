"""Errors, notes and reasons for someone at the web page, in the page's language.

The rest of the package writes English for an operator, and an index stores some of it. So a message
is recognised by its words here, and tests/serve/test_wording.py fails if one is not. Nothing of it
is passed on but the values that a wording names, so no path, host or command can reach the page.
"""

from rag.serve.page_wording.documents import note_for_page
from rag.serve.page_wording.failures import error_for_page
from rag.serve.page_wording.reasons import reason_for_page

__all__ = ["error_for_page", "note_for_page", "reason_for_page"]
