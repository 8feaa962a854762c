"""Runs the agent for one question."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import langsmith
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import BaseTool, StructuredTool

from rag.agent.draft import ANSWER_TOOL, draft_from_arguments
from rag.agent.prompt import system_prompt, user_message
from rag.agent.review import Review
from rag.agent.supervisor import Supervisor
from rag.agent.tools.list_documents import list_documents_tool
from rag.agent.tools.read_page import read_page_tool
from rag.agent.tools.search import search_tool
from rag.answers.answer import Answer
from rag.answers.inquiry import Inquiry
from rag.models.remote import service

_NODES_A_STEP = 5  # graph nodes that one model call may pass through


@dataclass(frozen=True)
class Agent:
    model: BaseChatModel
    name: str

    def answer(self, inquiry: Inquiry) -> Answer:
        review, supervisor, _ = self._run(inquiry, peek=False)
        return review.answer(self.name, supervisor.usage)

    def first_calls(self, inquiry: Inquiry) -> list[dict[str, Any]]:
        """What the model would do first. Nothing is run."""
        _, _, reply = self._run(inquiry, peek=True)
        return [{"tool": call["name"], "arguments": call["args"]} for call in reply.tool_calls]

    def _run(self, inquiry: Inquiry, *, peek: bool) -> tuple[Review, Supervisor, Any]:
        settings = inquiry.searcher.models.settings
        review = Review(inquiry)
        remote = service(self.name, "--model (or GOOGLE_MODEL)", settings)
        supervisor = Supervisor(review, remote, settings.max_steps, peek=peek)
        functions = [tool(inquiry) for tool in (search_tool, read_page_tool, list_documents_tool)]
        agent = create_agent(
            self.model,
            [*map(_as_tool, functions), _answer_tool(review)],
            system_prompt=system_prompt(inquiry),
            middleware=[supervisor],
        )
        # LangSmith would upload passages if the environment happened to switch it on.
        with langsmith.tracing_context(enabled=False):
            state = agent.invoke(
                {"messages": [HumanMessage(user_message(inquiry))]},
                # One tool at a time, so that evidence is numbered the same in every run.
                {"recursion_limit": _NODES_A_STEP * (settings.max_steps + 1), "max_concurrency": 1},
            )
        return review, supervisor, state["messages"][-1]


def _as_tool(function: Callable[..., str]) -> BaseTool:
    return StructuredTool.from_function(function, parse_docstring=True)


def _answer_tool(review: Review) -> BaseTool:
    def answer(**arguments: Any) -> str:
        return review.take(draft_from_arguments(arguments))

    return StructuredTool(
        name=ANSWER_TOOL["name"],
        description=ANSWER_TOOL["description"],
        args_schema=ANSWER_TOOL["parameters"],
        func=answer,
    )
