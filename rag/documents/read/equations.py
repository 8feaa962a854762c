"""Writes the equations of Office, Hancom and web pages on one line, as a person would: 3/4."""

import re
from typing import NamedTuple

from rag.documents.blocks import MAX_NESTING
from rag.documents.read.packages import Element, attribute
from rag.text.strings import nfkc


class Equation(NamedTuple):
    """An equation as text."""

    text: str
    is_sure: bool  # False: it has a sum, a matrix or the like, which one line does not show
    is_raised: bool = False  # authors make a note's mark, or the + of C+, with an equation


_TERM = re.compile(r"[\w.,%]+|\([^()]*\)")


def _term(text: str) -> str:
    text = text.strip()
    return text if _TERM.fullmatch(text) else f"({text})"


def _fraction(above: str, below: str) -> str:
    """The space keeps 1 and a half from becoming 11/2."""
    return f" {_term(above)}/{_term(below)} "


def _root(degree: str, under: str) -> str:
    return f"{_term(under)}^(1/{_term(degree)})" if degree.strip() else f"√{_term(under)}"


def _scripted(base: str, lowered: str = "", raised: str = "") -> str:
    base = _term(base) if "/" in base else base.rstrip()
    scripts = (("_", lowered), ("^", raised))
    return base + "".join(f"{sign}{_term(text)}" for sign, text in scripts if text.strip()) + " "


def _tidy(text: str) -> str:
    return " ".join(text.split()).replace("( ", "(").replace(" )", ")")


# Office's equations (OMML), in DOCX and PPTX.

_OFFICE_DOUBTFUL = ("nary", "m", "eqArr", "limLow", "limUpp", "acc", "bar", "groupChr", "sPre")


def office_equation(math: Element) -> Equation:
    is_stacked = any(attribute(kind, "val") == "noBar" for kind in math.iterfind(".//fPr/type"))
    is_sure = not is_stacked and next(math.iter(*_OFFICE_DOUBTFUL, "phant"), None) is None
    return Equation(_tidy(_office(math)), is_sure)


