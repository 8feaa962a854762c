"""The server's own refusals, as a program is told them and as the page shows them."""

from starlette.exceptions import HTTPException

from rag.messages import Note

# Each is worded by the entry refused_NAME of serve.toml.
_REFUSAL_STATUSES = {
    "host": 400,
    "token": 401,
    "other_site": 403,
    "editing": 403,
    "admin": 403,
    "metrics": 403,
    "not_an_upload": 400,
    "groups": 400,
    "no_doubt": 409,
    "no_user": 404,
    "dead_link": 404,
    "not_logged": 404,
    "exists": 412,
    "too_large": 413,
    "busy": 429,
    "cap": 429,
    "cap_on_text": 429,
    "stopping": 503,
    "build": 503,
}


class Refusal(HTTPException):
    """A request that the server turns down. With `seconds`, it may be tried again after them."""

    def __init__(self, name: str, **values: object) -> None:
        status, self.note = _REFUSAL_STATUSES[name], Note(f"serve.refused_{name}", **values)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        if "seconds" in values:
            headers["Retry-After"] = str(values["seconds"])
        super().__init__(status, str(self.note), headers)
