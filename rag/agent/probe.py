"""One round trip with a tool, on a made-up passage, to see whether a model can drive the agent."""

import json

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage

from rag.agent.replies import ANSWER_TOOL, check, tidy
from rag.errors import ModelError
from rag.messages import Note
from rag.models.privacy import untraced
from rag.models.remote import RemoteModel
from rag.settings import Settings

_INSTRUCTIONS = (
    "You answer questions about the user's documents, using only what your tools return. "
    "Call `search` first. Then call `answer`, citing the numbers of the sentences you use."
)
_QUESTION = "For how many days may a visitor borrow an umbrella?"
_FIGURE = "17"
_PASSAGE = f"## example.pdf | page 1\n[1] A visitor may borrow an umbrella for {_FIGURE} days."
_SEARCH_TOOL = {
    "name": "search",
    "description": "Search the documents. Returns numbered sentences.",
    "parameters": {
        "type": "object",
        "properties": {"terms": {"type": "string", "description": "A few words on one topic."}},
        "required": ["terms"],
    },
}


def answers_from_a_tool(model: BaseChatModel, remote: RemoteModel, settings: Settings) -> bool:
    """False if both requests worked but the reply ignored the passage. ModelError if one failed."""
    equipped = model.bind_tools([_SEARCH_TOOL, ANSWER_TOOL])
    messages: list[AnyMessage] = [SystemMessage(_INSTRUCTIONS), HumanMessage(_QUESTION)]

    def ask() -> AIMessage:
        with untraced():
            reply = equipped.invoke(messages)
        tidy(reply)
        check(reply, remote, settings)
        return reply

    first = remote.call(ask)
    if not first.tool_calls:
        raise ModelError(Note("answers.no_tool_called", model=remote.name, setting=remote.setting))
    results = [
        ToolMessage(_PASSAGE, tool_call_id=c["id"], name=c["name"]) for c in first.tool_calls
    ]
    messages += [first, *results]
    second = remote.call(ask)
    return _FIGURE in second.text + json.dumps([call["args"] for call in second.tool_calls])
