"""`rag doctor` and `rag download`: checking an installation, and completing it."""

import argparse

from rag.cli import common, output
from rag.messages import Note
from rag.text.columns import columns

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
        output.show(f"policy-rag {installed}, Python {platform.python_version()}, {system}")
    for check in examine(settings):
        checks.append(check)
        if not options.json:  # line by line, since a model may take a while
            name, detail = output.padded(check.name, 15), output.as_line(check.detail)
            print(f"{_MARKS[check.status]} {name} {detail}", flush=True)
    if options.json:
        listed = [asdict(c) | {"detail": output.as_line(str(c.detail))} for c in checks]
        output.show_json({"version": installed, "checks": listed})
    return common.FAILED if any(check.status == "failed" for check in checks) else common.DONE


def add_download(commands: common.Commands) -> None:
    parser = common.add_command(commands, "download", Note("help.download"))
    parser.add_argument(
        "--embedder",
        metavar="E",
        help=Note("help.download_embedder"),
    )
    parser.set_defaults(run=run_download)


def run_download(options: argparse.Namespace) -> int:
    from rag.doctor import embedder_in_use
    from rag.models.embedders import EmbedderId
    from rag.models.onnx.download import Role, prepared, revision_of
    from rag.settings import load_settings

    settings = load_settings(index=options.index, embedder=options.embedder)
    embedders = [embedder_in_use(settings)]
    if settings.embedder and settings.embedder != embedders[0].name:
        embedders.append(EmbedderId(settings.embedder))
    wanted: list[tuple[str, str, Role]] = [
        (e.name, e.revision, "embedder") for e in embedders if e.is_local
    ]
    wanted += [(settings.reranker, "", "reranker"), (settings.entailment, "", "entailment")]
    labels = {role: output.in_words(Note(f"doctor.part_{role}")) for *_, role in wanted}
    width = max(map(columns, labels.values()))
    for name, revision, role in wanted:
        revision = revision or revision_of(name, settings.cache)
        folder = prepared(name, revision, cache=settings.cache, role=role)
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        output.show(f"{output.padded(labels[role], width)}  {name}  {megabytes:.0f} MB")
    output.show(output.as_line(Note("cli.models_are_in", folder=settings.cache)))
    output.show(Note("cli.models_can_be_copied"))
    return common.DONE
