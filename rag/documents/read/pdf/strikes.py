"""Finds the text that a line is drawn through."""

from bisect import bisect_left, bisect_right

from rag.documents.read.pdf.drawing import RuledLine
from rag.documents.read.pdf.glyphs import Glyph

_LOWEST, _HIGHEST = 0.14, 0.52  # above the baseline, in font sizes: neither underline nor overline
_LARGEST = 40  # points
_MOST_RULES = 5000


def struck_out(glyphs: list[Glyph], rules: list[RuledLine]) -> list[Glyph]:
    """A table's or a chart's rule may cross text too, but runs on far beyond it."""
    level = sorted((g for g in glyphs if not 5 < g.pen.angle < 355), key=lambda g: g.baseline)
    baselines = [glyph.baseline for glyph in level]
    struck: list[Glyph] = []
    for rule in _joined(rules[:_MOST_RULES]):
        first = bisect_left(baselines, rule.at)
        near = level[first : bisect_right(baselines, rule.at + _HIGHEST * _LARGEST)]
        crossed = [glyph for glyph in near if _crosses(rule, glyph)]
        if not any(glyph.text.isalnum() for glyph in crossed):
            continue
        left, right = min(g.left for g in crossed), max(g.right for g in crossed)
        overhang = left - rule.start + rule.end - right
        inked = sum(glyph.right - glyph.left for glyph in crossed)
        is_tight = overhang < max(1.5 * crossed[0].size, 0.3 * (right - left))
        if is_tight and inked > 0.4 * (right - left):
            struck += crossed
    return struck


def _joined(rules: list[RuledLine]) -> list[RuledLine]:
    """A rule may be drawn in short pieces."""
    joined: list[RuledLine] = []
    for rule in sorted(rules, key=lambda rule: (round(rule.at, 1), rule.start)):
        last = joined[-1] if joined else None
        if last and abs(last.at - rule.at) < 0.1 and last.start <= rule.start <= last.end + 0.5:
            joined[-1] = last._replace(end=max(last.end, rule.end))
        else:
            joined.append(rule)
    return joined


def _crosses(rule: RuledLine, glyph: Glyph) -> bool:
    if not _LOWEST * glyph.size < glyph.baseline - rule.at < _HIGHEST * glyph.size:
        return False
    return min(rule.end, glyph.right) - max(rule.start, glyph.left) > 0.6 * (
        glyph.right - glyph.left
    )
