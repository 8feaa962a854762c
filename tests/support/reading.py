from rag.documents.reading import read_sheets
from rag.documents.records import Page, Passage
from rag.documents.splitter import split


class Read:
    """A file, read and split in this process."""

    def __init__(self, path, *arguments):
        records = list(split(read_sheets(path, *arguments)))
        self.pages = [record for record in records if isinstance(record, Page)]
        self.passages = [record for record in records if isinstance(record, Passage)]
        self.sentences = [sentence for passage in self.passages for sentence in passage.sentences]
        self.texts = [sentence.text for sentence in self.sentences]
        self.rows = [sentence for sentence in self.sentences if sentence.kind == "row"]
        self.facts = records[-1]

    def sentence(self, part):
        (found,) = [sentence for sentence in self.sentences if part in sentence.text]
        return found
