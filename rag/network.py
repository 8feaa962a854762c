"""Where an address leads: to this machine directly, or elsewhere and perhaps through a proxy."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from rag.cancelling import current_cancellation
from rag.messages import Note, verbatim


class Redirected(Exception):
    """The server pointed to another host, which the message names. Nothing was sent there."""


def is_address(url: str) -> bool:
    """Whether it is an http or https address with a host and a usable port."""
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def host_of(url: str) -> str:
    """The host and port, without any user name or password."""
    return urlsplit(url if "://" in url else f"//{url}").netloc.rpartition("@")[2]


def is_loopback(url: str) -> bool:
    """Whether an address names this machine. No name is looked up."""
    name = urlsplit(url).hostname or ""
    try:
        address = ip_address(name)
    except ValueError:
        return name.removesuffix(".") == "localhost"
    return address.is_loopback or address.is_unspecified  # 0.0.0.0, as servers print it


def proxy_for(url: str) -> str | None:
    """The proxy that the environment or the system sets for this address."""
    from urllib.request import getproxies, proxy_bypass

    if is_loopback(url):
        return None
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(host_of(url)):
        return None
    for exempt in proxies.get("no", "").split(","):  # urllib knows no ranges like 10.0.0.0/8
        with suppress(ValueError):
            if ip_address(parts.hostname or "") in ip_network(exempt.strip(), strict=False):
                return None
    return proxy if "://" in proxy else f"http://{proxy}"


def route_to(url: str, proxy: str | None) -> Note:
    """The hosts that a request reaches, in words."""
    if is_loopback(url):
        return Note("models.route_local", host=host_of(url))
    if proxy:
        return Note("models.route_by_proxy", host=host_of(url), proxy=host_of(proxy))
    return verbatim(host_of(url))


def client_options(url: str, proxy: str | None) -> dict[str, Any]:
    """Arguments for an httpx client that goes exactly the way `route_to` says."""
    import httpx

    named = httpx.URL(url)

    def stay(request: httpx.Request) -> None:
        if (request.url.host, request.url.port) != (named.host, named.port):
            raise Redirected(host_of(str(request.url)))

    options: dict[str, Any] = {"trust_env": False, "proxy": proxy}
    options["event_hooks"] = {"request": [stay, _make_cancellable]}
    # Without trust_env the client would also pass over these two.
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        import ssl

        options["verify"] = ssl.create_default_context()  # which reads them
    return options


def _make_cancellable(request: Any) -> None:
    """Gives the request a connection of its own, which cancelling the work hangs up."""
    if (cancellation := current_cancellation()) is None:
        return

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            cancellation.watch(details["return_value"].get_extra_info("socket"))

    request.headers["Connection"] = "close"
    request.extensions = {**request.extensions, "trace": trace}
