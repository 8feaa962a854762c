"""Notices where a table says something by its colours, which its text does not carry."""

import re
from collections.abc import Sequence

from rag.documents.blocks import Block, Table

_COLOUR = "shaded|highlighted|colou?red|gr[ae]y(?:ed)?|yellow|red|green|blue|orange|pink"
_LEGEND = re.compile(
    r"음영|(?:회|노란|빨간|붉은|파란|초록|녹|분홍|주황)색(?:으로)? ?"
    r"(?:칸|셀|행|바탕|배경|부분|항목|표시)"
    rf"|\b(?:{_COLOUR}) (?:rows?|cells?|boxes|entries)\b"
    rf"|\b(?:shown|marked|shaded) in (?:{_COLOUR})\b",
    re.IGNORECASE,
)


def explains_shades(blocks: Sequence[Block]) -> bool:
    """Whether a page with a table has a line such as "grey rows are no longer offered"."""
    if not any(isinstance(block, Table) for block in blocks):
        return False
    lines = (
        x for block in blocks for x in (block.lines() if isinstance(block, Table) else [block])
    )
    return bool(_LEGEND.search("\n".join(line.text for line in lines)))
