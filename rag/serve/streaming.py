"""An answer as server-sent events: the agent's steps as they happen, then the answer."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from rag.answers.run import Event
from rag.errors import ModelError
from rag.messages import Language
from rag.serve.replies import EXPECTED, message_of

Ask = Callable[[Callable[[Event], None]], Awaitable[dict[str, Any]]]


async def answer_events(
    ask: Ask, language: Language | None, *, has_model: bool
) -> AsyncIterator[str]:
    """`language` is the page's, for an error."""
    loop, steps = asyncio.get_running_loop(), asyncio.Queue[Event | None]()

    def report(event: Event) -> None:
        if event.kind == "call" and event.name != "answer":  # a draft answer is unverified
            loop.call_soon_threadsafe(steps.put_nowait, event)

    def finished(task: "asyncio.Future[dict[str, Any]]") -> None:
        if not task.cancelled():
            task.exception()  # marks it as seen, in case nobody is listening
        steps.put_nowait(None)

    work = asyncio.ensure_future(ask(report))
    work.add_done_callback(finished)
    try:
        while step := await steps.get():
            yield _event("step", {"tool": step.name, "arguments": step.detail})
        yield _event("answer", work.result())
    except EXPECTED as error:
        more = {"model_failed": True} if has_model and isinstance(error, ModelError) else {}
        yield _event("error", {"error": message_of(error, language), **more})
    finally:
        work.cancel()


def _event(name: str, data: object) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
