"""What code has to say in an answer, before it is put into a language."""

from dataclasses import dataclass

from rag.answers.phrases import phrase


@dataclass(init=False)
class Note:
    """A phrase's name and its values. A value may be a note, or a list of notes."""

    name: str
    values: dict[str, object]

    def __init__(self, name: str, /, **values: object) -> None:
        self.name, self.values = name, values

    def text(self, korean: bool) -> str:
        """The note in Korean or in English."""
        values = {name: _worded(value, korean) for name, value in self.values.items()}
        return phrase(self.name, korean, **values)


def place_of(file: str | None, page: int | None) -> Note:
    """A file, with its page if it has pages."""
    if page and (file or "").lower().endswith((".pptx", ".ppt", ".odp")):
        return Note("file_slide", file=file, page=page)
    return Note("file_page", file=file, page=page) if page else Note("verbatim", text=file or "")


def _worded(value: object, korean: bool) -> object:
    if isinstance(value, list):
        return ", ".join(note.text(korean) for note in value)
    return value.text(korean) if isinstance(value, Note) else value
