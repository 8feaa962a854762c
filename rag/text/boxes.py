"""Options with boxes to tick, as in "☐ 30 days ☑ 60 days"."""

import re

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
