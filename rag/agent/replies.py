"""Makes a model's reply fit to act on, or says why it is not."""

from uuid import uuid4

from langchain_core.messages import AIMessage
from langchain_core.messages.tool import tool_call

from rag.agent.draft import calls_in_text
from rag.agent.thinking import without_thinking
from rag.errors import ModelError
from rag.messages import Note
from rag.models.failures import UnusableReply
from rag.models.remote import RemoteModel
from rag.settings import Settings

_BLOCKED = ("SAFETY", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII", "RECITATION", "CONTENT_FILTER")
_CUT_OFF = ("MAX_TOKENS", "MAX_OUTPUT_TOKENS", "LENGTH")
_ID_LENGTH = 9  # the only length that Mistral's models take


class CutOff(ModelError):
    """The reply reached the limit on tokens."""


def tidy(reply: AIMessage) -> None:
    """Drops inline thinking, and turns calls that the server left as text into real ones."""
    if (text := without_thinking(reply.text)) != reply.text:
        reply.content = text
    if not reply.tool_calls:
        for name, arguments in calls_in_text(text):
            call_id = uuid4().hex[:_ID_LENGTH]
            reply.tool_calls.append(tool_call(name=name, args=arguments, id=call_id))
            reply.content = ""


def check(reply: AIMessage, remote: RemoteModel, settings: Settings) -> None:
    """A blocked or empty reply raises nothing, and must not pass for "not in the documents"."""
    metadata = reply.response_metadata
    unfinished = (metadata.get("incomplete_details") or {}).get("reason")
    reason = str(unfinished or metadata.get("finish_reason") or metadata.get("done_reason") or "")
    reason = reason.upper()
    blocked = (metadata.get("prompt_feedback") or {}).get("block_reason")
    if blocked or reason in _BLOCKED:
        cause = getattr(blocked, "name", blocked) or reason
        raise ModelError(Note("answers.reply_blocked", model=remote.name, cause=cause))
    # A malformed call beside sound ones would go unanswered, which servers refuse.
    if reply.tool_calls and not reply.invalid_tool_calls:
        return
    named = {"model": remote.name, "setting": remote.setting}
    if reason == "CONTINUATION":  # Gemini has written all that one request allows
        raise CutOff(Note("answers.cut_off_at_request_limit", **named))
    if reason in _CUT_OFF:  # asking again would only spend as many tokens again
        if settings.max_tokens:
            raise CutOff(Note("answers.cut_off_at_our_limit", tokens=settings.max_tokens, **named))
        raise CutOff(Note("answers.cut_off_at_token_limit", **named))
    if reply.invalid_tool_calls:
        raise UnusableReply(Note("answers.malformed_call"))
    if not reply.text.strip():
        why = reason or Note("answers.no_reason_given")
        raise UnusableReply(Note("answers.empty_reply", reason=why))
