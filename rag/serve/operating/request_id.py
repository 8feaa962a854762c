"""The id of the request that this task or thread works for, which its log lines carry."""

from contextvars import ContextVar

HEADER = "X-Request-Id"
REQUEST_LOG = "rag.requests"  # the logger with a line for each request, at the level DEBUG

current_request: ContextVar[str | None] = ContextVar("request_id", default=None)
