"""The address of a served model, the key that may go there, and the notice that says so.

Both are settled here and handed to the provider's client, so that no variable of that client's own
can send text to a host that the notice does not name. A .env or an index may have come from
somebody else, so an address from a .env gets only that file's key, and an index's gets none.
"""

import logging
import re
from dataclasses import dataclass, field, replace
from os.path import realpath
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit

from rag import network
from rag.errors import UsageError
from rag.messages import Note, joined
from rag.paths import path_of
from rag.settings import Choice, Settings, Vertex

log = logging.getLogger(__name__)

OPENAI_HOST = "api.openai.com"
GEMINI_HOST = "generativelanguage.googleapis.com"
_AZURE_HOSTS = (".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com")
_OLLAMA_HOST, _OLLAMA_PORT = "ollama.com", 11434


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """Where one model's requests go, and by which way."""

    provider: str
    model: str
    url: str = field(repr=False)  # it may hold a password
    proxy: str | None = field(repr=False)
    address: Choice | None  # None: the provider's own
    unused_proxy: Choice | None = None
    key: str | None = field(default=None, repr=False)  # the one that may go there
    withheld: Note | None = None  # if there is a key that may not: why, and how to send it
    is_trusted: bool = True  # whether the shell's other secrets may go there
    vertex: Vertex | None = None
    is_azure: bool = False
    forwards_to: str | None = None  # the host to which an Ollama server passes this model's work

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def host(self) -> str:
        """The host as a notice names it."""
        return network.host_of(self.url)

    @property
    def stays_local(self) -> bool:
        """Whether the text never leaves this machine."""
        return network.is_loopback(self.url) and not self.forwards_to

    @property
    def route(self) -> Note:
        route = network.route_to(self.url, self.proxy)
        if self.forwards_to:
            return Note("models.route_forwarded", host=self.forwards_to, route=route)
        return route

    def describe(self, model_choice: Choice | None = None) -> Note:
        """Every host that gets the text, and what chose it."""
        origins = [choice.origin for choice in (model_choice, self.address) if choice]
        details = [
            Note("models.chosen_by", model=self.name, origins=origins) if origins else self.name
        ]
        if self.unused_proxy:
            details.append(Note("models.proxy_unused", origin=self.unused_proxy.origin))
        if self.withheld:
            details.append(self.withheld)
        return Note("models.destination", route=self.route, details=details)


def endpoint_of(name: str, address: Choice | None, settings: Settings) -> Endpoint:
    """`name` is provider:model. This makes no connection."""
    provider, _, model = name.partition(":")
    address = address or settings.provider_urls[provider]
    vertex = settings.vertex if provider == "google_genai" else None
    url = _url(provider, address.value if address else _default_url(provider, vertex), settings)
    if not network.is_address(url):
        origin = address.origin if address else "GOOGLE_CLOUD_LOCATION"
        raise UsageError(Note("models.no_address", origin=origin))
    proxy = network.proxy_for(url)
    is_cloud = provider == "ollama" and model.lower().endswith((":cloud", "-cloud"))
    endpoint = Endpoint(
        provider=provider,
        model=model,
        url=url,
        proxy=proxy,
        address=address,
        unused_proxy=None if proxy or network.is_loopback(url) else settings.dotenv_proxy,
        vertex=vertex,
        is_azure=provider == "openai" and _is_azure(url, settings),
        forwards_to=_OLLAMA_HOST if is_cloud and network.host_of(url) != _OLLAMA_HOST else None,
    )
    endpoint = _with_key(endpoint, _untrusted_source(endpoint, settings), settings)
    return _with_openai_proxy(endpoint, settings)


def announce(
    endpoint: Endpoint, what: Note, model_choice: Choice | None, advice: Note | None = None
) -> None:
    """Says where text goes, unless it stays here at an address that the user must know of."""
    address = endpoint.address
    is_implied = model_choice is not None and not model_choice.name.startswith("RAG_")
    # "ollama:" promises this machine, and another port may be a tunnel to a different one.
    is_diverted = address is not None and (address.file or address.name == "OLLAMA_HOST")
    notice = Note("models.goes_to", what=what, where=endpoint.describe(model_choice))
    if is_implied or not endpoint.stays_local:
        log.warning(joined([notice, advice], " ") if advice else notice)
    elif is_diverted:
        log.warning(notice)


def _untrusted_source(endpoint: Endpoint, settings: Settings) -> Choice | None:
    """The .env or index that gave the address, unless it is the provider's or the user's too."""
    provider, url = endpoint.provider, endpoint.url.rstrip("/")
    own = _url(provider, _default_url(provider, endpoint.vertex), settings)
    is_ollamas = provider == "ollama" and url == f"https://{_OLLAMA_HOST}"
    if endpoint.address is None or url == own or is_ollamas:
        return None
    chat_address = settings.base_url if settings.model.startswith(f"{provider}:") else None
    named = (settings.embedder_base_url, chat_address, settings.provider_urls[provider])
    # The whole address must be the same, as a gateway's paths may belong to different people.
    same = [
        choice
        for choice in (*named, settings.azure_url if endpoint.is_azure else None, endpoint.address)
        if choice and _url(provider, choice.value, settings).rstrip("/") == url
    ]
    return None if any(choice.is_users_own for choice in same) else same[0]


