"""A Google ADK agent over the index. From the project's folder: adk run examples/adk_agent

Passages go to Google, and this agent's own wording is not verified; `rag check` can audit it.
"""

import os

from google.adk import Agent

from rag import Library
from rag.integrations import search_function

root_agent = Agent(
    name="policy_assistant",
    model=os.environ.get("GOOGLE_MODEL") or "gemini-3.8-flash",
    instruction="Answer only from search_documents, in the user's language, with file and page. "
    "If the documents do not say, say so.",
    tools=[search_function(Library())],
)
