"""Works out which of an index's files one viewer sees."""

from dataclasses import dataclass, replace
from pathlib import Path

from rag.access.reading import OPEN
from rag.access.rules import PathRules
from rag.access.viewer import Needs
from rag.store.protocol import Catalogue
from rag.store.stored import Choices, Glossaries, LeftOutFile, StoredDocument, title_of


@dataclass(frozen=True)
class Sight:
    """What one viewer sees. Nothing in it names a hidden file."""

    documents: dict[int, StoredDocument]  # by id
    stand_ins: set[int]  # hidden documents that are shown as a copy which the viewer may read
    left_out: list[LeftOutFile]
    glossaries: Glossaries


def needs_in(index: Catalogue, rules: PathRules) -> dict[Path, Needs]:
    """What each file that an index knows of needs of its readers."""
    manifest, left_out = index.manifest, index.left_out()
    files = [
        *((d.path, d.digest) for d in index.documents),
        *((f.path, f.state.digest) for f in left_out),
    ]
    paths = [*(path for path, _ in files), *map(Path, manifest.glossaries)]
    needs = needs_with_links(paths, manifest.choices, rules, manifest.revision)
    _follow_moved(needs, files, rules)
    return needs


def needs_with_links(
    paths: list[Path], choices: Choices, rules: PathRules, revision: str | None = None
) -> dict[Path, Needs]:
    """By the rules above each file, and those above a link that it was indexed through."""
    links = {Path(root): Path(link) for root, link in choices.named_as.items()}
    needs = rules.needs([*paths, *links.values()], revision)
    for root, link in links.items():
        if of_link := needs[link]:
            needs |= {path: needs[path] | of_link for path in paths if path.is_relative_to(root)}
    return {path: needs[path] for path in paths} if links else needs


def _follow_moved(
    needs: dict[Path, Needs], files: list[tuple[Path, str | None]], rules: PathRules
) -> None:
    """A missing file's text may be kept. If its bytes are now in a restricted place, it moved."""
    by_digest: dict[str, Needs] = {}
    for path, digest in files:
        if digest and needs[path]:
            by_digest[digest] = by_digest.get(digest, OPEN) | needs[path]
    for path, digest in files if by_digest else ():
        if digest in by_digest and needs[path] != by_digest[digest] and rules.is_missing(path):
            needs[path] = by_digest[digest]


def sight_of(index: Catalogue, allowed: set[Path]) -> Sight:
    """Access belongs to a path, so a public copy of a restricted file stays public."""
    glossaries = {p: words for p, words in index.manifest.glossaries.items() if Path(p) in allowed}
    sight = Sight({d.id: d for d in index.documents if d.path in allowed}, set(), [], glossaries)
    left_out = index.left_out()
    indexed = {document.name: document for document in index.documents}
    skipped = {file.state.name: file for file in left_out if file.reason}
    for file in (file for file in left_out if file.path in allowed):
        original = indexed.get(file.copy_of or "")
        if original and original.digest == file.state.digest:
            if shown := sight.documents.get(original.id):
                sight.left_out.append(file._replace(copy_of=shown.name))
            else:
                sight.documents[original.id] = _as_copy(original, file)
                sight.stand_ins.add(original.id)
        elif refused := skipped.get(file.copy_of or ""):
            is_seen = refused.path in allowed
            sight.left_out.append(file if is_seen else LeftOutFile(*file[:2], refused.reason))
        elif not file.copy_of:
            sight.left_out.append(file)
    return sight


def _as_copy(original: StoredDocument, copy: LeftOutFile) -> StoredDocument:
    name = copy.state.name
    return replace(
        original,
        path=copy.path,
        name=name,
        title=title_of(name, original.facts),
        stated={},
        policy=None,
        replaced_by=None,
    )