def _with_key(endpoint: Endpoint, untrusted: Choice | None, settings: Settings) -> Endpoint:
    keys = _keys(endpoint, settings)
    if untrusted is None:
        return replace(endpoint, key=keys[0].value if keys else None)
    key = next((key.value for key in keys if key.file and key.file == untrusted.file), None)
    withheld = _why_withheld(keys[0], untrusted, endpoint) if keys and key is None else None
    return replace(endpoint, key=key, withheld=withheld, is_trusted=False)


def _keys(endpoint: Endpoint, settings: Settings) -> tuple[Choice, ...]:
    if endpoint.vertex and not endpoint.vertex.by_key:
        # A .env may name any file of this machine, but only one in its folder came with it.
        named = endpoint.vertex.credentials
        file = named.file if named and _is_beside(path_of(named.value), named.file) else None
        return (Choice("", Note("models.google_sign_in"), file),)
    return (
        *(settings.keys["azure"] if endpoint.is_azure else ()),
        *settings.keys[endpoint.provider],
    )


def _is_beside(path: Path, dotenv: Path | None) -> bool:
    return dotenv is not None and Path(realpath(path)).is_relative_to(realpath(dotenv.parent))


def _why_withheld(key: Choice, address: Choice, endpoint: Endpoint) -> Note:
    if file := address.file:
        return Note("models.withheld_from_file", key=key.name, file=file, variable=address.name)
    parts = urlsplit(endpoint.url)
    url = f"{parts.scheme}://{endpoint.host}{parts.path}"
    return Note("models.withheld_from_index", key=key.name, url=url)


def _with_openai_proxy(endpoint: Endpoint, settings: Settings) -> Endpoint:
    """One from a .env is used only if no secret from elsewhere would pass through it."""
    proxy = settings.openai_proxy
    if proxy is None or endpoint.provider != "openai" or network.is_loopback(endpoint.url):
        return endpoint
    if proxy.file:
        keys = [key.value for key in _keys(endpoint, settings) if key.file == proxy.file]
        is_files_address = endpoint.address is not None and endpoint.address.file == proxy.file
        if (endpoint.key and not keys) or (
            urlsplit(endpoint.url).username and not is_files_address
        ):
            return replace(endpoint, unused_proxy=proxy)
        endpoint = replace(endpoint, key=endpoint.key and keys[0], is_trusted=False)
    return replace(endpoint, proxy=proxy.value, unused_proxy=None)


def _url(provider: str, given: str, settings: Settings) -> str:
    if provider == "ollama":
        return _ollama_url(given)
    is_azure = provider == "openai" and network.is_address(given) and _is_azure(given, settings)
    return _azure_url(given) if is_azure else given


def _default_url(provider: str, vertex: Vertex | None) -> str:
    if provider == "ollama":
        return "127.0.0.1"
    if provider == "openai":
        return f"https://{OPENAI_HOST}/v1"
    if vertex is None:
        return f"https://{GEMINI_HOST}"
    if not re.fullmatch("[a-zA-Z0-9-]{1,40}", vertex.location):  # it is a part of the host's name
        return ""
    if vertex.location == "global":
        return "https://aiplatform.googleapis.com"
    if vertex.location in ("us", "eu"):
        return f"https://aiplatform.{vertex.location}.rep.googleapis.com"
    return f"https://{vertex.location}-aiplatform.googleapis.com"


def _ollama_url(given: str) -> str:
    """Ollama's addresses may lack the scheme, the host or the port: "0.0.0.0", ":11500"."""
    if "://" not in given:
        place, slash, path = given.partition("/")
        host, colon, port = place.rpartition(":")
        if not colon or place.endswith("]"):
            host, port = place, str(_OLLAMA_PORT)
        given = f"http://{host or '127.0.0.1'}:{port}{slash}{path}"
    # A server may listen on every address, but Windows cannot connect to that.
    return given.replace("://0.0.0.0", "://127.0.0.1", 1)


def _is_azure(url: str, settings: Settings) -> bool:
    named = settings.azure_url.value if settings.azure_url else ""
    if network.is_address(named) and network.host_of(named) == network.host_of(url):
        return True
    return (urlsplit(url).hostname or "").endswith(_AZURE_HOSTS)


def _azure_url(url: str) -> str:
    """The v1 API, from the resource's address or a deployment's, as the portal shows them."""
    parts = urlsplit(url)
    prefix, found, _ = f"{parts.path.rstrip('/')}/".partition("/openai/")
    if not found and prefix != "/":  # another API of that host, such as /models
        return url
    return urlunsplit((parts.scheme, parts.netloc, f"{prefix.rstrip('/')}/openai/v1", "", ""))
