"""What every served model shares: a bounded retry, then one clear line."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import TypeVar
from urllib.parse import urlsplit

from rag.cancelling import stop_if_cancelled
from rag.errors import ModelError, RagError
from rag.messages import Note
from rag.models.endpoints import Endpoint
from rag.models.explanations import explain, is_too_long
from rag.models.failures import failure_of
from rag.settings import Settings

log = logging.getLogger(__name__)

T = TypeVar("T")

ATTEMPTS = 3
_ATTEMPTS_WHEN_OVERLOADED = 6  # half a minute in all
_LONGEST_WAIT = 60  # seconds; a server that asks for more has run out of quota for the day


class TooLong(ModelError):
    """The request does not fit the model's context. A shorter one may."""


@dataclass(frozen=True)
class RemoteModel:
    """Makes requests to one model, and turns their failures into ModelError."""

    name: str  # provider:model
    setting: str  # how the user chooses another
    endpoint: Endpoint | None = None  # None: the caller's own client
    secrets: tuple[str, ...] = field(default=(), repr=False)

    def call(self, request: Callable[[], T]) -> T:
        """Makes the request, again after a passing failure. Any other is a ModelError."""
        for attempt in count(1):
            stop_if_cancelled()
            try:
                return request()
            except RagError:
                raise
            except Exception as error:  # each provider's client has its own exception classes
                failure = failure_of(error, self.secrets)
            stop_if_cancelled()  # then the failure is our own hanging up
            explanation = explain(failure, self.endpoint, self.setting)
            attempts = _ATTEMPTS_WHEN_OVERLOADED if failure.status == 503 else ATTEMPTS
            # The jitter keeps those who failed together from coming back together.
            wait = 2.0 ** (attempt - 1) + random.random() if failure.wait is None else failure.wait
            if not explanation.worth_retrying or attempt >= attempts or wait > _LONGEST_WAIT:
                # Raised outside the handler: a client's own message may repeat the key.
                kind = TooLong if is_too_long(failure) else ModelError
                raise kind(Note("common.about", subject=self.name, what=explanation.note))
            if wait > 5:
                log.info(Note("models.retrying", model=self.name, seconds=wait))
            time.sleep(wait)
        raise AssertionError("unreachable")


def remote_model(
    name: str, setting: str, settings: Settings, endpoint: Endpoint | None = None
) -> RemoteModel:
    password = urlsplit(endpoint.url).password if endpoint else None
    secrets = (*(key.value for keys in settings.keys.values() for key in keys), password)
    return RemoteModel(name, setting, endpoint, tuple(filter(None, secrets)))
