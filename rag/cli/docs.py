import argparse
from typing import TYPE_CHECKING

from rag.cli import common
from rag.cli.access import readers_in_words
from rag.messages import Note

if TYPE_CHECKING:
    from rag.editions.listing import DocumentInfo


def add_docs(commands: common.Commands) -> None:
    parser = common.add_command(commands, "docs", Note("help.docs"))
    common.add_as_of_option(parser)
    common.add_viewer_options(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run_docs)


def run_docs(options: argparse.Namespace) -> int:
    from dataclasses import asdict
    from pathlib import Path

    from rag.access.viewer import in_order
    from rag.library import engine_of

    library = common.open_library(options)
    documents = library.documents(as_of=options.as_of)
    engine, sees_all = engine_of(library), common.viewer_of(options) is None
    pending = engine.pending_files() if sees_all else []
    needs = engine.access().needs if sees_all else {}
    access = {d.file: in_order(needs.get(Path(d.path), frozenset())) for d in documents}
    if options.json:
        common.show_json(
            {
                "documents": [asdict(d) | {"access": access[d.file]} for d in documents],
                "pending": [file._asdict() for file in pending],
            }
        )
    else:
        common.show(f"{'STATUS':10}  {'EFFECTIVE':10}  PAGES  OCR  FILE")
        for document in documents:
            common.show(_entry(document, access[document.file]))
        if pending:
            common.show("\nSince the last build (rag index takes these in):")
            common.show("\n".join(f"{change:10}  {file}" for file, change in pending))
    return common.DONE


def _entry(document: "DocumentInfo", access: list[list[str]]) -> str:
    from rag.indexing.report import page_ranges

    unread = (
        f"p. {page_ranges(document.unread_pages)} not read in full: "
        if document.unread_pages
        else ""
    )
    remarks = [
        readers_in_words(access),
        document.superseded_by and f"superseded by {document.superseded_by}",
        document.duplicate_of and f"same as {document.duplicate_of}",
        document.date_source not in (None, "text") and f"date from the {document.date_source}",
        document.note and unread + document.note,
    ]
    line = (
        f"{document.standing or document.status:10}  {document.effective_date or '-':10}  "
        f"{document.pages or '-':>5}  "
        f"{len(document.ocr_pages) or '-':>3}  {document.file}"
    )
    return "\n".join([line, *(f"{'':38}{remark}" for remark in remarks if remark)])


add_to = add_docs
