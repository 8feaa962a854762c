"""Recognises a message by its fixed words, and says it anew."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter


@dataclass(frozen=True)
class PageText:
    """What the page says, in both its languages."""

    korean: str
    english: str

    def __add__(self, other: "PageText") -> "PageText":
        return PageText(f"{self.korean} {other.korean}", f"{self.english} {other.english}")

    def said(self, korean: bool, **values: object) -> str:
        return (self.korean if korean else self.english).format(**values)


# By the messages that it stands for. In those, {name} is a value to keep and {} one to drop.
Rewordings = Sequence[tuple[Sequence[str], PageText]]

TELL_ADMINISTRATOR = PageText("관리자에게 알려 주세요.", "Please tell the administrator.")
TRY_AGAIN = PageText(
    "잠시 후 다시 시도하고, 계속되면 관리자에게 알려 주세요.",
    "Try again shortly, and tell the administrator if it keeps happening.",
)
RELOAD = PageText("페이지를 새로 고친 뒤 다시 시도해 주세요.", "Reload the page and try again.")


def reworded(message: str, table: Rewordings, korean: bool) -> str | None:
    """By the first entry that fits. None if there is none."""
    for patterns, text in table:
        for pattern in patterns:
            if (values := _values_in(message, pattern)) is not None:
                return text.said(korean, **values)
    return None


def _values_in(message: str, pattern: str) -> dict[str, str] | None:
    """No regular expression is used, since one with several wildcards is not linear."""
    words, names = [""], []
    for fixed, name, _, _ in Formatter().parse(pattern):
        words[-1] += fixed
        if name is not None:
            names.append(name)
            words.append("")
    if not names:
        return {} if message == pattern else None
    position, end = len(words[0]), len(message) - len(words[-1])
    if position > end or not message.startswith(words[0]) or not message.endswith(words[-1]):
        return None
    values = []
    for fixed in words[1:-1]:
        if (found := message.find(fixed, position, end)) < 0:
            return None
        values.append(message[position:found])
        position = found + len(fixed)
    values.append(message[position:end])
    return {name: value for name, value in zip(names, values, strict=True) if name}
