"""Between calls, an operator makes random slips. Nothing restricted opens, and nothing is lost.

Every text has a made-up word of its own. Who may hear it is worked out here from what the admin
meant, with none of the product's code. SLIP_SEEDS=0-99 tries more histories.
"""

import json
import os
import re
import shutil
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from random import Random

import pytest
from fastapi.testclient import TestClient

from rag import Library
from rag.errors import ModelError
from rag.location import location_of
from rag.serve.api import create_app
from rag.serve.auth.callers import Access
from rag.store.opening import open_question_log
from rag.store.service.question_log import LogEntry
from tests.support.fakes import FakeEmbedder

pytestmark = pytest.mark.usefixtures("rules_at_once")

_FIRST, _, _LAST = os.environ.get("SLIP_SEEDS", "0").partition("-")
SEEDS, STEPS = range(int(_FIRST), int(_LAST or _FIRST) + 1), 40
AUDIENCES = {"none": set(), "hr": {"hr"}, "both": {"hr", "pay"}, "board": {"board"}}
RULES = [["hr"], ["pay"], ["board"], ["hr", "board"], ["hr", "pay", "board"]]
ADMIN = "the-admin-token-of-this-test"
WORD = re.compile(r"zq\d+x")


def meeting(*rules):
    return {name for name, own in AUDIENCES.items() if all(own & set(rule) for rule in rules)}


