"""What a provider's claims come to: who someone is, whether they may enter, and their role."""

import logging
from collections.abc import Mapping
from typing import Any, Literal

from rag.access.viewer import group_set
from rag.errors import RagError
from rag.messages import Note
from rag.serve.oidc_settings import OidcSettings, folded
from rag.store.accounts import Account, GroupsUnknown
from rag.text.strings import nfc, one_line, shorten

log = logging.getLogger(__name__)

TokenClaims = Mapping[str, Any]

_NAME_CLAIMS = ("preferred_username", "email", "sub")


class NotAdmitted(RagError):
    """The provider vouched for someone whom this server does not let in.

    The page is told `why`, and words it. The note is for the server's log.
    """

    def __init__(self, *, why: Literal["outsider"] | GroupsUnknown, note: Note) -> None:
        super().__init__(note)
        self.why = why


def needs_userinfo(settings: OidcSettings, claims: TokenClaims) -> bool:
    """Whether the ID token lacks something that decides. Google's has all that Google will say."""
    if settings.is_google:
        return False
    email_matters = bool(settings.admin_emails or settings.allowed_domains)
    lacks_email = not ("email" in claims and "email_verified" in claims)
    return _groups_in(settings, claims) is None or (email_matters and lacks_email)


def account_of(
    settings: OidcSettings, issuer: str, claims: TokenClaims, userinfo: TokenClaims | None
) -> Account:
    """From an ID token's claims, and UserInfo's, which are None if it failed. Or NotAdmitted."""
    said = {**(userinfo or {}), **claims}
    name = as_line(str(next(said[claim] for claim in _NAME_CLAIMS if said.get(claim))))
    groups, unknown = _groups_in(settings, said), None
    if groups is None:
        groups, unknown = frozenset(), _why_unknown(settings, said, has_failed=userinfo is None)
    # An address and the word that it is verified must come from one reply.
    email = _verified_email(settings, claims) or _verified_email(settings, userinfo or {})
    account = Account(
        name,
        tuple(sorted(groups)),
        is_admin=settings.admin_group in groups or email in settings.admin_emails,
        issuer=issuer,
        subject=str(claims["sub"]),
        groups_unknown=unknown,
    )
    if email not in settings.admin_emails:
        # Anyone can open a Google account under a company's address. Only `hd` says who runs it.
        domain = claims.get("hd") if settings.is_google else email and email.rpartition("@")[2]
        _check_admission(settings, account, folded(str(domain or "")), userinfo is None)
    return account


def as_line(text: str) -> str:
    """A provider's words, fit to be stored and printed."""
    return shorten(one_line(nfc(text)), 200)


def _check_admission(
    settings: OidcSettings, account: Account, domain: str, has_failed: bool
) -> None:
    """`has_failed`: UserInfo did, so the domain or the groups may only be unknown."""
    if settings.allowed_domains and domain not in settings.allowed_domains:
        if domain:
            note = Note("serve.other_domain", name=account.name, domain=as_line(domain))
            raise NotAdmitted(why="outsider", note=note)
        note = Note("serve.no_domain", name=account.name)
        raise NotAdmitted(why="userinfo_failed" if has_failed else "outsider", note=note)
    is_member = account.is_admin or not settings.allowed_groups.isdisjoint(account.groups)
    if settings.allowed_groups and not is_member:
        raise NotAdmitted(
            why=account.groups_unknown or "outsider",
            note=Note("serve.not_in_groups", name=account.name),
        )


def _groups_in(settings: OidcSettings, claims: TokenClaims) -> frozenset[str] | None:
    """The claim's name may be an address with dots, or a path such as realm_access.roles."""
    name = settings.groups_claim
    value: Any = claims
    for part in [name] if name in claims else name.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    if not isinstance(value, str | list):
        return None
    groups = group_set(value if isinstance(value, str) else [g for g in value if type(g) is str])
    # Keycloak sends paths. "/hr" is also "hr", but "/seoul/hr" is another group: "seoul/hr".
    return groups | group_set(group.removeprefix("/") for group in groups)


def _why_unknown(
    settings: OidcSettings, claims: TokenClaims, *, has_failed: bool
) -> GroupsUnknown | None:
    """Logs why there is no claim of groups. Providers also leave it out for someone with none."""
    claim, elsewhere = settings.groups_claim, claims.get("_claim_names")
    is_elsewhere = isinstance(elsewhere, Mapping) and claim in elsewhere
    why: GroupsUnknown | None = "userinfo_failed" if has_failed else None
    if is_elsewhere or (claim == "groups" and claims.get("hasgroups")):
        why = "too_many"
    if why:
        log.error(Note(f"serve.groups_{why}"))
    elif not settings.is_google:
        log.warning(Note("serve.no_groups_claim", claim=claim))
    return why


def _verified_email(settings: OidcSettings, claims: TokenClaims) -> str | None:
    email, verified = claims.get("email"), claims.get("email_verified")
    if not (isinstance(email, str) and "@" in email and (verified is True or verified == "true")):
        return None
    email = folded(email)
    # Google checks an address that it does not host only once, and it may have changed hands.
    if settings.is_google and not (claims.get("hd") or email.endswith("@gmail.com")):
        return None
    return email
