"""Stand-ins for `FileReader.read`, since starting its process would take most of a small test."""

from rag.documents.content import Facts
from rag.documents.worker import FileReader, _contents

_read_in_a_child = FileReader.read


def read_in_this_process(self, path, options):
    contents = _contents(path, options, lambda: None)
    return iter(sorted(contents, key=lambda content: not isinstance(content, Facts)))


def read_plain_text_in_this_process(self, path, options):
    read = read_in_this_process if path.suffix in (".txt", ".md") else _read_in_a_child
    return read(self, path, options)