def _office(element: Element | None) -> str:
    if element is None or element.tag == "del" or str(element.tag).endswith("Pr"):
        return ""

    def part(name: str) -> str:
        return _office(element.find(name))

    def sign(path: str, default: str) -> str:
        given = attribute(element.find(path), "val")
        return default if given is None else given

    match element.tag:
        case "t":  # PowerPoint stores italic letters as characters of their own
            return re.sub("[\U0001d400-\U0001d7ff]", lambda m: nfkc(m[0]), element.text or "")
        case "f":
            return _fraction(part("num"), part("den"))
        case "rad":
            return _root(part("deg"), part("e"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripted(part("e"), part("sub"), part("sup"))
        case "nary":
            return _scripted(sign("naryPr/chr", "∫"), part("sub"), part("sup")) + part("e")
        case "d":
            inner = sign("dPr/sepChr", "|").join(map(_office, element.iterfind("e")))
            return sign("dPr/begChr", "(") + inner + sign("dPr/endChr", ")")
    separator = " " if element.tag in ("m", "mr", "eqArr", "func") else ""
    return separator.join(map(_office, element))


# MathML, in web pages.

_MATHML_DOUBTFUL = ("mtable", "munder", "mover", "munderover", "mmultiscripts", "menclose")


def web_equation(math: Element) -> Equation:
    is_stacked = any(bar.get("linethickness", "").rstrip("ptx") == "0" for bar in math.iter())
    is_sure = not is_stacked and next(math.iter(*_MATHML_DOUBTFUL, "apply"), None) is None
    if math.find("/".join("*" * MAX_NESTING)) is not None:
        return Equation(" ".join(map(str, math.itertext())), False)
    return Equation(_tidy(re.sub("[\u2061-\u2064]", " ", _mathml(math))), is_sure)


def _mathml(element: Element) -> str:
    if element.tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [_mathml(child) for child in element]
    match element.tag, parts:
        case "mfrac", [above, below]:
            return _fraction(above, below)
        case "msqrt", _:
            return _root("", "".join(parts))
        case "mroot", [under, degree]:
            return _root(degree, under)
        case "msup" | "mover", [base, raised]:
            return _scripted(base, raised=raised)
        case "msub" | "msubsup" | "munder" | "munderover", [base, *scripts]:
            return _scripted(base, *scripts[:2])
        case "mfenced", _:
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
    separator = " " if element.tag in ("mtable", "mtr") else ""
    return (element.text or "").strip() + separator.join(parts)


# Hancom's equation script, in HWP and HWPX: "{3} over {4}".

_TOKEN = re.compile(r'"[^"]{0,200}"|[A-Za-z]+|(?:[^\WA-Za-z_]|[,.%])+|[<>!]=|\+-|->|\S')
_SIGNS = {
    **{"times": "×", "div": "÷", "divide": "÷", "cdot": "·", "bullet": "·", "cdots": "…"},
    **{"le": "≤", "leq": "≤", "<=": "≤", "ge": "≥", "geq": "≥", ">=": "≥", "ne": "≠", "neq": "≠"},
    **{"!=": "≠", "+-": "±", "plusminus": "±", "approx": "≈", "sim": "~", "->": "→", "deg": "°"},
    **{"lbrace": "{", "rbrace": "}", "sum": "∑", "smallsum": "∑", "prod": "∏", "int": "∫"},
    **dict.fromkeys(("left", "right", "rm", "it", "bold", "`", "~", "&"), ""),
}
_HANCOM_DOUBTFUL = re.compile(
    r"(?:small)?sum|prod|o?int|lim|[pbd]?matrix|cases|[lr]?pile|atop|choose|binom|root|bar|hat|vec"
    r"|not|#|[a-z]{0,20}(?:over|sqrt|times)[a-z]{0,20}"  # or a command that runs on into a name
)


def hancom_equation(script: str) -> Equation:
    raised = re.fullmatch(r"(?:\{ ?\} ?)?\^ ?(\{[^{}]*\}|[^\s{}]+)", script.strip())
    reader = _Script(raised[1] if raised else script)
    return Equation(_tidy(reader.group(0)), reader.is_sure, is_raised=bool(raised))


class _Script:
    """Reads a script's tokens from the first to the last."""

    def __init__(self, script: str) -> None:
        self._waiting = _TOKEN.findall(script)[::-1]
        # Without braces or spaces, it is not plain how much of "a+b over c" is above the line.
        self.is_sure = not re.search(r"[-+]\w{1,30} ?over|over ?\w{1,30}[-+]", script, re.I)

    def group(self, depth: int) -> str:
        """Up to the brace that closes it."""
        terms = [""]
        while self._waiting and not (depth and self._takes("}")):
            if self._takes("over"):
                # A bracket is no numerator, and a fraction of a fraction reads two ways.
                self.is_sure &= terms[-1] not in ("", ")", "]") and not terms[-1].startswith(" ")
                above, below = terms.pop(), self._term(depth)
                self.is_sure &= below not in ("", "(", "[")
                is_chained = above.startswith(" ")
                terms += [above, "/", _term(below)] if is_chained else [_fraction(above, below)]
            elif term := self._term(depth):
                terms.append(term)
        return " ".join(terms).strip()

    def _takes(self, *words: str) -> bool:
        if is_next := bool(self._waiting) and self._waiting[-1].lower() in words:
            self._waiting.pop()
        return is_next

    def _term(self, depth: int) -> str:
        base = self._atom(depth)
        lowered = self._atom(depth) if self._takes("_", "sub") else ""
        raised = self._atom(depth) if self._takes("^", "sup") else ""
        return _scripted(base, lowered, raised) if lowered or raised else base

    def _atom(self, depth: int) -> str:
        while self._takes("`", "~", "rm", "it", "bold"):
            pass
        token = self._waiting.pop() if self._waiting else ""
        word = token.lower()
        if word in ("{", "sqrt") and depth < MAX_NESTING:
            return self.group(depth + 1) if word == "{" else _root("", self._atom(depth + 1))
        if word in ("left", "right") and self._waiting:
            bracket = self._waiting.pop()
            return "" if bracket == "." else _SIGNS.get(bracket.lower(), bracket)
        if word == "{" or (word != "times" and _HANCOM_DOUBTFUL.fullmatch(word)):
            self.is_sure = False
        return _SIGNS.get(word, token.strip('"'))
