"""Says in one line why a request to a served model failed, and what to do about it."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from rag.messages import Note
from rag.models.endpoints import Endpoint
from rag.models.failures import Failure, UnusableReply
from rag.network import Redirected, host_of, is_loopback

_TOO_LONG = (
    *("context length", "context_length", "context size", "context window"),
    "exceeds the maximum number of tokens",
)
_OUT_OF_MONEY = ("insufficient_quota", "spending cap", "credits are depleted")
_NO_QUOTA = re.compile(r"\blimit: 0(?![.\d]?\d)")
# Failures that will not pass, whatever their status, by the words of the server that gives them.
_LASTING = {
    "requires more system memory": "models.cure_memory",
    "--jinja": "models.cure_jinja",
    "--embeddings": "models.cure_embeddings",
    "--enable-auto-tool-choice": "models.cure_vllm",
    "does not support tools": "models.cure_tools",
    "does not logits": "models.cure_other_server",
    "does not support chat": "models.cure_language_model",
    "does not support embeddings": "models.cure_embedding_model",
}


@dataclass(frozen=True)
class Explanation:
    """A failure in words, with its cure."""

    note: Note
    worth_retrying: bool = False


def is_too_long(failure: Failure) -> bool:
    """Whether the request did not fit the model's context."""
    is_refusal = failure.status not in (None, 429)
    return is_refusal and failure.mentions(*_TOO_LONG) and not failure.mentions(*_LASTING)


def explain(failure: Failure, endpoint: Endpoint | None, setting: str) -> Explanation:
    """`setting` is how the user chooses another model. A caller's own model has no endpoint."""
    status, said = failure.status, _said(failure)
    if failure.kinds.startswith(UnusableReply.__name__):
        unusable = Note("models.unusable_reply", reason=failure.reason, setting=setting)
        return Explanation(unusable, worth_retrying=True)
    if blocked := _blocked_on_the_way(failure, endpoint):
        return Explanation(blocked)
    if status is None and (unreached := _unreached(failure, endpoint)):
        return unreached
    if refused := _refused(failure, endpoint, setting):
        return Explanation(refused)
    if status in (402, 429):
        return _over_a_limit(failure, setting)
    if status == 408:
        return Explanation(Note("models.timed_out"), worth_retrying=True)
    if status is not None and status >= 500:
        is_own = endpoint is not None and endpoint.stays_local
        code = "models.own_server_failed" if is_own else "models.server_failed"
        return Explanation(Note(code, status=status, said=said), worth_retrying=True)
    kind = status or failure.kinds.split()[0]
    # At a wrong path some servers answer 200, with something that the client cannot read.
    if not status and (cure := _other_path(endpoint)):
        return Explanation(Note("models.request_failed_at_path", kind=kind, said=said, cure=cure))
    return Explanation(Note("models.request_failed", kind=kind, said=said))


def _said(failure: Failure) -> str:
    return f": {failure.reason}" if failure.reason else ""


def _blocked_on_the_way(failure: Failure, endpoint: Endpoint | None) -> Note | None:
    """What kept the request from the model, and would do so again."""
    if Redirected.__name__ in failure.kinds:
        return Note("models.redirected", host=failure.reason)
    if failure.page is not None and failure.status in (None, 403, 407, 451):
        return Note("models.web_page", title=f" ({failure.page})" if failure.page else "")
    if failure.mentions("socksio"):
        return Note("models.needs_socks")
    if "LocalProtocolError" in failure.kinds or "UnicodeEncodeError" in failure.kinds:
        return Note("models.key_malformed", cure=_check_key(failure, endpoint))
    if "RefreshError" in failure.kinds:
        return Note("models.credentials_refused", said=_said(failure))
    return None


def _refused(failure: Failure, endpoint: Endpoint | None, setting: str) -> Note | None:
    """Why the server turned the request down, if it would do so again."""
    status, said = failure.status, _said(failure)
    for words, cure in _LASTING.items():
        if failure.mentions(words):
            return Note("models.server_says", said=said, cure=Note(cure))
    if is_too_long(failure):
        is_ollama = endpoint is not None and endpoint.provider == "ollama"
        cure = "models.cure_ollama_context" if is_ollama else "models.cure_context"
        return Note("models.too_long", said=said, cure=Note(cure))
    if status == 401 or (status == 400 and failure.mentions("api key", "api_key")):
        # The server's words are left out, because they may repeat a part of the key.
        return Note("models.key_refused", status=status, cure=_check_key(failure, endpoint))
    if status == 403:
        return Note("models.access_refused", said=said, cure=_check_key(failure, endpoint))
    return _not_found(failure, endpoint, setting) if status in (404, 405) else None


