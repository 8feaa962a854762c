import argparse
import platform

from rag.cli import common
from rag.messages import Note

_MARKS = {"ok": "✓", "note": "!", "failed": "✗"}


def add_to(commands: common.Commands) -> None:
    parser = common.add_command(commands, "doctor", Note("help.doctor"))
    common.add_model_options(parser)
    common.add_web_option(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from dataclasses import asdict, replace

    from rag.doctor import examine
    from rag.settings import version

    settings = common.model_settings(options)
    installed, checks = version(), []
    if not options.json:
        system = f"{platform.system()} {platform.machine()}"
        common.show(f"policy-rag {installed}, Python {platform.python_version()}, {system}")
    for found in examine(settings):
        check = replace(found, detail=common.as_line(found.detail))
        checks.append(check)
        if not options.json:  # line by line, since a model may take a while
            print(f"{_MARKS[check.status]} {check.name:15} {check.detail}", flush=True)
    if options.json:
        common.show_json({"version": installed, "checks": [asdict(check) for check in checks]})
    return common.FAILED if any(check.status == "failed" for check in checks) else common.DONE
