"""Counts silent misreads and notices per 100 generated tables and lists, by format.

python -m scripts.cross_formats --seeds 1-20 [--formats docx pdf] [--against CHECKOUT] [--show]
"""

import argparse
import os
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from scripts.cross_formats.measuring import FORMATS, THIS_CHECKOUT, Result, can_make_pdf, measure
from scripts.cross_formats.scoring import Score

_MOST_SEEDS_IN_A_BATCH = 50


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    if seeds := range(int(first), int(last or first) + 1):
        return seeds
    raise ValueError(text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")


def tally(scores: list[Score]) -> tuple[int, int]:
    """Silent misreads and notices. A table with a doubt on the wrong row counts as both."""
    return sum(s.verdict == "silent" for s in scores), sum(bool(s.warnings) for s in scores)


def rates(scores: list[Score]) -> list[str]:
    return [str(len(scores)), *(f"{100 * n / len(scores):.1f} ({n})" for n in tally(scores))]


def report(results: list[Result], formats: Sequence[str]) -> None:
    def scores(kind: str, suffixes: Sequence[str]) -> list[Score]:
        return [r.score for r in results if r.score.kind == kind and r.file.suffix[1:] in suffixes]

    def counts(feature: str, suffix: str) -> str:
        having = [score for score in scores("table", [suffix]) if feature in score.features]
        return "/".join(map(str, [*tally(having), len(having)]))

    groups = {suffix: [suffix] for suffix in formats} | {"all": list(formats)}
    per_100 = ["Silent misreads per 100", "Notices per 100"]
    print_table(
        ["Format", "Tables", *per_100, "Lists", *per_100],
        (
            [name, *rates(scores("table", suffixes)), *rates(scores("list", suffixes))]
            for name, suffixes in groups.items()
        ),
    )
    features = sorted({feature for score in scores("table", formats) for feature in score.features})
    print_table(
        ["Tables: silent/notice/all", *formats],
        ([feature, *(counts(feature, suffix) for suffix in formats)] for feature in features),
    )


def show(results: list[Result], misses_each: int = 2) -> None:
    for _, file, (kind, features, verdict, misses, warnings) in results:
        if verdict == "right":
            continue
        print(f"\n{verdict.upper()} {kind} in {file}: {', '.join(features)}")
        if warnings:
            print(f"  told: {', '.join(warnings)}{'' if misses else ' (but read rightly)'}")
        for miss in misses[:misses_each]:
            print(f"  {miss.fault}\n    expected: {miss.expected}")
            for sentence in miss.got:
                print(f"    got:      {sentence}")
        if len(misses) > misses_each:
            print(f"  and {len(misses) - misses_each} more")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.cross_formats", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="1-20", help="such as 7 or 1-500")
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the files, and reuse them")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="measure its readers too")
    parser.add_argument("--show", action="store_true", help="print each miss and notice")
    options = parser.parse_args()
    if "pdf" in options.formats and not can_make_pdf():
        parser.error("PDF needs LibreOffice and a Korean font; name the others with --formats")
    if options.against and not (options.against / "rag").is_dir():
        parser.error(f"{options.against} is not a checkout of this project")
    checkouts = [THIS_CHECKOUT, *([options.against.resolve()] if options.against else [])]

    seeds = options.seeds
    size = min(_MOST_SEEDS_IN_A_BATCH, -(-len(seeds) // min(os.cpu_count() or 1, 4)))
    batches = [seeds[start : start + size] for start in range(0, len(seeds), size)]
    with tempfile.TemporaryDirectory() as temporary, ProcessPoolExecutor() as pool:
        folder = options.keep or Path(temporary)
        job = partial(measure, formats=options.formats, folder=folder, checkouts=checkouts)
        results = [result for batch in pool.map(job, batches) for result in batch]
    if options.show:
        show([result for result in results if result.checkout == THIS_CHECKOUT])
    for checkout in checkouts:
        print(f"\nSeeds {seeds[0]} to {seeds[-1]}, read by {checkout}")
        report([result for result in results if result.checkout == checkout], options.formats)


if __name__ == "__main__":
    main()
