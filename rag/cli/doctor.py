import argparse

from rag.cli import common
from rag.messages import Note

_MARKS = {"ok": "✓", "note": "!", "failed": "✗"}


def add_doctor(commands: common.Commands) -> None:
    parser = common.add_command(commands, "doctor", Note("help.doctor"))
    common.add_model_options(parser)
    common.add_web_option(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run_doctor)


def run_doctor(options: argparse.Namespace) -> int:
    import platform
    from dataclasses import asdict

    from rag.doctor import examine
    from rag.settings import version

    settings = common.model_settings(options)
    installed, checks = version(), []
    if not options.json:
        system = f"{platform.system()} {platform.machine()}"
        common.show(f"policy-rag {installed}, Python {platform.python_version()}, {system}")
    for check in examine(settings):
        checks.append(check)
        if not options.json:  # line by line, since a model may take a while
            name, detail = common.padded(check.name, 15), common.as_line(check.detail)
            print(f"{_MARKS[check.status]} {name} {detail}", flush=True)
    if options.json:
        listed = [asdict(c) | {"detail": common.as_line(str(c.detail))} for c in checks]
        common.show_json({"version": installed, "checks": listed})
    return common.FAILED if any(check.status == "failed" for check in checks) else common.DONE
