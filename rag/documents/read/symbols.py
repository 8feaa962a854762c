"""Symbol fonts draw ticks, boxes and signs in the places of letters. This gives what they draw."""

import re
from functools import lru_cache

_PRIVATE = 0xF000  # Office stores a symbol font's code above this


def _from(first: int, characters: str) -> dict[int, str]:
    return dict(enumerate(characters, first))


_DRAWN: dict[str, dict[int, str]] = {
    "symbol": {
        **_from(0x21, "!∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"),
        **_from(0x61, "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~"),
        **_from(0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"),
        **_from(0xC4, "⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√·¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑"),
    },
    "wingdings": {
        **{0x28: "☎", 0x2A: "✉", 0x46: "☞", 0x78: "☒", 0x9F: "•", 0xA1: "○", 0xA7: "▪"},
        **{0xA8: "☐", 0xAB: "★", 0xD8: "➢", 0xDF: "←", 0xE0: "→", 0xE8: "→", 0xF0: "⇨"},
        **_from(0x6C, "●❍■☐☐☐☐◆◆◆❖◆"),
        **_from(0x81, "①②③④⑤⑥⑦⑧⑨⑩"),
        **_from(0x8C, "❶❷❸❹❺❻❼❽❾❿"),
        **_from(0xFB, "✗✓☒☑"),
    },
    "wingdings2": {
        **{0x2A: "☐", 0x97: "•", 0x98: "●", 0x99: "○", 0xA2: "■", 0xA3: "☐"},
        **_from(0x4F, "✗✓☒☑☒☒"),
        **_from(0x6A, "①②③④⑤⑥⑦⑧⑨⑩"),
    },
    "wingdings3": {0x75: "▶", 0x7D: "▶", 0x84: "▶"},
    "webdings": {0x34: "▶", 0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"},
    "zapfdingbats": {
        **{0x48: "★", 0xD4: "→", 0xE2: "➢"},
        **_from(0x33, "✓✓✗✗✗✗"),
        **_from(0x6C, "●❍■☐☐☐☐▲▼◆❖"),
        **_from(0xAC, "①②③④⑤⑥⑦⑧⑨⑩❶❷❸❹❺❻❼❽❾❿"),
    },
}
# Hancom's fonts keep boxed digits and title brackets in the private use area.
HANCOM = {0xF0854: "『", 0xF0855: "』", **{0xF02B1 + n: chr(ord("①") + n) for n in range(9)}}
UNKNOWN = "\ufffd"
_FAMILY = re.compile(r"(symbol|wingdings[23]?|webdings|zapfdingbats)(?:mt|regular|itc)?")


@lru_cache(maxsize=256)
def symbol_font(name: str) -> str | None:
    """The family that "ABCDEF+Wingdings-Regular" is of. None for a font of ordinary text."""
    found = _FAMILY.fullmatch(re.sub(r"[\W_]", "", name.rpartition("+")[2].lower()))
    return found[1] if found else None


def drawn(character: str, family: str) -> str | None:
    """What a symbol font draws for a stored character. None if that is not known."""
    code = ord(character)
    if _PRIVATE <= code <= _PRIVATE + 0xFF:
        code -= _PRIVATE
    if code > 0xFF or chr(code) in " \t\n":  # the file has already said what it is
        return chr(code)
    return _DRAWN[family].get(code)


def as_drawn(text: str, font: str) -> str:
    """A run of text as its font draws it."""
    family = symbol_font(font) if font else None
    if family is None:
        return text
    return "".join(drawn(character, family) or UNKNOWN for character in text)
