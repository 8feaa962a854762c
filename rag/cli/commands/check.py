"""`rag check`: audits a text against the documents."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.errors import DocumentError, RagError, UsageError, system_cause
from rag.messages import Note

if TYPE_CHECKING:
    from rag.answers.audit import Finding

_LARGEST = 2**20
_DOCUMENTS = (".pdf", ".hwp", ".hwpx", ".doc", ".docx", ".pptx", ".ppsx")


def add_check(commands: common.Commands) -> None:
    parser = common.add_command(commands, "check", Note("help.check"))
    parser.add_argument(
        "file",
        metavar="ANSWER.txt",
        help=Note("help.check_file"),
    )
    parser.add_argument("--strict", action="store_true", help=Note("help.check_strict"))
    parser.add_argument(
        "--column",
        metavar="NAME",
        help=Note("help.check_column"),
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        help=Note("help.check_out"),
    )
    common.add_model_options(parser)
    common.add_judge_option(parser)
    common.add_as_of_option(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run_check)


def run_check(options: argparse.Namespace) -> int:
    from rag.answers.audit import mark_of
    from rag.cli.batches import check_batch
    from rag.sources.batches import SUFFIXES

    if Path(options.file).suffix.lower() in SUFFIXES:
        findings = check_batch(options)
    elif options.column or options.out:
        raise UsageError(Note("cli.row_options_alone", suffixes=list(SUFFIXES)))
    else:
        text = _text_to_check(options.file)
        output.speak_language_of(text)
        findings = common.open_library(options).check(text, as_of=options.as_of)
        if options.json:
            output.show_json({"findings": [asdict(finding) for finding in findings]})
        else:
            _show_findings(findings)
    failed = sum(1 for finding in findings if mark_of(finding) != "supported")
    if options.strict and failed:
        raise RagError(
            Note(
                "cli.not_all_supported",
                file=_name_of(options.file),
                failed=failed,
                total=len(findings),
            )
        )
    return common.DONE


def _name_of(file: str) -> str:
    return Note("cli.standard_input") if file == "-" else file


def _show_findings(findings: Sequence["Finding"]) -> None:
    from rag.answers.audit import lines_of, tally

    for finding in findings:
        output.show("\n    ".join(lines_of(finding, output.language())) + "\n")
    output.show(tally(findings, output.language()))


def _text_to_check(name: str) -> str:
    from rag.text.bounded import bounded_text

    try:
        if Path(name).suffix.lower() in _DOCUMENTS:
            raise DocumentError(Note("cli.not_a_text_to_check"))
        text = bounded_text(sys.stdin.buffer if name == "-" else Path(name), _LARGEST)
        if not text.strip():
            raise DocumentError(Note("cli.nothing_to_check"))
    except OSError as error:
        raise RagError(Note("common.about", subject=name, what=system_cause(error))) from error
    except DocumentError as error:
        raise RagError(Note("common.about", subject=name, what=error)) from error
    return text
