"""The two cookies of signing in. No script can read them, and no other site's request has them."""

from starlette.requests import HTTPConnection
from starlette.responses import Response

SIGN_IN, ATTEMPT = "rag-sign-in", "rag-sign-in-attempt"

_THIS_HOST = "__Host-"  # a browser takes such a cookie only over TLS, and not from a sibling domain


def cookie_of(request: HTTPConnection, name: str) -> str:
    """Empty if there is none."""
    return request.cookies.get(_spelled(request, name), "")


def set_cookie(
    request: HTTPConnection, response: Response, name: str, value: str, seconds: int
) -> None:
    """With 0 seconds, it deletes the cookie."""
    spelled = _spelled(request, name)
    # "strict" would keep it from the provider's redirect back.
    response.set_cookie(
        spelled, value, seconds, secure=spelled != name, httponly=True, samesite="lax"
    )


def _spelled(request: HTTPConnection, name: str) -> str:
    return _THIS_HOST + name if request.app.state.has_tls else name
