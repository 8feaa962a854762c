import argparse
import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rag.cli import common
from rag.errors import RagError, UsageError
from rag.messages import Note

if TYPE_CHECKING:
    from rag.evaluation.run import Report


def add_to(commands: common.Commands) -> None:
    parser = common.add_command(commands, "eval", Note("help.eval"))
    parser.add_argument("questions", type=Path, metavar="QUESTIONS.jsonl")
    common.add_model_options(parser)
    common.add_judge_option(parser)
    parser.add_argument("--search-only", action="store_true", help=Note("help.eval_search_only"))
    parser.add_argument("--replay", action="store_true", help=Note("help.eval_replay"))
    parser.add_argument(
        "--fit",
        action="store_true",
        help=Note("help.eval_fit"),
    )
    for flag, summary in (("--min", Note("help.eval_min")), ("--max", Note("help.eval_max"))):
        parser.add_argument(
            flag,
            action="append",
            default=[],
            type=_threshold,
            metavar="METRIC=VALUE",
            help=summary,
        )
    common.add_as_of_option(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from dataclasses import asdict

    from tqdm import tqdm

    from rag.evaluation.questions import read_questions
    from rag.evaluation.run import evaluate

    questions = read_questions(options.questions)
    library, total = common.open_library(options), len(questions) * (2 if options.fit else 1)
    with tqdm(total=total, unit="question", disable=not sys.stderr.isatty()) as bar:
        if options.fit:
            from rag.evaluation.fitting import fit_certainty

            saved = fit_certainty(library, questions, as_of=options.as_of, advance=bar.update)
            common.notice(f"Fitted, in {saved}. These questions now flatter it; measure on others.")
        report = evaluate(
            library,
            questions,
            answers=not options.search_only,
            replay=options.replay,
            as_of=options.as_of,
            advance=bar.update,
        )
    if options.json:
        common.show_json(asdict(report))
    else:
        common.show(_table(report))
    failures = []
    for thresholds, side, sign in ((options.min, "below", 1), (options.max, "above", -1)):
        for name, limit in thresholds:
            if name not in report.metrics:
                raise UsageError(
                    f"{name} was not measured; choose from {', '.join(report.metrics)}"
                )
            if sign * (value := report.metrics[name].value) < sign * limit:
                failures.append(f"{name} is {value:.3f}, {side} {limit:g}")
    if failures:
        raise RagError("; ".join(failures))
    return common.DONE


def _threshold(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        if math.isfinite(limit := float(value)):
            return name, limit
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("write it like hit@5=0.9")


def _table(report: "Report") -> str:
    lines = [f"{report.questions} questions, model {report.model}", ""]
    lines.append(f"{'METRIC':29}{'VALUE':>8}  {'95% INTERVAL':14}{'N':>5}")
    for name, measure in report.metrics.items():
        interval = "" if measure.low is None else f"{measure.low:.2f} to {measure.high:.2f}"
        lines.append(f"{name:29}{measure.value:8.2f}  {interval:14}{measure.count:5}")
    lines += ["", f"{len(report.misses)} misses"]
    for miss in report.misses:
        lines.append(f"{miss.id}: {miss.question}")
        lines.append(f"    {miss.problem}. Expected {miss.expected}; got {miss.got or 'nothing'}")
    return "\n".join(lines)