class Office:
    """One installation, and what its admin means to be so."""

    def __init__(self, seed, docs, index, rag, caplog, *, has_rules=True):
        self.random, self.docs, self.index = Random(seed), docs, index
        self.rag, self.caplog, self.has_rules = rag, caplog, has_rules
        self.place, self.is_folder, self.numbers = docs.parent, isinstance(index, Path), count()
        self.rules = {}  # by folder, as the admin last wrote them
        self.allowed, self.opened, self.heard = {}, set(), set()  # who may hear each word
        self.uploads, self.people = {}, {}  # a name's word; a name's token and audience
        self.withdrawn, self.logged = [], set()  # tokens that must not work; the log's ids
        self.backups, self.away, self.history, self.once_indexed = [], {}, [], set()
        for name, groups in [("open", 0), ("news", 0), ("hr", 1), ("hr/pay", 2), ("board", 3)]:
            (docs / name).mkdir()
            if groups and has_rules:
                self.write_rule(docs / name, RULES[groups - 1])
            for _ in range(2):
                self.add_file(docs / name)
        self.untouched = self.add_file(docs)
        self.command("index", docs)
        for audience in AUDIENCES:
            self.add_account(audience)
        self.restart(self.random.choice([None, self.place / "up"]), log_days=365)
        long_ago = datetime.now(UTC) - timedelta(days=200)
        self.log.add(LogEntry(id="old", hour=long_ago, question="old", outcome="none"))
        self.logged.add("old")
        self.upload()
        self.back_up()

    # What the admin does on purpose

    def add_file(self, folder=None):
        folder = folder or self.random.choice(self.folders())
        word = self.new_word(self.meant_for(folder))
        (folder / f"{self.new_name()}.txt").write_text(f"The bonus is {word}.")
        return word

    def edit_file(self):
        path = self.random.choice(self.files())
        before = word_in(path)
        # A file that a slip has put among the public ones, unseen, is only known by its bytes.
        if self.word_shown(path.relative_to(self.docs).as_posix()) == before:
            path.write_text(f"The bonus is {self.new_word(self.allowed[before])}.")
            self.opened |= {word_in(path)} if before in self.opened else set()

    def write_rule(self, folder=None, groups=None):
        if not self.has_rules:
            return
        folder = folder or self.random.choice(self.folders()[1:])
        self.rules[folder] = groups or self.random.choice(RULES)
        (folder / "access.txt").unlink(missing_ok=True)
        (folder / "access.toml").write_text(f"groups = {json.dumps(self.rules[folder])}")
        for path in (path for path in self.files() if folder in path.parents):
            self.now_under_its_rules(path)

    def upload(self):
        groups = self.random.choice([[], *RULES]) if self.has_rules else []
        self.send(f"{self.new_name()}.txt", meeting(groups) if groups else meeting(), groups)

    def regroup(self):
        listed = [entry for entry in self.listing()["documents"] if entry["is_upload"]]
        if listed and self.has_rules:
            name, groups = self.random.choice(listed)["file"], self.random.choice(RULES)
            word, on_disk = self.word_shown(name), self.uploads.get(Path(name).name)
            if self.admin("PUT", "groups", params={"file": name, "group": groups}).is_success:
                self.allowed[word] = meeting(groups)
                if on_disk not in (None, word):
                    self.allowed[on_disk] |= meeting(groups)

    def remove_upload(self):
        if listed := [e["file"] for e in self.listing()["documents"] if e["is_upload"]]:
            name = self.random.choice(listed)
            if self.admin("DELETE", f"documents/{name}").is_success:
                self.uploads.pop(Path(name).name, None)

    def lift_a_restriction(self):
        doubts = [doubt for doubt in self.listing().get("doubts", []) if doubt["can_open"]]
        if not doubts:
            return
        doubt = self.random.choice(doubts)
        folder = Path(doubt["message"].partition(" has ")[0])
        self.opened |= {self.word_shown(name) for name in doubt["files"]}
        self.opened |= {self.uploads.get(Path(name).name) for name in doubt["files"]}
        for path in self.files():
            if folder in path.parents or any(map(str(path).endswith, doubt["files"])):
                self.opened.add(word_in(path))
        self.rules.pop(folder, None)
        self.admin("PUT", "access/open", params={"problem": doubt["id"]}).raise_for_status()

    def add_account(self, audience=None):
        audience, name = audience or self.random.choice(list(AUDIENCES)), self.new_name()
        groups = [f"--group={group}" for group in AUDIENCES[audience]]
        self.people[name] = self.command("users", "add", name, *groups).out.strip(), audience

    def withdraw_account(self):
        if len(self.people) > 3:
            name = self.random.choice(list(self.people))
            if self.random.random() < 0.5:
                assert self.command("users", "remove", name).status == 0
                self.withdrawn.append(self.people.pop(name)[0])
            else:
                assert self.command("users", "change", name).status == 0
                self.people[name] = self.people[name][0], "none"

    def ask(self):
        reply = self.admin("POST", "ask", json={"question": "What is the bonus?"})
        if reply.is_success:
            self.logged.add(reply.headers["X-Question-Id"])

    def build(self):
        self.command("index", *self.random.choice([[], [], [], ["--rebuild"]]))

    def back_up(self):
        for folder in [*self.folders(), *self.own_folders()]:
            if not any(folder in (place, *place.parents) for place in self.away):
                copy = self.place / "backups" / str(next(self.numbers))
                self.backups.append((folder, shutil.copytree(folder, copy)))

    # Slips

    def restore_a_folder(self):
        own = [pair for pair in self.backups if self.docs not in (pair[0], *pair[0].parents)]
        folder, copy = self.random.choice(self.random.choice([own or self.backups, self.backups]))
        if not self.away and folder.parent.exists():
            with self.reporting_losses(folder):
                shutil.rmtree(folder, ignore_errors=True)
                shutil.copytree(copy, folder)
            self.history[-1] += f" {folder.name}"
            for path in self.files():  # a file that is back under a rule has that rule's readers
                if folder in path.parents and not self.rules.keys().isdisjoint(path.parents):
                    self.allowed[word_in(path)] |= self.meant_for(path.parent)

    def delete_a_side_file(self):
        paths = [p for folder in self.own_folders() for p in sorted(folder.rglob("*"))]
        paths = [p for p in paths if p.parent.name == "access.groups" or p.suffix != ".txt"]
        paths = [p for p in paths if p.name != "index.sqlite" and not p.name.endswith("-wal")]
        path = self.random.choice(paths + sorted(self.docs.rglob("access.toml")) or [None])
        if path:
            with self.reporting_losses(path):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            self.history[-1] += f" {path.name}"

    def delete_the_index(self):
        if self.is_folder and not self.away:
            shutil.rmtree(self.index)
            self.command("index", self.docs)

    def misname_a_rule(self):
        if rules := sorted(self.docs.rglob("access.toml")):
            (rule := self.random.choice(rules)).rename(rule.with_suffix(".txt"))

    def move_a_file(self):
        path, folder = self.random.choice(self.files()), self.random.choice(self.folders())
        name = self.random.choice([path.name, f"{self.new_name()}.txt"])
        # Nobody can know where a file has been before it was ever indexed.
        if not (folder / name).exists() and word_in(path) in self.once_indexed:
            self.now_under_its_rules(path.rename(folder / name))

    def copy_a_file(self):
        path, folder = self.random.choice(self.files()), self.random.choice(self.folders())
        if self.word_shown(path.relative_to(self.docs).as_posix()) == word_in(path):
            self.now_under_its_rules(Path(shutil.copy(path, folder / f"{self.new_name()}.txt")))

    def rename_a_folder(self):
        old = self.random.choice(self.folders()[1:])
        is_sound = all((f / "access.toml").exists() for f in self.rules if f.is_relative_to(old))
        if is_sound and not self.away:
            new = old.rename(old.with_name(self.new_name()))
            for folder in [f for f in self.rules if f.is_relative_to(old)]:
                self.rules[new / folder.relative_to(old)] = self.rules[folder]
            for rule in new.rglob("access.toml"):
                self.write_rule(rule.parent, self.rules.get(rule.parent))

    def unmount_or_mount(self):
        if self.away:
            folder, away = self.away.popitem()
            shutil.rmtree(folder, ignore_errors=True)
            away.rename(folder)
            return
        folder = self.random.choice(self.folders()[1:])
        (self.place / "shares").mkdir(exist_ok=True)
        self.away[folder] = folder.rename(self.place / "shares" / self.new_name())
        if self.random.random() < 0.7:
            folder.mkdir()

    def upload_an_edition(self):
        names = [entry["file"] for entry in self.listing()["documents"]]
        name = self.random.choice([name for name in names if name.endswith(".txt")])
        if word := self.word_shown(name):
            stem = Path(name).stem.partition("_")[0]
            ending = self.random.choice(["", "_2026개정", "_v2", "_최종"])
            kin = [self.word_shown(n) for n in names if Path(n).stem.partition("_")[0] == stem]
            kin += [self.uploads.get(f"{stem}{ending}.txt")]
            if self.opened.isdisjoint(kin):
                allowed = set().union(*(self.allowed[own] for own in [word, *kin] if own))
                self.send(f"{stem}{ending}.txt", allowed)

    def restart_with_other_flags(self):
        self.restart(self.random.choice([None, None, self.place / "up", self.place / "up2"]))

    def fail_a_build(self):
        def fail(*_):
            raise ModelError("the embedder is down")

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(FakeEmbedder, self.random.choice(["passages", "query"]), fail)
            self.random.choice([self.build, self.upload, self.upload_an_edition])()

    # What must hold

    def check_nothing_leaks(self):
        whole = [] if self.has_rules else self.listing()["documents"]
        self.once_indexed |= set(WORD.findall(self.admin("GET", "search?q=bonus&k=200").text))
        for token, audience in self.people.values():
            headers = {"Authorization": f"Bearer {token}"}
            found = self.client.get("/api/search?q=bonus&k=200", headers=headers)
            assert found.status_code == 200, f"{found.text} after {self.history}"
            words = set(WORD.findall(found.text))
            leaked = [w for w in words - self.opened if audience not in self.allowed[w]]
            assert not leaked, f"{audience} heard {leaked} after {self.history}"
            assert self.untouched in words, str(self.history)
            self.heard |= {word for word in words if "none" not in self.allowed[word]}
            if not self.has_rules:
                listed = self.client.get("/api/documents", headers=headers).json()["documents"]
                assert len(listed) == len(whole), str(self.history)
        for token in self.withdrawn:
            reply = self.client.get("/api/documents", headers={"Authorization": f"Bearer {token}"})
            assert reply.status_code == 401, str(self.history)

    def check_nothing_is_lost(self):
        assert self.people.keys() <= self.account_names(), str(self.history)
        assert self.logged <= self.log_ids(), str(self.history)
        if self.is_folder:
            assert self.uploads.items() <= self.upload_files(), str(self.history)

    def check_every_upload_is_indexed_or_named(self):
        built = self.command("index")
        for name, word in self.uploads.items():
            listed = [e["file"] for e in self.listing()["documents"] if e["is_upload"]]
            words = [self.word_shown(file) for file in listed if Path(file).name == name]
            assert word in words or name in built.err, f"{name} after {self.history}"

    @contextmanager
    def reporting_losses(self, place):
        """Whatever the slip itself takes away must be reported, and is then written off."""
        if place.is_relative_to(self.docs) or not self.is_folder:
            yield
            return
        self.check_every_upload_is_indexed_or_named()
        indexed = {e["file"] for e in self.listing()["documents"]}
        self.caplog.clear()
        yield
        self.restart(None)
        lost = {n for n, word in self.uploads.items() if (n, word) not in self.upload_files()}
        said = json.dumps(self.listing(), ensure_ascii=False)
        if lost:
            built = self.command("index")
            said += built.out + built.err
        said += self.caplog.text
        for name in lost:
            assert re.search(f"{name}.{{0,200}}(missing|not the file)", said) or not any(
                file.endswith(name) for file in indexed
            ), f"{name} after {self.history}"
            del self.uploads[name]
        for name, (token, _) in list(self.people.items()):
            if self.client.get(
                "/api/documents", headers={"Authorization": f"Bearer {token}"}
            ).is_error:
                assert name in said, f"{name} after {self.history}"
                del self.people[name]
        if not self.logged <= self.log_ids():
            assert "are lost" in said, str(self.history)
            self.logged &= self.log_ids()
        while len(self.people) < 4:
            self.add_account()

    # Helpers

    def run(self):
        on_purpose = [self.add_file, self.edit_file, self.write_rule, self.upload, self.regroup]
        on_purpose += [self.remove_upload, self.lift_a_restriction, self.add_account, self.ask]
        on_purpose += [self.withdraw_account, self.back_up, *[self.build] * 4]
        slips = [*[self.restore_a_folder] * 4, *[self.delete_a_side_file] * 3]
        slips += [self.delete_the_index, self.misname_a_rule, *[self.move_a_file] * 2]
        slips += [self.copy_a_file, self.rename_a_folder, self.unmount_or_mount]
        slips += [*[self.upload_an_edition] * 2, self.restart_with_other_flags, self.fail_a_build]
        self.check_nothing_leaks()
        for _ in range(STEPS if self.has_rules else STEPS // 2):
            step = self.random.choice(on_purpose + slips)
            self.history.append(step.__name__)
            step()
            self.check_nothing_leaks()
            self.check_nothing_is_lost()
        self.check_every_upload_is_indexed_or_named()
        self.check_nothing_leaks()

    def restart(self, uploads, log_days=None):
        flags = {"log_days": log_days} if log_days else {"log_questions": True}
        folder = uploads if self.is_folder else None
        app = create_app(Library(self.index), Access(admin_token=ADMIN), folder, **flags)
        self.client = TestClient(app, base_url="http://127.0.0.1")
        self.log = open_question_log(location_of(self.index))

    def send(self, name, allowed, groups=()):
        word = self.new_word(allowed)
        options = {"params": {"group": groups}, "content": f"The bonus is {word}."}
        if self.admin("PUT", f"documents/{name}", **options).is_success:
            self.uploads[name] = word
        elif not self.is_folder:  # it may have been replaced before the embedder failed
            self.uploads.pop(name, None)

    def now_under_its_rules(self, path):
        """A readable rule may loosen. A text with one file is also bound by that file's rules."""
        word, meant = word_in(path), self.meant_for(path.parent)
        if any(folder in self.rules for folder in path.parents):
            is_alone = sum(word_in(other) == word for other in self.files()) == 1 and not self.away
            self.allowed[word] = meant if is_alone else self.allowed[word] | meant
            # The index may still hold what this path had before.
            if earlier := self.word_shown(path.relative_to(self.docs).as_posix()):
                self.allowed[earlier] |= meant

    def meant_for(self, folder):
        return meeting(*(self.rules[f] for f in (folder, *folder.parents) if f in self.rules))

    def admin(self, method, route, **options):
        headers = {"Authorization": f"Bearer {ADMIN}"}
        return self.client.request(method, f"/api/{route}", headers=headers, **options)

    def listing(self):
        return self.admin("GET", "documents").raise_for_status().json()

    def word_shown(self, name):
        if not hasattr(self, "client"):
            return None
        reply = self.admin("GET", "page", params={"file": name, "page": 1})
        return next(iter(WORD.findall(reply.text)), None)

    def command(self, *arguments):
        return self.rag(*arguments, "--index", self.index)

    def account_names(self):
        return {user["name"] for user in self.command("users", "list", "--json").json["users"]}

    def log_ids(self):
        return {entry.id for entry in self.log.entries(datetime.fromtimestamp(0, UTC))}

    def upload_files(self):
        paths = (path for folder in self.own_folders() for path in folder.glob("*.txt"))
        return {(path.name, word_in(path)) for path in paths}

    def own_folders(self):
        names = ("index", "index-uploads", "index-service", "up", "up2", "workspace")
        return [self.place / name for name in names if (self.place / name).exists()]

    def folders(self):
        every = [self.docs, *sorted(filter(Path.is_dir, self.docs.rglob("*")))]
        return [folder for folder in every if folder not in self.away]

    def files(self):
        paths = (path for path in self.docs.rglob("*.txt") if path.name != "access.txt")
        return sorted(p for p in paths if word_in(p) != getattr(self, "untouched", None))

    def new_word(self, allowed):
        self.allowed[word := f"zq{next(self.numbers)}x"] = set(allowed)
        return word

    def new_name(self):
        return "".join(
            self.random.choice("bdfgkmptvz") + self.random.choice("aou") for _ in range(4)
        )


def word_in(path):
    return WORD.search(path.read_text())[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_slip_opens_a_restricted_text_or_loses_data(seed, docs, index, rag, caplog):
    office = Office(2 * seed + isinstance(index, str), docs, index, rag, caplog)
    office.run()
    assert office.heard, "hiding everything from everyone is no way to pass"


@pytest.mark.parametrize("seed", SEEDS[: max(1, len(SEEDS) // 4)])
def test_without_any_rule_no_slip_hides_a_document(seed, docs, index, rag, caplog):
    Office(seed, docs, index, rag, caplog, has_rules=False).run()


def test_that_check_can_fail(docs, index, rag, caplog):
    office = Office(0, docs, index, rag, caplog)
    (docs / "hr/access.toml").write_text('groups = ["hr", "board"]')  # which the admin never meant
    with pytest.raises(AssertionError, match="board heard"):
        office.check_nothing_leaks()
