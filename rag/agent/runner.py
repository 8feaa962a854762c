"""Runs the agent for one question, within its limits on steps, calls and repeats."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from langchain.agents import create_agent
from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
    hook_config,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage
from langchain_core.tools import BaseTool, StructuredTool

from rag.agent.prompt import ContextWindow, lists_documents, system_prompt, user_message
from rag.agent.replies import (
    ANSWER_TOOL,
    check,
    draft_from_arguments,
    draft_from_text,
    tidy,
    tokens_of,
)
from rag.agent.review import Review
from rag.agent.tools.documents import (
    list_documents_tool,
    read_clause_tool,
    read_page_tool,
    search_tool,
)
from rag.answers.answering import Event, Request, Run, Services
from rag.answers.assembly import Outcome
from rag.messages import Note
from rag.models.chat import remote_chat
from rag.models.privacy import untraced
from rag.models.remote import RemoteModel, TooLong, Unavailable

if TYPE_CHECKING:
    from rag.sources.configured import Sources

Tools = list[Callable[..., str]]

_NODES_A_STEP = 5  # graph nodes that one model call may pass through


@dataclass(frozen=True)
class Agent:
    """`Answerer` in which a language model searches and writes, and code verifies."""

    model: BaseChatModel
    sources: "Sources | None" = None  # None: the documents alone

    def outcome(self, request: Request, run: Run, services: Services) -> Outcome:
        review, tools, prompt = self._equipped(request, run, services)
        try:
            self.work(review, tools, prompt)
        except Unavailable as error:
            if not review.has_passed_any:
                raise
            run.warn(Note("answers.kept_what_passed", cause=error))
        return review.outcome()

    def first_calls(self, request: Request, run: Run, services: Services) -> list[dict[str, Any]]:
        reply = self.work(*self._equipped(request, run, services), peek=True)
        return [{"tool": call["name"], "arguments": call["args"]} for call in reply.tool_calls]

    def work(self, review: Review, tools: Tools, prompt: str, *, peek: bool = False) -> Any:
        """Lets the model work until the review is finished, and returns the last message."""
        request, models = review.request, review.services.models
        settings = models.settings
        window = ContextWindow.of(self.model, request, settings)
        supervisor = Supervisor(review, remote_chat(models.chat_name, settings), window, peek=peek)
        agent = create_agent(
            self.model,
            [*map(_as_tool, tools), _answer_tool(review)],
            system_prompt=prompt,
            middleware=[supervisor],
        )
        with untraced():
            state = agent.invoke(
                {"messages": [HumanMessage(user_message(request.question, request.history))]},
                # One tool at a time, so that evidence is numbered the same in every run.
                {"recursion_limit": _NODES_A_STEP * (settings.max_steps + 1), "max_concurrency": 1},
            )
        return state["messages"][-1]

    def _equipped(
        self, request: Request, run: Run, services: Services
    ) -> tuple[Review, Tools, str]:
        tools, prompt = document_tools(request, run, services), system_prompt(request, services)
        if self.sources:
            from rag.agent.toolbox import toolbox

            more, manual = toolbox(request, run, self.sources, services.calendar)
            tools, prompt = [*tools, *more], f"{prompt}\n\n{manual}"
        return Review(request, run, services), tools, prompt


def document_tools(request: Request, run: Run, services: Services) -> Tools:
    """The tools that every agent has."""
    services = services.for_a_model()
    return [
        search_tool(request, run, services),
        read_page_tool(request, run, services),
        read_clause_tool(request, run, services),
        list_documents_tool(request, services),
    ]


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


# The middleware that bounds the agent's loop and reports each step.

_ANSWER: str = ANSWER_TOOL["name"]
_CALLS_A_STEP = 5
_REPEATS = 2  # a model that repeats itself this often has nothing more to try
_LAST_STEP = "No searches are left. Call `answer` now, from the evidence you have."


class Supervisor(AgentMiddleware[AgentState[Any], Any]):
    """Holds one run of a model to its limits on steps, calls and repeats."""

    def __init__(
        self, review: Review, remote: RemoteModel, window: ContextWindow, *, peek: bool
    ) -> None:
        super().__init__()
        self._review, self._remote, self._window, self._peek = review, remote, window, peek
        self._settings = review.services.models.settings
        self._max_steps = self._settings.max_steps
        self._report = review.run.report
        self._made_calls: set[str] = set()
        self._repeats = 0
        self._calls_this_step = 0
        self._must_answer = False
        self._last_result = 0  # the place of the message that carries _LAST_STEP
        self._steps = 0

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        steps = self._steps
        if self._review.finished or steps >= self._max_steps:
            return {"jump_to": "end"}
        self._calls_this_step = 0
        # Two steps are kept for answering: one to answer, one to mend a rejected claim.
        if not self._must_answer and (
            self._repeats >= _REPEATS or steps >= max(1, self._max_steps - 2)
        ):
            self._must_answer, self._max_steps = True, min(self._max_steps, steps + 2)
            self._last_result = len(state["messages"]) - 1
        return None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        every_tool = request.tools
        offered = [tool for tool in every_tool if self._is_offered(getattr(tool, "name", ""))]

        def attempt(messages: list[AnyMessage]) -> ModelResponse[Any]:
            nonlocal offered
            response = handler(request.override(messages=self._instructed(messages), tools=offered))
            # Ollama makes an empty reply of a call to a tool that was not offered. So a second
            # attempt offers them all, and such a call is refused here instead.
            offered = every_tool
            if isinstance(reply := response.result[-1], AIMessage):
                tidy(reply)
                check(reply, self._remote, self._settings)
            return response

        while True:
            messages = self._window.fitted(request)
            try:
                response = self._remote.call(partial(attempt, messages))
                break
            except TooLong:
                if not self._window.shrink(request):
                    raise
        self._steps += 1
        self._review.run.spend(self._remote.name, *tokens_of(response.result[-1]))
        return response

    @hook_config(can_jump_to=["model", "end"])
    def after_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        message = state["messages"][-1]
        if self._peek or self._review.finished:
            return {"jump_to": "end"}
        if not isinstance(message, AIMessage) or message.tool_calls:
            return None
        self._report(Event("call", _ANSWER, {"text": message.text}))
        feedback = self._review.take(draft_from_text(message.text))
        if self._review.finished:
            return {"jump_to": "end"}
        return {"jump_to": "model", "messages": [HumanMessage(feedback)]}

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[..., Any]) -> Any:
        call = request.tool_call
        self._report(Event("call", call["name"], dict(call["args"])))
        refusal = self._refusal(call["name"], call["args"])
        result = (
            ToolMessage(refusal, tool_call_id=call["id"], name=call["name"])
            if refusal
            else handler(request)
        )
        if not refusal and call["name"] != _ANSWER and result.status != "error":
            self._review.has_looked = True
        self._report(Event("result", call["name"], {"text": result.text}))
        return result

    def _is_offered(self, tool: str) -> bool:
        if self._must_answer:
            return tool == _ANSWER
        review = self._review
        return tool != "list_documents" or not lists_documents(review.request, review.services)

    def _instructed(self, messages: list[AnyMessage]) -> list[AnyMessage]:
        """The instruction joins the last result, since some servers refuse a user turn there."""
        if not self._must_answer:
            return messages
        messages, last = list(messages), messages[self._last_result]
        content = f"{last.text}\n\n{_LAST_STEP}"
        messages[self._last_result] = last.model_copy(update={"content": content})
        return messages

    def _refusal(self, name: str, arguments: dict[str, Any]) -> str | None:
        self._calls_this_step += 1
        if self._review.finished:
            return "Done."
        if self._calls_this_step > _CALLS_A_STEP:
            return f"At most {_CALLS_A_STEP} calls are run at a time."
        if name == _ANSWER:
            return None
        if self._must_answer:
            return _LAST_STEP
        signature = json.dumps([name, arguments], sort_keys=True, default=str)
        if signature in self._made_calls:
            self._repeats += 1
            return "You already made this call; its result is above. Try other terms, or answer."
        self._made_calls.add(signature)
        return None
