"""`rag search`, `rag show` and `rag docs`: looking at what the index holds."""

import argparse
from typing import TYPE_CHECKING

from rag.cli import common, output
from rag.cli.commands.access import readers_in_words
from rag.messages import Note, joined
from rag.text.decoding import as_text

if TYPE_CHECKING:
    from rag.editions.listing import DocumentInfo


def add_search(commands: common.Commands) -> None:
    parser = common.add_command(commands, "search", Note("help.search"))
    parser.add_argument("terms", type=as_text)
    parser.add_argument("-k", type=int, default=5, metavar="N", help=Note("help.search_k"))
    parser.add_argument("--file", type=as_text, metavar="NAME", help=Note("help.search_file"))
    common.add_as_of_option(parser)
    common.add_viewer_options(parser)
    common.add_json_option(parser)
    parser.set_defaults(run=run_search)


def run_search(options: argparse.Namespace) -> int:
    from dataclasses import asdict

    from rag.answers.answer import place_of, section_of

    output.speak_language_of(options.terms)
    results = common.open_library(options).search(
        options.terms, k=options.k, file=options.file, as_of=options.as_of
    )
    if options.json:
        output.show_json({"query": options.terms, "results": [asdict(r) for r in results]})
        return common.DONE
    for rank, result in enumerate(results, 1):
        where = [place_of(result.file, result.page), section_of(result.section)]
        if not result.in_force:
            where.append(Note("cli.not_in_force_since", date=result.effective_date))
        place = output.in_words(joined(filter(None, where), " · "))
        output.show(f"{rank}. {place}  ({result.score:.2f})")
        output.show(f"   {result.text}\n")
    if not results:
        output.notice(Note("cli.nothing_found"))
    return common.DONE


def add_show(commands: common.Commands) -> None:
    parser = common.add_command(commands, "show", Note("help.show"))
    parser.add_argument("file", type=as_text, metavar="FILE", help=Note("help.show_file"))
    parser.add_argument(
        "clause",
        nargs="*",
        type=as_text,
        metavar="CLAUSE",
        help=Note("help.show_clause"),
    )
    common.add_json_option(parser)
    parser.set_defaults(run=run_show)


def run_show(options: argparse.Namespace) -> int:
    if options.clause:
        _show_clauses(options)
    else:
        _show_outline(options)
    return common.DONE


def _show_outline(options: argparse.Namespace) -> None:
    from dataclasses import asdict

    headings = common.open_library(options).outline(options.file)
    if options.json:
        output.show_json({"outline": [asdict(heading) for heading in headings]})
        return
    for heading in headings:
        line = "  " * (heading.depth - 1) + heading.text
        output.show(
            Note("cli.heading_on_page", heading=line, page=heading.page) if heading.page else line
        )
    if not headings:
        output.notice(Note("cli.no_headings"))


def _show_clauses(options: argparse.Namespace) -> None:
    from dataclasses import asdict

    from rag.answers.answer import lines_of_clause, place_of, section_of
    from rag.answers.excerpts import blocks_of
    from rag.evidence.reader import view_of_clause
    from rag.library import sentences_of_clauses

    output.speak_language_of(wanted := " ".join(options.clause))
    clauses = sentences_of_clauses(common.open_library(options), options.file, wanted)
    if options.json:
        output.show_json({"clauses": [asdict(view_of_clause(found)) for found in clauses]})
        return
    for sentences in clauses:
        clause = view_of_clause(sentences)
        caution = None if clause.in_force else Note("answers.not_in_force")
        where = [place_of(clause.file, clause.page), section_of(clause.section), caution]
        output.show(joined(filter(None, where), " · "))
        lines = lines_of_clause(blocks_of(sentences, marks=()), output.table_width())
        output.show("\n".join([*lines, ""]))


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
        output.show_json(
            {
                "documents": [asdict(d) | {"access": access[d.file]} for d in documents],
                "pending": [file._asdict() for file in pending],
            }
        )
    else:
        status, effective = Note("editions.column_status"), Note("editions.column_effective")
        pages, heading = Note("editions.column_pages"), Note("editions.column_file")
        output.show(_document_row(status, effective, pages, "OCR", heading))
        for document in documents:
            output.show(_document_lines(document, access[document.file]))
        if pending:
            output.show(joined(["", Note("editions.pending")], "\n"))
        for file, change in pending:
            output.show(joined([output.padded(Note(f"editions.pending_{change}"), 10), file], "  "))
    return common.DONE


def _document_row(status: Note, effective: str, pages: str, ocr: str, file: str) -> Note:
    cells = [output.padded(status, 10), output.padded(effective, 10)]
    cells += [output.padded(pages, 5, right=True), output.padded(ocr, 3, right=True), file]
    return joined(cells, "  ")


def _document_lines(document: "DocumentInfo", access: list[list[str]]) -> Note:
    """A document's row, and each remark on it below, in the column of its name."""
    from rag.indexing.report import page_ranges

    remarks = [readers] if (readers := readers_in_words(access)) else []
    if document.superseded_by:
        remarks.append(Note("editions.superseded_by", file=document.superseded_by))
    remarks += document.doubts
    if document.duplicate_of:
        remarks.append(Note("editions.same_as", file=document.duplicate_of))
    if document.date_source and document.date_source != "text":
        remarks.append(Note(f"editions.date_from_{document.date_source.replace(' ', '_')}"))
    if document.unread_pages:
        pages = page_ranges(document.unread_pages)
        remarks.append(Note("editions.not_read_in_full", pages=pages, cause=document.note))
    elif document.note:
        remarks.append(document.note)
    is_in_doubt = document.status == "current" and document.doubts
    status = "in_doubt" if is_in_doubt else document.standing or document.status
    row = _document_row(
        Note(f"editions.status_{status}"),
        document.effective_date or "-",
        str(document.pages or "-"),
        str(len(document.ocr_pages) or "-"),
        document.file,
    )
    return joined([row, *remarks], "\n" + " " * 38)
