"""Random folders of documents under random access rules, and who may read which words.

Every folder, file name, title and text has made-up words of its own, so that a leak shows.
What a viewer may see is worked out here from the plan, with none of the product's code.
"""

import json
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from random import Random

from tests.support.editions import rules
from tests.support.pdfs import write_pdf

GROUPS = ["hr", "임원", "legal"]
_SYLLABLES = "갸뇨댜뤼뮤뵤샤쥬챠퀴튜퓨휘깨떼뽀쑤짜"
_CONSONANTS, _VOWELS = "bdfgkmptvz", "aou"


@dataclass
class File:
    path: PurePosixPath
    name_words: list[str]
    text_words: list[str]


@dataclass
class World:
    root: object
    random: Random
    files: list[File] = field(default_factory=list)
    rules: dict = field(default_factory=dict)  # a folder's groups; None where they cannot be read
    folder_words: dict = field(default_factory=dict)
    glossary_words: list[str] = field(default_factory=list)  # typed, for a document's own word

    def word(self, korean=None):
        choose = self.random.choice
        if self.random.random() < 0.5 if korean is None else korean:
            return "".join(choose(_SYLLABLES) for _ in range(5))
        return "".join(choose(_CONSONANTS) + choose(_VOWELS) for _ in range(5))

    def allows(self, groups, path):
        above = [self.rules[folder] for folder in path.parents if folder in self.rules]
        return all(set(groups) & set(named or ()) for named in above)

    def split(self, groups):
        """The files that these groups see, those that they do not, and the words kept from them."""
        seen = [file for file in self.files if self.allows(groups, file.path)]
        hidden = [file for file in self.files if file not in seen]
        return seen, hidden, self._words(hidden) - self._words(seen)

    def _words(self, files):
        above = {self.folder_words.get(folder) for file in files for folder in file.path.parents}
        return {w for f in files for w in (*f.name_words, *f.text_words)} | above - {None}

    def set_rules(self):
        """Replaces every access.toml."""
        self.rules.clear()
        folders = list(self.folder_words)
        for folder in folders:
            (self.root / folder / "access.toml").unlink(missing_ok=True)
        for number, folder in enumerate(self.random.sample(folders, 4)):
            groups = self.random.sample(GROUPS, self.random.randint(1, 2)) if number else None
            text = (
                f"groups = {json.dumps(groups, ensure_ascii=False)}" if groups else "groups = [hr"
            )
            (self.root / folder / "access.toml").write_text(text, encoding="utf-8")
            self.rules[folder] = groups

    def add(self, ending, text_words, content=None, folder=None):
        folder = folder or self.random.choice([PurePosixPath(), *self.folder_words])
        name = self.word()
        self.files.append(File(folder / f"{name}{ending}", [name], text_words))
        path = self.root / self.files[-1].path
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


def make_world(root, seed):
    world = World(root, random := Random(seed))
    for _ in range(6):
        word = world.word()
        folder = random.choice([PurePosixPath()] * 3 + list(world.folder_words)) / word
        (root / folder).mkdir(parents=True)
        world.folder_words[folder] = word
    for _ in range(4):
        title, subject, term = words = [world.word(korean=True) for _ in range(3)]
        body = f"제1조({subject}) 휴가비는 {term} 기준으로 {random.randint(2, 99)}만 원을 지급한다."
        world.add(random.choice([".txt", ".md"]), words, f"{title} 규정\n\n{body}\n")
    for _ in range(2):
        words = [world.word(korean=False) for _ in range(2)]
        write_pdf(world.add(".pdf", words), [["The holiday bonus is {} and {}.".format(*words)]])
    cell = world.word()
    world.add(".csv", [cell], f"직급,휴가비\n{cell},30만 원\n사원,10만 원\n")
    world.add(".pdf", [], b"%PDF-1.4 cut")
    _add_editions(world)
    for original in list(world.files):
        for _ in range(random.choice([0, 0, 1, 2])):
            content = (root / original.path).read_bytes()
            world.add(original.path.suffix, original.text_words, content)
    for folder in random.sample(list(world.folder_words), 3):
        world.glossary_words.append(typed := world.word(korean=True))
        term = random.choice(world.files[:4]).text_words[2]
        (root / folder / "glossary.csv").write_text(f"{typed},{term}\n", encoding="utf-8")
    world.set_rules()
    return world


def _add_editions(world):
    """One policy by editions.toml, a draft of it, and an undated lookalike."""
    stated = []
    for days, day in enumerate(
        ["2020년 1월 1일", "2023년 1월 1일", "2090년 1월 1일", None, None], 11
    ):
        word = world.word(korean=True)
        text = rules(days, day).replace("일로 한다.", f"일로 하며 {word}에 따른다.")
        world.add(".txt", [word], text)
        entry = 'policy = "복무"' if day else "draft = true" if days == 14 else ""
        stated.append(f'["{world.files[-1].path}"]\n{entry}\n')
    (world.root / "editions.toml").write_text("\n".join(stated), encoding="utf-8")