def _over_a_limit(failure: Failure, setting: str) -> Explanation:
    """Only a limit for the minute is worth waiting for, though Google asks to retry them all."""
    status, said = failure.status, _said(failure)
    if _NO_QUOTA.search(failure.whole):
        return Explanation(Note("models.no_quota", status=status, said=said, setting=setting))
    if status == 402 or failure.mentions(*_OUT_OF_MONEY):
        return Explanation(Note("models.quota_spent", status=status, said=said))
    if failure.mentions("perday", "per day"):
        spent = Note("models.daily_quota_spent", status=status, said=said, setting=setting)
        return Explanation(spent)
    return Explanation(Note("models.rate_limited", status=status, said=said), worth_retrying=True)


def _unreached(failure: Failure, endpoint: Endpoint | None) -> Explanation | None:
    kinds = failure.kinds
    if "Timeout" in kinds and "ConnectTimeout" not in kinds:
        return Explanation(Note("models.timed_out"), worth_retrying=True)
    if not any(
        kind in kinds for kind in ("Connect", "Protocol", "ReadError", "Proxy", "Transport")
    ):
        return None
    if endpoint is None:
        return Explanation(Note("models.unreached"), worth_retrying=True)
    host, address = endpoint.host, endpoint.address
    if "RemoteProtocolError" in kinds or "ReadError" in kinds:
        return Explanation(Note("models.connection_closed", host=host), worth_retrying=True)
    if failure.mentions("certificate_verify_failed"):
        return Explanation(Note("models.untrusted_certificate", host=host))
    cure = _how_to_reach(endpoint)
    if address:
        note = Note("models.unreached_as_given", host=host, cure=cure, origin=address.origin)
    else:
        note = Note("models.unreached_at", host=host, cure=cure)
    return Explanation(note, worth_retrying=True)


def _how_to_reach(endpoint: Endpoint) -> Note:
    if endpoint.proxy:
        return Note("models.cure_proxy", proxy=host_of(endpoint.proxy))
    if not is_loopback(endpoint.url):
        return Note("models.cure_network")
    return Note(
        "models.cure_start_ollama" if endpoint.provider == "ollama" else "models.cure_start"
    )


def _not_found(failure: Failure, endpoint: Endpoint | None, setting: str) -> Note:
    status, said = failure.status, _said(failure)
    if failure.mentions("deploymentnotfound"):
        return Note("models.no_deployment", status=status, said=said, setting=setting)
    is_ollama = endpoint is not None and endpoint.provider == "ollama"
    cure = _other_path(endpoint) or (Note("models.cure_not_ollama") if is_ollama else None)
    if cure and "model" not in failure.reason.lower():
        return Note("models.nothing_served", status=status, cure=cure)
    if endpoint and is_ollama:
        return Note("models.not_pulled", status=status, model=endpoint.model)
    return Note("models.no_such_model", status=status, said=said, setting=setting)


def _other_path(endpoint: Endpoint | None) -> Note | None:
    """The cure, if the address's path is not the usual one for its provider."""
    if endpoint is None or endpoint.address is None:
        return None
    parts, origin = urlsplit(endpoint.url), endpoint.address.origin
    path = parts.path.rstrip("/")
    if endpoint.provider == "openai" and not path.endswith("/v1"):
        usual = f"{parts.scheme}://{endpoint.host}{path.partition('/v1')[0]}/v1"
        return Note("models.cure_usual_path", origin=origin, url=usual)
    if endpoint.provider != "openai" and path:
        return Note("models.cure_no_path", origin=origin, path=path)
    return None


def _check_key(failure: Failure, endpoint: Endpoint | None) -> Note:
    if endpoint is None:
        return Note("models.cure_own_key")
    if endpoint.withheld:
        return endpoint.withheld
    if endpoint.provider == "ollama":
        if not endpoint.key:
            return Note("models.cure_ollama_sign_in")
        return Note("models.cure_key", variable="OLLAMA_API_KEY")
    if endpoint.provider == "openai":
        variable = "AZURE_OPENAI_API_KEY" if endpoint.is_azure else "OPENAI_API_KEY"
        return Note("models.cure_key", variable=variable)
    if endpoint.vertex and endpoint.vertex.by_key:
        return Note("models.cure_studio_key", switch=endpoint.vertex.switch.name)
    if endpoint.vertex:
        return Note("models.cure_project")
    if failure.status == 403:
        return Note("models.cure_vertex_key")
    return Note("models.cure_key", variable="GOOGLE_API_KEY")
