"""Marks that change what the figure beside them means: raised characters and boxes to tick."""

import re

# Raised and lowered characters, written so that they never become a part of a figure.

_PLAIN = "0123456789+-−=()"
_RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎")
NOTE_MARKS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾"
_ORDINAL = re.compile(r"st|nd|rd|th", re.IGNORECASE)
_MARK = re.compile(r"[\d\s,()\[\]+\-−=*†‡주]{1,12}")
# The 2 of m² belongs to its unit.
_NOTE_MARK = re.compile(r"(?:(?<![mM])(?<!ft)[²³]|[⁰¹⁴-⁹⁺-⁾₀-₎])[²³⁰¹⁴-⁹⁺-⁾₀-₎]*")


def shifted(text: str, before: str, *, lowered: bool = False) -> str:
    """How to write raised or lowered text that follows `before` on its line: "$25 ¹", "m²".

    A figure gets a space too, since models and other programs read ¹ as 1.
    """
    if _ORDINAL.fullmatch(text.strip()):
        return text
    ends_figure = re.search(r"\d[.,]?$", before[-2:]) and text[:1].isalnum()
    # A longer text is small print, whose figures count; and the + of A+ is a part of the grade.
    if _MARK.fullmatch(text) and any(character.isdigit() for character in text):
        text = text.translate(_LOWERED if lowered else _RAISED)
    return f" {text}" if ends_figure else text


def without_note_marks(text: str) -> str:
    """The text with a space for each run of raised or lowered digits."""
    return _NOTE_MARK.sub(" ", text)


# Options with boxes to tick, as in "☐ 30 days ☑ 60 days".

_TICKED = re.compile("[☑☒■▣✅]")
_EMPTY_OPTION = re.compile("[☐□][^☐□☑☒■▣✅|]*")
_ENDS_IN_BOX = re.compile(r"[☐□☑☒■▣✅]\W{0,3}$")
_OPTION_BEFORE_EMPTY_BOX = re.compile("(?:^|(?<=[☐□☑☒■▣✅|:]))[^☐□☑☒■▣✅|:]*+[☐□]")


def is_option_list(text: str) -> bool:
    """Whether it has an empty box beside a ticked one, or several boxes of a form."""
    return text.count("☐") > 1 or (("☐" in text or "□" in text) and bool(_TICKED.search(text)))


def without_unticked(text: str) -> str:
    """The text with blanks for the options that were not chosen, which state nothing."""
    if not is_option_list(text):
        return text
    option = _OPTION_BEFORE_EMPTY_BOX if _ENDS_IN_BOX.search(text) else _EMPTY_OPTION
    return option.sub(lambda found: " " * len(found.group()), text)


# Ticks and crosses that answer for a cell or an item. A letter or a sign does so only alone.

_CROSS = re.compile("[✗✘✕✖❌❎⛔🚫]|[×Xx☐]$")
_TICK = re.compile("[✓✔✅☑]|[○◯〇●OoVv√]$")


def is_crossed(text: str) -> bool:
    """Whether it opens with a mark that says no."""
    return bool(_CROSS.match(text.strip()))


def is_ticked(text: str) -> bool:
    """Whether it opens with a mark that says yes."""
    return bool(_TICK.match(text.strip()))


# A whole number and a fraction are one figure.

_MIXED = re.compile(
    r"(?<![\d.,/])(?:(?P<whole>\d{1,3}) (?P<typed>1/2|[13]/4)(?![\d/]| ?분기)"
    r"|(?:(?P<before>\d{1,3}) ?)?(?P<sign>[½¼¾]))"
)
_DECIMALS = {"1/2": "5", "1/4": "25", "3/4": "75", "½": "5", "¼": "25", "¾": "75"}
_TYPED = {"½": "1/2", "¼": "1/4", "¾": "3/4"}


def with_decimal_halves(text: str) -> str:
    """The text with 1.5 for "1 1/2" and "1½", whose parts would be read as other figures."""

    def decimal(found: re.Match[str]) -> str:
        whole, part = found["whole"] or found["before"], found["typed"] or found["sign"]
        return f"{whole}.{_DECIMALS[part]}" if whole else _TYPED[part]

    return _MIXED.sub(decimal, text)
