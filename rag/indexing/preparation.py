"""Gives a file that has been read its title, and its passages their headings and terms."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from rag.documents.content import Content, Facts, Page, Passage
from rag.store.stored import FileState, NewDocument, NewPassage, name_in_words, title_of
from rag.text.strings import shorten, squash
from rag.text.terms import terms_of

_LONGEST_HEADING = 60
_MOST_HEADINGS = 4  # the nearest above a passage


def new_document(path: Path, state: FileState, contents: Iterable[Content]) -> NewDocument:
    """What a store is given for a file. Its facts come first among `contents`."""
    stream = iter(contents)
    facts = next(stream)
    assert isinstance(facts, Facts)
    title = title_of(state.name, facts)
    content = _headed(stream, state.name, title)
    return NewDocument(path=path, state=state, title=title, facts=facts, content=content)


def with_terms(passage: Passage, heading: str, name: str, title: str) -> NewPassage:
    """A passage of the file with this name and title, under its heading."""
    # The file's name is among the terms but not in the heading, so a rename embeds nothing.
    stem = name_in_words(name)
    named = heading if squash(stem) in squash(title) else f"{stem} {heading}"
    return NewPassage(
        passage=passage,
        heading=heading,
        heading_terms=terms_of(named),
        text_terms=terms_of(passage.text),
    )


def _headed(contents: Iterable[Content], name: str, title: str) -> Iterator[Page | NewPassage]:
    for content in contents:
        if isinstance(content, Page):
            yield content
        elif isinstance(content, Passage):
            above = [shorten(text, _LONGEST_HEADING) for text in content.path[-_MOST_HEADINGS:]]
            yield with_terms(content, " > ".join([title, *above]), name, title)
