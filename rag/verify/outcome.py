"""What the checks make of a claim."""

from dataclasses import dataclass
from typing import Literal

from rag.messages import Note

Check = Literal["provenance", "figures", "meaning", "judge"]


@dataclass(frozen=True)
class Fault:
    """Why a claim cannot carry a tick."""

    check: Check
    reason: Note  # what did not match
    is_contrary: bool = False  # the evidence says otherwise, and is not merely silent
    advice: str = ""  # for a model that may mend the claim


@dataclass(frozen=True)
class Verification:
    """The checks that ran on one claim, and the first fault that they found."""

    checks: tuple[Check, ...]
    fault: Fault | None = None
    conditions: tuple[str, ...] = ()  # of the cited rule, which must be shown beside the claim
    entailment: float | None = None
    unchecked: Note | None = None  # why meaning could not be checked
