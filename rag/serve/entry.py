"""The ways into a server: the hosts that it answers as, and its tokens."""

import ipaddress
import socket
from dataclasses import dataclass, field

from rag.errors import UsageError
from rag.messages import Note

_SHORTEST_TOKEN = 16


@dataclass(frozen=True, kw_only=True)
class Access:
    """Which hosts the server answers as, and the tokens that it asks for."""

    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    token: str | None = field(default=None, repr=False)
    admin_token: str | None = field(default=None, repr=False)
    metrics_token: str | None = field(default=None, repr=False)  # opens /metrics and nothing else
    has_accounts: bool = False  # or a provider to sign in with, so that it needs no shared token

    def __post_init__(self) -> None:
        if self.is_shared and not (self.token or self.has_accounts):
            raise UsageError(Note("serve.needs_token"))
        for token in filter(None, (self.token, self.admin_token, self.metrics_token)):
            if len(token) < _SHORTEST_TOKEN or not token.isascii():
                raise UsageError(Note("serve.short_token", least=_SHORTEST_TOKEN))
        if self.token and self.token == self.admin_token:
            raise UsageError(Note("serve.same_admin_token"))
        if self.metrics_token and self.metrics_token in (self.token, self.admin_token):
            raise UsageError(Note("serve.same_metrics_token"))

    @property
    def is_shared(self) -> bool:
        """Another host name on loopback means a proxy in front, and so other people behind it."""
        return bool(self.allowed_hosts) or not _is_loopback(self.host)

    def knows_host(self, name: str) -> bool:
        """A name that an outsider controls could be pointed at this machine; an address cannot."""
        if _is_loopback(name) or name in map(str.lower, (self.host, *self.allowed_hosts)):
            return True
        is_exposed = not _is_loopback(self.host)
        return is_exposed and (_address(name) is not None or name == socket.gethostname().lower())


def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    address = _address(name)
    return name == "localhost" or (address is not None and address.is_loopback)
