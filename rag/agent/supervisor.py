"""The middleware that bounds the agent's loop and reports each step."""

import json
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from langchain.agents.middleware import (
    AgentMiddleware,
    AgentState,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
    hook_config,
)
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.messages.tool import tool_call

from rag.agent.draft import ANSWER_TOOL, calls_in_text, draft_from_text
from rag.agent.review import Review
from rag.answers.answer import Usage
from rag.answers.inquiry import Event
from rag.errors import ModelError
from rag.models.remote import Service, UnusableReply

_ANSWER = ANSWER_TOOL["name"]
_CALLS_A_STEP = 5
_REPEATS = 2  # a model that repeats itself this often has nothing more to try
_BLOCKED = ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "CONTENT_FILTER")
_LAST_STEP = "No searches are left. Call `answer` now, from the evidence you have."


class Supervisor(AgentMiddleware[AgentState[Any], Any]):
    def __init__(self, review: Review, service: Service, max_steps: int, *, peek: bool) -> None:
        super().__init__()
        self._review, self._service, self._max_steps, self._peek = review, service, max_steps, peek
        self._report = review.inquiry.on_event
        self._made_calls: set[str] = set()
        self._repeats = 0
        self._calls_this_step = 0
        self._must_answer = False
        self.usage = Usage()

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        steps = self.usage.model_calls
        if self._review.finished or steps >= self._max_steps:
            return {"jump_to": "end"}
        self._calls_this_step = 0
        # Two steps are kept for answering: one to answer, one to mend a rejected claim.
        if not self._must_answer and (
            self._repeats >= _REPEATS or steps >= max(1, self._max_steps - 2)
        ):
            self._must_answer, self._max_steps = True, min(self._max_steps, steps + 2)
            return {"messages": [HumanMessage(_LAST_STEP)]}
        return None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        if self._must_answer:
            tools = [tool for tool in request.tools if getattr(tool, "name", None) == _ANSWER]
            request = request.override(tools=tools)

        def attempt() -> ModelResponse[Any]:
            response = handler(request)
            message = response.result[-1]
            if isinstance(message, AIMessage) and not message.tool_calls:
                for name, arguments in calls_in_text(message.text):
                    message.tool_calls.append(tool_call(name=name, args=arguments, id=uuid4().hex))
                    message.content = ""
            self._check(message)
            return response

        response = self._service.call(attempt)
        tokens: Any = getattr(response.result[-1], "usage_metadata", None) or {}
        used = {name: int(tokens.get(name, 0)) for name in ("input_tokens", "output_tokens")}
        self.usage = Usage(
            self.usage.model_calls + 1,
            self.usage.input_tokens + used["input_tokens"],
            self.usage.output_tokens + used["output_tokens"],
        )
        self._report(Event("usage", self._service.name, used))
        return response

    @hook_config(can_jump_to=["model", "end"])
    def after_model(self, state: AgentState[Any], runtime: Any) -> dict[str, Any] | None:
        message = state["messages"][-1]
        if self._peek:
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

    def _check(self, message: Any) -> None:
        """A blocked or empty reply raises nothing, and must not pass for "not in the documents"."""
        metadata = message.response_metadata
        reason = str(metadata.get("finish_reason") or metadata.get("done_reason") or "").upper()
        blocked = (metadata.get("prompt_feedback") or {}).get("block_reason")
        if blocked or reason in _BLOCKED:
            cause = getattr(blocked, "name", blocked) or reason
            raise ModelError(
                f"{self._service.name}: the provider blocked the reply ({cause}); "
                "reword the question, or use --model quote"
            )
        if message.tool_calls:
            return
        if message.invalid_tool_calls:
            raise UnusableReply("the model's tool call was malformed")
        if not message.text.strip():
            raise UnusableReply(f"the model's reply was empty ({reason or 'no reason given'})")
        if reason in ("MAX_TOKENS", "LENGTH"):
            raise UnusableReply(f"the model's reply was cut off ({reason})")
