"""An answer as text for a terminal, and the words for a place in a document."""

from collections.abc import Iterator
from itertools import groupby

from rag.answers.answer import Answer
from rag.evidence.citation import Citation
from rag.messages import Note, joined, worded
from rag.search.results import SearchResult
from rag.settings import QUOTE
from rag.text.strings import one_line, printable

_MOST_QUOTES = 5  # past these, a quote that the answer gives word for word is not repeated


def render(answer: Answer) -> str:
    """The answer with its sources, in the language of its question."""
    language = answer.language
    return printable("\n".join(worded(line, language) for line in _lines(answer)))


def place_of(file: str | None, page: int | None) -> Note:
    """A file, with its page if it has pages."""
    if not page:
        return Note("answers.file", file=file or "")
    if (file or "").lower().endswith((".pptx", ".ppt", ".odp")):
        return Note("answers.file_slide", file=file, page=page)
    return Note("answers.file_page", file=file, page=page)


def place_of_result(result: SearchResult) -> Note:
    """A passage's file, page and section, and whether it is not in force."""
    caution = None if result.in_force else Note("answers.not_in_force")
    return joined(
        filter(None, [place_of(result.file, result.page), result.section, caution]), " · "
    )


def place_of_citation(citation: Citation) -> Note:
    """A citation's file, page and section, in one line."""
    place = _source_of(citation)
    if citation.printed_page:
        place = Note("answers.printed", place=place, printed=one_line(citation.printed_page))
    caution = Note("answers.ocr") if citation.ocr else None
    return joined(filter(None, [place, one_line(citation.section or ""), caution]), " · ")


def warning_of(file: str, page: int | None, notice: Note) -> Note:
    """What a reader said of a page that it did not read in full, with that page's place."""
    return Note("answers.page_not_read_in_full", place=place_of(file, page), what=notice)


def _source_of(citation: Citation) -> Note:
    if citation.file:
        return place_of(one_line(citation.file), citation.page)
    kind = Note(f"answers.kind_{citation.kind}")
    return joined(filter(None, [kind, one_line(citation.url or "")]), " ")


def _lines(answer: Answer) -> Iterator[str]:
    yield answer.answer
    if answer.dropped:
        yield Note("answers.dropped", count=len(answer.dropped))
    if answer.choices:
        yield Note("answers.choices", choices=" / ".join(answer.choices))
    if answer.citations:
        yield from _sources(answer)
    if answer.certainty != "none":
        yield from _clauses_to_read(answer)
    elif answer.searches:
        yield ""
        yield Note("answers.searches", terms=[f'"{one_line(terms)}"' for terms in answer.searches])
        if answer.nearest:
            yield Note("answers.nearest")
            yield from (joined(["-", place_of_result(near)], " ") for near in answer.nearest)
    yield ""
    if answer.also_searched:
        yield Note("answers.also_searched", terms=answer.also_searched)
    model = Note("answers.quote_model") if answer.model == QUOTE else answer.model
    yield Note("answers.model", model=model)


def _sources(answer: Answer) -> Iterator[str]:
    yield ""
    yield Note("answers.sources", places=list(dict.fromkeys(map(_source_of, answer.citations))))
    is_brief = answer.model == QUOTE and len(answer.citations) > _MOST_QUOTES
    numbered = enumerate(answer.citations, 1)
    for place, run in groupby(numbered, key=lambda pair: place_of_citation(pair[1])):
        if is_brief:
            yield joined(["".join(f"[{number}]" for number, _ in run), place], " ")
            continue
        for number, citation in run:
            yield joined([f"[{number}]", place], " ")
            yield f'    "{one_line(citation.quote)}"'
            if citation.headers:
                table = Note("answers.table", headers=one_line(citation.headers))
                yield f"    {table.text(answer.language)}"
    dates = {f"{c.file} {c.effective_date}": None for c in answer.citations if c.effective_date}
    if dates:
        yield Note("answers.dates", dates=list(dates))


def _clauses_to_read(answer: Answer) -> Iterator[str]:
    if answer.nearest and answer.claims:
        yield from ["", Note("answers.likely_part")]
    for clause in answer.nearest:
        yield from ["", joined(["?", place_of_result(clause)], " ")]
        yield from (f"    {line}" for line in clause.text.split("\n"))
