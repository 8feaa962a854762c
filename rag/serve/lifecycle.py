"""Where a server stands between its start and its stop."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

ModelsState = Literal["loading", "loaded", "failed"]


@dataclass
class Lifecycle:
    """Shared by the guard, the readiness route and whatever stops the server."""

    models: ModelsState = "loaded"
    is_stopping: bool = False
    in_flight: Counter[str] = field(default_factory=Counter)  # requests, by their kind
    threads: list[threading.Thread] = field(default_factory=list)  # of the work in the background
    has_cut_off: bool = False  # a request that did not finish in time
