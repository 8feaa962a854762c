"""Writes a workbook's value as its cell's number format shows it."""

import re
import sys
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal

_TOKEN = re.compile(
    r'"([^"]{0,255})"|\\(.)|\[\$([^\]-]{0,9})[^\]]{0,30}\]|\[[^\]]{0,30}\]|[_*].|(General|G/표준|[#0?][#0?,.]*)|(.)'
)
_SECTION = re.compile(r'(?:^|;)((?:"[^"]{0,255}"|[^;])*+)')


def as_shown(value: object, number_format: str) -> str:
    """A value under its cell's format: 0.15 as 15%, 30000 as 30,000원. Dates are ISO."""
    if isinstance(value, datetime):
        value = value.date() if value.time() == time() else value.replace(microsecond=0)
    if isinstance(value, timedelta):
        minutes = round(value.total_seconds() / 60)
        return f"{minutes // 60}:{minutes % 60:02}"
    if isinstance(value, datetime | time):
        return str(value).removesuffix(":00")
    if isinstance(value, date) and "d" not in number_format.lower():
        return f"{value:%Y-%m}"
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, int | float) or abs(value) > sys.float_info.max:
        return "" if value is None else str(value)
    return _number(Decimal(f"{value:.15g}"), number_format[:255])  # Excel's own precision


def _number(number: Decimal, number_format: str) -> str:
    sections = _SECTION.findall(number_format)
    form = sections[0]
    if number < 0 and len(sections) > 1:
        has_sign = re.search("[-(△▲]", sections[1].replace("[$-", ""))
        form, number = sections[1], -number if has_sign else number
    elif number == 0 and len(sections) > 2:
        form = sections[2]
    tokens = _TOKEN.findall(form)
    places = [token[3] for token in tokens if token[3]]
    number *= 100 ** sum(token[4] == "%" for token in tokens)
    is_mask = all(set(place.rstrip(",")) <= set("0#") for place in places) and "E" not in form
    if len(places) > 1 and is_mask and number >= 0:
        number /= 1000 ** places[-1].count(",")
        return _masked(f"{number.to_integral_value(ROUND_HALF_UP):f}", tokens)
    if len(places) > 1 or "@" in form or re.search(r"\[[<>=]", number_format):
        return f"{number.normalize():f}"  # a fraction, an exponent or a condition: its plain value
    parts = (_digits(number, t[3]) if t[3] else t[0] or t[1] or t[2] or t[4] for t in tokens)
    return "".join(parts)


def _digits(number: Decimal, places: str) -> str:
    if places[0] not in "#0?":
        return f"{number.normalize():f}"
    if set(places) == {"?"} and number == 0:
        return ""
    number /= 1000 ** (len(places) - len(places.rstrip(",")))  # a final comma counts thousands
    whole, _, decimals = places.rstrip(",").partition(".")
    step = Decimal(1).scaleb(-len(decimals))
    rounded = number.quantize(step, ROUND_HALF_UP, Context(prec=600))
    digits, _, fraction = format(rounded, ",f" if "," in whole else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return digits.zfill(whole.count("0")) + (f".{fraction}" if fraction else "")


def _masked(digits: str, tokens: list[tuple[str, ...]]) -> str:
    """As in 000-0000-0000, or 0"."0,"만원"."""
    parts = []
    first = next(token for token in tokens if token[3])
    for token in reversed(tokens):
        if not token[3]:
            parts.append("".join(token))
            continue
        places = len(token[3].rstrip(","))
        taken = digits if token is first else digits[-places:]
        parts.append(taken.zfill(places))
        digits = digits[: -len(taken)] if taken else ""
    return "".join(reversed(parts))
